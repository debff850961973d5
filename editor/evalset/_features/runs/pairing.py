"""Lining up the messages and calls of an actual answer with the expected ones."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from evalset._base.alignment import Link, align, by_position
from evalset._base.diff import Gap
from evalset._model.messages import Call, ChatMessage
from evalset._model.tool_names import tool_key


def pair_messages(expected: Sequence[ChatMessage], actual: Sequence[ChatMessage]) -> list[Link]:
    """Pair equal messages. In each gap, pair leading tool calls, then the rest from the end."""

    def pair_gap(gap: Gap) -> Iterator[Link]:
        left, right = gap
        shared = min(len(left), len(right))
        leading = 0
        while leading < shared and expected[left[leading]].calls and actual[right[leading]].calls:
            leading += 1
        trailing = shared - leading
        left_end, right_end = len(left) - trailing, len(right) - trailing
        yield from zip_longest(left[:left_end], right[:right_end])
        yield from zip(left[left_end:], right[right_end:], strict=True)

    return list(align(list(map(repr, expected)), list(map(repr, actual)), pair_gap))


def pair_calls(expected: Sequence[Call], actual: Sequence[Call]) -> list[Link]:
    """Pair calls of the same tool, and the others by position."""
    expected_tools = [tool_key(call.name) for call in expected]
    actual_tools = [tool_key(call.name) for call in actual]
    return list(align(expected_tools, actual_tools, by_position))
