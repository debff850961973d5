"""Reading what the runner writes: its results file, and our journal of the run.

Nothing is judged or corrected here. That is the job of `scoring`.
"""

import json
import math
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from evalset._base.encoding import decode_json
from evalset._base.errors import EvalSetError
from evalset._features.runs.results import UNSCORED_REASONS, Status
from evalset._features.runs.runner_log import strip_colour
from evalset._json.parse import parse
from evalset._json.values import Json, JsonObject, get_at, kind_of
from evalset._json.write import text_or_json
from evalset._model.header import CASES_KEY

_RESULTS = "evaluationSetResults"


class ResultType(Enum):
    """What an evaluator returned. The results file writes all three as a number."""

    NUMERICAL = "NUMERICAL"
    BOOLEAN = "BOOLEAN"
    ERROR = "ERROR"


class EvaluatorRow(NamedTuple):
    evaluator: str  # its id
    name: str
    number: float | None  # on the evaluator's own scale
    details: Json = None
    is_placeholder: bool = False  # a 0 that the SDK adds for every evaluator when a case fails
    type: ResultType | None = None  # only the journal has it


class RunnerEntry(NamedTuple):
    """What the runner recorded about one run of one case."""

    name: str
    rows: list[EvaluatorRow]
    id: str | None = None  # this and the next three are recorded only with --verbose
    is_verbose: bool = False
    output: Json = None
    spans: tuple[JsonObject, ...] = ()
    stopped: Status | None = None  # why the agent gave no answer, if it gave none
    error: str = ""
    logged_failure: str | None = None  # None unless the log says that the case failed


class OutputFile(NamedTuple):
    set_name: str
    entries: list[RunnerEntry]


class Journal:
    """The journal that `in_runner/sitecustomize.py` writes, read as it grows.

    Cases are known by their id in lower case, since the SDK lower-cases a GUID.
    """

    def __init__(self, path: Path) -> None:
        self.running: dict[str, float] = {}  # when each of these cases was seen to start
        self.finished: dict[str, str] = {}  # their entries, as JSON text
        self._types: dict[str, dict[str, ResultType]] = {}
        self._path = path
        self._offset = 0

    def read_more(self) -> None:
        with suppress(OSError), open(self._path, "rb") as file:  # there may be no journal
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break  # it is still being written
                self._offset += len(line)
                with suppress(ValueError, LookupError):
                    self._add(json.loads(line))

    def entry(self, case_id: str) -> RunnerEntry:
        """Read the entry of a finished case."""
        return self.with_types(case_id, read_entry(parse(self.finished[case_id])))

    def with_types(self, case_id: str, entry: RunnerEntry) -> RunnerEntry:
        types = self._types.get(case_id, {})
        rows = [row._replace(type=types.get(row.evaluator)) for row in entry.rows]
        return entry._replace(rows=rows)

    def _add(self, event: Mapping[str, str]) -> None:
        case_id = event["case"].lower()
        if event["event"] == "started":
            self.running[case_id] = time.monotonic()
        elif event["event"] == "evaluated":
            self._types.setdefault(case_id, {})[event["evaluator"]] = ResultType(event["type"])
        else:
            self.finished[case_id] = event["entry"]
            del self.running[case_id]


def crash_entry(name: str, error: str, evaluators: Iterable[str]) -> RunnerEntry:
    """Make the entry that the runner would have written for a crashed agent."""
    rows = [EvaluatorRow(id, name=id, number=0, is_placeholder=True) for id in evaluators]
    return RunnerEntry(name, rows, stopped=Status.CRASHED, error=error)


def parse_results(data: bytes) -> JsonObject:
    text = decode_json(data)[0].strip()
    if not text:
        raise EvalSetError("the file is empty, so the run wrote no results")
    try:
        content = parse(text)
    except EvalSetError as error:
        if _is_cut_off(text):
            error.message = "the results are cut off; was the run stopped while it wrote them?"
        raise
    if content == {}:
        raise EvalSetError("it contains only {}, which uipath writes when a run cannot start")
    if not isinstance(content, dict):
        raise EvalSetError(f"not the results of a run: its top level is {kind_of(content)}")
    return content


def read_output_file(content: JsonObject) -> OutputFile:
    """Read what `uipath eval --output-file` wrote, after `parse_results`."""
    if not isinstance(content.get(_RESULTS), list):
        cause = "it is an evaluation set" if CASES_KEY in content else f'it has no "{_RESULTS}"'
        raise EvalSetError(f"not the results of a run: {cause}")
    entries = []
    for number, raw in enumerate(content[_RESULTS], 1):
        try:
            entries.append(read_entry(raw))
        except EvalSetError as error:
            raise EvalSetError(f"result {number} {error.message}") from None
    return OutputFile(as_text(content.get("evaluationSetName")), entries)


def read_entry(raw: Json) -> RunnerEntry:
    name = get_at(raw, ("evaluationName",))
    if not isinstance(name, str):
        raise EvalSetError('has no "evaluationName"')
    raw_rows = raw.get("evaluationRunResults")
    if not isinstance(raw_rows, list) or not all(map(_is_row, raw_rows)):
        raise EvalSetError('has no list of scores in "evaluationRunResults"')
    # Rows for single lines are already counted in their evaluator's own row.
    rows = [_read_row(row) for row in raw_rows if not row.get("isLineResult")]
    spans = _read_spans(get_at(raw, ("agentExecutionOutput", "trace", "spans")))
    result = get_at(raw, ("agentExecutionOutput", "result"))
    stopped, error = _why_stopped(result)
    return RunnerEntry(
        name,
        rows,
        id=_case_id(spans),
        is_verbose=result is not None,
        output=get_at(result, ("output",)),
        spans=spans,
        stopped=stopped,
        error=strip_colour(error),
    )


def as_text(value: Json) -> str:
    return "" if value is None else text_or_json(value)


def _is_cut_off(text: str) -> bool:
    from pydantic_core import from_json

    try:
        from_json(text, allow_partial=True)
    except ValueError:
        return False
    is_unclosed = not text.endswith("}") or text.count("{") > text.count("}")
    return text.startswith("{") and is_unclosed


def _is_row(raw: Json) -> bool:
    return isinstance(get_at(raw, ("result",)), dict)


def _read_row(raw: JsonObject) -> EvaluatorRow:
    result = raw["result"]
    name = as_text(raw.get("evaluatorName"))
    id = as_text(raw.get("evaluatorId")) or name
    number = _finite_number(result.get("score"))
    details = result.get("details")
    is_untimed = "evaluationTime" in result and result["evaluationTime"] is None
    is_placeholder = is_untimed and number == 0 and not details
    return EvaluatorRow(id, name or id, number, details, is_placeholder)


def _finite_number(value: Json) -> float | None:
    with suppress(OverflowError):
        if isinstance(value, int | float) and math.isfinite(value):
            return float(value)
    return None


def _read_spans(raw: Json) -> tuple[JsonObject, ...]:
    if not isinstance(raw, list):
        return ()
    return tuple(span for span in raw if isinstance(get_at(span, ("attributes",)), dict))


def _case_id(spans: Iterable[JsonObject]) -> str | None:
    """Read the case's id from the root span, because the file has no field for it."""
    for span in spans:
        id = span["attributes"].get("evalId")
        if isinstance(id, str):
            return id
    return None


def _why_stopped(result: Json) -> tuple[Status | None, str]:
    status = as_text(get_at(result, ("status",))).lower()
    error = get_at(result, ("error",))
    if status == "faulted" or error:
        message = get_at(error, ("detail",)) or get_at(error, ("title",)) or error
        reason = as_text(message).removeprefix("Error: ")
        return Status.CRASHED, reason or "the agent gave no reason"
    if status == "suspended":
        return Status.SUSPENDED, UNSCORED_REASONS[Status.SUSPENDED]
    return None, ""
