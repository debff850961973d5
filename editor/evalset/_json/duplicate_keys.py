"""Duplicate keys in an object. A parser keeps the last and silently drops the rest."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from evalset._json.parse import read_float
from evalset._json.tree import Node
from evalset._json.values import Json, JsonObject, JsonPath, Number


class DuplicateKey(NamedTuple):
    path: JsonPath  # ends with the key
    offset: int  # of the value that is dropped


class DuplicateKeyError(Exception):
    pass


def reject_duplicates(pairs: list[tuple[str, Json]]) -> JsonObject:
    """A decoder's `object_pairs_hook`."""
    if len(value := dict(pairs)) < len(pairs):
        raise DuplicateKeyError
    return value


# Like `DECODER`, but it raises `DuplicateKeyError`.
STRICT_DECODER = json.JSONDecoder(
    object_pairs_hook=reject_duplicates, parse_float=read_float, parse_constant=Number
)


def find_duplicate_keys(text: str) -> list[DuplicateKey]:
    """Every shadowed key in a valid JSON text."""
    try:
        STRICT_DECODER.decode(text)
    except DuplicateKeyError:
        return list(_duplicates(Node(text.strip()), (), len(text) - len(text.lstrip())))
    return []


def _duplicates(node: Node, path: JsonPath, offset: int) -> Iterator[DuplicateKey]:
    if (parts := node.parts) is None:
        return
    last = {key: index for index, key in enumerate(parts.keys)}
    offset += 1
    for index, child in enumerate(parts.children):
        offset += len(parts.gaps[index]) + (len(parts.labels[index]) if last else 0)
        if last and last[parts.keys[index]] != index:
            yield DuplicateKey((*path, parts.keys[index]), offset)
        else:
            yield from _duplicates(child, (*path, parts.keys[index] if last else index), offset)
        offset += len(child.text)
