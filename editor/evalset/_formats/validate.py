"""What the SDK would refuse, in plain words and with its path."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

from evalset._base.text import shorten
from evalset._formats.header import format_of
from evalset._formats.model import Format, Remark
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonObject, JsonPath, kind_of, path_text
from evalset._json.write import write

if TYPE_CHECKING:
    from pydantic import TypeAdapter
    from pydantic_core import ErrorDetails

_WANTED = {
    "string": "text",
    "dict": "an object",
    "list": "a list",
    "bool": "true or false",
    "int": "a whole number",
    "finite": "a whole number",
    "float": "a number",
    "greater": "zero or more",
}


def case_problems(case: Json, format: Format) -> list[Remark]:
    return _problems("LegacyCase" if format == "legacy" else "V1Case", case)


def header_problems(header: JsonObject) -> list[Remark]:
    return _problems("LegacySet" if format_of(header) == "legacy" else "V1Set", header)


@cache
def _adapter(shape: str) -> TypeAdapter[Any]:
    from pydantic import TypeAdapter

    from evalset._formats import shapes

    return TypeAdapter(getattr(shapes, shape))


def _problems(shape: str, value: Json) -> list[Remark]:
    try:
        _adapter(shape).validator.validate_python(value)
    except ValueError as error:
        from pydantic import ValidationError

        assert isinstance(error, ValidationError)
        # A union reports once for each of its members; the first says enough.
        remarks: dict[JsonPath, Remark] = {}
        for details in error.errors(include_url=False):
            remark = _describe(value, details)
            remarks.setdefault(remark.path, remark)
        return list(remarks.values())
    return []


def _describe(value: Json, details: ErrorDetails) -> Remark:
    path: JsonPath = ()
    for step in details["loc"]:  # it also names union members, which are not in the value
        if (isinstance(value, dict) and step in value) or (
            isinstance(value, list) and isinstance(step, int)
        ):
            path, value = (*path, step), value[step]  # type: ignore[index]
    kind = details["type"]
    if kind == "missing":
        key = details["loc"][-1]
        return Remark((*path, key), f'"{key}" is missing')
    last_key = max((at for at, step in enumerate(path) if isinstance(step, str)), default=0)
    subject = f'"{path_text(path[last_key:])}"' if path else "it"
    if kind == "literal_error":
        in_history = "conversationHistory" in path
        wanted = '"user" or "agent"' if in_history else details["ctx"]["expected"].replace("'", '"')
    else:
        wanted = _WANTED.get(kind.partition("_")[0], "something else")
    is_scalar = not isinstance(value, list | dict)
    found = shorten(write(value, INLINE), 40) if is_scalar else kind_of(value)
    return Remark(path, f"{subject} must be {wanted}, not {found}")
