"""Finds what the SDK would refuse, and says it in plain words and with its path."""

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
from evalset._model.keys import HISTORY_KEY, actual_key, surrogate_keys
from evalset._model.messages import Format, Remark
from evalset._model.simulation import STRATEGY_KEYS

if TYPE_CHECKING:
    from pydantic import TypeAdapter
    from pydantic_core import ErrorDetails, SchemaValidator

_MAX_VALUES_FOR_ALL_ERRORS = 50_000
_OWN_ERROR_TYPE = "wanted"  # `runtime_shapes` raises it, with a message that says what is wanted.
CASE_SHAPE = {"legacy": "LegacyCase", "v1": "V1Case"}
SET_SHAPE = {"legacy": "LegacySet", "v1": "V1Set"}

# The keys are the first words of pydantic's error types, such as "too" of "too_long".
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
    shape = SET_SHAPE[format_of(header)]
    return [Remark(error.path, error.message) for error in validate(shape, header)]


def validate(shape: str, value: Json) -> list[SchemaError]:
    """List every place where the value does not have the named shape."""
    return [*_pydantic_errors(shape, value), *_surrogate_key_errors(shape, value)]


def shape_named(name: str) -> Any:
    """Return a class of `shapes` or `runtime_shapes`. Callers pass names to delay the import."""
    from evalset._formats import shapes

    if hasattr(shapes, name):
        return getattr(shapes, name)
    from evalset._formats import runtime_shapes

    return getattr(runtime_shapes, name)


@cache
def _adapter(shape: str) -> TypeAdapter[Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(shape_named(shape))


@cache
def _fail_fast_validator(shape: str) -> SchemaValidator:
    """Return a validator that stops at the first error in each list."""
    from pydantic_core import SchemaValidator

    schema: Any = _adapter(shape).core_schema
    for path, item in list(walk(schema)):
        if isinstance(item, dict) and item.get("type") == "list":
            schema = set_at(schema, (*path, "fail_fast"), True)
    return SchemaValidator(schema)


def _surrogate_key_errors(shape: str, value: Json) -> Iterator[SchemaError]:
    """Yield the keys with a lone surrogate, in the objects whose unknown keys the SDK keeps.

    pydantic would report only one such key, and hide the object's other errors.
    """
    paths: list[JsonPath] = []
    if shape in ("LegacyCase", "V1Set"):
        paths = [()]  # the value itself
    elif shape == "V1Case" and isinstance(value, dict):
        paths = [(actual_key(value, key),) for key in STRATEGY_KEYS]
    for path in paths:
        for key in surrogate_keys(get_at(value, path)):
            message = f'the key "{shorten(visible(key))}" contains half a character'
            yield SchemaError((*path, key), message, is_missing=False)


def _pydantic_errors(shape: str, value: Json) -> list[SchemaError]:
    errors = _run_validator(_fail_fast_validator(shape), value)
    if not errors:
        return []
    # Each error takes about 1 KB, so list them all only for a value of normal size.
    values_over_limit = islice(walk(value), _MAX_VALUES_FOR_ALL_ERRORS, None)
    is_huge = next(values_over_limit, None) is not None
    if not is_huge:
        errors = _run_validator(_adapter(shape).validator, value)

    # A union reports one error for each of its members. They become one message.
    errors_by_path: dict[JsonPath, list[ErrorDetails]] = {}
    for error in errors:
        errors_by_path.setdefault(_error_path(value, error), []).append(error)
    return [_describe(path, errors) for path, errors in errors_by_path.items()]


def _run_validator(validator: Any, value: Json) -> list[ErrorDetails]:
    try:
        validator.validate_python(value)
    except ValueError as error:
        # pydantic is imported on use. Its error is a ValueError, so valid values skip this import.
        from pydantic import ValidationError

        assert isinstance(error, ValidationError)
        return error.errors(include_url=False)
    return []


def _error_path(value: Json, error: ErrorDetails) -> JsonPath:
    """Turn the location of a pydantic error into a path in the value."""
    location = error["loc"]
    if error["type"] == "missing":
        return (*_existing_steps(value, location[:-1]), location[-1])
    return _existing_steps(value, location)


def _existing_steps(value: Json, location: JsonPath) -> JsonPath:
    """Leave out the steps that are not in the value. They name the members of a union."""
    path = []
    for step in location:
        is_key = isinstance(value, dict) and step in value
        is_index = isinstance(value, list) and isinstance(step, int)
        if is_key or is_index:
            path.append(step)
            value = value[step]
    return tuple(path)


def _describe(path: JsonPath, errors: list[ErrorDetails]) -> SchemaError:
    """Combine all the errors at one path into one message."""
    name = _place_name(path)
    first = errors[0]
    if first["type"] == "missing":
        return SchemaError(path, f"{name} is missing", is_missing=True)
    alternatives = dict.fromkeys(_wanted_text(path, error) for error in errors)  # without repeats
    message = f"{name} must be {' or '.join(alternatives)}"
    if first["type"] != _OWN_ERROR_TYPE:
        message += f", not {_found_text(first['input'])}"
    return SchemaError(path, message, is_missing=False)


def _place_name(path: JsonPath) -> str:
    """Name a place by its last key and the indexes after that key."""
    if not path:
        return "it"
    key_positions = [position for position, step in enumerate(path) if isinstance(step, str)]
    start = max(key_positions, default=0)
    return f'"{shorten(path_text(path[start:]))}"'


def _wanted_text(path: JsonPath, error: ErrorDetails) -> str:
    if error["type"] == _OWN_ERROR_TYPE:
        return error["msg"]
    if error["type"] != "literal_error":
        first_word = error["type"].partition("_")[0]
        return _EXPECTED_TYPES.get(first_word, "something else")
    if HISTORY_KEY in path:
        return '"user" or "agent"'  # pydantic names only the role of the shape that it tried.
    return str(error["ctx"]["expected"]).replace("'", '"')


def _found_text(value: Json) -> str:
    if isinstance(value, list | dict):
        return kind_of(value)
    return shorten(write(value, INLINE), 40)
