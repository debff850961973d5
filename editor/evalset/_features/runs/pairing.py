"""Lining up the messages and calls of an actual answer with the expected ones."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import TypeAlias

from evalset._base.diff import differing_ranges
from evalset._model.messages import (
    Call,
    Message,
)
from evalset._model.tool_names import tool_key

# A position on the expected side, and its counterpart on the actual side. One may be None.
Pairing: TypeAlias = list[tuple[int | None, int | None]]


def pair_messages(expected: Sequence[Message], actual: Sequence[Message]) -> Pairing:
    """Pair equal messages. In each gap, pair leading tool calls, then the rest from the end."""
    pairing: Pairing = []
    for left, right in _aligned_ranges(list(map(repr, expected)), list(map(repr, actual))):
        shared, lead = min(len(left), len(right)), 0
        while lead < shared and expected[left[lead]].calls and actual[right[lead]].calls:
            lead += 1
        left_end, right_end = len(left) - shared + lead, len(right) - shared + lead
        pairing += zip_longest(left[:left_end], right[:right_end])
        pairing += zip(left[left_end:], right[right_end:], strict=True)
    return pairing


def pair_calls(expected: Sequence[Call], actual: Sequence[Call]) -> Pairing:
    names = ([tool_key(call.name) for call in calls] for calls in (expected, actual))
    return [pair for left, right in _aligned_ranges(*names) for pair in zip_longest(left, right)]


def _aligned_ranges(
    old: Sequence[Hashable], new: Sequence[Hashable]
) -> Iterator[tuple[range, range]]:
    """The ranges that are equal and those that differ, in order."""
    left = right = 0
    for gap in differing_ranges(old, new):
        yield range(left, gap.before.start), range(right, gap.after.start)
        yield gap
        left, right = gap.before.stop, gap.after.stop
    yield range(left, len(old)), range(right, len(new))
