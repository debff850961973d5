"""Answers with wrong tool calls. The reply and the trace change together, as a real agent's do."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalset._features.audit.answer import (
    AnswerCall,
    MadeUpAnswer,
    call_paths,
    has_reply,
    is_within,
)
from evalset._features.audit.audited_case import lists_all_calls
from evalset._features.audit.checks import Check
from evalset._features.audit.expected_calls import checked_arguments, count_is_allowed, limits_calls
from evalset._features.audit.mutation import Mutation, MutationKind
from evalset._features.audit.value_changes import as_other_value
from evalset._json.values import Json, JsonPath, get_at, remove_at, set_at, walk
from evalset._model.answer_reader import AgentCall
from evalset._model.key_facts import MakeCall, NotCall, is_call_of
from evalset._model.keys import RESPONSE_KEY, actual_key
from evalset._model.tool_names import tool_key

_UNEXPECTED = "Unexpected_Tool"


class _CheckedCall(NamedTuple):
    """A call of the right answer that an evaluator reads."""

    position: int
    call: AnswerCall
    path: JsonPath  # empty if the reply does not list it
    is_compared: bool  # an evaluator compares that part of the output
    fact: MakeCall | None  # the key fact that requires it


def wrong_calls(right: MadeUpAnswer, checks: Sequence[Check]) -> Iterator[Mutation]:
    checked_calls = _checked_calls(right, checks)
    answers = {
        MutationKind.DROPPED_CALL: _without_call(right, checked_calls, checks),
        MutationKind.EXTRA_CALL: _with_extra_call(right, checked_calls, checks),
        MutationKind.WRONG_ARGUMENT: _with_wrong_argument(right, checked_calls, checks),
    }
    for kind, answer in answers.items():
        if answer:
            yield Mutation(kind, answer)


def _checked_calls(right: MadeUpAnswer, checks: Sequence[Check]) -> list[_CheckedCall]:
    paths = call_paths(right.output) or [()] * len(right.calls)
    is_traced = any(check.reads_calls for check in checks)
    facts = [fact for check in checks for fact in check.required_calls]
    checked_calls = []
    for position, (call, path) in enumerate(zip(right.calls, paths, strict=True)):
        fact = _fact_that_requires(call, facts, right.calls)
        is_compared = _is_compared(path, checks)
        if is_traced or is_compared or fact:
            checked_calls.append(_CheckedCall(position, call, path, is_compared, fact))
    return checked_calls


def _fact_that_requires(
    call: AnswerCall, facts: Sequence[MakeCall], all_calls: Sequence[AnswerCall]
) -> MakeCall | None:
    met = [fact for fact in facts if _meets(call, fact)]
    if not met:
        return None
    # If more calls meet a fact than are required, any one of them may be left out.
    meeting_calls = sum(_meets(other, met[0]) for other in all_calls)
    return None if meeting_calls > len(met) else met[0]


def _meets(call: AnswerCall, fact: MakeCall) -> bool:
    return is_call_of(fact, AgentCall(call.name, call.arguments))


def _is_compared(path: JsonPath, checks: Sequence[Check]) -> bool:
    if not path:
        return False
    comparing = [check for check in checks if get_at(check.expected_output, path)]
    return any(is_within(path, parent) for check in comparing for parent in check.paths)


def _without_call(
    right: MadeUpAnswer, checked_calls: Sequence[_CheckedCall], checks: Sequence[Check]
) -> MadeUpAnswer | None:
    for position, call, path, _, _ in reversed(checked_calls):
        if not _count_allows(checks, right, call, difference=-1):
            output = remove_at(right.output, path) if path else right.output
            return MadeUpAnswer(output, (*right.calls[:position], *right.calls[position + 1 :]))
    return None


def _with_extra_call(
    right: MadeUpAnswer, checked_calls: Sequence[_CheckedCall], checks: Sequence[Check]
) -> MadeUpAnswer | None:
    """Repeat a call, or else add a forbidden call, or else add one where none is expected."""
    for position, call, path, is_compared, _ in reversed(checked_calls):
        is_counted = is_compared or limits_calls(checks, call)
        if is_counted and not _count_allows(checks, right, call, difference=1):
            output = right.output
            if path:
                listed = [*get_at(output, path[:-1]), get_at(output, path)]
                output = set_at(output, path[:-1], listed)
            return MadeUpAnswer(output, (*right.calls[:position], call, *right.calls[position:]))

    for check in checks:
        for fact in check.facts:
            if isinstance(fact, NotCall):
                return _with_first_call(right, tool_key(fact.name))
    if right.calls:
        return None
    has_message = has_reply(right.output) and bool(right.output[RESPONSE_KEY])
    is_traced = any(check.reads_calls for check in checks)
    if is_traced or (has_message and lists_all_calls(right.output, checks)):
        return _with_first_call(right, _UNEXPECTED)
    return None


def _with_first_call(right: MadeUpAnswer, tool: str) -> MadeUpAnswer:
    """Add a call of this tool before all the others."""
    output = right.output
    lists_its_calls = len(call_paths(output)) == len(right.calls)
    if has_reply(output) and output[RESPONSE_KEY] and lists_its_calls:
        path = (RESPONSE_KEY, 0, actual_key(output[RESPONSE_KEY][0], "toolCalls"))
        output = set_at(output, path, [{"name": tool, "input": {}}, *(get_at(output, path) or ())])
    return MadeUpAnswer(output, (AnswerCall(tool, arguments={}), *right.calls))


def _with_wrong_argument(
    right: MadeUpAnswer, checked_calls: Sequence[_CheckedCall], checks: Sequence[Check]
) -> MadeUpAnswer | None:
    for checked_call in checked_calls:
        position, call, path, _, _ = checked_call
        for place, value in walk(_arguments_to_change(checked_call, checks)):
            other = as_other_value(value)
            if other is None:
                continue
            changed = call._replace(arguments=set_at(call.arguments, place, other))
            output = right.output
            if path:
                output = set_at(output, (*path, "input"), changed.arguments)
            calls = (*right.calls[:position], changed, *right.calls[position + 1 :])
            return MadeUpAnswer(output, calls)
    return None


def _arguments_to_change(checked_call: _CheckedCall, checks: Sequence[Check]) -> Json:
    """Return the arguments that an evaluator checks. The others may have any value."""
    arguments = checked_call.call.arguments
    keys = checked_arguments(checks, checked_call.call)
    if keys is not None:
        return {key: arguments[key] for key in keys}
    if checked_call.fact:
        return checked_call.fact.arguments
    return arguments if checked_call.is_compared else {}


def _count_allows(
    checks: Sequence[Check], right: MadeUpAnswer, call: AnswerCall, difference: int
) -> bool:
    """Tell whether a count, such as ">= 1", still holds with `difference` more of these calls."""
    number = sum(each.name == call.name for each in right.calls) + difference
    return count_is_allowed(checks, call.id or call.name, number)
