"""Lining up the messages and calls of an actual answer with the expected ones."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from evalset._base.alignment import Link, align, by_position
from evalset._base.diff import Gap
from evalset._model.messages import Call, ChatMessage
from evalset._model.tool_names import tool_key


def pair_messages(expected: Sequence[ChatMessage], actual: Sequence[ChatMessage]) -> list[Link]:
    """Pair equal messages, and then the messages in the gaps between them.

    In a gap, the first messages are paired while both have tool calls. The others are paired from
    the end.
    """

    def pair_gap(gap: Gap) -> Iterator[Link]:
        old, new = gap  # indexes of expected and of actual messages
        shared = min(len(old), len(new))
        leading = 0
        while leading < shared and expected[old[leading]].calls and actual[new[leading]].calls:
            leading += 1
        trailing = shared - leading
        old_end, new_end = len(old) - trailing, len(new) - trailing
        yield from zip_longest(old[:old_end], new[:new_end])
        yield from zip(old[old_end:], new[new_end:], strict=True)

    return list(align(list(map(repr, expected)), list(map(repr, actual)), pair_gap))


def pair_calls(expected: Sequence[Call], actual: Sequence[Call]) -> list[Link]:
    """Pair calls of the same tool, and the others by position."""
    expected_tools = [tool_key(call.name) for call in expected]
    actual_tools = [tool_key(call.name) for call in actual]
    return list(align(expected_tools, actual_tools, by_position))
