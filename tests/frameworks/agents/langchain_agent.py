from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from shop_tools import INSTRUCTIONS, MODEL_URL, TOOLS

model = ChatOpenAI(model="scripted", base_url=MODEL_URL, api_key="none")
agent = create_agent(model, tools=TOOLS, system_prompt=INSTRUCTIONS)
