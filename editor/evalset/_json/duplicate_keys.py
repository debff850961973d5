"""Find duplicate keys in JSON objects. A parser keeps the last one and silently drops the rest."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from evalset._json.parse import read_float
from evalset._json.tree import Node
from evalset._json.values import Json, JsonObject, JsonPath, Number


class DuplicateKey(NamedTuple):
    path: JsonPath  # ends with the key
    offset: int  # where the dropped value starts in the text


class DuplicateKeyError(Exception):
    pass


def reject_duplicates(pairs: list[tuple[str, Json]]) -> JsonObject:
    """Build an object, or raise if a key repeats. This is a decoder's `object_pairs_hook`."""
    value = dict(pairs)
    if len(value) < len(pairs):
        raise DuplicateKeyError
    return value


# This decoder works like `DECODER`, but it also raises `DuplicateKeyError`.
STRICT_DECODER = json.JSONDecoder(
    object_pairs_hook=reject_duplicates, parse_float=read_float, parse_constant=Number
)


def find_duplicate_keys(text: str) -> list[DuplicateKey]:
    """List every key in a valid JSON text that a later, equal key hides."""
    try:
        STRICT_DECODER.decode(text)
    except DuplicateKeyError:
        leading_space = len(text) - len(text.lstrip())
        return list(_duplicates(Node(text.strip()), path=(), offset=leading_space))
    return []


def _duplicates(node: Node, path: JsonPath, offset: int) -> Iterator[DuplicateKey]:
    parts = node.parts
    if parts is None:
        return
    last_index = {key: index for index, key in enumerate(parts.keys)}
    offset += 1  # the opening bracket
    for index, child in enumerate(parts.children):
        offset += len(parts.gaps[index])
        if parts.keys:
            key = parts.keys[index]
            offset += len(parts.labels[index])
            if last_index[key] == index:
                yield from _duplicates(child, (*path, key), offset)
            else:
                yield DuplicateKey((*path, key), offset)
        else:
            yield from _duplicates(child, (*path, index), offset)
        offset += len(child.text)
