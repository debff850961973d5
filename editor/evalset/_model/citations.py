"""Moves citations when a text is edited, because a citation marks words by their position."""

import re
from itertools import accumulate
from typing import NamedTuple

from evalset._base.diff import differing_ranges
from evalset._json.values import Json

# Outside ASCII each character is a token, since Chinese and Japanese put no space between words.
_TOKEN = re.compile(r"[A-Za-z0-9]+|.", re.DOTALL)


class _ReplacedRange(NamedTuple):
    """The characters that an edit removed from the old text, and those that took their place."""

    removed: range
    added: range


def adjust_citations(citations: list[Json], old: str, new: str) -> list[Json]:
    """Move the citations of `old` to the same words in `new`."""
    return [_adjust(citation, old, new) for citation in citations]


def _is_in_range(citation: Json, text: str) -> bool:
    if not isinstance(citation, dict):
        return False
    offset, length = citation.get("offset"), citation.get("length")
    if type(offset) is not int or type(length) is not int:  # `isinstance` would accept a bool.
        return False
    return offset >= 0 and length >= 0 and offset + length <= len(text)


def _adjust(citation: Json, old: str, new: str) -> Json:
    if not _is_in_range(citation, old):
        return citation
    start = citation["offset"]
    stop = start + citation["length"]
    if new.startswith(old[:stop]):  # The edit is after the citation.
        return citation
    if new.endswith(old[start:]):  # The edit is before the citation.
        return {**citation, "offset": start + len(new) - len(old)}
    changes = _replacements(old, new)
    new_stop = _new_position(stop, changes, is_stop=True)
    new_start = min(_new_position(start, changes, is_stop=False), new_stop)
    return {**citation, "offset": new_start, "length": new_stop - new_start}


def _replacements(old: str, new: str) -> list[_ReplacedRange]:
    old_tokens, new_tokens = _TOKEN.findall(old), _TOKEN.findall(new)
    old_offsets, new_offsets = _offsets(old_tokens), _offsets(new_tokens)
    replacements = []
    for old_range, new_range in differing_ranges(old_tokens, new_tokens):
        removed = range(old_offsets[old_range.start], old_offsets[old_range.stop])
        added = range(new_offsets[new_range.start], new_offsets[new_range.stop])
        replacements.append(_ReplacedRange(removed, added))
    return replacements


def _offsets(tokens: list[str]) -> list[int]:
    """List where each token starts in its text, and then where the last one ends."""
    return list(accumulate(map(len, tokens), initial=0))


def _new_position(position: int, changes: list[_ReplacedRange], *, is_stop: bool) -> int:
    """Return where the start or the stop of a citation is in the new text.

    The citation includes words that replace cited words, but not words that are added beside them.
    """
    shift = 0
    for removed, added in changes:
        if position < removed.start or (is_stop and position == removed.start):
            break
        if position < removed.stop:
            return added.stop if is_stop else added.start
        shift = added.stop - removed.stop
    return position + shift
