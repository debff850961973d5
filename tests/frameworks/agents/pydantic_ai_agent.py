from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from shop_tools import INSTRUCTIONS, MODEL_URL, TOOLS

model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=MODEL_URL, api_key="none"))
agent = Agent(model, name="shop", instructions=INSTRUCTIONS, tools=TOOLS)
