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
    """List the calls of the expected reply. It has no results, so those come from the criteria."""
    names_in_criteria = {name for name, _ in _count_rules(checks)}
    for check in checks:
        names_in_criteria.update(call.name for call in _calls_of_check(check))
    calls = []
    for path in call_paths(output):
        call = _read_call(get_at(output, path), arguments_key="input")
        id = tool_ids.get(call.name)
        calls.append(call._replace(id=id if id in names_in_criteria else None))
    for check in checks:
        if check.criterion_key == TOOL_OUTPUTS:
            merged = _merge_calls(calls, _calls_of_check(check))
            calls = merged[: len(calls)]  # Take the results, but no call that the reply lacks.
    return tuple(calls)


def calls_in_criteria(checks: Sequence[Check]) -> tuple[AnswerCall, ...]:
    """Make the shortest list of calls that meets all the criteria."""
    calls: list[AnswerCall] = []
    for check in sorted(checks, key=_longest_order_first):
        calls = _merge_calls(calls, _calls_of_check(check))
    for name, _ in _count_rules(checks):
        calls += _calls_to_reach_count(checks, name, calls)
    return tuple(calls)


def _longest_order_first(check: Check) -> tuple[bool, int]:
    """The first check decides the order, because other checks add their calls at the end."""
    return check.criterion_key != ORDER, -len(_calls_of_check(check))


def _calls_to_reach_count(
    checks: Sequence[Check], name: str, calls: Sequence[AnswerCall]
) -> list[AnswerCall]:
    """Repeat the tool's last call until the count criteria allow the number of its calls."""
    existing = [call for call in calls if call.name == name]
    repeated = existing[-1] if existing else AnswerCall(name, arguments={})
    for count in range(len(existing), _MAX_REPEATS):
        if count_is_allowed(checks, name, count):
            return [repeated] * (count - len(existing))
    return []


def count_is_allowed(checks: Sequence[Check], name: str, number: int) -> bool:
    """Tell whether count criteria name this tool, and allow that many calls of it."""
    rules = [rule for tool, rule in _count_rules(checks) if tool == name]
    return bool(rules) and all(COMPARISONS[sign](number, limit) for sign, limit in rules)


def limits_calls(checks: Sequence[Check], call: AnswerCall) -> bool:
    """Tell whether a count or a strict order says how often this tool is called."""
    is_counted = any(name in (call.name, call.id) for name, _ in _count_rules(checks))
    orders = (check.evaluator for check in checks if check.criterion_key == ORDER)
    return is_counted or any(each.is_on("strict") for each in orders)


def checked_arguments(checks: Sequence[Check], call: AnswerCall) -> list[str] | None:
    """List this call's arguments that criteria name, or None if no evaluator reads arguments."""
    readers = [check for check in checks if check.criterion_key == ARGUMENTS]
    if not readers:
        return None
    keys = []
    for check in readers:
        for wanted in _calls_of_check(check):
            if _fits(call, wanted):
                keys += [key for key in wanted.arguments if key in call.arguments]
    return keys


def _count_rules(checks: Sequence[Check]) -> Iterator[tuple[str, tuple[str, float]]]:
    """Yield each tool that a count criterion names, with its rule, such as (">=", 1)."""
    for check in checks:
        if check.criterion_key == COUNT and isinstance(check.criterion, dict):
            for name, rule in check.criterion.items():
                match rule:
                    case [str(sign), int(limit) | float(limit)] if sign in COMPARISONS:
                        yield tool_key(name), (sign, limit)


def _calls_of_check(check: Check) -> list[AnswerCall]:
    """List the calls that one evaluator's criteria ask for."""
    if check.reads_facts:
        return [AnswerCall(tool_key(fact.name), fact.arguments) for fact in check.required_calls]
    if not (check.reads_calls and isinstance(check.criterion, list)):
        return []
    entries = check.criterion
    if check.criterion_key == ORDER:  # An order lists only the names.
        entries = [{"name": name} for name in entries]
    return [_read_call(entry, arguments_key="args") for entry in entries if isinstance(entry, dict)]


def _read_call(raw: Json, arguments_key: str) -> AnswerCall:
    arguments, output = raw.get(arguments_key), raw.get("output")
    return AnswerCall(
        name=tool_key(str(raw.get("name"))),
        arguments=arguments if isinstance(arguments, dict) else {},
        output=output if isinstance(output, str) else None,
    )


def _merge_calls(calls: Sequence[AnswerCall], wanted: Iterable[AnswerCall]) -> list[AnswerCall]:
    """Merge each wanted call into a different one of `calls`. If none fits, add it at the end."""
    merged = list(calls)
    unused = list(range(len(calls)))
    for call in wanted:
        index = next((index for index in unused if _fits(merged[index], call)), None)
        if index is None:
            merged.append(call)
            continue
        unused.remove(index)
        existing = merged[index]
        output = existing.output if call.output is None else call.output
        arguments = existing.arguments | call.arguments
        merged[index] = existing._replace(arguments=arguments, output=output)
    return merged


def _fits(call: AnswerCall, wanted: AnswerCall) -> bool:
    """Tell whether both can be the same call: they name one tool, and no detail disagrees."""
    shared = call.arguments.keys() & wanted.arguments.keys()
    return (
        wanted.name in (call.name, call.id)
        and all(equal(call.arguments[key], wanted.arguments[key]) for key in shared)
        and (None in (call.output, wanted.output) or call.output == wanted.output)
    )
