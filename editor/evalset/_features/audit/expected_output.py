"""The output of a right answer, put together from what each evaluator expects."""

from collections.abc import Iterable, Sequence
from functools import reduce

from evalset._features.audit.answer import has_reply
from evalset._features.audit.checks import Check
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.equivalence import equal, fingerprint
from evalset._model.expectations import CASE_ITSELF, stored_copies
from evalset._model.keys import OUTPUT

_MAX_CANDIDATES = 4


def expected_outputs(case: JsonObject, checks: Sequence[Check]) -> list[Json]:
    """One output, or several where evaluators disagree: one of them may still satisfy all.

    For example, 8.0 satisfies both an exact match with "8.0" and a JSON similarity with 8.0.
    """
    parts = [part for check in checks for part in _expected_parts(check)]
    is_whole = any(path == () for path, _ in parts)
    background = {} if is_whole else _background(case, checks)
    candidates = (
        reduce(lambda output, part: _put(output, *part), [*parts, *winner], background)
        for winner in [[part] for part in parts] or [[]]
    )
    distinct = {fingerprint(each): each for each in candidates if not is_blank(each)}
    return list(distinct.values())[:_MAX_CANDIDATES]


def _expected_parts(check: Check) -> Iterable[tuple[JsonPath, Json]]:
    if check.evaluator.is_classifier and isinstance(check.criterion, str):
        return [(path, check.criterion) for path in check.paths]
    if is_blank(expected := check.expected_output):
        return []
    found = ((path, get_at(expected, path, ABSENT)) for path in check.paths)
    return [(path, value) for path, value in found if value is not ABSENT]


def _background(case: JsonObject, checks: Sequence[Check]) -> Json:
    """The rest of the output, around the fields that evaluators expect.

    What only a judge expects may be a description of an answer, so only its reply is used.
    """
    forbidden = [check.criterion for check in checks if check.is_negated]
    stored = (
        copy.value
        for copy in stored_copies(case, "v1", OUTPUT)
        if (copy.owner == CASE_ITSELF or has_reply(copy.value))
        and not any(equal(copy.value, each) for each in forbidden)
    )
    outputs = [*(check.expected_output for check in checks), *stored]
    return next((each for each in outputs if each and isinstance(each, dict | str)), {})


def _put(holder: Json, path: JsonPath, value: Json) -> Json:
    """Objects are merged, since each evaluator may name only some of their fields."""
    if not path:
        if not (isinstance(holder, dict) and isinstance(value, dict)):
            return value
        return holder | {key: _put(holder.get(key), (), item) for key, item in value.items()}
    step, rest = path[0], path[1:]
    if isinstance(step, str):
        fields = holder if isinstance(holder, dict) else {}
        return fields | {step: _put(fields.get(step), rest, value)}
    items = list(holder) if isinstance(holder, list) else []
    items += [None] * (step + 1 - len(items))
    items[step] = _put(items[step], rest, value)
    return items
