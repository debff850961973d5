"""JSON Schemas from the type annotations in parsed Python. An unknown type allows any value."""

import ast
import json
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from evalset._json.values import Json, JsonObject

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef

_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "dict": "object",
    "list": "array",
    "set": "array",
    "sequence": "array",
}
# Parameters that the framework fills in, by name or by type. The model never sees them.
_INJECTED = re.compile(
    r"self|cls|run_manager|callbacks|Injected\w+|RunnableConfig|ToolRuntime|(Run|Tool)Context\w*"
)
_MAX_DEPTH = 3


def last_name(node: ast.AST | None) -> str:
    """The "tool" of `tool`, `agent.tool` and `agent.tool("x")`."""
    if isinstance(node, ast.Call):
        node = node.func
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def keyword(node: ast.AST | None, *names: str) -> ast.expr | None:
    keywords = node.keywords if isinstance(node, ast.Call) else ()
    return next((each.value for each in keywords if each.arg in names), None)


def literal(node: ast.expr | None) -> Json:
    """None unless it is a constant that JSON can hold."""
    try:
        return node and json.loads(json.dumps(ast.literal_eval(node)))
    except (ValueError, TypeError, RecursionError):
        return None


class _ClassField(NamedTuple):
    name: str
    annotation: ast.expr | None
    default: ast.expr | None = None


class Schemas:
    """Functions and classes are found by name alone, in any of the agent's files."""

    def __init__(self, nodes: Sequence[ast.AST]) -> None:
        self._functions = {n.name: n for n in reversed(nodes) if isinstance(n, Function)}
        self._classes = {n.name: n for n in reversed(nodes) if isinstance(n, ast.ClassDef)}
        self._class_schemas: dict[tuple[str, int], JsonObject] = {}

    def function(self, node: ast.expr | None) -> Function | None:
        return None if isinstance(node, ast.Call) else self._functions.get(last_name(node))

    def of_function(self, function: Function | None) -> JsonObject | None:
        if function is None:
            return None
        given = function.args
        required = [None] * (len(given.posonlyargs + given.args) - len(given.defaults))
        defaults = [*required, *given.defaults, *given.kw_defaults]
        pairs = zip(given.posonlyargs + given.args + given.kwonlyargs, defaults, strict=True)
        return self._object(
            (_ClassField(arg.arg, arg.annotation, value) for arg, value in pairs), 0
        )

    def of_model(self, node: ast.expr) -> JsonObject | None:
        """From a class, a JSON Schema, or a dictionary from names to types."""
        if not isinstance(node, ast.Dict):
            return self._of_class(last_name(node), 0) or None
        if isinstance(schema := literal(node), dict):
            return schema
        pairs = zip(map(literal, node.keys), node.values, strict=True)
        return self._object((_ClassField(*pair) for pair in pairs if isinstance(pair[0], str)), 0)

    def _object(self, fields: Iterable[_ClassField], depth: int) -> JsonObject:
        properties, required = {}, []
        for name, annotation, default in fields:
            words = map(last_name, ast.walk(annotation)) if annotation else ()
            if any(map(_INJECTED.fullmatch, (name, *words))):
                continue
            properties[name] = schema = dict(self._of_type(annotation, depth))
            if isinstance(default, ast.Call) and last_name(default) == "Field":
                schema |= _description(default)
                named = keyword(default, "default", "default_factory")
                default = named or next(iter(default.args), None)
            for note in ast.walk(annotation) if annotation else ():  # as in Annotated[int, Field()]
                default = default or keyword(note, "default", "default_factory")
            if default is None or getattr(default, "value", None) is ...:
                required.append(name)
            elif (value := literal(default)) is not None:
                schema["default"] = value
        return {"type": "object", "properties": properties, "required": required}

    def _of_type(self, node: ast.expr | None, depth: int) -> JsonObject:
        if depth > _MAX_DEPTH:
            return {}
        if isinstance(node, ast.BinOp):
            return self._of_union([node.left, node.right], depth)
        if not isinstance(node, ast.Subscript):
            name = str(node.value) if isinstance(node, ast.Constant) else last_name(node)
            kind = _TYPES.get(name.lower())
            return self._of_class(name, depth + 1) or ({"type": kind} if kind else {})
        name = last_name(node.value)
        items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        first = next(iter(items), None)
        if name == "Literal":
            return {"enum": list(map(literal, items))}
        if name == "Annotated":
            return self._of_type(first, depth) | _description(*items[1:])
        if name in ("Optional", "Union"):
            return self._of_union([*items, ast.Constant(None)], depth)
        schema = self._of_type(node.value, depth)
        is_list = schema.get("type") == "array"
        return schema | {"items": self._of_type(first, depth + 1)} if is_list else schema

    def _of_union(self, options: list[ast.expr], depth: int) -> JsonObject:
        """Only "this or None" has a form."""
        rest = [o for o in options if not (isinstance(o, ast.Constant) and o.value is None)]
        schema = self._of_type(rest[0], depth + 1) if len(rest) == 1 else {}
        return schema and schema | {"nullable": True}

    def _of_class(self, name: str, depth: int) -> JsonObject:
        if (node := self._classes.get(name)) is None or depth > _MAX_DEPTH:
            return {}
        if any("Enum" in last_name(base) for base in node.bases):
            values = [literal(each.value) for each in node.body if isinstance(each, ast.Assign)]
            return {} if None in values else {"enum": values}
        if (name, depth) not in self._class_schemas:
            fields = (
                _ClassField(last_name(each.target), each.annotation, each.value)
                for each in node.body
                if isinstance(each, ast.AnnAssign)
            )
            schema = self._object(fields, depth)
            for base in node.bases:
                inherited = self._of_class(last_name(base), depth + 1)
                schema["properties"] = inherited.get("properties", {}) | schema["properties"]
                schema["required"] = inherited.get("required", []) + schema["required"]
            self._class_schemas[name, depth] = schema
        return self._class_schemas[name, depth]


def _description(*notes: ast.expr) -> JsonObject:
    texts = (literal(keyword(each, "description") or each) for each in notes)
    return next(({"description": text} for text in texts if isinstance(text, str)), {})
