"""Answers with wrong tool calls. The reply and the trace change together, as a real agent's do."""

from collections.abc import Sequence

from evalset._features.audit.answer import Answer, ToolCall, call_paths, has_reply, is_within
from evalset._features.audit.checks import Check
from evalset._features.audit.expected_calls import checked_arguments, count_is_allowed, limits_calls
from evalset._features.audit.subject import lists_all_calls
from evalset._features.audit.value_changes import as_other_value
from evalset._json.values import JsonPath, get_at, remove_at, set_at, walk
from evalset._model.keys import RESPONSE_KEY, actual_key

_UNEXPECTED = "Unexpected_Tool"


def without_call(right: Answer, checks: Sequence[Check]) -> Answer | None:
    for at, path in reversed(_read_calls(right, checks)):
        if not _allows(checks, right, right.calls[at], -1):
            output = remove_at(right.output, path) if path else right.output
            return Answer(output, (*right.calls[:at], *right.calls[at + 1 :]))
    return None


def with_extra_call(right: Answer, checks: Sequence[Check]) -> Answer | None:
    """A call made twice, or any call where the case says that there is none."""
    if not right.calls:
        return _with_first_call(right, checks)
    for at, path in reversed(_read_calls(right, checks)):
        is_counted = limits_calls(checks, right.calls[at]) or _is_compared(path, checks)
        if is_counted and not _allows(checks, right, right.calls[at], +1):
            output = right.output
            if path:
                calls = [*get_at(output, path[:-1]), get_at(output, path)]
                output = set_at(output, path[:-1], calls)
            return Answer(output, (*right.calls[: at + 1], *right.calls[at:]))
    return None


def with_wrong_argument(right: Answer, checks: Sequence[Check]) -> Answer | None:
    """Where criteria name only some arguments, the others are free."""
    for at, path in _read_calls(right, checks):
        call = right.calls[at]
        if (keys := checked_arguments(checks, call)) is None:
            keys = list(call.arguments) if _is_compared(path, checks) else []
        for place, value in walk({key: call.arguments[key] for key in keys}):
            if (other := as_other_value(value)) is not None:
                changed = call._replace(arguments=set_at(call.arguments, place, other))
                output = right.output
                if path:
                    output = set_at(output, (*path, "input"), changed.arguments)
                return Answer(output, (*right.calls[:at], changed, *right.calls[at + 1 :]))
    return None


def _with_first_call(right: Answer, checks: Sequence[Check]) -> Answer | None:
    output = right.output
    if not (lists_all_calls(output, checks) or any(check.reads_calls for check in checks)):
        return None
    if has_reply(output) and output[RESPONSE_KEY]:
        path = (RESPONSE_KEY, 0, actual_key(output[RESPONSE_KEY][0], "toolCalls"))
        output = set_at(output, path, [{"name": _UNEXPECTED, "input": {}}])
    elif not any(check.reads_calls for check in checks):
        return None
    return Answer(output, (ToolCall(_UNEXPECTED, {}),))


def _read_calls(right: Answer, checks: Sequence[Check]) -> list[tuple[int, JsonPath]]:
    """The index of each call that an evaluator reads, and its path if the reply lists it."""
    paths = call_paths(right.output) or [()] * len(right.calls)
    is_traced = any(check.reads_calls for check in checks)
    return [(at, path) for at, path in enumerate(paths) if is_traced or _is_compared(path, checks)]


def _is_compared(path: JsonPath, checks: Sequence[Check]) -> bool:
    comparing = (check for check in checks if path and get_at(check.expected_output, path))
    return any(is_within(path, parent) for check in comparing for parent in check.paths)


def _allows(checks: Sequence[Check], right: Answer, call: ToolCall, difference: int) -> bool:
    """A loose count, such as ">= 1", makes more or fewer calls right on purpose."""
    number = sum(each.name == call.name for each in right.calls) + difference
    return count_is_allowed(checks, call.id or call.name, number)
