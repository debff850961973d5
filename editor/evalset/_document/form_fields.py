"""A JSON Schema as the fields of a form."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from evalset._json.held import held_json
from evalset._json.values import Json, JsonObject, get_at

Kind: TypeAlias = Literal["string", "integer", "number", "boolean", "choice", "json"]

_SCALARS: tuple[Kind, ...] = ("string", "integer", "number", "boolean")
_MAX_DEPTH = 3  # deeper objects are typed as JSON, which also ends a recursive schema


class FormField(NamedTuple):
    path: tuple[str, ...]
    kind: Kind
    is_list: bool = False  # of `kind`
    required: bool = False
    nullable: bool = False
    description: str = ""
    choices: tuple[Json, ...] = ()
    examples: tuple[str, ...] = ()
    default: Json = None
    is_known: bool = True  # False: the value has it and the schema does not
    holder: str | None = None  # the string that the value was, if it holds JSON

    @property
    def label(self) -> str:
        return ".".join(self.path)


def form_fields(schema: JsonObject | None, value: JsonObject) -> list[FormField]:
    """One for each property of the schema, then one for each other key of the value."""
    return list(_fields(schema or {}, _resolve(schema, schema or {}), value, (), True))


def _fields(
    root: JsonObject, schema: JsonObject, value: JsonObject, path: tuple[str, ...], needed: bool
) -> Iterator[FormField]:
    properties, required = _object(schema.get("properties")), _list(schema.get("required"))
    for key in {**properties, **value}:
        current = value.get(key)
        inner = _resolve(properties.get(key), root)
        if not inner.keys() & {"type", "enum", "const", "properties", "anyOf", "oneOf"}:
            inner = schema_of(current) | inner
        is_required = needed and key in required
        is_nested = _object(inner.get("properties")) and isinstance(current, dict | None)
        if is_nested and len(path) + 1 < _MAX_DEPTH:
            for field in _fields(root, inner, current or {}, (*path, key), is_required):
                yield field._replace(is_known=field.is_known and key in properties)
        else:
            field = _field(root, inner, current, (*path, key))
            yield field._replace(required=is_required, is_known=key in properties)


def _field(root: JsonObject, schema: JsonObject, current: Json, path: tuple[str, ...]) -> FormField:
    is_list = schema.get("type") == "array"
    item = _resolve(schema.get("items"), root) if is_list else schema
    choices = _list(item.get("enum")) or ([item["const"]] if "const" in item else [])
    kind: Kind = "choice" if choices else item["type"] if item.get("type") in _SCALARS else "json"
    items = current if is_list and isinstance(current, list) else [current]
    # A value that would not survive a round trip through plain text is typed as JSON.
    needs_json = items is current and not all(_is_listable(each, kind) for each in items)
    holder = None if held_json(current) is None else current
    if (
        kind == "json"
        or holder
        or needs_json
        or any(isinstance(each, dict | list) for each in items)
    ):
        kind, is_list, choices = "json", False, []
    description = schema.get("description")
    return FormField(
        path,
        kind,
        is_list,
        nullable=schema.get("nullable") is True,
        description=description if isinstance(description, str) else "",
        choices=tuple(choices),
        examples=tuple(each for each in _list(item.get("examples")) if isinstance(each, str)),
        default=schema.get("default"),
        holder=holder,
    )


def _is_listable(item: Json, kind: Kind) -> bool:
    if isinstance(item, str):
        return bool(item.strip()) and item.isprintable()
    return kind != "string"


def _resolve(schema: Json, root: JsonObject, depth: int = 0) -> JsonObject:
    """Follow a local `$ref`, merge `allOf`, and turn "or null" into "nullable"."""
    resolved = dict(_object(schema))
    if depth > 8:
        return {}
    parts = _list(resolved.pop("allOf", None)).copy()
    if isinstance(ref := resolved.pop("$ref", None), str) and ref.partition("/")[0] == "#":
        steps = (step.replace("~1", "/").replace("~0", "~") for step in ref.split("/")[1:])
        parts.append(get_at(root, tuple(steps)))
    for key in ("anyOf", "oneOf"):
        options = _list(resolved.get(key))
        if len(not_null := [each for each in options if get_at(each, ("type",)) != "null"]) == 1:
            del resolved[key]
            parts += [*not_null, {"nullable": len(options) > 1}]
    if len(kinds := [each for each in _list(resolved.get("type")) if each != "null"]) == 1:
        resolved |= {"type": kinds[0], "nullable": "null" in resolved["type"]}
    for part in parts:
        other = _resolve(part, root, depth + 1)
        properties = _object(resolved.get("properties")) | _object(other.get("properties"))
        required = _list(resolved.get("required")) + _list(other.get("required"))
        resolved = other | resolved | ({"properties": properties} if properties else {})
        resolved["required"] = required
    return resolved


def schema_of(value: Json, depth: int = 0) -> JsonObject:
    """Infer a schema from a value: only the types, which is enough for a form."""
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        properties = {key: schema_of(item, depth + 1) for key, item in value.items()}
        return {"type": "object", "properties": properties}
    if isinstance(value, list):
        kinds = {_scalar_kind(item) for item in value}
        kind = kinds.pop() if len(kinds) == 1 else None
        return {"type": "array", "items": {"type": kind} if kind else {}}
    return {"type": kind} if (kind := _scalar_kind(value)) else {}


def _scalar_kind(value: Json) -> str | None:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "number"
    return "string" if isinstance(value, str) else None


def _object(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []
