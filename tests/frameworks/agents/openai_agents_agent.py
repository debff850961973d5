from agents import Agent, OpenAIChatCompletionsModel, function_tool
from openai import AsyncOpenAI
from shop_tools import INSTRUCTIONS, MODEL_URL, TOOLS

# UiPath's runtime replaces the exporter that would send traces to OpenAI.
model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=MODEL_URL, api_key="none"))
tools = [function_tool(tool) for tool in TOOLS]
agent = Agent(name="shop", model=model, instructions=INSTRUCTIONS, tools=tools)
