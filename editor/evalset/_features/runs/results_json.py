"""Results as `evalset run --json` writes them, and reading them back."""

from typing import Annotated, Literal

from pydantic import Field

from evalset._base.stored import Percent, Stored, read_stored
from evalset._document.state import Case
from evalset._features.runs.gate import SetReport, Verdict
from evalset._features.runs.outcome import Outcome, Score, Status
from evalset._features.runs.results import CaseResult
from evalset._json.values import Json, JsonObject
from evalset._model.classification import Labels, Metric
from evalset._model.messages import Call, Format, Result

VERSION = 1


def report_to_json(report: SetReport) -> JsonObject:
    results, header = report.results, report.header
    return {
        "version": VERSION,
        "file": report.file,
        "setId": str(header.get("id", "")),
        "setName": str(header.get("name", "")),
        "mean": results.mean,
        "change": results.change,
        "compared": len(results.comparable),
        "failures": list(report.failures),
        "notes": results.notes,
        "removed": list(report.removed),
        "evaluators": [
            {
                "id": each.evaluator,
                "name": each.name,
                "mean": each.value,
                "metric": each.metric.title if each.metric else "mean",
                "scale": "known" if each.scale_known else "guessed",
            }
            for each in results.evaluators
        ],
        "cases": list(map(_verdict_json, report.verdicts)),
    }


def _verdict_json(verdict: Verdict) -> JsonObject:
    written = case_to_json(verdict.result)
    written["flaky"] |= "flaky" in verdict.tags
    return written | {"tags": list(verdict.tags), "failure": verdict.failure or None}


def case_to_json(result: CaseResult) -> JsonObject:
    outcome = result.outcome
    return {
        "id": result.case.id,
        "name": result.case.name,
        "grade": result.grade,
        "score": outcome.score,
        "runs": [each.score for each in result.runs],
        "flaky": result.grade == "flaky",
        "baseline": result.baseline,
        "previous": result.previous.score if result.previous else None,
        "comparable": result.is_comparable,
        **_run_json(outcome),
        "output": outcome.output,
        "calls": list(map(_call_json, outcome.calls)),
        "repeats": list(map(_run_json, result.repeats)),
        "passScore": result.pass_score,
        "entryPoint": result.entry_point,
        "fingerprint": result.fingerprint,
    }


def _run_json(outcome: Outcome) -> JsonObject:
    return {
        "status": outcome.status,
        "error": outcome.cause or None,
        "fullError": outcome.error or None,
        "scores": list(map(_score_json, outcome.scores)),
    }


def _score_json(score: Score) -> JsonObject:
    written: JsonObject = {
        "evaluator": score.evaluator,
        "name": score.name,
        "score": score.value,
        "reason": score.reason or None,
    }
    if not score.scale_known:
        written["scale"] = "guessed"
    if metric := score.metric:
        written["metric"] = [metric.name, list(metric.classes), *metric[2:]]
        written["labels"] = score.labels and list(score.labels)
    return written


def _call_json(call: Call) -> JsonObject:
    result, is_error = call.result or Result(None)
    return {"name": call.name, "arguments": call.arguments, "result": result, "isError": is_error}


class _Score(Stored):
    evaluator: str
    name: str
    score: Percent | None
    reason: str | None = None
    scale: Literal["known", "guessed"] = "known"
    metric: (
        tuple[
            Literal["precision", "recall", "f-score"],
            Annotated[tuple[str, ...], Field(min_length=1)],
            Literal["micro", "macro"],
            Annotated[float, Field(ge=0)],
        ]
        | None
    ) = None
    labels: Labels | None = None

    def read(self) -> Score:
        metric, is_known = self.metric and Metric(*self.metric), self.scale == "known"
        reason = self.reason or ""
        return Score(self.evaluator, self.name, self.score, reason, is_known, metric, self.labels)


class _Call(Stored):
    name: str
    arguments: Json
    result: Json
    is_error: bool | None


class _Run(Stored):
    status: Status
    full_error: str | None
    scores: list[_Score]
    output: Json = None
    calls: list[_Call] = Field(default_factory=list)

    def outcome(self, name: str, id: str) -> Outcome:
        calls = tuple(Call(c.name, c.arguments, Result(c.result, c.is_error)) for c in self.calls)
        scores = tuple(score.read() for score in self.scores)
        return Outcome(name, id, self.status, self.full_error or "", scores, self.output, calls)


class StoredCase(_Run):
    """What `case_to_json` wrote. The previous score is not read back."""

    id: str
    name: str
    repeats: list[_Run]
    pass_score: Percent
    baseline: Percent | None
    entry_point: str | None
    fingerprint: str

    def result(self, case: Case, format: Format) -> CaseResult:
        return CaseResult(
            case,
            self.outcome(self.name, self.id),
            self.fingerprint,
            self.entry_point,
            format=format,
            repeats=tuple(each.outcome(self.name, self.id) for each in self.repeats),
            pass_score=self.pass_score,
            baseline=self.baseline,
        )


class _JudgedCase(StoredCase):
    tags: tuple[str, ...] = ()
    failure: str | None = None


class StoredSet(Stored):
    file: str
    set_id: str
    set_name: str
    failures: list[str]
    notes: list[str]
    removed: tuple[str, ...] = ()
    cases: list[_JudgedCase]


def read_sets(top: Json) -> list[StoredSet] | None:
    """The sets in the output of `evalset run --json`. None if it is something else."""
    if not isinstance(top, dict) or not ("sets" in top or {"mean", "cases"} <= top.keys()):
        return None
    sets = top["sets"] if isinstance(top.get("sets"), list) else [top]
    return [read_stored(StoredSet, each, VERSION, "run the set again") for each in sets]
