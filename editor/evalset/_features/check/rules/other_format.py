"""Keys of the other format, which UiPath ignores."""

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Problem, Problems, declare_rules
from evalset._json.values import Json, JsonObject, get_at, is_blank
from evalset._model.case_view import MESSAGES_PATH
from evalset._model.equivalence import equal
from evalset._model.expectations import stored_copies
from evalset._model.keys import OUTPUT, RESPONSE_KEY, actual_key, get_field


def foreign_keys(checked: CheckedCase) -> Problems:
    if checked.traits.has_criteria:
        yield from _legacy_keys_in_v1(checked.case)
    else:
        yield from _criteria_in_legacy(checked.case, checked.criteria.key)


def _legacy_keys_in_v1(case: JsonObject) -> Problems:
    key = actual_key(case, "conversationalInputs")
    if not is_blank(case.get(key)):
        yield _legacy_key(key, is_migrated=bool(get_at(case, MESSAGES_PATH)))
    key = actual_key(case, "conversationalExpectedOutput")
    if not is_blank(case.get(key)):
        outputs = stored_copies(case, "v1", OUTPUT)
        has_reply = any(get_at(copy.value, (RESPONSE_KEY,)) for copy in outputs)
        yield _legacy_key(key, is_migrated=has_reply)


def _legacy_key(key: str, *, is_migrated: bool) -> Problem:
    message = f'"{key}" is legacy: a v1 set ignores it'
    if is_migrated:
        return Problem("unused-key", (key,), f"{message}, and uses the messages instead")
    advice = 'remove "version", or convert the legacy set with evalset convert'
    return Problem("wrong-format", (key,), f"{message}; {advice}")


def _criteria_in_legacy(case: JsonObject, key: str) -> Problems:
    if not is_blank(case.get(key)):
        code = "unused-key" if _only_repeats_the_case(case[key], case) else "wrong-format"
        message = f'"{key}" is v1: a legacy set ignores it, and scores by "expectedOutput"'
        yield Problem(code, (key,), message)


def _only_repeats_the_case(criteria: Json, case: JsonObject) -> bool:
    """Tell whether each value in the criteria is blank, or is the same as the case's own."""
    if not isinstance(criteria, dict):
        return False
    for entry in criteria.values():
        if entry is None:
            continue
        if not isinstance(entry, dict):
            return False
        for key, value in entry.items():
            if not is_blank(value) and not equal(value, get_field(case, key)):
                return False
    return True


declare_rules(errors="wrong-format")
CHECKS = (foreign_keys,)
