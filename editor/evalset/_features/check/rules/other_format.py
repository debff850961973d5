"""Keys of the other format, which UiPath ignores."""

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Problem, Problems, declare_rules
from evalset._json.values import JsonObject, get_at, is_blank
from evalset._model.case_view import MESSAGES_PATH
from evalset._model.equivalence import equal
from evalset._model.expectations import stored_copies
from evalset._model.keys import OUTPUT, RESPONSE_KEY, actual_key, get_field


def foreign_keys(checked: CheckedCase) -> Problems:
    case = checked.case
    if not checked.traits.has_criteria:
        if not is_blank(case.get(key := checked.criteria.key)):
            code = "unused-key" if _only_repeats_the_case(case, key) else "wrong-format"
            message = f'"{key}" is v1: a legacy set ignores it, and scores by "expectedOutput"'
            yield Problem(code, (key,), message)
        return
    for name in ("conversationalInputs", "conversationalExpectedOutput"):
        if is_blank(case.get(key := actual_key(case, name))):
            continue
        if name == "conversationalInputs":
            is_migrated = bool(get_at(case, MESSAGES_PATH))
        else:
            outputs = stored_copies(case, "v1", OUTPUT)
            is_migrated = any(get_at(copy.value, (RESPONSE_KEY,)) for copy in outputs)
        message = f'"{key}" is legacy: a v1 set ignores it'
        if is_migrated:
            yield Problem("unused-key", (key,), f"{message}, and uses the messages instead")
        else:
            advice = 'remove "version", or convert the legacy set with evalset convert'
            yield Problem("wrong-format", (key,), f"{message}; {advice}")


def _only_repeats_the_case(case: JsonObject, key: str) -> bool:
    return isinstance(case[key], dict) and all(
        isinstance(criteria, dict | None)
        and all(
            is_blank(v) or equal(v, get_field(case, name)) for name, v in (criteria or {}).items()
        )
        for criteria in case[key].values()
    )


declare_rules(errors="wrong-format")
CHECKS = (foreign_keys,)
