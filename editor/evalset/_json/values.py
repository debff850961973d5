"""Helpers for parsed JSON values. Revisions share values, so never change one in place."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
JsonPath: TypeAlias = tuple[str | int, ...]
ABSENT: Json = object()  # stands for a missing value, because None is JSON's null


class Number(float):
    """A number that keeps its spelling (`1.10`, `1e400`), where Python would use another."""

    __slots__ = ("literal",)
    literal: str

    def __new__(cls, literal: str) -> Number:
        number = super().__new__(cls, literal)
        number.literal = literal
        return number

    def __repr__(self) -> str:
        return self.literal

    def __reduce__(self) -> tuple[type[Number], tuple[str]]:
        return Number, (self.literal,)


def identical(left: Json, right: Json) -> bool:
    """Whether both values are written the same. Key order counts, and 1, 1.0 and true differ."""
    return left is right or (left == right and repr(left) == repr(right))


def is_blank(value: Json) -> bool:
    """Whether the value is null or empty, so that dropping it loses nothing."""
    return value is None or (not value and isinstance(value, str | list | dict))


def get_at(value: Json, path: JsonPath, default: Json = None) -> Json:
    for step in path:
        if isinstance(value, dict) and step in value:  # noqa: SIM114
            value = value[step]
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return default
    return value


def update_at(value: Json, path: JsonPath, change: Callable[[Json], Json]) -> Json:
    """Return a copy with `change` applied at `path`. Missing parent objects are created."""
    if not path:
        return change(value)
    step, rest = path[0], path[1:]
    if isinstance(step, int):
        return [*value[:step], update_at(value[step], rest, change), *value[step + 1 :]]
    holder = value if isinstance(value, dict) else {}
    return {**holder, step: update_at(holder.get(step), rest, change)}


def set_at(value: Json, path: JsonPath, new: Json) -> Json:
    return update_at(value, path, lambda _: new)


def remove_at(value: Json, path: JsonPath) -> Json:
    last = path[-1]
    if isinstance(last, int):
        return update_at(value, path[:-1], lambda items: [*items[:last], *items[last + 1 :]])
    return update_at(value, path[:-1], lambda holder: without(holder, last))


def set_or_remove(value: Json, path: JsonPath, new: Json) -> Json:
    """Set the value at `path`, or remove it if `new` is ABSENT."""
    if new is not ABSENT:
        return set_at(value, path, new)
    if get_at(value, path, ABSENT) is ABSENT:
        return value
    return remove_at(value, path)


def without(holder: JsonObject, *keys: str) -> JsonObject:
    return {key: item for key, item in holder.items() if key not in keys}


def put_after(holder: JsonObject, anchor: str, key: str, value: Json) -> JsonObject:
    """Return a copy with the key set. A new key goes after `anchor`, or last without one."""
    if key in holder or anchor not in holder:
        return {**holder, key: value}
    pairs = list(holder.items())
    pairs.insert(list(holder).index(anchor) + 1, (key, value))
    return dict(pairs)


def walk(value: Json, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Json]]:
    """Yield every value with its path, parents first."""
    yield path, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from walk(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from walk(item, (*path, index))


def with_finite_numbers(value: Json) -> Json:
    """Return a copy with null in place of NaN and infinity, which standard JSON does not have."""
    if isinstance(value, dict):
        return {key: with_finite_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_finite_numbers(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def path_text(path: JsonPath) -> str:
    """Write a path in the form `inputs.messages[2].role`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def kind_of(value: Json) -> str:
    """Name the value's type, for use in a message."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    kinds: dict[type, str] = {str: "text", list: "a list", dict: "an object"}
    return kinds.get(type(value), "a number")
