"""JSON for display: colours, big values shortened, and JSON inside strings shown as JSON."""

import re
from functools import lru_cache
from itertools import islice

from evalset._base.styled import Span
from evalset._base.text import pluralize
from evalset._json.held import LIKE_JSON, held_json
from evalset._json.values import Json, JsonPath
from evalset._json.write import Verbatim
from evalset_tui.ui.wrap import line_breaks

_TOKEN = re.compile(
    r'(?P<muted>"?….*)'
    r'|(?P<string>"[^"\\]*+(?:\\.[^"\\]*+)*+"?)(?P<key>\s*:)?'
    r"|(?P<number>-?\d[\d.eE+-]*|true|false|null)"
)
_CHARACTERS_PER_VALUE = 20
_FEWEST_VALUES = 40
_LONGEST_UNPACKED = 200_000
_LONGEST_ESCAPED = 200
IN_A_STRING = "JSON in a string"


@lru_cache(maxsize=512)
def tokens(line: str) -> tuple[tuple[int, int, str], ...]:
    """Start, end and style of what is coloured in one line."""
    return tuple(
        (*match.span("string"), "key") if match["key"] else (*match.span(), str(match.lastgroup))
        for match in _TOKEN.finditer(line)
    )


def json_line_breaks(line: str, width: int) -> list[tuple[int, int]]:
    """Start and end of each screen line of one line of JSON."""
    return line_breaks(line, width, width - _hanging_indent(line, width))


def _hanging_indent(line: str, width: int) -> int:
    head = line[:width]
    return min(len(head) - len(head.lstrip()) + 2, width // 2)


def json_spans(line: str, start: int, end: int, width: int) -> tuple[Span, ...]:
    """One screen line from `json_line_breaks`, indented and coloured."""
    spans: list[Span] = [(" " * _hanging_indent(line, width), "plain")] if start else []
    for token_start, token_end, style in tokens(line):
        if token_start >= end:
            break
        if token_end > start:
            if token_start > start:
                spans.append((line[start:token_start], "muted"))
            spans.append((line[max(start, token_start) : min(end, token_end)], style))
            start = min(end, token_end)
    return (*spans, (line[start:end], "muted")) if start < end else tuple(spans)


def abridged(value: Json, room: int = 400, keep: JsonPath | None = None) -> Json:
    """`value` with about `room` values left in each big part. What is at `keep` stays whole."""
    if keep == () or _room_left(value, room) >= 0:
        return value
    if isinstance(value, str):
        length = room * _CHARACTERS_PER_VALUE
        return f"{value[:length]} … {pluralize(len(value) - length, 'more character')}"
    if not isinstance(value, dict | list):
        return value
    steps = list(value) if isinstance(value, dict) else range(len(value))
    shown = max(12, steps.index(keep[0]) + 1 if keep and keep[0] in steps else 0)  # type: ignore[arg-type]
    inner = max(room * 2 // 3 if len(value) <= shown else room // 8, _FEWEST_VALUES)
    kept = {
        step: abridged(value[step], inner, keep[1:] if keep and keep[0] == step else None)
        for step in islice(steps, shown)
    }
    if len(value) > shown:
        kept["…"] = Verbatim(f"… {len(value) - shown:,} more")
    return kept if isinstance(value, dict) else list(kept.values())


def with_short_json_strings(value: Json, keep: JsonPath | None = None) -> Json:
    """Shortens the members that hold JSON in a string, since escaped JSON is hard to read."""
    if keep == ():
        return value
    if isinstance(value, dict):
        return {
            key: with_short_json_strings(item, keep[1:] if keep and keep[0] == key else None)
            for key, item in value.items()
        }
    is_long = isinstance(value, str) and len(value) > _LONGEST_ESCAPED
    return abridged(value, 3) if is_long and LIKE_JSON.match(value) else value


def _room_left(value: Json, room: int) -> int:
    """Stops counting once the room is used up, so a huge value costs no more than a big one."""
    if isinstance(value, str):
        return room - max(1, -(-len(value) // _CHARACTERS_PER_VALUE))
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            if (room := _room_left(item, room)) < 0:
                break
    return room - 1


def json_in(value: Json) -> Json:
    """The object or list that a string holds, if any."""
    is_too_long = isinstance(value, str) and len(value) > _LONGEST_UNPACKED
    return None if is_too_long else held_json(value)


def unpacked(value: Json) -> Json:
    """`value`, with each string that holds JSON replaced by that JSON under a label."""
    if isinstance(value, dict):
        return {key: unpacked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(unpacked, value))
    held = json_in(value)
    return value if held is None else {f"({IN_A_STRING})": unpacked(held)}
