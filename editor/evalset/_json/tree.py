"""JSON text as an immutable tree that gives back exactly the text it was read from.

A node is split into its children only when something inside it is asked for.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple

from evalset._json.parse import DECODER
from evalset._json.values import Json, JsonPath

_SPACE = re.compile(r"[ \t\r\n]*")
_GAP = re.compile(r"[ \t\r\n]*(,[ \t\r\n]*)?")
_COLON = re.compile(r"[ \t\r\n]*:[ \t\r\n]*")
_UNREAD = object()
_text_of = attrgetter("text")
_PIECES_IN_A_CHUNK = 32


class Parts(NamedTuple):
    """A list or object, split into its children and the text between them.

    Inside the brackets, the text is: gap, label, child, gap, label, child, and so on, then a gap.
    """

    brackets: str
    gaps: tuple[str, ...]  # spacing and commas: one more than there are children
    labels: tuple[str, ...]  # each key as written, with its colon; empty in a list
    keys: tuple[str, ...]  # empty in a list
    children: tuple[Node, ...]

    def position(self, step: str | int) -> int | None:
        """Return the index of the child for a path step, or None if there is no such child.

        Of duplicate keys, the last one wins, as in the SDK.
        """
        if self.brackets == "[]":
            return step if isinstance(step, int) and step < len(self.children) else None
        if step not in self.keys:
            return None
        return len(self.keys) - 1 - self.keys[::-1].index(step)


class Node:
    """One JSON value and its exact text. It is made from text, or from parts after an edit."""

    __slots__ = ("_parts", "_source", "_value")

    def __init__(self, source: str | Parts, value: Json = _UNREAD) -> None:
        self._source = source
        self._parts = None if isinstance(source, str) else source
        self._value = value

    @property
    def text(self) -> str:
        return self._source if isinstance(self._source, str) else "".join(self.chunks())

    @property
    def value(self) -> Json:
        if self._value is _UNREAD:
            self._value = self.peek()
        return self._value

    def peek(self) -> Json:
        """Return the value without caching it. Use this for a pass over a whole set."""
        return DECODER.decode(self.text) if self._value is _UNREAD else self._value

    @property
    def parts(self) -> Parts | None:
        """The split list or object, or None for a string, number, boolean or null."""
        if self._parts is None and self.text[0] in "[{":
            text, whole = self.text, self.value
            parts, _ = split(text, 0, lambda start, _: read_node(text, start))
            # Children share the parent's values, so that an edit can compare them by identity.
            steps = parts.keys or range(len(whole))
            by_step = dict(zip(steps, parts.children, strict=True))  # drops hidden duplicates
            for step, child in by_step.items():
                child._value = whole[step]
            self._parts = parts
        return self._parts

    def chunks(self) -> Iterator[str]:
        """Yield the text in pieces, so that a large set need not be joined in memory."""
        source = self._source
        if isinstance(source, str):
            yield source
            return
        yield source.brackets[0]
        if source.labels:
            for gap, label, child in zip(source.gaps, source.labels, source.children, strict=False):
                yield gap + label
                yield from child.chunks()
        else:
            # A list can have very many children, so join them in batches, without a Python loop.
            texts = map(_text_of, source.children)
            pieces = chain.from_iterable(zip(source.gaps, texts, strict=False))
            while batch := "".join(islice(pieces, _PIECES_IN_A_CHUNK)):
                yield batch
        yield source.gaps[-1] + source.brackets[1]

    def offset(self, path: JsonPath) -> int:
        """Return where the value at `path` starts in `text`, or else its nearest parent."""
        if not path or self.parts is None:
            return 0
        parts = self.parts
        position = parts.position(path[0])
        if position is None:
            return 0
        start = 1  # the opening bracket
        start += sum(map(len, parts.gaps[: position + 1]))
        start += sum(map(len, parts.labels[: position + 1]))
        start += sum(len(child.text) for child in parts.children[:position])
        return start + parts.children[position].offset(path[1:])


def offset_in(text: str, path: JsonPath) -> int:
    """Do what `Node.offset` does, for a text that may have space around it."""
    return skip_space(text, 0) + Node(text.strip()).offset(path)


def read_node(text: str, start: int) -> tuple[Node, int]:
    value, end = DECODER.raw_decode(text, start)
    return Node(text[start:end], value), end


def split(
    text: str, start: int, read_child: Callable[[int, str | int], tuple[Node, int]]
) -> tuple[Parts, int]:
    """Split the list or object at `start`. Return its parts and the offset of its end.

    `read_child(offset, key or index)` reads one child. Bad syntax raises `json.JSONDecodeError`.
    """
    is_object = text[start] == "{"
    brackets = "{}" if is_object else "[]"
    at = skip_space(text, start + 1)
    gaps = [text[start + 1 : at]]
    labels: list[str] = []
    keys: list[str] = []
    children: list[Node] = []
    has_more = not text.startswith(brackets[1], at)
    while has_more:
        if is_object:
            key, value_start = _read_label(text, at)
            keys.append(key)
            labels.append(text[at:value_start])
            at = value_start
        child, at = read_child(at, keys[-1] if is_object else len(children))
        children.append(child)
        gap = _GAP.match(text, at)
        assert gap is not None
        gaps.append(gap[0])
        at = gap.end()
        has_more = gap[1] is not None  # the gap has a comma
    if not text.startswith(brackets[1], at):
        raise json.JSONDecodeError("Expecting ',' delimiter", text, at)
    return Parts(brackets, tuple(gaps), tuple(labels), tuple(keys), tuple(children)), at + 1


def skip_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    assert space is not None
    return space.end()


def _read_label(text: str, at: int) -> tuple[str, int]:
    """Read a key and its colon. Return the key and the offset at which its value starts."""
    if not text.startswith('"', at):
        raise json.JSONDecodeError("Expecting property name enclosed in double quotes", text, at)
    key, end = DECODER.raw_decode(text, at)
    colon = _COLON.match(text, end)
    if not colon:
        raise json.JSONDecodeError("Expecting ':' delimiter", text, skip_space(text, end))
    return key, colon.end()
