from agent_framework import Agent, WorkflowBuilder
from agent_framework.openai import OpenAIChatCompletionClient
from shop_tools import INSTRUCTIONS, MODEL_URL, TOOLS

client = OpenAIChatCompletionClient(model="scripted", base_url=MODEL_URL, api_key="none")
shop = Agent(client=client, name="shop", instructions=INSTRUCTIONS, tools=TOOLS)
agent = WorkflowBuilder(start_executor=shop).build().as_agent(name="shop_workflow")
