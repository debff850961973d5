"""Find the system prompts that are written out in a coded agent's source."""

import ast
import re
from collections.abc import Iterable, Iterator
from inspect import cleandoc

from evalset._project.agent_source import Module, all_nodes
from evalset._project.source_schemas import keyword, last_name, literal, positional

_PROMPT_VARIABLE = re.compile(
    r"(\w+_)?(system_?(prompt|message)|instructions?)(_template)?", re.IGNORECASE
)
_PROMPT_KEYWORDS = (
    "system_prompt",
    "system_message",
    "system_instruction",
    "instructions",
    "instruction",  # this and the next two are Google ADK's
    "global_instruction",
    "static_instruction",
)
_TEXT_METHODS = ("strip", "lstrip", "rstrip", "format")
_UNKNOWN_TEXT = "{…}"


def system_prompts_in(modules: Iterable[Module | None]) -> str:
    """Join the prompts. One that is read from a file or built at run time is not found."""
    nodes = all_nodes(modules)
    variables = {}
    prompts = []
    for node in nodes:
        for name, value in _assignments(node):
            variables[name] = value
            if _PROMPT_VARIABLE.fullmatch(name):
                prompts.append(value)
    for node in nodes:
        passed = _passed_prompt(node)
        if passed:
            prompts.append(passed)

    texts = []
    for prompt in prompts:
        if isinstance(prompt, ast.Name):
            prompt = variables.get(prompt.id, prompt)
        text = cleandoc(_text(prompt)).strip()
        has_known_words = bool(text.replace(_UNKNOWN_TEXT, "").strip())
        if has_known_words and text not in texts:
            texts.append(text)
    return "\n\n".join(texts)


def _assignments(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        for target in targets:
            yield last_name(target), node.value


def _passed_prompt(node: ast.AST) -> ast.expr | None:
    if not isinstance(node, ast.Call):
        return None
    if last_name(node) == "SystemMessage":
        return keyword(node, "content") or positional(node, 0)
    if last_name(node) == "create_react_agent":
        return keyword(node, "prompt")
    return keyword(node, *_PROMPT_KEYWORDS)


def _text(node: ast.expr) -> str:
    """Return an expression's text. An inserted value becomes "{…}", as it could be a secret."""
    match node:
        case ast.JoinedStr(values=parts):
            return "".join(map(_text, parts))
        case ast.Call(func=ast.Attribute(value=text, attr=name)) if name in _TEXT_METHODS:
            return _text(text)
        case ast.Call(args=[ast.Constant() | ast.JoinedStr() as text]) if (
            last_name(node) == "dedent"
        ):
            return _text(text)
    value = literal(node)
    return value if isinstance(value, str) else _UNKNOWN_TEXT
