"""The result of running one case."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from evalset._features.runs.errors import error_summary
from evalset._json.values import Json
from evalset._model.classification import Labels, Metric
from evalset._model.messages import Call

# "error": the agent answered, but an evaluator failed. "unscored": no score counts.
Status: TypeAlias = Literal["scored", "crashed", "error", "unscored"]
SUSPENDED = "the agent is suspended: it waits for a job or a person"
NO_EXPECTATION = "the case expects nothing, so its scores are left out"


class Score(NamedTuple):
    evaluator: str  # its id
    name: str
    value: float | None  # 0 to 100; None if the evaluator failed or never ran
    reason: str
    scale_known: bool
    metric: Metric | None = None  # how a set's score is computed; None for the mean
    labels: Labels | None = None  # what that metric counts

    @property
    def title(self) -> str:
        """The heading of its column."""
        return self.name if self.scale_known else f"{self.name}?"

    @property
    def is_missing(self) -> bool:
        """Did the evaluator give no score, or a classifier no class?"""
        return self.value is None or (self.metric is not None and self.labels is None)


class Outcome(NamedTuple):
    name: str
    id: str | None  # the id and the output are recorded only with --verbose
    status: Status
    error: str  # in full, with any traceback
    scores: tuple[Score, ...]
    output: Json
    calls: tuple[Call, ...]  # from the trace, so they include results

    @property
    def score(self) -> float | None:
        """The mean over its evaluators. A failure counts as 0."""
        if self.status == "unscored":
            return None
        return sum(score.value or 0 for score in self.scores) / max(len(self.scores), 1)

    @property
    def failed(self) -> bool:
        return self.status in ("crashed", "error")

    @property
    def is_incomplete(self) -> bool:
        """Does it lack a score that it should have? A case without evaluators lacks none."""
        return self.failed or self.error == SUSPENDED or any(s.is_missing for s in self.scores)

    @property
    def expects_nothing(self) -> bool:
        return self.status == "unscored" and self.error == NO_EXPECTATION

    def reaches(self, score: float) -> bool:
        return not self.is_incomplete and self.score is not None and round(self.score, 8) >= score

    @property
    def verdict(self) -> str:
        """The score as text, or the status if the case was not scored normally."""
        if self.expects_nothing:
            return "no expectation"
        return score_text(self.score) if self.status == "scored" else self.status

    @property
    def cause(self) -> str:
        return error_summary(self.error)


def merge_runs(runs: Sequence[Outcome]) -> Outcome:
    """The worst run of a case, with each evaluator's mean over all the runs."""

    def rank(run: Outcome) -> tuple[bool, bool, bool, float]:
        return run.status != "error", not run.failed, not run.is_incomplete, run.score or 0

    worst = min(runs, key=rank)
    scores = []
    for score in worst.scores:
        values = [s.value for run in runs for s in run.scores if s.evaluator == score.evaluator]
        mean = round(sum(value or 0 for value in values) / len(values), 10)
        scores.append(score._replace(value=mean) if any(values) else score)
    return worst._replace(scores=tuple(scores))


def score_text(value: float | None) -> str:
    """One decimal at most. Only a full score reads 100."""
    if value is None:
        return "-"
    return f"{round(value, 1) if value >= 100 else min(round(value, 1), 99.9):g}"
