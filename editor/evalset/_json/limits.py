"""Limits on the size, depth and number of values of JSON. They are checked before parsing."""

import re
from array import array
from itertools import accumulate
from typing import NamedTuple

from evalset._base.errors import error_at
from evalset._base.files import check_size

MAX_DEPTH = 200
CASE_DEPTH = 2  # levels of nesting around a case: the set, and its list of cases
# A parsed value takes up to 200 bytes, however short its text is. So one case may have this many
# values, and a whole file this many plus one for every few characters.
MAX_VALUES = 2_000_000
CHARACTERS_PER_VALUE = 6

_PIECE_LENGTH = 1 << 18
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
_STARTS_NO_VALUE = bytes(set(range(256)) - set(b"[{,"))
_OPEN, _CLOSE = b"\x01", b"\xff"  # as signed bytes, the change in depth
_BRACKETS_TO_DEPTH_CHANGES = bytes.maketrans(b"[{]}", 2 * _OPEN + 2 * _CLOSE)
_TOKEN = re.compile(r'\\[\\"]|["\[\]{}]')


def check_limits(text: str, enclosing: int = 0) -> None:
    """Raise an error if the text is too large, is nested too deeply or has too many values.

    `enclosing` is the depth at which the text will be inserted. For speed, the text is read in
    large pieces, and only its brackets, commas and quotes are looked at.
    """
    check_size(len(text))
    start = 0
    depth = enclosing
    in_string = False
    values = values_in_case = 0
    while start < len(text):
        piece = _piece_at(text, start)
        between_quotes = _structure_of(piece).split(b'"')
        first_outside_string = 1 if in_string else 0
        marks = b"".join(between_quotes[first_outside_string::2])

        depth_changes = marks.replace(b",", b"")
        # For speed, skip the two innermost levels. They matter only close to the limit.
        outer_changes = depth_changes.replace(_OPEN + _CLOSE, b"").replace(_OPEN + _CLOSE, b"")
        depths = _depths(outer_changes, depth)
        if max(depths) + 2 > MAX_DEPTH and max(_depths(depth_changes, depth)) > MAX_DEPTH:
            offset = start + _first_too_deep(piece, depth, in_string)
            raise error_at(text, offset, f"it is nested deeper than the limit of {MAX_DEPTH}")

        # A value follows each comma and open bracket.
        added = len(marks) - depth_changes.count(_CLOSE)
        values += added
        if min(depths) <= CASE_DEPTH:  # a case starts or ends in this piece
            values_in_case = 0
        values_in_case += added
        if values_in_case > MAX_VALUES:
            message = f"one case or item has more values than the limit of {MAX_VALUES:,}"
            raise error_at(text, start, f"{message}; make it smaller")
        if values > MAX_VALUES + len(text) // CHARACTERS_PER_VALUE:
            limit = f"{MAX_VALUES:,} plus one for every {CHARACTERS_PER_VALUE} characters"
            raise error_at(text, start, f"it has more values than the limit of {limit}; split it")

        start += len(piece)
        depth = depths[-1]
        quote_count = len(between_quotes) - 1
        if quote_count % 2 == 1:
            in_string = not in_string


def _piece_at(text: str, start: int) -> str:
    """Return the next piece of the text. It never ends in the middle of an escape."""
    piece = text[start : start + _PIECE_LENGTH]
    final_backslashes = len(piece) - len(piece.rstrip("\\"))
    if final_backslashes % 2 == 1:
        return text[start : start + _PIECE_LENGTH + 1]
    return piece


class LimitRisks(NamedTuple):
    """The limits that a case might break. Only the slower `check_limits` can tell for sure."""

    is_deep: bool
    is_dense: bool  # it has so many values for its size that the set may have too many


def limit_risks(case_text: str) -> LimitRisks:
    marks = case_text.encode("latin-1", "replace").translate(None, _STARTS_NO_VALUE)
    opening_brackets = len(marks) - marks.count(b",")
    safe_value_count = min(len(case_text) // CHARACTERS_PER_VALUE, MAX_VALUES // 2)
    return LimitRisks(
        is_deep=opening_brackets > MAX_DEPTH - CASE_DEPTH, is_dense=len(marks) > safe_value_count
    )


def _structure_of(piece: str) -> bytes:
    """Reduce the text to its brackets, commas and quotes. Brackets become depth changes.

    Two quotes with no bracket or comma between them are removed too.
    """
    data = piece.encode("latin-1", "replace")
    if b"\\" in data:
        data = re.sub(rb'\\[\\"]', b"", data)
    return data.translate(_BRACKETS_TO_DEPTH_CHANGES, _NOT_STRUCTURE).replace(b'""', b"")


def _depths(depth_changes: bytes, start: int) -> list[int]:
    return list(accumulate(array("b", depth_changes), initial=start))


def _first_too_deep(piece: str, depth: int, in_string: bool) -> int:
    """Return the offset of the first bracket that is nested too deeply."""
    for token in _TOKEN.finditer(piece):
        if token[0] == '"':
            in_string = not in_string
        elif not in_string:
            if token[0] in "[{":
                depth += 1
            elif token[0] in "]}":
                depth -= 1
            if depth > MAX_DEPTH:
                return token.start()
    return 0
