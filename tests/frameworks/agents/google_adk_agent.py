from google.adk.agents import Agent
from google.adk.models import Gemini
from shop_tools import INSTRUCTIONS, MODEL_URL, TOOLS

model = Gemini(model="gemini-scripted", base_url=MODEL_URL)
agent = Agent(name="shop", model=model, instruction=INSTRUCTIONS, tools=TOOLS)
