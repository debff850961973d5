"""Adds an evaluator's criteria to a v1 case, and removes them without losing data."""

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
from evalset._model.tool_criteria import derive, derived_key


class ImpliedCriteria(NamedTuple):
    """The entry to store for an evaluator.

    With a null entry, the evaluator uses the case's own expected output, or else its default.
    """

    value: JsonObject | None


def implied_criteria(
    case: JsonObject, evaluator: Evaluator, context: SetContext
) -> ImpliedCriteria | None:
    """Return the criteria that the evaluator needs, or None if the case does not imply them."""
    if evaluator.reads_facts:
        view = try_read_case(case, "v1", input_form=context.input_form)
        facts = derive_facts(view) if view else []
        return ImpliedCriteria(write_facts(facts))

    own_output = get_field(case, OUTPUT)
    outputs = _used_copies(case, OUTPUT, context)
    output = own_output
    if output is None:
        # A string is the expectation for one field, so an evaluator of another field cannot use it.
        output = _common_value(copy for copy in outputs if isinstance(copy.value, dict))
    behavior = get_field(case, BEHAVIOR) or _common_value(_used_copies(case, BEHAVIOR, context))

    keys = evaluator.criteria_keys
    if keys == LEGACY_CRITERIA:
        # A legacy evaluator reads neither the case's own output nor a default.
        if output is not None:
            return ImpliedCriteria({OUTPUT: output, BEHAVIOR: behavior or ""})
        if not outputs and evaluator.reads_behavior and behavior:
            return ImpliedCriteria({OUTPUT: {}, BEHAVIOR: behavior})
        return None
    if keys == (OUTPUT,):
        if own_output is not None:
            return ImpliedCriteria(value=None)
        if output is not None:
            return ImpliedCriteria({OUTPUT: output})
        if outputs:
            return None  # The case has expected outputs, but it is not clear which one to take.
    if keys == (BEHAVIOR,) and behavior:
        return ImpliedCriteria({BEHAVIOR: behavior})

    calls_key = derived_key(evaluator)
    if calls_key:
        derived = _derive_from_response(case, calls_key)
        if derived is not None:
            return ImpliedCriteria({calls_key: derived})
    return ImpliedCriteria(value=None) if evaluator.default_criteria else None


def blank_criteria(view: CaseView, evaluator: Evaluator | None) -> JsonObject:
    """Return criteria to start from if none are implied: the case's output, and empty values."""
    keys: tuple[str, ...] = LEGACY_CRITERIA
    if evaluator is not None:
        keys = evaluator.criteria_keys or ()
    criteria = {key: CRITERIA[key].blank for key in keys}
    if OUTPUT in criteria:
        criteria[OUTPUT] = _first_output(view)
    return criteria


def _first_output(view: CaseView) -> Json:
    """Return the case's first expected output, or an empty one that suits the case."""
    copies = stored_copies(view.raw, "v1", OUTPUT)
    if copies:
        return copies[0].value
    return {RESPONSE_KEY: []} if view.is_conversation else {}


def without_criteria(case: JsonObject, evaluator_id: str, context: SetContext) -> JsonObject | None:
    """Return the case without this evaluator's criteria, or None if that would lose data.

    An expected output or behaviour that no other evaluator has moves to the case itself.
    """
    criteria = CaseCriteria(case)
    entry = criteria.entries[evaluator_id]
    if not isinstance(entry, dict | None):
        return None
    stripped: JsonObject = remove_at(case, criteria.path(evaluator_id))
    evaluator = context.evaluators.get(evaluator_id)
    if evaluator and evaluator.reads_facts and readable_facts(entry):
        implied = implied_criteria(case, evaluator, context)
        can_be_derived_again = implied is not None and equal(implied.value, entry)
        return stripped if can_be_derived_again else None

    for spelling, value in (entry or {}).items():
        key = _recoverable_key(spelling, evaluator)
        if key is None:
            if not is_blank(value):
                return None
        elif key in LEGACY_CRITERIA:
            others = _used_copies(stripped, key, context)
            if value in (None, "") or any(equal(copy.value, value) for copy in others):
                continue
            if not _can_move_to_case(stripped, key, value, context):
                return None
            stripped = set_at(stripped, (actual_key(stripped, key),), value)
        elif not _only_repeats_response(case, key, value):
            return None
    return stripped


def _recoverable_key(spelling: str, evaluator: Evaluator | None) -> str | None:
    """Return a criterion's key in camel case, or None if only criteria can store its value."""
    keys = list(LEGACY_CRITERIA)
    if evaluator is None:
        keys += DERIVED_KEYS
    elif own_key := derived_key(evaluator):
        keys.append(own_key)
    for key in keys:
        if spelling in both_spellings(key):
            return key
    return None


def _derive_from_response(case: JsonObject, key: str) -> Json:
    """Derive tool-call criteria. Return None if the case has no expected response."""
    view = try_read_case(case, "v1")
    if view is None or not view.expected:
        return None
    return derive(key, view.expected_calls)


def _only_repeats_response(case: JsonObject, key: str, value: Json) -> bool:
    """Whether tool-call criteria only repeat the calls of the expected response."""
    derived = _derive_from_response(case, key)
    return is_blank(value) if derived is None else equal(value, derived)


def _can_move_to_case(case: JsonObject, key: str, value: Json, context: SetContext) -> bool:
    """Whether the value can become the case's own without affecting another evaluator."""
    if key == BEHAVIOR:
        return isinstance(value, str) and not get_field(case, key)
    if get_field(case, key) is not None or not isinstance(value, dict | str):
        return False
    for other_id, entry in CaseCriteria(case).entries.items():
        other = context.evaluators.get(other_id)
        may_read_output = other is None or other.criteria_keys in (None, (OUTPUT,))
        lacks_output = not isinstance(entry, dict) or OUTPUT not in entry
        if other_id in context.evaluator_ids and may_read_output and lacks_output:
            return False
    return True


def _used_copies(case: JsonObject, key: str, context: SetContext) -> list[Copy]:
    """List the copies of an expectation that belong to the case or to an attached evaluator."""
    owners = (CASE_ITSELF, *context.evaluator_ids)
    return [copy for copy in stored_copies(case, "v1", key) if copy.owner in owners]


def _common_value(copies: Iterable[Copy]) -> Json:
    """Return the value on which all copies agree, or None. Empty texts do not count."""
    values = [copy.value for copy in copies if copy.value != ""]
    if values and all(equal(values[0], value) for value in values):
        return values[0]
    return None
