"""A JSON Schema as the fields of a form."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from evalset._json.held import held_json
from evalset._json.values import Json, JsonObject, get_at

FormFieldKind: TypeAlias = Literal["string", "integer", "number", "boolean", "choice", "json"]

_SCALARS: tuple[FormFieldKind, ...] = ("string", "integer", "number", "boolean")
_MAX_DEPTH = 3  # Deeper objects are entered as JSON. This also limits a recursive schema.
_MAX_REFERENCE_DEPTH = 8
_KEYS_THAT_GIVE_A_TYPE = {"type", "enum", "const", "properties", "anyOf", "oneOf"}


class FormField(NamedTuple):
    path: tuple[str, ...]
    kind: FormFieldKind
    is_list: bool = False  # For a list, `kind` describes its items.
    required: bool = False
    nullable: bool = False
    description: str = ""
    choices: tuple[Json, ...] = ()
    examples: tuple[str, ...] = ()
    default: Json = None
    is_known: bool = True  # It is False if the value has this key and the schema does not.
    holder: str | None = None  # If the value is a string that holds JSON, this is the string.

    @property
    def label(self) -> str:
        return ".".join(self.path)


def form_fields(schema: JsonObject | None, value: JsonObject) -> list[FormField]:
    """Make a field for each property of the schema, and then for each other key of the value."""
    root = schema or {}
    return list(_fields(root, _resolve(root, root), value, path=(), is_parent_required=True))


def _fields(
    root: JsonObject,
    schema: JsonObject,
    value: JsonObject,
    path: tuple[str, ...],
    is_parent_required: bool,
) -> Iterator[FormField]:
    properties = _object(schema.get("properties"))
    required = _list(schema.get("required"))
    other_keys = [key for key in value if key not in properties]
    for key in [*properties, *other_keys]:
        current = value.get(key)
        property_schema = _resolve(properties.get(key), root)
        if not property_schema.keys() & _KEYS_THAT_GIVE_A_TYPE:
            property_schema = schema_of(current) | property_schema
        is_required = is_parent_required and key in required
        is_nested = _object(property_schema.get("properties")) and isinstance(current, dict | None)
        if is_nested and len(path) + 1 < _MAX_DEPTH:
            for field in _fields(root, property_schema, current or {}, (*path, key), is_required):
                yield field._replace(is_known=field.is_known and key in properties)
        else:
            field = _field(root, property_schema, current, (*path, key))
            yield field._replace(required=is_required, is_known=key in properties)


def _field(root: JsonObject, schema: JsonObject, current: Json, path: tuple[str, ...]) -> FormField:
    is_list = schema.get("type") == "array"
    item = _resolve(schema.get("items"), root) if is_list else schema
    choices = _list(item.get("enum"))
    if not choices and "const" in item:
        choices = [item["const"]]
    kind: FormFieldKind = "json"
    if choices:
        kind = "choice"
    elif item.get("type") in _SCALARS:
        kind = item["type"]
    holder = None if held_json(current) is None else current
    if kind == "json" or holder or not _fits_plain_text(current, kind, is_list):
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


def _fits_plain_text(value: Json, kind: FormFieldKind, is_list: bool) -> bool:
    """Whether a value stays the same when it is written as plain text and read back."""
    if is_list and isinstance(value, list):
        return all(_is_listable(item, kind) for item in value)
    return not isinstance(value, dict | list)


def _is_listable(item: Json, kind: FormFieldKind) -> bool:
    if isinstance(item, str):
        return bool(item.strip()) and item.isprintable()
    return kind != "string" and not isinstance(item, dict | list)


def _resolve(schema: Json, root: JsonObject, depth: int = 0) -> JsonObject:
    """Follow a local `$ref`, merge `allOf`, and turn "or null" into "nullable"."""
    if depth > _MAX_REFERENCE_DEPTH:
        return {}
    resolved = dict(_object(schema))
    to_merge = _list(resolved.pop("allOf", None)).copy()

    reference = resolved.pop("$ref", None)
    if isinstance(reference, str):
        start, *steps = reference.split("/")
        if start == "#":
            # A JSON Pointer writes "/" as "~1", and "~" as "~0".
            path = tuple(step.replace("~1", "/").replace("~0", "~") for step in steps)
            to_merge.append(get_at(root, path))

    for key in ("anyOf", "oneOf"):
        options = _list(resolved.get(key))
        not_null = [option for option in options if get_at(option, ("type",)) != "null"]
        if len(not_null) == 1:
            del resolved[key]
            to_merge += [not_null[0], {"nullable": len(options) > 1}]

    types = [name for name in _list(resolved.get("type")) if name != "null"]
    if len(types) == 1:
        resolved |= {"type": types[0], "nullable": "null" in resolved["type"]}

    for other in to_merge:
        resolved = _merged(resolved, _resolve(other, root, depth + 1))
    return resolved


def _merged(schema: JsonObject, other: JsonObject) -> JsonObject:
    """Join the properties and required keys of two schemas. For other keys, the first one wins."""
    merged = other | schema
    properties = _object(schema.get("properties")) | _object(other.get("properties"))
    if properties:
        merged["properties"] = properties
    merged["required"] = _list(schema.get("required")) + _list(other.get("required"))
    return merged


def schema_of(value: Json, depth: int = 0) -> JsonObject:
    """Infer a schema from a value: only the types, which is enough for a form."""
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        properties = {key: schema_of(item, depth + 1) for key, item in value.items()}
        return {"type": "object", "properties": properties}
    if isinstance(value, list):
        kinds = {_scalar_kind(item) for item in value}
        kind = kinds.pop() if len(kinds) == 1 else None
        return {"type": "array", "items": {"type": kind} if kind else {}}
    kind = _scalar_kind(value)
    return {"type": kind} if kind else {}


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
