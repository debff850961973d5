"""Prepares JSON for the screen: colours it, shortens big values, and unpacks JSON in strings."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from evalset._base.styled import Span
from evalset._base.text import pluralize, visible
from evalset._json.held import LIKE_JSON, held_json
from evalset._json.values import Json, JsonPath
from evalset._json.write import Verbatim
from evalset_tui.ui.wrap import line_breaks

# Each group has the name of the style that it is drawn in.
_TOKEN = re.compile(
    r'(?P<muted>"?….*)'
    r'|(?P<string>"[^"\\]*+(?:\\.[^"\\]*+)*+"?)(?P<key>\s*:)?'
    r"|(?P<number>-?\d[\d.eE+-]*|true|false|null)"
)
_CHARACTERS_PER_VALUE = 20  # a string counts as one value for each 20 characters
_MOST_MEMBERS = 12  # of an object or a list that is shortened
_FEWEST_VALUES = 40
_LONGEST_UNPACKED = 200_000
_LONGEST_ESCAPED = 200
IN_A_STRING = "JSON in a string"


class JsonToken(NamedTuple):
    """A coloured part of a line of JSON."""

    start: int
    end: int
    style: str


class JsonLine(NamedTuple):
    """A screen line. It shows the part from `start` to `end` of one line of JSON."""

    text: str  # the whole line of JSON, which is needed to colour a part of it
    start: int
    end: int


@lru_cache(maxsize=512)
def tokens(line: str) -> tuple[JsonToken, ...]:
    """Find the coloured parts of one line."""
    found = []
    for match in _TOKEN.finditer(line):
        if match["key"]:
            found.append(JsonToken(match.start("string"), match.end("string"), "key"))
        else:
            found.append(JsonToken(match.start(), match.end(), str(match.lastgroup)))
    return tuple(found)


def wrap_json(text: str, width: int) -> list[JsonLine]:
    """Cut JSON text into screen lines that are safe to show."""
    screen_lines = []
    for line in visible(text).split("\n"):
        for start, end in line_breaks(line, width, width - _hanging_indent(line, width)):
            screen_lines.append(JsonLine(line, start, end))
    return screen_lines


def _hanging_indent(line: str, width: int) -> int:
    """Return the indent of the screen lines that continue a long line."""
    head = line[:width]
    return min(len(head) - len(head.lstrip()) + 2, width // 2)


def json_spans(line: JsonLine, width: int) -> tuple[Span, ...]:
    """Indent and colour one screen line from `wrap_json`."""
    text, start, end = line
    spans: list[Span] = []
    if start > 0:
        spans.append((" " * _hanging_indent(text, width), "plain"))
    for token_start, token_end, style in tokens(text):
        if token_start >= end:
            break
        if token_end <= start:
            continue
        if token_start > start:
            spans.append((text[start:token_start], "muted"))
            start = token_start
        stop = min(end, token_end)
        spans.append((text[start:stop], style))
        start = stop
    if start < end:
        spans.append((text[start:end], "muted"))
    return tuple(spans)


def abridged(value: Json, room: int = 400, keep: JsonPath | None = None) -> Json:
    """Shorten each big part of a value to about `room` values. The part at `keep` stays whole."""
    if keep == () or _room_left(value, room) >= 0:
        return value
    if isinstance(value, str):
        length = room * _CHARACTERS_PER_VALUE
        return f"{value[:length]} … {pluralize(len(value) - length, 'more character')}"
    if not isinstance(value, dict | list):
        return value

    steps: Sequence[Any] = list(value) if isinstance(value, dict) else range(len(value))
    shown = _MOST_MEMBERS
    if keep and keep[0] in steps:
        shown = max(shown, steps.index(keep[0]) + 1)
    member_room = room * 2 // 3 if len(value) <= shown else room // 8
    member_room = max(member_room, _FEWEST_VALUES)
    members = {}
    for step in steps[:shown]:
        members[step] = abridged(value[step], member_room, _path_below(step, keep))
    if len(value) > shown:
        members["…"] = Verbatim(f"… {len(value) - shown:,} more")
    return members if isinstance(value, dict) else list(members.values())


def _path_below(step: str | int, path: JsonPath | None) -> JsonPath | None:
    """Return the rest of a path that starts with `step`, and None for any other path."""
    if path and path[0] == step:
        return path[1:]
    return None


def with_short_json_strings(value: Json, keep: JsonPath | None = None) -> Json:
    """Shorten the members that hold JSON in a string, because escaped JSON is hard to read."""
    if keep == ():
        return value
    if isinstance(value, dict):
        return {
            key: with_short_json_strings(item, _path_below(key, keep))
            for key, item in value.items()
        }
    if isinstance(value, str) and len(value) > _LONGEST_ESCAPED and LIKE_JSON.match(value):
        return abridged(value, room=3)
    return value


def _room_left(value: Json, room: int) -> int:
    """Subtract the size of a value from `room`. The result is negative if it does not fit.

    Counting stops when the room is used up, so a huge value costs no more than a big one.
    """
    if isinstance(value, str):
        return room - max(1, math.ceil(len(value) / _CHARACTERS_PER_VALUE))
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        for item in items:
            room = _room_left(item, room)
            if room < 0:
                break
    return room - 1


def json_in(value: Json) -> Json:
    """Return the object or list that a string holds, or None."""
    is_too_long = isinstance(value, str) and len(value) > _LONGEST_UNPACKED
    return None if is_too_long else held_json(value)


def unpacked(value: Json) -> Json:
    """Replace each string that holds JSON with that JSON, under a label."""
    if isinstance(value, dict):
        return {key: unpacked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(unpacked, value))
    held = json_in(value)
    return value if held is None else {f"({IN_A_STRING})": unpacked(held)}
