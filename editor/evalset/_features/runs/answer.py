"""The agent's actual answer: lining it up with the expected one, and adopting it."""

from collections import deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from evalset._base.diff import differing_ranges
from evalset._base.errors import EvalSetError
from evalset._document.value_edits import side_value, update_side
from evalset._features.runs.outcome import Outcome
from evalset._json.values import Json, JsonObject, get_at, kind_of, remove_at, set_at, without
from evalset._model.case_view import CaseView, try_read_case
from evalset._model.equivalence import equal, without_generated
from evalset._model.evaluators import Evaluator
from evalset._model.keys import RESPONSE_KEY
from evalset._model.langchain_messages import langchain_reply
from evalset._model.messages import (
    AGENT,
    FORMATS,
    Call,
    Message,
    Result,
    UnreadableError,
)
from evalset._model.stamps import fresh_stamps
from evalset._model.tool_criteria import find_drifts
from evalset._model.tool_names import tool_key
from evalset._model.v1_messages import V1_MESSAGES, are_messages

# A position on the expected side, and its counterpart on the actual side. One may be None.
Pairing: TypeAlias = list[tuple[int | None, int | None]]


class Answer(NamedTuple):
    raws: list[JsonObject] | None  # the messages as JSON; None if the output is not a conversation
    messages: list[Message]
    rest: Json  # the output without the messages


def read_answer(output: Json) -> Answer:
    """A LangGraph agent's reply is given as UiPath messages, which is how a case expects it."""
    key, raws = RESPONSE_KEY, get_at(output, (RESPONSE_KEY,))
    if raws is None and (reply := _langchain_reply(output)) is not None:
        stamps = fresh_stamps()
        key, raws = "messages", [V1_MESSAGES.build(each, "expected", stamps) for each in reply]
    if raws == [] or are_messages(raws):
        with suppress(UnreadableError):
            messages = [V1_MESSAGES.read(raw, "expected") for raw in raws]
            return Answer(raws, messages, without(output, key))
    return Answer(None, [], output)


def _langchain_reply(output: Json) -> list[Message] | None:
    with suppress(UnreadableError):
        return langchain_reply(output)
    return None


def as_history(outcome: Outcome) -> list[Message]:
    """The answer, with each tool result that the run recorded."""
    traced: dict[str, deque[Call]] = {}
    for call in outcome.calls:
        traced.setdefault(tool_key(call.name), deque()).append(call)

    def result_of(call: Call) -> Result | None:
        if not (calls := traced.get(tool_key(call.name))):
            return call.result
        # Parallel calls of one tool are traced in the order in which they finish.
        found = next((each for each in calls if equal(each.arguments, call.arguments)), calls[0])
        calls.remove(found)
        return call.result or found.result

    # LangChain's messages have their results. UiPath's leave them to the trace.
    messages = _langchain_reply(outcome.output) or read_answer(outcome.output).messages
    return [
        message._replace(calls=tuple(c._replace(result=result_of(c)) for c in message.calls))
        for message in messages
        if message.role == AGENT
    ]


def has_same_input(view: CaseView, as_run: Json) -> bool:
    """Are the case's history, prompt and inputs the same as when it ran?"""
    for format in FORMATS:  # the set may have been converted since
        if (before := try_read_case(as_run, format)) is None:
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


class Adoption(NamedTuple):
    case: JsonObject
    losses: list[str]
    rederived: bool  # the tool-call criteria were updated to match the new response


def adopt(
    view: CaseView, answer: Answer, evaluators: Mapping[str, Evaluator], only: int | None = None
) -> Adoption:
    """With `only`, just that message is adopted: it replaces its counterpart, or is inserted."""
    losses: list[str] = []
    try:
        if only is None:
            case = _with_whole(view, answer, losses)
        else:
            case = _with_message(view, answer, only, losses)
        adopted = view.reread(case)
    except UnreadableError as error:
        raise EvalSetError(f"This answer cannot be used as the expected one: {error}.") from None
    # Criteria that already differed from the response are the user's choice, so they stay.
    custom = {drift.path for drift in find_drifts(view, evaluators)}
    outdated = [drift for drift in find_drifts(adopted, evaluators) if drift.path not in custom]
    for drift in outdated:
        case = set_at(case, drift.path, drift.derived)
    return Adoption(case, losses, bool(outdated))


def _with_whole(view: CaseView, answer: Answer, losses: list[str]) -> JsonObject:
    if not isinstance(answer.rest, dict | str if view.format == "v1" else dict):
        kind = kind_of(answer.rest)
        raise EvalSetError(f"The output is {kind}, which a {view.format} set cannot expect.")
    if answer.raws is None and view.response.groups:
        case, is_v1 = view.raw, view.response_dialect is V1_MESSAGES
        for copy in view.response.shown:
            case = remove_at(case, copy.path if is_v1 else copy.path[:-1])
        losses.append("the answer has no messages, so the expected response is removed")
        view = view.reread(case)
    if not equal(side_value(view, "output"), answer.rest):
        view = view.reread(update_side(view, "output", lambda _: answer.rest))
    if answer.raws is None:
        return view.raw
    raws = [_as_expected(view, answer, at, losses) for at in range(len(answer.raws))]
    return view.response.update(view.raw, lambda _: raws)


def _with_message(view: CaseView, answer: Answer, only: int, losses: list[str]) -> JsonObject:
    raws = []
    for left, right in pair_messages([turn.message for turn in view.expected], answer.messages):
        if right == only:
            raws.append(_as_expected(view, answer, only, losses))
        elif left is not None:
            raws.append(view.expected[left].raw)
    return view.response.update(view.raw, lambda _: raws)


def _as_expected(view: CaseView, answer: Answer, at: int, losses: list[str]) -> Json:
    assert answer.raws is not None
    raw, message = answer.raws[at], answer.messages[at]
    if view.response_dialect is V1_MESSAGES:
        return raw  # unchanged, so that an exact match passes
    if message.role != AGENT:
        raise EvalSetError(
            f"Message {at + 1} is not from the agent, so a legacy set cannot expect it."
        )
    remarks = [remark.message for remark in V1_MESSAGES.losses(raw, "expected", message)]
    if not equal(raw, without_generated(raw)):
        remarks.append("its ids and dates are dropped")
    if any(not isinstance(call.arguments, dict) for call in message.calls):
        remarks.append("arguments that are not an object become {}")
        calls = (
            call if isinstance(call.arguments, dict) else call._replace(arguments={})
            for call in message.calls
        )
        message = message._replace(calls=tuple(calls))
    losses += [f"message {at + 1}: {remark}" for remark in dict.fromkeys(remarks)]
    return view.response_dialect.build(message, "expected", fresh_stamps())
