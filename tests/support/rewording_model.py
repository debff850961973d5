"""A LangGraph support agent, and a model on loopback that gives it each listed answer in turn."""

import csv
import json
import tomllib
from collections import Counter

from support.files import ROOT, write_json
from support.model_server import completion

_ANSWERS = ROOT / "tests/project/fixtures/support-answers.toml"
CASES = tomllib.loads(_ANSWERS.read_text("utf-8"))["cases"]

_GRAPH = '''
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI


@tool
def find_order(order_id: int) -> dict:
    """Look an order up."""
    return {"status": "shipped", "due": "March 12", "tracking": "PX-88213"}


@tool
def get_product(name: str) -> dict:
    """Look a product up."""
    return {"price": 249.0, "stock": 15, "orange": "sold out", "weight": "1.2 kg"}


@tool
def cancel_order(order_id: int) -> dict:
    """Cancel an order."""
    return {"refund": 179.0, "days": 5}


@tool
def start_return(order_id: int, reason: str) -> dict:
    """Start a return."""
    return {"id": f"R-{order_id}"}


@tool
def change_address(order_id: int, address: str) -> dict:
    """Change where an order goes."""
    return {"address": address}


model = ChatOpenAI(model="scripted", base_url="MODEL_URL", api_key="none", disable_streaming=True)
tools = [find_order, get_product, cancel_order, start_return, change_address]
graph = create_agent(model, tools=tools)
'''


def write_agent(root, model_url):
    write_json(root / "langgraph.json", {"graphs": {"agent": "./graph.py:graph"}})
    write_json(root / "uipath.json", {"runtimeOptions": {"isConversational": True}})
    (root / "graph.py").write_text(_GRAPH.replace("MODEL_URL", model_url), "utf-8")


def write_table(path):
    """Write the cases as a user would bring them: with no facts, and no other wording."""
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["Prompt", "Expected answer", "Expected tool", "Expected arguments"])
        for case in CASES:
            call = [case["call"][0], json.dumps(case["call"][1])] if "call" in case else ["", ""]
            table.writerow([case["prompt"], case["expected"], *call])


def text_and_call(case, answer):
    if isinstance(answer, str):
        return answer, case.get("call")
    return answer["text"], answer["call"]


class RewordingModel:
    """A reply for `ModelServer`. `kind` is the list of answers to use, such as "right"."""

    def __init__(self, kind):
        self._answers = {}
        for case in CASES:
            self._answers[case["prompt"]] = [text_and_call(case, each) for each in case[kind]]
        self._times_asked = Counter()

    def __call__(self, request):
        first, *later = request.body["messages"]
        prompt = first["content"]
        if isinstance(prompt, list):
            prompt = prompt[0]["text"]
        answers = self._answers[prompt]
        if later:  # the call's id says which answer was begun
            text, _ = answers[int(later[-1]["tool_call_id"])]
            return text

        number = self._times_asked[prompt] % len(answers)
        self._times_asked[prompt] += 1
        text, call = answers[number]
        if not call:
            return text
        response = completion(None, "tool_calls")
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        calls = [{"id": str(number), "type": "function", "function": function}]
        response.body["choices"][0]["message"]["tool_calls"] = calls
        return response
