"""A case's result as JSON, for `evalset run --json` and the history, and reading it back."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from evalset._base.stored import Percent, Stored
from evalset._document.case_matching import LiveIdentity, RecordedIdentity
from evalset._document.state import DocumentCase
from evalset._features.runs.results import (
    UNSCORED_REASONS,
    CaseResult,
    Grade,
    Outcome,
    Score,
    Status,
    worst_run,
)
from evalset._json.values import Json, JsonObject
from evalset._model.classification import Labels, Metric
from evalset._model.messages import Call, Format, Result


def case_to_json(result: CaseResult, *, with_traces: bool = False) -> JsonObject:
    """Write a case's result. `with_traces` adds all that is needed to score each run again."""
    outcome = result.outcome
    identity = LiveIdentity(result.case)
    repeats = []
    if result.is_repeated:
        for run in result.runs:
            repeat = _run_json(run)
            if with_traces:
                repeat |= _answer_json(run) | {"trace": run.trace}
            repeats.append(repeat)
    written = {
        "id": result.case.id,
        "name": result.case.name,
        "grade": result.grade.value,
        "score": outcome.score,
        "runs": [run.score for run in result.runs],
        "retries": result.retries,
        "flaky": result.grade is Grade.FLAKY,
        "baseline": result.baseline,
        "previous": result.previous.score if result.previous else None,
        "comparable": result.is_comparable,
        "rescored": result.is_rescored,
        **_run_json(outcome),
        **_answer_json(outcome),
        "repeats": repeats,
        "passScore": result.pass_score,
        "entryPoint": result.entry_point,
        "fingerprint": result.fingerprint,
        "contentDigest": identity.content,
        "inputsDigest": identity.inputs,
    }
    if with_traces and not result.is_repeated:
        written["trace"] = outcome.trace
    return written


def _run_json(outcome: Outcome) -> JsonObject:
    written = {
        "status": outcome.status.word,
        "error": outcome.cause or None,
        "fullError": outcome.error or None,
        "scores": [_score_json(score) for score in outcome.scores],
    }
    if not outcome.status.has_score:
        written["unscored"] = outcome.status.value
    return written


def _answer_json(outcome: Outcome) -> JsonObject:
    return {"output": outcome.output, "calls": [_call_json(call) for call in outcome.calls]}


def _score_json(score: Score) -> JsonObject:
    written: JsonObject = {
        "evaluator": score.evaluator,
        "name": score.name,
        "score": score.value,
        "reason": score.reason or None,
    }
    if score.guessed_maximum:
        written["scale"] = "guessed"
        written["guessedMaximum"] = score.guessed_maximum
    if score.judge_model:
        written["judgeModel"] = score.judge_model
    if score.metric:
        name, classes, averaging, beta_squared = score.metric
        written["metric"] = [name, list(classes), averaging, beta_squared]
        written["labels"] = list(score.labels) if score.labels else None
    return written


def _call_json(call: Call) -> JsonObject:
    result, is_error = call.result or Result(None)
    return {"name": call.name, "arguments": call.arguments, "result": result, "isError": is_error}


_StoredMetric = tuple[
    Literal["precision", "recall", "f-score"],
    Annotated[tuple[str, ...], Field(min_length=1)],
    Literal["micro", "macro"],
    Annotated[float, Field(ge=0)],
]


class _StoredScore(Stored):
    evaluator: str
    name: str
    score: Percent | None
    reason: str | None = None
    scale: Literal["known", "guessed"] = "known"
    guessed_maximum: Literal[1, 100] = 1
    metric: _StoredMetric | None = None
    labels: Labels | None = None
    judge_model: str = ""

    def read(self) -> Score:
        guess = self.guessed_maximum if self.scale == "guessed" else None
        metric = Metric(*self.metric) if self.metric else None
        reason = self.reason or ""
        return Score(
            self.evaluator,
            self.name,
            self.score,
            reason,
            guess,
            metric,
            self.labels,
            self.judge_model,
        )


class _StoredCall(Stored):
    name: str
    arguments: Json
    result: Json
    is_error: bool | None

    def read(self) -> Call:
        return Call(self.name, self.arguments, Result(self.result, self.is_error))


class _StoredRun(Stored):
    status: Literal["scored", "crashed", "error", "unscored"]
    unscored: Status | None = None
    full_error: str | None
    scores: list[_StoredScore]
    output: Json = None
    calls: list[_StoredCall] = Field(default_factory=list)
    trace: str | None = None

    def read_outcome(self) -> Outcome:
        scores = tuple(score.read() for score in self.scores)
        calls = tuple(call.read() for call in self.calls)
        error = self.full_error or ""
        return Outcome(self._read_status(), error, scores, self.output, calls, self.trace)

    def _read_status(self) -> Status:
        if self.status != "unscored":
            return Status(self.status)
        if self.unscored is not None:
            return self.unscored
        # Earlier releases told the kinds of "unscored" apart only by these sentences.
        statuses = {reason: status for status, reason in UNSCORED_REASONS.items()}
        return statuses.get(self.full_error or "", Status.NO_EVALUATOR)


class StoredCase(_StoredRun):
    """What `case_to_json` wrote. The previous score is not read back."""

    id: str
    name: str
    repeats: list[_StoredRun]
    pass_score: Percent
    baseline: Percent | None
    entry_point: str | None
    fingerprint: str
    rescored: bool = False
    retries: NonNegativeInt = 0
    content_digest: str | None = None
    inputs_digest: str | None = None

    @property
    def identity(self) -> RecordedIdentity:
        return RecordedIdentity(self.id, self.name, self.content_digest, self.inputs_digest)

    def read_result(self, case: DocumentCase, format: Format) -> CaseResult:
        return CaseResult(
            case,
            format,
            self._read_runs(),
            self.fingerprint,
            self.entry_point,
            is_rescored=self.rescored,
            pass_score=self.pass_score,
            baseline=self.baseline,
            retries=min(self.retries, max(len(self.repeats) - 1, 0)),
        )

    def _read_runs(self) -> tuple[Outcome, ...]:
        merged = self.read_outcome()
        runs = [run.read_outcome() for run in self.repeats]
        if not runs:
            return (merged,)
        # Without traces, only the worst run's answer was written.
        position = runs.index(worst_run(runs))
        runs[position] = runs[position]._replace(output=merged.output, calls=merged.calls)
        return tuple(runs)
