"""Lining up the messages and calls of an actual answer with the expected ones."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import TypeAlias

from evalset._base.diff import differing_ranges
from evalset._model.messages import Call, Message
from evalset._model.tool_names import tool_key

# A position on the expected side, and its counterpart on the actual side. One may be None.
Pairing: TypeAlias = list[tuple[int | None, int | None]]


def pair_messages(expected: Sequence[Message], actual: Sequence[Message]) -> Pairing:
    """Pair equal messages. Between them, pair tool calls from the start and the rest from the end.

    So the final answers meet, however many steps each side took before them.
    """
    expected_keys = [repr(message) for message in expected]
    actual_keys = [repr(message) for message in actual]
    pairing: Pairing = []
    for left, right in _aligned_ranges(expected_keys, actual_keys):
        leading_calls = 0
        for left_position, right_position in zip(left, right, strict=False):
            if not (expected[left_position].calls and actual[right_position].calls):
                break
            leading_calls += 1
        from_the_end = min(len(left), len(right)) - leading_calls
        left_split = len(left) - from_the_end
        right_split = len(right) - from_the_end
        pairing += zip_longest(left[:left_split], right[:right_split])
        pairing += zip(left[left_split:], right[right_split:], strict=True)
    return pairing


def pair_calls(expected: Sequence[Call], actual: Sequence[Call]) -> Pairing:
    """Pair the calls of the same tool, and those between them in order."""
    expected_names = [tool_key(call.name) for call in expected]
    actual_names = [tool_key(call.name) for call in actual]
    pairing: Pairing = []
    for left, right in _aligned_ranges(expected_names, actual_names):
        pairing += zip_longest(left, right)
    return pairing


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
