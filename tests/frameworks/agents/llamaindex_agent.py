from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI
from shop_tools import INSTRUCTIONS, MODEL_URL, TOOLS

# LlamaIndex accepts only the names of models that it knows.
model = OpenAI(model="gpt-4o-mini", api_base=MODEL_URL, api_key="none")
agent = FunctionAgent(llm=model, system_prompt=INSTRUCTIONS, tools=TOOLS)
