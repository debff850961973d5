"""Reading what `uipath eval --output-file` writes, and correcting its scales and extra rows."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from evalset._base.encoding import decode_json
from evalset._base.errors import EvalSetError
from evalset._features.runs.answer import as_call
from evalset._features.runs.errors import strip_colour
from evalset._features.runs.outcome import SUSPENDED, Outcome, Score, Status
from evalset._json.parse import parse
from evalset._json.values import Json, JsonObject, get_at, kind_of
from evalset._json.write import text_or_json
from evalset._model.answer_reader import read_trace
from evalset._model.classification import read_metric
from evalset._model.evaluators import Evaluator
from evalset._model.header import CASES_KEY

_RESULTS = "evaluationSetResults"
_EVALUATOR_FAILED = "Exception thrown by evaluator: "
_NO_REASON = "the agent failed, or criteria are invalid; uipath eval --verbose records which"


class OutputFile(NamedTuple):
    set_name: str
    outcomes: list[Outcome]


def read_output(data: bytes, evaluators: Mapping[str, Evaluator]) -> OutputFile:
    return read_outcomes(parse_results(data), evaluators)


def read_outcomes(top: JsonObject, evaluators: Mapping[str, Evaluator]) -> OutputFile:
    if not isinstance(top.get(_RESULTS), list):
        cause = "it is an evaluation set" if CASES_KEY in top else f'it has no "{_RESULTS}"'
        raise EvalSetError(f"not the results of a run: {cause}")
    entries = top[_RESULTS]
    for number, entry in enumerate(entries, 1):
        if not isinstance(get_at(entry, ("evaluationName",)), str):
            raise EvalSetError(f'result {number} has no "evaluationName"')
        rows = entry.get("evaluationRunResults")
        results = [get_at(row, ("result",)) for row in rows] if isinstance(rows, list) else [None]
        if not all(isinstance(result, dict) for result in results):
            raise EvalSetError(f'result {number} has no list of scores in "evaluationRunResults"')
    # The file does not record an evaluator's scale, but a score over 1 means 0 to 100.
    all_rows = (row for entry in entries for row in _rows(entry))
    over_one = {_evaluator_id(row) for row in all_rows if (_number(row) or 0) > 1}
    outcomes = [_outcome(entry, evaluators, over_one) for entry in entries]
    return OutputFile(_text(top.get("evaluationSetName")), outcomes)


def parse_results(data: bytes) -> JsonObject:
    text = decode_json(data)[0].strip()
    if not text:
        raise EvalSetError("the file is empty, so the run wrote no results")
    try:
        top = parse(text)
    except EvalSetError as error:
        if text.startswith("{") and _is_cut_off(text):
            error.message = "the results are cut off; was the run stopped while it wrote them?"
        raise
    if top == {}:
        raise EvalSetError("it contains only {}, which uipath writes when a run cannot start")
    if not isinstance(top, dict):
        raise EvalSetError(f"not the results of a run: its top level is {kind_of(top)}")
    return top


def _is_cut_off(text: str) -> bool:
    from pydantic_core import from_json

    try:
        from_json(text, allow_partial=True)
    except ValueError:
        return False
    return not text.endswith("}") or text.count("{") > text.count("}")


def _rows(entry: JsonObject) -> list[JsonObject]:
    """Rows for single lines are already counted in their evaluator's own row."""
    return [row for row in entry["evaluationRunResults"] if not row.get("isLineResult")]


def _evaluator_id(row: JsonObject) -> str:
    return _text(row.get("evaluatorId")) or _text(row.get("evaluatorName"))


def _number(row: JsonObject) -> float | None:
    score = row["result"].get("score")
    try:
        return float(score) if isinstance(score, int | float) and math.isfinite(score) else None
    except OverflowError:
        return None


def _is_placeholder(row: JsonObject) -> bool:
    """When a case fails, the SDK adds a zero row for every evaluator, even one that has scored."""
    result = row["result"]
    untimed = result.get("evaluationTime", 0) is None
    return untimed and result.get("score") == 0 and not result.get("details")


def _outcome(entry: JsonObject, evaluators: Mapping[str, Evaluator], over_one: set[str]) -> Outcome:
    rows: dict[str, JsonObject] = {}
    for row in _rows(entry):
        if not _is_placeholder(row) or _evaluator_id(row) not in rows:
            rows[_evaluator_id(row)] = row
    found = (_score(row, evaluators.get(id), id in over_one) for id, row in rows.items())
    scores = tuple(sorted(found, key=lambda score: (score.name, score.evaluator)))
    execution = entry.get("agentExecutionOutput")
    spans = get_at(execution, ("trace", "spans"))
    spans = spans if isinstance(spans, list) else []
    ids = (get_at(span, ("attributes", "evalId")) for span in spans)
    result = get_at(execution, ("result",))
    status, error = _status(result, scores, [_is_placeholder(row) for row in rows.values()])
    if status == "crashed":
        scores = tuple(score._replace(value=None, reason="", labels=None) for score in scores)
    return Outcome(
        entry["evaluationName"],
        next((each for each in ids if isinstance(each, str)), None),
        status,
        strip_colour(error),
        scores,
        get_at(result, ("output",)),
        tuple(map(as_call, read_trace(spans).calls)),
    )


def _status(
    result: Json, scores: tuple[Score, ...], placeholders: list[bool]
) -> tuple[Status, str]:
    status, error = _text(get_at(result, ("status",))).lower(), get_at(result, ("error",))
    if status == "faulted" or error:
        message = get_at(error, ("detail",)) or get_at(error, ("title",)) or error
        return "crashed", _text(message).removeprefix("Error: ") or "the agent gave no reason"
    if status == "suspended":
        return "unscored", SUSPENDED
    if not scores:
        return "unscored", "no evaluator ran for this case"
    if result is None and all(placeholders):
        return "crashed", _NO_REASON
    error = evaluator_error(scores)
    return ("error" if error else "scored"), error


def evaluator_error(scores: tuple[Score, ...]) -> str:
    """Invalid criteria stop a case, and the file does not say which evaluator had them."""
    failed = [score for score in scores if score.value is None]
    if explained := next((score for score in failed if score.reason), None):
        return f"{explained.name}: {explained.reason}"
    names = ", ".join(score.name for score in failed)
    return f"{names}: not scored; criteria may be missing or invalid" if failed else ""


def _score(row: JsonObject, evaluator: Evaluator | None, is_over_one: bool) -> Score:
    details = row["result"].get("details")
    value, reason = _number(row), _reason(details)
    if _is_placeholder(row) or reason.startswith(_EVALUATOR_FAILED):
        value, reason = None, reason.removeprefix(_EVALUATOR_FAILED)
    # A v1 evaluator that answers yes or no is written as 100 or 0.
    is_fraction = not is_over_one and (evaluator is None or evaluator.scores_fractions)
    if value is not None:
        value = round(min(max(value * 100 if is_fraction else value, 0.0), 100.0), 10)
    id = _evaluator_id(row)
    name = evaluator.name if evaluator else _text(row.get("evaluatorName")) or id
    metric = read_metric(evaluator) if evaluator else None
    expected, actual = (get_at(details, (key,)) for key in ("expected", "actual"))
    has_labels = metric and isinstance(expected, str) and isinstance(actual, str)
    labels = (expected, actual) if has_labels else None
    return Score(id, name, value, reason, evaluator is not None, metric, labels)


def _reason(details: Json) -> str:
    if not isinstance(details, dict):
        return strip_colour(_text(details))
    if isinstance(details.get("justification"), str):
        return strip_colour(details["justification"])
    return "\n".join(f"{key.replace('_', ' ')}: {_text(item)}" for key, item in details.items())


def _text(value: Json) -> str:
    return "" if value is None else text_or_json(value)
