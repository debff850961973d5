"""Checking many values against one JSON Schema, without asking jsonschema about each."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from evalset._formats.model import Remark
from evalset._formats.schema_check import schema_checker
from evalset._json.values import Json, JsonObject

_BY_TYPE_ALONE = {"type", "title", "description", "default", "examples", "format"}
_BY_KEYS_ALONE = {*_BY_TYPE_ALONE, "properties", "required", "additionalProperties", "$schema"}
_SCALARS = (str, int, bool, type(None))
_REMEMBERED = 4096


class SchemaCheck:
    def __init__(self, schema: JsonObject, *, partial: bool = False, nulls: bool = False) -> None:
        self._schema, self._partial, self._nulls = schema, partial, nulls
        self._passed: set[object] = set()
        properties = schema.get("properties")
        is_plain = schema.keys() <= _BY_KEYS_ALONE and isinstance(properties, dict)
        # For these keys, one text or whole number passes if any other does.
        self._typed = {
            key
            for key, rule in (schema["properties"].items() if is_plain else ())
            if isinstance(rule, dict) and rule.keys() <= _BY_TYPE_ALONE
        }

    @cached_property
    def _check(self) -> Callable[[Json], list[Remark]]:
        return schema_checker(self._schema, partial=self._partial, nulls=self._nulls)

    def __call__(self, value: JsonObject) -> list[Remark]:
        likeness = tuple(
            (key, type(item) if key in self._typed and type(item) in _SCALARS else repr(item))
            for key, item in value.items()
        )
        if likeness in self._passed:
            return []
        remarks = self._check(value)
        if not remarks and len(self._passed) < _REMEMBERED:
            self._passed.add(likeness)
        return remarks
