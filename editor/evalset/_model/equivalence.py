"""A value without what nobody edits on purpose: generated ids, dates and key order."""

from __future__ import annotations

import json
from typing import Literal, TypeAlias

from evalset._json.values import Json, is_blank
from evalset._model.v1_messages import GENERATED_KEYS

# "top" is a case or a header. In "data", such as a tool's result, `updatedAt` is a key like any.
Zone: TypeAlias = Literal["top", "plain", "message", "data"]

_DATES = frozenset({"createdAt", "updatedAt", "created_at", "updated_at"})
_DATA_KEYS = frozenset({"input", "output", "data"})


def zone_of(value: Json, zone: Zone) -> Zone:
    """The zone of a value's own keys, if it stands in `zone`."""
    is_message = isinstance(value, dict) and ("contentParts" in value or "content_parts" in value)
    return "message" if zone == "plain" and is_message else zone


def zone_below(zone: Zone, key: str) -> Zone:
    if zone == "top":
        return "plain"
    return "data" if zone == "message" and key in _DATA_KEYS else zone


def is_generated(key: str, zone: Zone) -> bool:
    return key in _DATES if zone == "top" else zone == "message" and key in GENERATED_KEYS


def fingerprint(value: Json, zone: Zone, *, without_blanks: bool = False) -> str:
    """Equal for values that say the same."""
    return json.dumps(_essence(value, zone, without_blanks), sort_keys=True)


def _essence(value: Json, zone: Zone, without_blanks: bool) -> Json:
    if isinstance(value, list):
        return [_essence(item, zone, without_blanks) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, dict):
        return value
    zone = zone_of(value, zone)
    drops_blanks = zone == "message" or (without_blanks and zone != "data")
    return {
        key: _essence(item, zone_below(zone, key), without_blanks)
        for key, item in value.items()
        if not (is_generated(key, zone) or (drops_blanks and is_blank(item)))
    }
