"""A citation marks words by their position, so it has to follow them when the text changes."""

import re
from itertools import accumulate

from evalset._base.diff import differing_ranges
from evalset._json.values import Json

# By character outside ASCII, since Chinese and Japanese put no space between words.
_TOKEN = re.compile(r"[A-Za-z0-9]+|.", re.DOTALL)


def adjust_citations(citations: list[Json], old: str, new: str) -> list[Json]:
    """Move the citations of `old` to the same words in `new`."""
    return [_adjust(each, old, new) if _is_in_range(each, old) else each for each in citations]


def _is_in_range(citation: Json, text: str) -> bool:
    if not isinstance(citation, dict):
        return False
    offset, length = citation.get("offset"), citation.get("length")
    return type(offset) is type(length) is int and 0 <= offset <= offset + length <= len(text)


def _adjust(citation: Json, old: str, new: str) -> Json:
    start = citation["offset"]
    stop = start + citation["length"]
    if new.startswith(old[:stop]):
        return citation
    if new.endswith(old[start:]):
        return {**citation, "offset": start + len(new) - len(old)}
    changes = _changes(old, new)
    new_stop = _new_position(stop, changes, is_stop=True)
    new_start = min(_new_position(start, changes, is_stop=False), new_stop)
    return {**citation, "offset": new_start, "length": new_stop - new_start}


def _changes(old: str, new: str) -> list[tuple[range, range]]:
    """Pairs of character ranges: one in `old`, and its replacement in `new`."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    left, right = (list(accumulate(map(len, tokens), initial=0)) for tokens in (before, after))
    return [
        (range(left[a.start], left[a.stop]), range(right[b.start], right[b.stop]))
        for a, b in differing_ranges(before, after)
    ]


def _new_position(position: int, changes: list[tuple[range, range]], *, is_stop: bool) -> int:
    """Words that replace cited ones are cited; words that are only added beside them are not."""
    shift = 0
    for removed, added in changes:
        if position < removed.start or (is_stop and position == removed.start):
            break
        if position < removed.stop:
            return added.stop if is_stop else added.start
        shift = added.stop - removed.stop
    return position + shift
