"""Build JSON Schemas from the annotations in parsed Python. An unknown type allows any value."""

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
    """Return the last name in an expression: "tool" for `tool`, `a.tool` and `a.tool("x")`."""
    if isinstance(node, ast.Call):
        node = node.func
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return node.attr
    return ""


def keyword(node: ast.AST | None, *names: str) -> ast.expr | None:
    """Return the first keyword argument of a call that has one of these names."""
    if isinstance(node, ast.Call):
        for argument in node.keywords:
            if argument.arg in names:
                return argument.value
    return None


def positional(node: ast.AST | None, index: int) -> ast.expr | None:
    """Return a positional argument of a call, if it has that many."""
    if isinstance(node, ast.Call) and index < len(node.args):
        return node.args[index]
    return None


def literal(node: ast.expr | None) -> Json:
    """Return the value of a constant that JSON can hold, or None for any other node."""
    if node is None:
        return None
    try:
        return json.loads(json.dumps(ast.literal_eval(node)))
    except (ValueError, TypeError, RecursionError):
        return None


class _ClassField(NamedTuple):
    name: str
    annotation: ast.expr | None
    default: ast.expr | None = None


class Schemas:
    """Builds schemas for an agent. It finds functions and classes by name alone, in any file."""

    def __init__(self, nodes: Sequence[ast.AST]) -> None:
        self._functions: dict[str, Function] = {}
        self._classes: dict[str, ast.ClassDef] = {}
        for node in nodes:
            if isinstance(node, Function):
                self._functions.setdefault(node.name, node)
            elif isinstance(node, ast.ClassDef):
                self._classes.setdefault(node.name, node)
        self._class_schemas: dict[tuple[str, int], JsonObject] = {}

    def function(self, node: ast.expr | None) -> Function | None:
        """Find the function that an expression names. Return None for a call of it."""
        if isinstance(node, ast.Call):
            return None
        return self._functions.get(last_name(node))

    def of_function(self, function: Function | None) -> JsonObject | None:
        if function is None:
            return None
        signature = function.args
        by_position = signature.posonlyargs + signature.args
        no_defaults = [None] * (len(by_position) - len(signature.defaults))
        defaults = [*no_defaults, *signature.defaults, *signature.kw_defaults]
        fields = []
        for parameter, default in zip(by_position + signature.kwonlyargs, defaults, strict=True):
            fields.append(_ClassField(parameter.arg, parameter.annotation, default))
        return self._object(fields, depth=0)

    def of_model(self, node: ast.expr) -> JsonObject | None:
        """Build a schema from a class, a JSON Schema, or a dictionary from names to types."""
        if not isinstance(node, ast.Dict):
            return self._of_class(last_name(node), depth=0) or None
        schema = literal(node)
        if isinstance(schema, dict):
            return schema
        fields = []
        for key, annotation in zip(node.keys, node.values, strict=True):
            name = literal(key)
            if isinstance(name, str):
                fields.append(_ClassField(name, annotation))
        return self._object(fields, depth=0)

    def _object(self, fields: Iterable[_ClassField], depth: int) -> JsonObject:
        properties, required = {}, []
        for name, annotation, default in fields:
            if _is_injected(name, annotation):
                continue
            schema = dict(self._of_type(annotation, depth))
            if isinstance(default, ast.Call) and last_name(default) == "Field":
                schema |= _description(default)
                default = keyword(default, "default", "default_factory") or positional(default, 0)
            if default is None and annotation:
                default = _default_in_annotation(annotation)
            # In pydantic, a default of `...` means that the field is required.
            if default is None or getattr(default, "value", None) is ...:
                required.append(name)
            else:
                value = literal(default)
                if value is not None:
                    schema["default"] = value
            properties[name] = schema
        return {"type": "object", "properties": properties, "required": required}

    def _of_type(self, node: ast.expr | None, depth: int) -> JsonObject:
        if depth > _MAX_DEPTH:
            return {}
        if isinstance(node, ast.BinOp):
            return self._of_union([node.left, node.right], depth)
        if isinstance(node, ast.Subscript):
            return self._of_generic(node, depth)
        name = str(node.value) if isinstance(node, ast.Constant) else last_name(node)
        class_schema = self._of_class(name, depth + 1)
        if class_schema:
            return class_schema
        json_type = _TYPES.get(name.lower())
        return {"type": json_type} if json_type else {}

    def _of_generic(self, node: ast.Subscript, depth: int) -> JsonObject:
        """Build the schema of a type with parameters, such as `list[str]`."""
        name = last_name(node.value)
        items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        first = items[0] if items else None
        if name == "Literal":
            return {"enum": list(map(literal, items))}
        if name == "Annotated":
            return self._of_type(first, depth) | _description(*items[1:])
        if name in ("Optional", "Union"):
            return self._of_union([*items, ast.Constant(None)], depth)
        schema = self._of_type(node.value, depth)
        if schema.get("type") == "array":
            return schema | {"items": self._of_type(first, depth + 1)}
        return schema

    def _of_union(self, options: list[ast.expr], depth: int) -> JsonObject:
        """Build the schema of `X | None`. Any other union allows any value."""
        types = [option for option in options if not _is_none(option)]
        if len(types) != 1:
            return {}
        schema = self._of_type(types[0], depth + 1)
        if not schema:
            return {}
        return schema | {"nullable": True}

    def _of_class(self, name: str, depth: int) -> JsonObject:
        node = self._classes.get(name)
        if node is None or depth > _MAX_DEPTH:
            return {}
        if any("Enum" in last_name(base) for base in node.bases):
            values = [literal(line.value) for line in node.body if isinstance(line, ast.Assign)]
            return {} if None in values else {"enum": values}
        if (name, depth) not in self._class_schemas:
            fields = []
            for line in node.body:
                if isinstance(line, ast.AnnAssign):
                    fields.append(_ClassField(last_name(line.target), line.annotation, line.value))
            schema = self._object(fields, depth)
            for base in node.bases:
                inherited = self._of_class(last_name(base), depth + 1)
                schema["properties"] = inherited.get("properties", {}) | schema["properties"]
                schema["required"] = inherited.get("required", []) + schema["required"]
            self._class_schemas[name, depth] = schema
        return self._class_schemas[name, depth]


def _is_injected(name: str, annotation: ast.expr | None) -> bool:
    names = [name]
    if annotation:
        names += [last_name(node) for node in ast.walk(annotation)]
    return any(map(_INJECTED.fullmatch, names))


def _default_in_annotation(annotation: ast.expr) -> ast.expr | None:
    """Find a default such as the one in `Annotated[int, Field(default=1)]`."""
    for node in ast.walk(annotation):
        default = keyword(node, "default", "default_factory")
        if default:
            return default
    return None


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _description(*metadata: ast.expr) -> JsonObject:
    """Take a schema's description from the first text or `Field(description=...)`."""
    for item in metadata:
        text = literal(keyword(item, "description") or item)
        if isinstance(text, str):
            return {"description": text}
    return {}
