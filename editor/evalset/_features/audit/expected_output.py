"""The output of a right answer, put together from what each evaluator expects."""

from collections.abc import Sequence

from evalset._features.audit.answer import has_reply
from evalset._features.audit.checks import Check
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.equivalence import equal, fingerprint
from evalset._model.expectations import CASE_ITSELF, stored_copies
from evalset._model.keys import OUTPUT

_MAX_CANDIDATES = 4


def expected_outputs(case: JsonObject, checks: Sequence[Check]) -> list[Json]:
    """Build the right output. Where evaluators disagree, build one for each of them.

    One of these may still satisfy all the evaluators.
    For example, 8.0 satisfies both an exact match with "8.0" and a JSON similarity with 8.0.
    """
    parts: list[tuple[JsonPath, Json]] = []
    for check in checks:
        parts += _expected_parts(check)
    is_whole = any(path == () for path, _ in parts)
    combined = {} if is_whole else _base_output(case, checks)
    for path, value in parts:
        combined = _put(combined, path, value)

    # Each part is written again on top, so that it wins in one of the candidates.
    candidates = [_put(combined, path, value) for path, value in parts] or [combined]
    distinct = {fingerprint(output): output for output in candidates if not is_blank(output)}
    return list(distinct.values())[:_MAX_CANDIDATES]


def _expected_parts(check: Check) -> list[tuple[JsonPath, Json]]:
    """List the paths in the output that the evaluator reads, each with the value it expects."""
    if check.evaluator.is_classifier and isinstance(check.criterion, str):
        return [(path, check.criterion) for path in check.paths]
    expected = check.expected_output
    if is_blank(expected):
        return []
    parts = [(path, get_at(expected, path, ABSENT)) for path in check.paths]
    return [(path, value) for path, value in parts if value is not ABSENT]


def _base_output(case: JsonObject, checks: Sequence[Check]) -> Json:
    """Find the output into which the expected fields are written.

    A judge's expected output may only describe an answer, so it is used only if it is a reply.
    """
    forbidden = [check.criterion for check in checks if check.is_negated]
    outputs = [check.expected_output for check in checks]
    for copy in stored_copies(case, "v1", OUTPUT):
        is_answer = copy.owner == CASE_ITSELF or has_reply(copy.value)
        if is_answer and not any(equal(copy.value, value) for value in forbidden):
            outputs.append(copy.value)
    for output in outputs:
        if output and isinstance(output, dict | str):
            return output
    return {}


def _put(holder: Json, path: JsonPath, value: Json) -> Json:
    """Set a value at a path. Objects are merged, as each evaluator may name only some fields."""
    if not path:
        if not (isinstance(holder, dict) and isinstance(value, dict)):
            return value
        return holder | {key: _put(holder.get(key), (), item) for key, item in value.items()}
    step, rest = path[0], path[1:]
    if isinstance(step, str):
        fields = holder if isinstance(holder, dict) else {}
        return fields | {step: _put(fields.get(step), rest, value)}
    items = list(holder) if isinstance(holder, list) else []
    items += [None] * (step + 1 - len(items))  # Pad the list until it has that index.
    items[step] = _put(items[step], rest, value)
    return items
