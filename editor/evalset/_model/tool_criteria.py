"""Tool-call criteria as the expected response implies them, and where stored ones differ."""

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
    path: JsonPath  # within the case
    message: str
    derived: Json  # the value at `path` that would agree with the response


def expected_calls(view: CaseView) -> list[Call]:
    return [call for turn in view.expected for call in turn.message.calls]


def derived_key(evaluator: Evaluator | None) -> str | None:
    """The criteria key of an order, arguments or count evaluator."""
    return evaluator.reads if evaluator and evaluator.has_derived_criteria else None


def derive(key: str, calls: Sequence[Call]) -> Json:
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

    `calls` is for a case that has no expected response to take them from.
    """
    if view.format != "v1":
        return view.raw
    case, calls = view.raw, calls or expected_calls(view)
    for evaluator in evaluators:
        key = derived_key(evaluator)
        if key and (calls or view.response.groups):
            case = set_at(case, view.criteria.path(evaluator.id, key), derive(key, calls))
        elif evaluator.reads_facts:
            from evalset._model.case_facts import with_derived_facts

            case = with_derived_facts(view._replace(raw=case), evaluator.id, calls)
    return case


def with_criteria_in_step(old: Json, new: Json, read: Callable[[Json], CaseView]) -> Json:
    """Update the criteria that were derived from the expected answer, after an edit of a case."""
    new = _with_tool_criteria_in_step(old, new, read)
    if not CaseCriteria(old).fact_ids():
        return new
    from evalset._model.case_facts import with_facts_in_step

    return with_facts_in_step(old, new, read)


def _with_tool_criteria_in_step(old: Json, new: Json, read: Callable[[Json], CaseView]) -> Json:
    """The edited case, in which criteria that repeated the expected calls exactly still do.

    Other criteria were written on purpose and stay. So do all if only the response was deleted.
    """
    kept = [
        (path, value)
        for path, value in CaseCriteria(old).others()
        if path[-1] in DERIVED_KEYS and get_at(new, path) is value
    ]
    if not kept:
        return new
    try:
        before, after = read(old), read(new)
    except UnreadableError:
        return new
    was_deleted = not after.expected and len(after.history) <= len(before.history)
    if was_deleted or before.response.differ:
        return new
    for path, value in kept:
        was, now = (derive(str(path[-1]), expected_calls(view)) for view in (before, after))
        if equal(value, was) and not equal(value, now):
            new = set_at(new, path, now)
    return new


def find_drifts(
    view: CaseView, evaluators: Mapping[str, Evaluator], tools: Iterable[Tool] = ()
) -> Iterator[Drift]:
    """Stored criteria that contradict the expected response or leave out one of its calls.

    Deliberately loose criteria are fine: a count like `>= 1` that is met, or fewer arguments
    with `subset`. With `tools`, criteria may name a tool by its id.
    """
    criteria, by_id = view.criteria, {tool.id: tool.call_name for tool in tools if tool.id}

    def call_name(name: Json) -> str:
        return by_id.get(str(name)) or tool_key(str(name))

    for evaluator_id in criteria.entries if view.expected else ():
        if not (key := derived_key(evaluators.get(evaluator_id))):
            continue
        path = criteria.path(evaluator_id, key)
        if (value := get_at(view.raw, path)) is None:
            continue
        derived = derive(key, expected_calls(view))
        if type(value) is not type(derived):
            message: str | None = f'"{key}" has the wrong form'
        elif key == ORDER:
            message = _order_drift(list(map(call_name, value)), derived)
        elif key == COUNT:
            message = _count_drift({call_name(name): rule for name, rule in value.items()}, derived)
        else:
            subset = evaluators[evaluator_id].is_on("subset")
            pairs = [
                (call_name(get_at(call, ("name",), "")), _arguments(get_at(call, ("args",))))
                for call in value
            ]
            message = _arguments_drift(pairs, derived, subset)
        if message:
            yield Drift(path, message, derived)


def _arguments(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def _order_drift(stored: list[str], derived: list[str]) -> str | None:
    if stored == derived:
        return None
    wanted, made = (shorten(", ".join(names), 80) or "no tool" for names in (stored, derived))
    return f"the order criteria list {wanted}, but the expected response calls {made}"


def _count_drift(stored: JsonObject, derived: JsonObject) -> str | None:
    for name, rule in stored.items():
        number = derived[name][1] if name in derived else 0
        comparison, limit = rule if isinstance(rule, list) and len(rule) == 2 else (None, None)
        if str(comparison) not in COMPARISONS or not isinstance(limit, int | float):
            return f"the count of {name} is not an operator and a number"
        if not COMPARISONS[str(comparison)](number, limit):
            return (
                f"the count criteria want {name} {comparison} {limit},"
                f" but the expected response calls it {pluralize(number, 'time')}"
            )
    missing = next((name for name in derived if name not in stored), None)
    return None if missing is None else _left_out("count", missing)


def _arguments_drift(
    stored: list[tuple[str, JsonObject]], derived: list[JsonObject], subset: bool
) -> str | None:
    unmatched = list(derived)
    # The most exact first, so that a loose one does not take the call that another needs.
    for name, arguments in sorted(stored, key=lambda pair: -len(pair[1])):
        same_name = [call for call in unmatched if call["name"] == name]
        for call in same_name:
            made = call["args"]
            if equal(arguments, {k: made[k] for k in arguments if k in made} if subset else made):
                unmatched.remove(call)
                break
        else:
            if same_name:
                return f"the argument criteria for {name} differ from the expected response"
            return f"the argument criteria have a call of {name} that the expected response lacks"
    return _left_out("argument", unmatched[0]["name"]) if unmatched else None


def _left_out(kind: str, name: str) -> str:
    return f"the {kind} criteria leave out a call of {name} that the expected response makes"
