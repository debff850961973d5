"""A chat agent built as UiPath's docs advise: LangGraph, here with a scripted model."""

import pytest

from evalset._features.evaluators.starter import create_starter
from evalset._project.workspace import Workspace
from support.files import agent, legacy_case, legacy_set, write_json

GRAPH = '''
from langchain.agents import create_agent
from langchain_core.language_models.chat_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool


@tool
def Find_Order(orderId: int) -> dict:
    """Look an order up."""
    return {"status": "shipped"}


class Scripted(BaseChatModel):
    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        if isinstance(messages[-1], ToolMessage):
            message = AIMessage("Order 1042 has shipped.")
        else:
            call = {"name": "Find_Order", "args": {"orderId": 1042}, "id": "c1"}
            message = AIMessage("Let me look.", tool_calls=[call])
        return ChatResult(generations=[ChatGeneration(message=message)])


graph = create_agent(Scripted(), tools=[Find_Order])
'''
PROMPT = "Where is order 1042?"
# The agent's answer to every prompt, as a legacy case expects it.
REPLY = [
    agent("Let me look.", toolCalls=[{"name": "Find_Order", "arguments": {"orderId": 1042}}]),
    agent("Order 1042 has shipped."),
]


class LangGraphProject:
    """Its entry point is "agent". `legacy` has one case, "One", which expects `REPLY`.

    The set has the evaluator that `evalset new --with-evaluators` makes, so the case scores 100.
    """

    def __init__(self, folder):
        self.root = folder / "langgraph"
        self.sets = self.root / "evaluations/eval-sets"
        self.evaluators = self.root / "evaluations/evaluators"
        write_json(self.root / "langgraph.json", {"graphs": {"agent": "./graph.py:graph"}})
        write_json(self.root / "uipath.json", {"runtimeOptions": {"isConversational": True}})
        self.script(GRAPH)
        case = legacy_case(prompt=PROMPT, response=REPLY)
        self.legacy = self.sets / "chat.json"
        evaluator, _ = create_starter(Workspace(self.legacy))
        write_json(self.legacy, legacy_set(case, evaluatorRefs=[evaluator.id]))

    def script(self, source):
        (self.root / "graph.py").write_text(source, encoding="utf-8")


@pytest.fixture
def langgraph(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", "")  # each test's cache folder starts empty
    for name in ("UIPATH_URL", "UIPATH_ACCESS_TOKEN", "UIPATH_PROJECT_ID"):
        monkeypatch.delenv(name, raising=False)
    return LangGraphProject(tmp_path)
