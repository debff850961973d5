"""Find the tools that a coded agent's source defines."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evalset._model.agent import FUNCTION, Tool
from evalset._model.tool_names import tool_key
from evalset._project.agent_source import Module, all_nodes
from evalset._project.source_schemas import (
    Function,
    Schemas,
    keyword,
    last_name,
    literal,
    positional,
)

_DECORATORS = re.compile(r"(\w+_)?tool(_plain)?|ai_function")
_CONSTRUCTORS = re.compile(r"\w*Tool|\w+_tool|tool")
_FACTORIES = ("from_function", "from_defaults")
# These functions and classes take a list of tools as a positional argument.
TAKES_TOOL_LIST = ("bind_tools", "ToolNode", "create_agent", "create_react_agent")


class ToolDefinition(NamedTuple):
    name: str
    function: Function | None
    declared_schema: ast.expr | None = None  # such as the value of `args_schema`


def tools_in(modules: Iterable[Module | None]) -> list[Tool]:
    nodes = all_nodes(modules)
    schemas = Schemas(nodes)
    found: dict[str, Tool] = {}
    for node in nodes:
        for name, function, declared_schema in tool_definitions(node, schemas):
            key = tool_key(name)
            if not name or key in found:
                continue
            if declared_schema:
                schema = schemas.of_model(declared_schema)
            else:
                schema = schemas.of_function(function)
            docstring = ast.get_docstring(function) if function else None
            found[key] = Tool(name, key, FUNCTION, schema, description=docstring or "")
    return list(found.values())


def tool_definitions(node: ast.AST, schemas: Schemas) -> Iterator[ToolDefinition]:
    if isinstance(node, Function):
        decorator = _tool_decorator(node)
        if decorator:
            name = _given_name(decorator) or node.name
            yield ToolDefinition(name, node, _declared_schema(decorator))
    elif isinstance(node, ast.ClassDef) and any("Tool" in last_name(base) for base in node.bases):
        yield _from_class(node)
    elif isinstance(node, ast.Call) and _makes_a_tool(node):
        yield _from_call(node, schemas)
    for item in _listed_tools(node):  # LangChain and others take plain functions too
        function = schemas.function(item)
        if function and not _tool_decorator(function):
            yield ToolDefinition(function.name, function)


def _from_class(node: ast.ClassDef) -> ToolDefinition:
    attributes = {}
    run_method = None
    for statement in node.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            attributes[_assigned_name(statement)] = statement.value
        elif isinstance(statement, Function) and statement.name in ("_run", "_arun"):
            run_method = run_method or statement
    return ToolDefinition(_text(attributes.get("name")), run_method, attributes.get("args_schema"))


def _from_call(call: ast.Call, schemas: Schemas) -> ToolDefinition:
    argument = keyword(call, "func", "coroutine", "fn", "async_fn") or positional(call, 0)
    function = schemas.function(argument)
    name = _text(keyword(call, "name"))
    if not name and function:
        name = function.name
    return ToolDefinition(name, function, keyword(call, "args_schema", "fn_schema"))


def _tool_decorator(function: Function) -> ast.expr | None:
    """Find the decorator that makes a function a tool.

    The framework's decorator wins over `mockable`, which may have another name for the tool.
    """
    mockable = None
    for decorator in function.decorator_list:
        name = last_name(decorator)
        if name == "mockable":
            mockable = mockable or decorator
        elif _DECORATORS.fullmatch(name) or _text(keyword(decorator, "span_type")) == "tool":
            return decorator
    return mockable


def _given_name(decorator: ast.expr) -> str:
    name_argument = keyword(decorator, "name", "name_or_callable", "name_override")
    return _text(name_argument or positional(decorator, 0))


def _declared_schema(decorator: ast.expr) -> ast.expr | None:
    # Claude's SDK takes the schema as the third argument.
    return keyword(decorator, "args_schema", "input_schema") or positional(decorator, 2)


def _makes_a_tool(call: ast.Call) -> bool:
    callee = call.func
    if isinstance(callee, ast.Attribute) and callee.attr in _FACTORIES:
        callee = callee.value
    name = last_name(callee)
    if not _CONSTRUCTORS.fullmatch(name):
        return False
    is_class = name[0].isupper()
    return is_class or keyword(call, "name") is not None


def _listed_tools(node: ast.AST) -> list[ast.expr]:
    """Return the items of the lists of tools that a call takes, or that a variable is given."""
    candidates: list[ast.expr | None] = []
    if isinstance(node, ast.Call):
        candidates.append(keyword(node, "tools"))
        if last_name(node) in TAKES_TOOL_LIST:
            candidates += node.args
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        variable = _assigned_name(node)
        if variable.lower().endswith("tools"):
            candidates.append(node.value)
    items = []
    for candidate in candidates:
        if isinstance(candidate, ast.List | ast.Tuple):
            items += candidate.elts
    return items


def _assigned_name(node: ast.Assign | ast.AnnAssign) -> str:
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    return last_name(target)


def _text(node: ast.expr | None) -> str:
    value = literal(node)
    return value if isinstance(value, str) else ""
