"""The tools that a coded agent's source defines."""

import ast
import re
from collections.abc import Iterable, Iterator

from evalset._model.agent import FUNCTION, Tool
from evalset._model.tool_names import tool_key
from evalset._project.agent_source import Module
from evalset._project.source_schemas import Function, Schemas, keyword, last_name, literal

_DECORATORS = re.compile(r"(\w+_)?tool(_plain)?|ai_function|mockable")
_CONSTRUCTORS = re.compile(r"\w*Tool|\w+_tool|tool")
_FACTORIES = ("from_function", "from_defaults")
LIST_TAKERS = ("bind_tools", "ToolNode", "create_agent", "create_react_agent")


def tools_in(modules: Iterable[Module | None]) -> list[Tool]:
    nodes = [node for module in modules if module for node in module.nodes]
    schemas = Schemas(nodes)
    found: dict[str, Tool] = {}
    for node in nodes:
        for name, function, declared in tool_definitions(node, schemas):
            if name and (key := tool_key(name)) not in found:
                schema = schemas.of_model(declared) if declared else schemas.of_function(function)
                about = (function and ast.get_docstring(function)) or ""
                found[key] = Tool(name, key, FUNCTION, schema, description=about)
    return list(found.values())


def tool_definitions(
    node: ast.AST, schemas: Schemas
) -> Iterator[tuple[str, Function | None, ast.expr | None]]:
    """Each tool's name, its function, and its `args_schema`."""
    if isinstance(node, Function) and (mark := _tool_decorator(node)):
        yield _given_name(mark) or node.name, node, _declared_schema(mark)
    elif isinstance(node, ast.ClassDef) and any("Tool" in last_name(b) for b in node.bases):
        values = {last_name(_target(each)): getattr(each, "value", None) for each in node.body}
        methods = (each for each in node.body if isinstance(each, Function))
        run = next((each for each in methods if each.name in ("_run", "_arun")), None)
        yield _text(values.get("name")), run, values.get("args_schema")
    elif isinstance(node, ast.Call) and _makes_a_tool(node):
        given = keyword(node, "func", "coroutine", "fn", "async_fn") or next(iter(node.args), None)
        function = schemas.function(given)
        name = _text(keyword(node, "name")) or (function.name if function else "")
        yield name, function, keyword(node, "args_schema", "fn_schema")
    for item in _listed_tools(node):  # LangChain and others take plain functions too
        if (function := schemas.function(item)) and not _tool_decorator(function):
            yield function.name, function, None


def _tool_decorator(function: Function) -> ast.expr | None:
    """`mockable` may have another name for a tool, so the framework's decorator comes first."""
    marks = (
        each
        for each in function.decorator_list
        if _DECORATORS.fullmatch(last_name(each)) or _text(keyword(each, "span_type")) == "tool"
    )
    return min(marks, key=lambda each: last_name(each) == "mockable", default=None)


def _given_name(mark: ast.expr) -> str:
    first = mark.args[0] if isinstance(mark, ast.Call) and mark.args else None
    return _text(keyword(mark, "name", "name_or_callable", "name_override") or first)


def _declared_schema(mark: ast.expr) -> ast.expr | None:
    """Claude's SDK has it as the third argument."""
    third = mark.args[2] if isinstance(mark, ast.Call) and len(mark.args) > 2 else None
    return keyword(mark, "args_schema", "input_schema") or third


def _makes_a_tool(call: ast.Call) -> bool:
    callee = call.func
    if isinstance(callee, ast.Attribute) and callee.attr in _FACTORIES:
        callee = callee.value
    name = last_name(callee)
    return bool(_CONSTRUCTORS.fullmatch(name) and (name[0].isupper() or keyword(call, "name")))


def _listed_tools(node: ast.AST) -> list[ast.expr]:
    lists: list[ast.expr | None] = []
    if isinstance(node, ast.Call):
        lists = [keyword(node, "tools"), *(node.args if last_name(node) in LIST_TAKERS else ())]
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        lists = [node.value] if last_name(_target(node)).lower().endswith("tools") else []
    return [item for each in lists if isinstance(each, ast.List | ast.Tuple) for item in each.elts]


def _target(node: ast.AST) -> ast.expr | None:
    if isinstance(node, ast.Assign):
        return node.targets[0]
    return node.target if isinstance(node, ast.AnnAssign) else None


def _text(node: ast.expr | None) -> str:
    return value if isinstance(value := literal(node), str) else ""
