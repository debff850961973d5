"""Adding an evaluator's criteria to a v1 case, and removing them without losing data."""

from collections.abc import Iterable
from typing import NamedTuple

from evalset._json.values import Json, JsonObject, is_blank, remove_at, set_at
from evalset._model.case_facts import readable_facts, write_facts
from evalset._model.case_view import CaseView, try_read_case
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import equal
from evalset._model.evaluator_kinds import CRITERIA, DERIVED_KEYS
from evalset._model.evaluators import Evaluator, SetContext
from evalset._model.expectations import CASE_ITSELF, Copy, stored_copies
from evalset._model.fact_derivation import derive_facts
from evalset._model.keys import (
    BEHAVIOR,
    LEGACY_CRITERIA,
    OUTPUT,
    RESPONSE_KEY,
    actual_key,
    both_spellings,
    get_field,
)
from evalset._model.tool_criteria import derive, derived_key, expected_calls


class ImpliedCriteria(NamedTuple):
    value: JsonObject | None  # None: the case's own expected output, else the evaluator's default


def implied_criteria(
    case: JsonObject, evaluator: Evaluator, context: SetContext
) -> ImpliedCriteria | None:
    """The criteria that the evaluator needs, if they follow unambiguously from the case."""
    if evaluator.reads_facts:
        view = try_read_case(case, "v1", input_form=context.input_form)
        return ImpliedCriteria(write_facts(derive_facts(view) if view else []))
    keys, own = evaluator.criteria_keys, get_field(case, OUTPUT)
    outputs = _used_copies(case, OUTPUT, context)
    # A string is the expectation for one field, so an evaluator of another field cannot use it.
    output = (
        own if own is not None else _common_value(c for c in outputs if isinstance(c.value, dict))
    )
    behavior = get_field(case, BEHAVIOR) or _common_value(_used_copies(case, BEHAVIOR, context))
    if keys == LEGACY_CRITERIA:  # it reads neither the case's own output nor a default
        if output is None and outputs:
            return None
        output = {} if output is None else output
        is_enough = bool(outputs) or (evaluator.reads_behavior and behavior)
        return ImpliedCriteria({OUTPUT: output, BEHAVIOR: behavior or ""}) if is_enough else None
    if keys == (OUTPUT,) and output is not None:
        return ImpliedCriteria(None if own is not None else {OUTPUT: output})
    if keys == (BEHAVIOR,) and behavior:
        return ImpliedCriteria({BEHAVIOR: behavior})
    if (key := derived_key(evaluator)) and (view := try_read_case(case, "v1")) and view.expected:
        return ImpliedCriteria({key: derive(key, expected_calls(view))})
    is_ambiguous = keys == (OUTPUT,) and outputs
    return ImpliedCriteria(None) if evaluator.default_criteria and not is_ambiguous else None


def blank_criteria(view: CaseView, evaluator: Evaluator | None) -> JsonObject:
    """Criteria to start from where nothing is implied: what the case shows, or empty ones."""
    shown = [copy.value for copy in stored_copies(view.raw, "v1", OUTPUT)]
    output = shown[0] if shown else {RESPONSE_KEY: []} if view.is_conversation else {}
    keys = (evaluator.criteria_keys or ()) if evaluator else LEGACY_CRITERIA
    return {key: output if key == OUTPUT else CRITERIA[key].blank for key in keys}


def without_criteria(case: JsonObject, evaluator_id: str, context: SetContext) -> JsonObject | None:
    """The case without this evaluator's criteria. None if that would lose data.

    An expected output or behaviour that no other evaluator has moves to the case itself.
    """
    criteria = CaseCriteria(case).entries[evaluator_id]
    rest: JsonObject = remove_at(case, CaseCriteria(case).path(evaluator_id))
    evaluator = context.evaluators.get(evaluator_id)
    known_keys = [
        *LEGACY_CRITERIA,
        *([derived_key(evaluator) or ""] if evaluator else DERIVED_KEYS),
    ]
    if not isinstance(criteria, dict | None):
        return None
    if evaluator and evaluator.reads_facts and readable_facts(criteria):
        implied = implied_criteria(case, evaluator, context)
        return rest if implied and equal(implied.value, criteria) else None
    for spelling, value in (criteria or {}).items():
        key = next((each for each in known_keys if spelling in both_spellings(each)), "")
        if key in LEGACY_CRITERIA:
            others = _used_copies(rest, key, context)
            if value in (None, "") or any(equal(copy.value, value) for copy in others):
                continue
            if not _can_move_to_case(rest, key, value, context):
                return None
            rest = set_at(rest, (actual_key(rest, key),), value)
        elif key and (view := try_read_case(case, "v1")) and view.expected:
            if not equal(value, derive(key, expected_calls(view))):
                return None
        elif not is_blank(value):
            return None
    return rest


def _can_move_to_case(case: JsonObject, key: str, value: Json, context: SetContext) -> bool:
    """Whether the value can become the case's own without affecting another evaluator."""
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


def _used_copies(case: JsonObject, key: str, context: SetContext) -> list[Copy]:
    owners = (CASE_ITSELF, *context.evaluator_ids)
    return [copy for copy in stored_copies(case, "v1", key) if copy.owner in owners]


def _common_value(copies: Iterable[Copy]) -> Json:
    values = [copy.value for copy in copies if copy.value != ""]
    return values[0] if values and all(equal(values[0], each) for each in values) else None
