"""The system prompts that a coded agent's source spells out."""

import ast
import re
from collections.abc import Iterable, Iterator
from inspect import cleandoc

from evalset._project.agent_source import Module
from evalset._project.source_schemas import keyword, last_name, literal

_VARIABLE = re.compile(
    r"(\w+_)?(system_?(prompt|message)|instructions?)(_template)?", re.IGNORECASE
)
_KEYWORDS = (
    "system_prompt",
    "system_message",
    "system_instruction",
    "instructions",
    "instruction",  # this and the next two are Google ADK's
    "global_instruction",
    "static_instruction",
)
_TEXT_METHODS = ("strip", "lstrip", "rstrip", "format")


def system_prompts_in(modules: Iterable[Module | None]) -> str:
    """Empty if the prompt is read from a file or is built when the agent runs."""
    nodes = [node for module in modules if module for node in module.nodes]
    variables = [pair for node in nodes for pair in _assignments(node)]
    given = [value for name, value in variables if _VARIABLE.fullmatch(name)]
    given += [value for node in nodes if (value := _passed_prompt(node))]
    values = dict(variables)
    resolved = (values.get(it.id, it) if isinstance(it, ast.Name) else it for it in given)
    texts = dict.fromkeys(cleandoc(_text(value)).strip() for value in resolved)
    return "\n\n".join(text for text in texts if text.replace("{…}", "").strip())


def _assignments(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            yield last_name(target), node.value


def _passed_prompt(node: ast.AST) -> ast.expr | None:
    if not isinstance(node, ast.Call):
        return None
    if last_name(node) == "SystemMessage":
        return keyword(node, "content") or next(iter(node.args), None)
    if last_name(node) == "create_react_agent":
        return keyword(node, "prompt")
    return keyword(node, *_KEYWORDS)


def _text(node: ast.expr) -> str:
    """A value that is put into the text becomes "{…}", because it could be a secret."""
    match node:
        case ast.JoinedStr(values=parts):
            return "".join(map(_text, parts))
        case ast.Call(func=ast.Attribute(value=text, attr=name)) if name in _TEXT_METHODS:
            return _text(text)
        case ast.Call(args=[ast.Constant() | ast.JoinedStr() as text]) if (
            last_name(node) == "dedent"
        ):
            return _text(text)
    return value if isinstance(value := literal(node), str) else "{…}"
