"""Giving a v1 case criteria for an evaluator, and taking them away without losing any."""

from collections.abc import Iterable
from typing import NamedTuple

from evalset._json.values import Json, JsonObject, is_blank, remove_at, set_at
from evalset._model.case_view import CaseView, read_case
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import equal
from evalset._model.evaluator_kinds import CRITERIA
from evalset._model.evaluators import Evaluator, SetContext
from evalset._model.expectations import CASE_ITSELF, Copy, stored_copies
from evalset._model.keys import (
    BEHAVIOR,
    LEGACY_CRITERIA,
    OUTPUT,
    RESPONSE_KEY,
    actual_key,
    get_field,
    snake_case,
)
from evalset._model.messages import UnreadableError
from evalset._model.tool_criteria import derive, derived_key, expected_calls


class ImpliedCriteria(NamedTuple):
    value: JsonObject | None  # None: the case's own expected output, else the evaluator's default


def implied_criteria(
    case: JsonObject, evaluator: Evaluator, context: SetContext
) -> ImpliedCriteria | None:
    """The criteria that make it run, where the case leaves no doubt what they are."""
    keys, own = evaluator.criteria_keys, get_field(case, OUTPUT)
    outputs = _live(stored_copies(case, "v1", OUTPUT), context)
    # A text is the expectation for one field, and says nothing to an evaluator of another.
    output = own if own is not None else _agreed(c for c in outputs if isinstance(c.value, dict))
    behavior = get_field(case, BEHAVIOR) or _agreed(
        _live(stored_copies(case, "v1", BEHAVIOR), context)
    )
    if keys == LEGACY_CRITERIA:  # it never sees the case's own, and has no default
        if output is None and outputs:
            return None
        output = {} if output is None else output
        is_enough = bool(outputs) or (evaluator.reads == BEHAVIOR and behavior)
        return ImpliedCriteria({OUTPUT: output, BEHAVIOR: behavior or ""}) if is_enough else None
    if keys == (OUTPUT,) and output is not None:
        return ImpliedCriteria(None if own is not None else {OUTPUT: output})
    if keys == (BEHAVIOR,) and behavior:
        return ImpliedCriteria({BEHAVIOR: behavior})
    if (key := derived_key(evaluator)) and (view := _view(case)) and view.expected:
        return ImpliedCriteria({key: derive(key, expected_calls(view))})
    has_doubt = keys == (OUTPUT,) and outputs
    return ImpliedCriteria(None) if evaluator.default_criteria and not has_doubt else None


def blank_criteria(view: CaseView, evaluator: Evaluator | None) -> JsonObject:
    """Criteria to start from where nothing is implied: what the case shows, or empty ones."""
    shown = [copy.value for copy in stored_copies(view.raw, "v1", OUTPUT)]
    output = shown[0] if shown else {RESPONSE_KEY: []} if view.is_conversation else {}
    keys = (evaluator.criteria_keys or ()) if evaluator else LEGACY_CRITERIA
    return {key: output if key == OUTPUT else CRITERIA[key].blank for key in keys}


def without_criteria(case: JsonObject, evaluator_id: str, context: SetContext) -> JsonObject | None:
    """The case without this evaluator's criteria. None if they hold what nothing else does.

    An expected output or behaviour that no other evaluator has moves to the case itself.
    """
    criteria = CaseCriteria(case).entries[evaluator_id]
    rest: JsonObject = remove_at(case, CaseCriteria(case).path(evaluator_id))
    derived = derived_key(context.evaluators.get(evaluator_id))
    if not isinstance(criteria, dict | None):
        return None
    for spelling, value in (criteria or {}).items():
        key = next(
            (k for k in (*LEGACY_CRITERIA, derived) if k and spelling in (k, snake_case(k))), ""
        )
        if key in LEGACY_CRITERIA:
            others = _live(stored_copies(rest, "v1", key), context)
            if value in (None, "") or any(equal(copy.value, value) for copy in others):
                continue
            if not _has_room(rest, key, value, context):
                return None
            rest = set_at(rest, (actual_key(rest, key),), value)
        elif key and (view := _view(case)) and view.expected:
            if not equal(value, derive(key, expected_calls(view))):
                return None
        elif not is_blank(value):
            return None
    return rest


def _has_room(case: JsonObject, key: str, value: Json, context: SetContext) -> bool:
    """Can the value become the case's own without changing what another evaluator expects?"""
    if key == BEHAVIOR:
        return isinstance(value, str) and not get_field(case, key)
    if get_field(case, key) is not None or not isinstance(value, dict | str):
        return False
    for other, criteria in CaseCriteria(case).entries.items():
        known = context.evaluators.get(other)
        reads_it = known is None or known.criteria_keys in (None, (OUTPUT,))
        lacks_it = not isinstance(criteria, dict) or OUTPUT not in criteria
        if other in context.evaluator_ids and reads_it and lacks_it:
            return False
    return True


def _live(copies: list[Copy], context: SetContext) -> list[Copy]:
    return [c for c in copies if c.owner == CASE_ITSELF or c.owner in context.evaluator_ids]


def _agreed(copies: Iterable[Copy]) -> Json:
    values = [copy.value for copy in copies if copy.value != ""]
    return values[0] if values and all(equal(values[0], each) for each in values) else None


def _view(case: JsonObject) -> CaseView | None:
    try:
        return read_case(case, "v1")
    except UnreadableError:
        return None
