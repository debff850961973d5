"""Where two sequences differ, in close to linear time.

`difflib` alone is quadratic or worse, so it only gets the short stretches between anchors.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import compress, count
from operator import ne
from typing import NamedTuple

_SMALL = 40_000  # the product of two lengths that difflib is quick with
_ANCHOR_LENGTHS = (1, 4, 16)  # single Chinese characters or digits are rarely unique; runs are
_DEPTH = 4


class Gap(NamedTuple):
    """Items that stand in place of others. One of the ranges may be empty."""

    before: range
    after: range


def gaps(before: Sequence[Hashable], after: Sequence[Hashable]) -> list[Gap]:
    """In order. All between them is equal."""
    return list(_gaps(tuple(before), tuple(after), 0, 0, _DEPTH))


def _gaps(
    old: tuple[Hashable, ...], new: tuple[Hashable, ...], left: int, right: int, depth: int
) -> Iterator[Gap]:
    start, end = shared_ends(old, new)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    left, right = left + start, right + start
    if not old and not new:
        return
    if old and new and len(old) * len(new) <= _SMALL:
        for tag, i, i_end, j, j_end in SequenceMatcher(None, old, new, False).get_opcodes():
            if tag != "equal":
                yield Gap(range(left + i, left + i_end), range(right + j, right + j_end))
    elif old and new and depth and (anchors := _anchors(old, new)):
        i = j = 0
        for next_i, next_j in (*anchors, (len(old), len(new))):
            if next_i > i or next_j > j:
                yield from _gaps(old[i:next_i], new[j:next_j], left + i, right + j, depth - 1)
            i, j = next_i + 1, next_j + 1
    else:
        yield Gap(range(left, left + len(old)), range(right, right + len(new)))


def shared_ends(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[int, int]:
    """How many items are equal at the start, and how many of the rest at the end."""
    start = _shared_start(old, new)
    return start, _shared_start(old[start:][::-1], new[start:][::-1])


def _shared_start(old: Sequence[Hashable], new: Sequence[Hashable]) -> int:
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


def _anchors(old: tuple[Hashable, ...], new: tuple[Hashable, ...]) -> list[tuple[int, int]]:
    """Positions of runs that occur once on each side, and in the same order."""
    for length in _ANCHOR_LENGTHS:
        places = _unique_runs(new, length)
        pairs = [
            (at, places[run]) for run, at in _unique_runs(old, length).items() if run in places
        ]
        if pairs:
            return [pairs[index] for index in longest_rise([place for _, place in pairs])]
    return []


def _unique_runs(items: tuple[Hashable, ...], length: int) -> dict[Hashable, int]:
    runs = list(zip(*(items[offset:] for offset in range(length)), strict=False))
    counts = Counter(runs)
    return {run: at for at, run in enumerate(runs) if counts[run] == 1}


def longest_rise(numbers: Sequence[int]) -> list[int]:
    """The indexes of a longest increasing subsequence: what stayed in order."""
    lows: list[int] = []
    ends: list[int] = []
    previous: list[int] = []
    for index, number in enumerate(numbers):
        length = bisect_left(lows, number)
        previous.append(ends[length - 1] if length else -1)
        lows[length : length + 1] = [number]
        ends[length : length + 1] = [index]
    rise, index = [], ends[-1] if ends else -1
    while index >= 0:
        rise.append(index)
        index = previous[index]
    return rise[::-1]
