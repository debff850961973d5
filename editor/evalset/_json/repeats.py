"""Keys that an object holds twice. A parser keeps the last and drops the rest unseen."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

from evalset._json.tree import Node
from evalset._json.values import Json, JsonObject, JsonPath


class Repeat(NamedTuple):
    path: JsonPath  # ends with the key
    offset: int  # of the value that is dropped


class RepeatedKeyError(Exception):
    pass


def without_repeats(pairs: list[tuple[str, Json]]) -> JsonObject:
    """A decoder's `object_pairs_hook`."""
    if len(value := dict(pairs)) < len(pairs):
        raise RepeatedKeyError
    return value


_SCREEN = json.JSONDecoder(object_pairs_hook=without_repeats)


def repeated_keys(text: str) -> list[Repeat]:
    """Every shadowed key in a valid JSON text."""
    try:
        _SCREEN.decode(text)
    except RepeatedKeyError:
        return list(_repeats(Node(text.strip()), (), len(text) - len(text.lstrip())))
    return []


def _repeats(node: Node, path: JsonPath, offset: int) -> Iterator[Repeat]:
    if (parts := node.parts) is None:
        return
    last = {key: index for index, key in enumerate(parts.keys)}
    offset += 1
    for index, child in enumerate(parts.children):
        offset += len(parts.gaps[index]) + (len(parts.labels[index]) if last else 0)
        if last and last[parts.keys[index]] != index:
            yield Repeat((*path, parts.keys[index]), offset)
        else:
            yield from _repeats(child, (*path, parts.keys[index] if last else index), offset)
        offset += len(child.text)
