"""The result of running one case."""

from typing import Literal, NamedTuple, TypeAlias

from evalset._features.runs.failures import error_summary
from evalset._json.values import Json
from evalset._model.classification import Labels, Metric
from evalset._model.messages import Call

# "error": the agent answered, but an evaluator failed. "unscored": no evaluator ran.
Status: TypeAlias = Literal["scored", "crashed", "error", "unscored"]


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
    def verdict(self) -> str:
        """The score as text, or the status if the case was not scored normally."""
        return score_text(self.score) if self.status == "scored" else self.status

    @property
    def cause(self) -> str:
        return error_summary(self.error)


def score_text(value: float | None) -> str:
    """One decimal at most. Only a full score reads 100."""
    if value is None:
        return "-"
    return f"{round(value, 1) if value >= 100 else min(round(value, 1), 99.9):g}"
