"""The tool calls of a right answer: those in the expected reply, or those that criteria ask for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from evalset._features.audit.answer import AnswerCall, call_paths
from evalset._features.audit.checks import Check
from evalset._json.values import Json, get_at
from evalset._model.equivalence import equal
from evalset._model.evaluator_kinds import ARGUMENTS, COUNT, ORDER, TOOL_OUTPUTS
from evalset._model.tool_criteria import COMPARISONS
from evalset._model.tool_names import tool_key

_MAX_REPEATS = 100


def calls_in_reply(
    output: Json, checks: Sequence[Check], tool_ids: Mapping[str, str]
) -> tuple[AnswerCall, ...]:
    """A reply has no tool results, so those come from the criteria."""
    named = [call for check in checks for call in _listed(check)]
    used = {call.name for call in named} | {name for name, _ in _count_rules(checks)}
    calls = []
    for path in call_paths(output):
        call = _read_call(get_at(output, path), "input")
        id = tool_ids.get(call.name)
        calls.append(call._replace(id=id if id in used else None))
    for check in checks:
        if check.key == TOOL_OUTPUTS:
            calls = _with_calls(calls, _listed(check))[: len(calls)]
    return tuple(calls)


def calls_in_criteria(checks: Sequence[Check]) -> tuple[AnswerCall, ...]:
    """The fewest calls that have all that the criteria ask for."""
    calls: list[AnswerCall] = []
    # The longest order goes first, since calls that it lacks are added at the end.
    for check in sorted(checks, key=lambda each: (each.key != ORDER, -len(_listed(each)))):
        calls = _with_calls(calls, _listed(check))
    for name, _ in _count_rules(checks):
        like = [call for call in calls if call.name == name]
        fitting = (n for n in range(len(like), _MAX_REPEATS) if count_is_allowed(checks, name, n))
        calls += (like[-1:] or [AnswerCall(name, {})]) * (next(fitting, 0) - len(like))
    return tuple(calls)


def count_is_allowed(checks: Sequence[Check], name: str, number: int) -> bool:
    """Do count criteria name this tool, and allow that many calls of it?"""
    rules = [rule for tool, rule in _count_rules(checks) if tool == name]
    return bool(rules) and all(COMPARISONS[sign](number, limit) for sign, limit in rules)


def limits_calls(checks: Sequence[Check], call: AnswerCall) -> bool:
    """Do criteria say how often this tool is called? An order does so only if it is strict."""
    is_counted = any(name in (call.name, call.id) for name, _ in _count_rules(checks))
    orders = (check.evaluator for check in checks if check.key == ORDER)
    return is_counted or any(each.is_on("strict") for each in orders)


def checked_arguments(checks: Sequence[Check], call: AnswerCall) -> list[str] | None:
    """The arguments of this call that criteria name. None if no evaluator reads arguments."""
    readers = [check for check in checks if check.key == ARGUMENTS]
    if not readers:
        return None
    listed = (each for check in readers for each in _listed(check) if _fits(call, each))
    return [key for each in listed for key in each.arguments if key in call.arguments]


def _count_rules(checks: Sequence[Check]) -> Iterator[tuple[str, tuple[str, float]]]:
    for check in checks:
        if check.key == COUNT and isinstance(check.criterion, dict):
            for name, rule in check.criterion.items():
                match rule:
                    case [str(sign), int(limit) | float(limit)] if sign in COMPARISONS:
                        yield tool_key(name), (sign, limit)


def _listed(check: Check) -> list[AnswerCall]:
    if check.reads_facts:
        return [AnswerCall(tool_key(fact.name), fact.arguments) for fact in check.required_calls]
    if not (check.reads_calls and isinstance(check.criterion, list)):
        return []
    entries = [{"name": each} if check.key == ORDER else each for each in check.criterion]
    return [_read_call(each, "args") for each in entries if isinstance(each, dict)]


def _read_call(raw: Json, arguments_key: str) -> AnswerCall:
    arguments, output = raw.get(arguments_key), raw.get("output")
    return AnswerCall(
        tool_key(str(raw.get("name"))),
        arguments if isinstance(arguments, dict) else {},
        output if isinstance(output, str) else None,
    )


def _with_calls(calls: Sequence[AnswerCall], wanted: Iterable[AnswerCall]) -> list[AnswerCall]:
    """Each wanted call adds its details to a call of its own, or else goes last."""
    merged, free = list(calls), list(range(len(calls)))
    for call in wanted:
        at = next((at for at in free if _fits(merged[at], call)), None)
        if at is None:
            merged.append(call)
            continue
        free.remove(at)
        output = merged[at].output if call.output is None else call.output
        arguments = merged[at].arguments | call.arguments
        merged[at] = merged[at]._replace(arguments=arguments, output=output)
    return merged


def _fits(call: AnswerCall, wanted: AnswerCall) -> bool:
    shared = call.arguments.keys() & wanted.arguments.keys()
    return (
        wanted.name in (call.name, call.id)
        and all(equal(call.arguments[key], wanted.arguments[key]) for key in shared)
        and (None in (call.output, wanted.output) or call.output == wanted.output)
    )
