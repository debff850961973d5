"""What the SDK would refuse, in plain words and with its path."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from evalset._base.text import shorten, visible
from evalset._json.style import INLINE
from evalset._json.values import (
    Json,
    JsonObject,
    JsonPath,
    get_at,
    kind_of,
    path_text,
    set_at,
    walk,
)
from evalset._json.write import write
from evalset._model.header import format_of
from evalset._model.keys import actual_key, surrogate_keys
from evalset._model.messages import Format, Remark

if TYPE_CHECKING:
    from pydantic import TypeAdapter
    from pydantic_core import ErrorDetails, SchemaValidator

_MOST_VALUES_LISTED = 50_000
CASE_SHAPE = {"legacy": "LegacyCase", "v1": "V1Case"}
SET_SHAPE = {"legacy": "LegacySet", "v1": "V1Set"}

_EXPECTED_TYPES = {
    "string": "text",
    "dict": "an object",
    "list": "a list",
    "tuple": "a list of two",
    "too": "a list of two",
    "bool": "true or false",
    "int": "a whole number",
    "finite": "a whole number",
    "float": "a number",
    "greater": "zero or more",
}


class SchemaError(NamedTuple):
    path: JsonPath
    message: str
    is_missing: bool


def case_problems(case: Json, format: Format) -> list[Remark]:
    return [Remark(error.path, error.message) for error in validate(CASE_SHAPE[format], case)]


def header_problems(header: JsonObject) -> list[Remark]:
    return [
        Remark(error.path, error.message)
        for error in validate(SET_SHAPE[format_of(header)], header)
    ]


def shape_named(name: str) -> Any:
    """A class of `shapes` or `runtime_shapes`. Callers pass a name, to delay the import."""
    from evalset._formats import shapes

    if hasattr(shapes, name):
        return getattr(shapes, name)
    from evalset._formats import runtime_shapes

    return getattr(runtime_shapes, name)


@cache
def adapter(shape: str) -> TypeAdapter[Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(shape_named(shape))


@cache
def _fail_fast_validator(shape: str) -> SchemaValidator:
    """It stops at the first error in each list."""
    from pydantic_core import SchemaValidator

    schema: Any = adapter(shape).core_schema
    for path, item in list(walk(schema)):
        if isinstance(item, dict) and item.get("type") == "list":
            schema = set_at(schema, (*path, "fail_fast"), True)
    return SchemaValidator(schema)


def validate(shape: str, value: Json) -> list[SchemaError]:
    """Every place where the value does not have the named shape."""
    return [*_pydantic_errors(shape, value), *_surrogate_key_errors(shape, value)]


def _surrogate_key_errors(shape: str, value: Json) -> Iterator[SchemaError]:
    """pydantic would report one such key and hide the object's other errors."""
    paths: list[JsonPath] = [()] if shape in ("LegacyCase", "V1Set") else []
    if shape == "V1Case" and isinstance(value, dict):
        paths = [(actual_key(value, key),) for key in ("mockingStrategy", "inputMockingStrategy")]
    for path in paths:
        for key in surrogate_keys(get_at(value, path)):
            message = f'the key "{shorten(visible(key))}" contains half a character'
            yield SchemaError((*path, key), message, False)


def _pydantic_errors(shape: str, value: Json) -> list[SchemaError]:
    try:
        try:
            _fail_fast_validator(shape).validate_python(value)
        except ValueError:
            # Each error takes about 1 KB, so list them all only for a value of normal size.
            if not any(islice(walk(value), _MOST_VALUES_LISTED, None)):
                adapter(shape).validator.validate_python(value)
            raise
    except ValueError as error:
        from pydantic import ValidationError

        assert isinstance(error, ValidationError)
        # A union reports once for each of its members.
        by_place: dict[JsonPath, list[ErrorDetails]] = {}
        for details in error.errors(include_url=False):
            by_place.setdefault(_place(value, details), []).append(details)
        return [_describe(path, errors) for path, errors in by_place.items()]
    return []


def _place(value: Json, details: ErrorDetails) -> JsonPath:
    path: JsonPath = ()
    is_missing = details["type"] == "missing"
    for step in details["loc"][: -1 if is_missing else None]:
        # It also names union members, which are not in the value.
        if (isinstance(value, dict) and step in value) or (
            isinstance(value, list) and isinstance(step, int)
        ):
            path, value = (*path, step), value[step]  # type: ignore[index]
    return (*path, details["loc"][-1]) if is_missing else path


def _describe(path: JsonPath, errors: list[ErrorDetails]) -> SchemaError:
    last_key = max((at for at, step in enumerate(path) if isinstance(step, str)), default=0)
    name = f'"{shorten(path_text(path[last_key:]))}"' if path else "it"
    if errors[0]["type"] == "missing":
        return SchemaError(path, f"{name} is missing", True)
    value = errors[0]["input"]
    wanted = " or ".join(dict.fromkeys(_wanted(path, details) for details in errors))
    if errors[0]["type"] == "wanted":
        return SchemaError(path, f"{name} must be {wanted}", False)
    is_scalar = not isinstance(value, list | dict)
    found = shorten(write(value, INLINE), 40) if is_scalar else kind_of(value)
    return SchemaError(path, f"{name} must be {wanted}, not {found}", False)


def _wanted(path: JsonPath, details: ErrorDetails) -> str:
    if details["type"] == "wanted":
        return details["msg"]
    if details["type"] != "literal_error":
        return _EXPECTED_TYPES.get(details["type"].partition("_")[0], "something else")
    if "conversationHistory" in path:
        return '"user" or "agent"'
    return str(details["ctx"]["expected"]).replace("'", '"')
