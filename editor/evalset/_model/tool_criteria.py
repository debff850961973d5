"""Derives tool-call criteria from the expected response, and finds stored ones that differ."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from evalset._base.text import pluralize, shorten
from evalset._json.values import Json, JsonObject, JsonPath, get_at, set_at
from evalset._model.agent import Tool
from evalset._model.case_view import CaseView
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import equal
from evalset._model.evaluator_kinds import COUNT, DERIVED_KEYS, ORDER
from evalset._model.evaluators import Evaluator
from evalset._model.messages import Call, UnreadableError
from evalset._model.tool_names import tool_key

COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Drift(NamedTuple):
    """Stored tool-call criteria that disagree with the expected response."""

    path: JsonPath  # the place within the case
    message: str
    derived: Json  # the value at `path` that would agree with the response


class _ListedCall(NamedTuple):
    """One call in the criteria of an arguments evaluator."""

    name: str
    arguments: JsonObject


def derived_key(evaluator: Evaluator | None) -> str | None:
    """Return the criteria key of an order, arguments or count evaluator, or None."""
    return evaluator.criterion_key if evaluator and evaluator.has_derived_criteria else None


def derive(key: str, calls: Sequence[Call]) -> Json:
    """Return the value of the order, count or arguments criterion that these calls meet."""
    names = [tool_key(call.name) for call in calls]
    if key == ORDER:
        return names
    if key == COUNT:
        return {name: ["=", number] for name, number in Counter(names).items()}
    return [
        {"name": name, "args": _arguments(call.arguments)}
        for name, call in zip(names, calls, strict=True)
    ]


def with_derived_criteria(
    view: CaseView, evaluators: Iterable[Evaluator], calls: Sequence[Call] = ()
) -> JsonObject:
    """Add what the expected answer implies for `evaluators`: tool-call criteria and key facts.

    Pass `calls` if the case has no expected response that contains them.
    """
    if view.format != "v1":
        return view.raw
    case = view.raw
    calls = calls or view.expected_calls
    for evaluator in evaluators:
        key = derived_key(evaluator)
        if key and (calls or view.response.is_stored):
            case = set_at(case, view.criteria.path(evaluator.id, key), derive(key, calls))
        elif evaluator.reads_facts:
            from evalset._model.case_facts import with_derived_facts

            case = with_derived_facts(view._replace(raw=case), evaluator.id, calls)
    return case


def with_synced_criteria(old: Json, new: Json, read: Callable[[Json], CaseView]) -> Json:
    """Update the criteria that were derived from the expected answer, after an edit of a case."""
    new = _with_synced_tool_criteria(old, new, read)
    if not CaseCriteria(old).fact_ids():
        return new
    from evalset._model.case_facts import with_synced_facts

    return with_synced_facts(old, new, read)


def _with_synced_tool_criteria(old: Json, new: Json, read: Callable[[Json], CaseView]) -> Json:
    """Update the criteria that repeated the expected calls exactly, so that they still do.

    Other criteria were written on purpose, and stay. If the edit only deleted the response, all
    criteria stay.
    """
    unedited = {}
    for path, value in CaseCriteria(old).besides_output_and_behavior():
        if path[-1] in DERIVED_KEYS and get_at(new, path) is value:
            unedited[path] = value
    if not unedited:
        return new
    try:
        before, after = read(old), read(new)
    except UnreadableError:
        return new
    moved_to_history = len(after.history) > len(before.history)
    was_deleted = not after.expected and not moved_to_history
    if was_deleted or before.response.differ:
        return new
    for path, value in unedited.items():
        key = str(path[-1])
        was_derived = derive(key, before.expected_calls)
        now_derived = derive(key, after.expected_calls)
        if equal(value, was_derived) and not equal(value, now_derived):
            new = set_at(new, path, now_derived)
    return new


def find_drifts(
    view: CaseView, evaluators: Mapping[str, Evaluator], tools: Iterable[Tool] = ()
) -> Iterator[Drift]:
    """Yield the stored criteria that contradict the expected response or leave out a call.

    Deliberately loose criteria are fine: a count like `>= 1` that is met, or fewer arguments
    with `subset`. With `tools`, criteria may name a tool by its id.
    """
    if not view.expected:
        return
    call_names_by_id = {tool.id: tool.call_name for tool in tools if tool.id}

    def call_name(name: Json) -> str:
        return call_names_by_id.get(str(name)) or tool_key(str(name))

    def listed_call(call: Json) -> _ListedCall:
        name = call_name(get_at(call, ("name",), default=""))
        return _ListedCall(name, _arguments(get_at(call, ("args",))))

    criteria = view.criteria
    for evaluator_id in criteria.entries:
        key = derived_key(evaluators.get(evaluator_id))
        if key is None:
            continue
        path = criteria.path(evaluator_id, key)
        stored = get_at(view.raw, path)
        if stored is None:
            continue

        derived = derive(key, view.expected_calls)
        message: str | None
        if type(stored) is not type(derived):
            message = f'"{key}" has the wrong form'
        elif key == ORDER:
            message = _order_drift([call_name(name) for name in stored], derived)
        elif key == COUNT:
            rules = {call_name(name): rule for name, rule in stored.items()}
            message = _count_drift(rules, derived)
        else:
            allows_subset = evaluators[evaluator_id].is_on("subset")
            calls = [listed_call(call) for call in stored]
            message = _arguments_drift(calls, derived, allows_subset)
        if message:
            yield Drift(path, message, derived)


def _arguments(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def _order_drift(stored: list[str], derived: list[str]) -> str | None:
    if stored == derived:
        return None
    wanted, made = _names_text(stored), _names_text(derived)
    return f"the order criteria list {wanted}, but the expected response calls {made}"


def _names_text(names: list[str]) -> str:
    return shorten(", ".join(names), 80) or "no tool"


def _count_drift(stored: JsonObject, derived: JsonObject) -> str | None:
    for name, rule in stored.items():
        if not _is_count_rule(rule):
            return f"the count of {name} is not an operator and a number"
        comparison, limit = rule
        _, number = derived.get(name, ["=", 0])
        if not COMPARISONS[comparison](number, limit):
            return (
                f"the count criteria want {name} {comparison} {limit},"
                f" but the expected response calls it {pluralize(number, 'time')}"
            )
    for name in derived:
        if name not in stored:
            return _missing_call_text("count", name)
    return None


def _is_count_rule(rule: Json) -> bool:
    """Whether the value is an operator and a number, such as `[">=", 1]`."""
    if not isinstance(rule, list) or len(rule) != 2:
        return False
    comparison, limit = rule
    return str(comparison) in COMPARISONS and isinstance(limit, int | float)


def _arguments_drift(
    stored: list[_ListedCall], derived: list[JsonObject], allows_subset: bool
) -> str | None:
    unmatched = list(derived)
    # Match the criteria with most arguments first, since one with fewer could take their call.
    for name, arguments in sorted(stored, key=lambda call: -len(call.arguments)):
        same_name = [call for call in unmatched if call["name"] == name]
        if not same_name:
            return f"the argument criteria have a call of {name} that the expected response lacks"
        for call in same_name:
            if _arguments_match(arguments, call["args"], allows_subset):
                unmatched.remove(call)
                break
        else:
            return f"the argument criteria for {name} differ from the expected response"
    return _missing_call_text("argument", unmatched[0]["name"]) if unmatched else None


def _arguments_match(listed: JsonObject, actual: JsonObject, allows_subset: bool) -> bool:
    if allows_subset:
        actual = {key: actual[key] for key in listed if key in actual}
    return equal(listed, actual)


def _missing_call_text(kind: str, name: str) -> str:
    return f"the {kind} criteria leave out a call of {name} that the expected response makes"
