"""Tools read from a coded agent's source. LangChain itself says what their schemas are."""

import os
import runpy

import pytest

from evalset._document.document import Document
from evalset._document.form_fields import form_fields
from evalset._features.agent.catalog import AgentCatalog
from evalset._model.messages import Call
from evalset._project import agent_source
from evalset._project.workspace import Workspace
from support.files import write_json
from support.sdk import transcript

LANGCHAIN = """
from enum import Enum
from typing import Annotated, Literal, Optional

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool, tool
from langgraph.prebuilt import ToolNode
from pydantic import BaseModel, Field

class Speed(str, Enum):
    FAST = "fast"
    SLOW = "slow"

class Place(BaseModel):
    city: str = Field(..., description="Its name")
    floor: int = Field(default=1)

class Address(Place):
    speed: Speed

@tool
async def ship(to: Address, tags: list[str], config: RunnableConfig, note: str | None = None):
    "Ship it."

@tool("Check_Stock")
def stock(id: Annotated[str, InjectedToolCallId], size: Literal["S", "M"], *, n: Optional[int] = 2):
    "Count them."

@tool(args_schema=Place)
def weather(**place):
    "Look outside."

def add(a: Annotated[float, "The first"], exact: bool = False):
    "Add."

def plain(text: str):
    "Needs no decorator."

def helper(x: int):
    "Not a tool."

class Search(BaseTool):
    name: str = "web_search"
    description: str = "Search."

    def _run(self, query: str, run_manager=None): ...

adder = StructuredTool.from_function(func=add, name="adder")
node = ToolNode([ship, stock, weather, adder, plain, Search()])
"""


def catalog_of(project):
    catalog = AgentCatalog(Document.open(project.legacy))
    list(catalog.scan())
    return catalog


def fields(schema):
    return [field._replace(nullable=False, description="") for field in form_fields(schema, {})]


def test_names_and_forms_are_those_that_langchain_gives_the_model(langgraph):
    langgraph.script(LANGCHAIN)
    real = runpy.run_path(str(langgraph.root / "graph.py"))["node"].tools_by_name
    catalog = catalog_of(langgraph)
    assert set(catalog.tool_names("call")) == {*real, "Find_Order"}  # the set has that one
    for name, tool in real.items():
        schema = tool.tool_call_schema.model_json_schema()
        assert fields(catalog.arguments_schema(name)) == fields(schema) != []
    assert catalog.tool("ship").description == "Ship it."
    assert form_fields(catalog.arguments_schema("adder"), {})[0].description == "The first"


@pytest.mark.parametrize(
    ("source", "name", "arguments"),
    [
        ('@traced(name="Find", span_type="tool")\ndef f(id: int): ...', "Find", ["id"]),
        ("@traced()\n@mockable()\ndef find(id): ...", "find", ["id"]),
        (
            '@function_tool(name_override="go")\ndef f(c: RunContextWrapper[X], to): ...',
            "go",
            ["to"],
        ),
        ("@agent.tool\ndef roll(ctx: RunContext[str], sides: int): ...", "roll", ["sides"]),
        ('@tool("sum", "Adds", {"a": int, "b": int})\ndef f(args): ...', "sum", ["a", "b"]),
        ("def f(q): ...\nt = FunctionTool.from_defaults(fn=f)", "f", ["q"]),
        ('t = Tool(name="x", func=lambda a: a, args_schema={"properties": {"a": {}}})', "x", ["a"]),
        ('class T(BaseModel):\n    up: "T"\n@tool\ndef f(t: T): ...', "f", ["t.up.up"]),
    ],
)
def test_other_ways_to_define_a_tool(langgraph, source, name, arguments):
    others = '\n@traced(name="n")\ndef g(): ...\nToolMessage(name="m")\nToolNode([], name="tools")'
    langgraph.script(source + others)
    catalog = catalog_of(langgraph)
    assert catalog.tool_names("call") == [name, "Find_Order"]
    assert [field.label for field in form_fields(catalog.arguments_schema(name), {})] == arguments


def define(path, name, *imports):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*imports, f"@tool\ndef {name}(): ..."]), "utf-8")


def test_only_imported_files_are_read_and_none_is_run(langgraph, recwarn):
    root = langgraph.root
    imports = "import broken, binary, huge, deep, graph\nfrom shop import orders\nimport sig"
    langgraph.script(f"{imports}\nopen({str(root / 'ran')!r}, 'w')\n'\\d'")
    define(root / "src/shop/orders.py", "order", "from .stock import *", "from ......... import x")
    define(root / "src/shop/stock/__init__.py", "count", "from .. import orders")
    define(root / "tests/test_it.py", "fake")
    define(root / "broken.py", "lost", "def (")
    define(root / "huge.py", "large", "#" * agent_source.MAX_FILE_BYTES)
    define(root / "deep.py", "nested", "x = " + "1+" * 50_000 + "1")
    (root / "binary.py").write_bytes(b"\xff\x00")
    (root / "sig.py").write_bytes("@tool\r\ndef grüße(): ...".encode("utf-8-sig"))
    assert set(catalog_of(langgraph).tool_names("display")) == {
        "order",
        "count",
        "grüße",
        "Find_Order",
    }
    assert not (root / "ran").exists() and not recwarn


def test_reading_stops_at_the_limit(langgraph):
    langgraph.script("import m0")
    for number in range(agent_source.MAX_FILES + 5):
        define(langgraph.root / f"m{number}.py", f"t{number}", f"import m{number + 1}")
    *modules, rest = agent_source.read_modules(langgraph.root)
    assert (len(modules), rest) == (agent_source.MAX_FILES, None)


def test_edited_source_the_graph_and_traces_add_tools(langgraph):
    catalog = catalog_of(langgraph)
    define(langgraph.root / "graph.py", "newer")
    os.utime(langgraph.root / "graph.py", (1, 1))
    inner = {"nodes": [{"metadata": {"tool_names": ["tavily_search"]}}]}
    entry = {"filePath": "agent", "graph": {"nodes": [{"subgraph": inner}]}}
    write_json(langgraph.root / "entry-points.json", {"entryPoints": [entry]})
    catalog.project = Workspace(langgraph.legacy).agent()
    list(catalog.scan())
    catalog.learn([Call("tavily_search", {"query": "tents"}), Call("mcp_echo", "bare")])
    assert catalog.tool_names("call") == ["tavily_search", "newer", "Find_Order", "mcp_echo"]
    assert catalog.arguments_schema("tavily_search") == {
        "properties": {"query": {"type": "string"}}
    }


def test_claude_json_marks_a_project_and_names_its_entry_points(tmp_path):
    workspace = Workspace(tmp_path / "evaluations/eval-sets/set.json")
    write_json(tmp_path / "claude.json", {"mcpServers": {}})
    assert workspace.agent() is None
    write_json(tmp_path / "claude.json", {"agents": {"helper": "main.py:agent"}})
    assert (workspace.agent().root, workspace.entry_points({})) == (tmp_path, ["helper"])


async def test_the_editor_offers_a_tool_with_its_form(langgraph, editor):
    langgraph.script("@tool\ndef cancel_order(orderId: int): ...")
    async with editor(langgraph.legacy) as ui:
        await ui.press(
            "ctrl+n", *"Hi", "enter", "ctrl+t", *"can", "enter", "7", "enter", "escape", "ctrl+s"
        )
    assert transcript(ui.path, 1)[2] == "assistant: cancel_order({'orderId': 7})"
