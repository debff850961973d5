"""The agent's actual answer, and how it lines up with the expected one."""

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from evalset._base.diff import differing_ranges
from evalset._features.runs.outcome import Outcome
from evalset._json.values import Json, JsonObject, get_at, without
from evalset._model.case_view import CaseView, read_case
from evalset._model.equivalence import equal
from evalset._model.keys import RESPONSE_KEY
from evalset._model.messages import AGENT, Call, Message, Result, UnreadableError, other_format
from evalset._model.tool_names import tool_key
from evalset._model.v1_messages import V1_MESSAGES, are_messages

# A position on the expected side, and its counterpart on the actual side. One may be None.
Pairing: TypeAlias = list[tuple[int | None, int | None]]


class Answer(NamedTuple):
    raws: list[JsonObject] | None  # the messages as JSON; None if the output is not a conversation
    messages: list[Message]
    rest: Json  # the output without the messages


def read_answer(output: Json) -> Answer:
    raws = get_at(output, (RESPONSE_KEY,))
    if raws == [] or are_messages(raws):
        with suppress(UnreadableError):
            messages = [V1_MESSAGES.read(raw, "expected") for raw in raws]
            return Answer(raws, messages, without(output, RESPONSE_KEY))
    return Answer(None, [], output)


def as_history(outcome: Outcome) -> list[Message]:
    """The answer, with each tool result that the run recorded."""
    traced: dict[str, deque[Call]] = {}
    for call in outcome.calls:
        traced.setdefault(tool_key(call.name), deque()).append(call)

    def result_of(call: Call) -> Result | None:
        if not (calls := traced.get(tool_key(call.name))):
            return None
        # Parallel calls of one tool are traced in the order in which they finish.
        found = next((each for each in calls if equal(each.arguments, call.arguments)), calls[0])
        calls.remove(found)
        return found.result

    return [
        message._replace(calls=tuple(c._replace(result=result_of(c)) for c in message.calls))
        for message in read_answer(outcome.output).messages
        if message.role == AGENT
    ]


def has_same_input(view: CaseView, as_run: Json) -> bool:
    """Are the case's history, prompt and inputs the same as when it ran?"""
    for format in (view.format, other_format(view.format)):
        try:
            before = read_case(as_run, format)  # the set may have been converted since
        except UnreadableError:
            continue
        messages = [[turn.message for turn in each.input_turns] for each in (view, before)]
        if messages[0] == messages[1] and equal(view.inputs, before.inputs):
            return True
    return False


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
