"""What a run gives: scores make an `Outcome`, outcomes a `CaseResult`, and those `Results`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from evalset._base.text import pluralize
from evalset._document.state import DocumentCase
from evalset._features.runs.runner_log import error_summary, is_login_error
from evalset._json.values import Json
from evalset._model.classification import Labels, Metric
from evalset._model.messages import Call, Format


class Status(Enum):
    """How one run of a case ended."""

    SCORED = "scored"
    CRASHED = "crashed"  # the agent failed, or ran out of time
    EVALUATOR_ERROR = "error"  # the agent answered, but an evaluator failed
    SUSPENDED = "suspended"
    NO_EVALUATOR = "no evaluator"
    NO_EXPECTATION = "no expectation"
    NO_ANSWER = "no answer"  # it was to be scored again, but has no usable answer

    @property
    def has_score(self) -> bool:
        return self in (Status.SCORED, Status.CRASHED, Status.EVALUATOR_ERROR)

    @property
    def word(self) -> str:
        """Its name in tables and in JSON."""
        return self.value if self.has_score else "unscored"


UNSCORED_REASONS = {
    Status.SUSPENDED: "the agent is suspended: it waits for a job or a person",
    Status.NO_EVALUATOR: "no evaluator ran for this case",
    Status.NO_EXPECTATION: "the case expects nothing, so its scores are left out",
}


class Grade(StrEnum):
    """How a case did, over all its runs."""

    PASSED = "passed"
    FAILED = "failed"
    FLAKY = "flaky"
    NO_EXPECTATION = "no expectation"
    NOT_SCORED = "not scored"


class Score(NamedTuple):
    """What one evaluator gave."""

    evaluator: str  # its id
    name: str
    value: float | None  # 0 to 100; None if the evaluator failed or never ran
    reason: str = ""
    guessed_maximum: float | None = None  # its own full score, 1 or 100, if that was a guess
    metric: Metric | None = None  # how a set's score is computed; None for the mean
    labels: Labels | None = None  # what that metric counts
    judge_model: str = ""  # the user's own model, if it judged in place of the evaluator's

    @property
    def title(self) -> str:
        """The heading of its column."""
        return f"{self.name}?" if self.guessed_maximum else self.name

    @property
    def counts_as_0(self) -> bool:
        """Whether it is missing, and lowers a mean. Other metrics leave a missing score out."""
        return self.value is None and self.metric is None

    @property
    def is_missing(self) -> bool:
        """Whether the evaluator gave no score, or a classifier no class."""
        return self.value is None or (self.metric is not None and self.labels is None)


class Outcome(NamedTuple):
    """One run of one case."""

    status: Status
    error: str = ""  # in full, with any traceback; or why the case has no score
    scores: tuple[Score, ...] = ()
    output: Json = None  # None if the run recorded no answer
    calls: tuple[Call, ...] = ()  # from the trace, so they include results
    trace: str | None = None  # the spans as JSON text, kept to score the answer again

    @property
    def score(self) -> float | None:
        """The mean over its evaluators. A failure counts as 0."""
        if not self.status.has_score:
            return None
        return _mean_value(self.scores) or 0.0

    @property
    def failed(self) -> bool:
        """Whether the agent or an evaluator broke down. A low score alone does not count."""
        return self.status in (Status.CRASHED, Status.EVALUATOR_ERROR)

    @property
    def is_incomplete(self) -> bool:
        """Whether it lacks a score that it should have. A case without evaluators lacks none."""
        if self.failed or self.status in (Status.SUSPENDED, Status.NO_ANSWER):
            return True
        return any(score.is_missing for score in self.scores)

    @property
    def expects_nothing(self) -> bool:
        return self.status is Status.NO_EXPECTATION

    @property
    def judge_model(self) -> str:
        """The user's own model, if it judged this run."""
        return next((score.judge_model for score in self.scores if score.judge_model), "")

    @property
    def needs_login(self) -> bool:
        return self.failed and is_login_error(self.error)

    def reaches(self, minimum: float) -> bool:
        if self.score is None or self.is_incomplete:
            return False
        return round(self.score, 8) >= minimum

    @property
    def verdict(self) -> str:
        """The score as text, or the status if the case was not scored normally."""
        if self.status is Status.SCORED:
            return score_text(self.score)
        if self.expects_nothing:
            return "no expectation"
        return self.status.word

    @property
    def cause(self) -> str:
        """The error on one line."""
        return error_summary(self.error)


@dataclass(frozen=True)
class PastScore:
    """What a later run of a case is compared with. The history stores these fields by name."""

    score: float
    fingerprint: str = ""  # empty if it is not known what was run
    evaluators: dict[str, tuple[float | None, Labels | None]] = field(default_factory=dict)
    entry_point: str | None = None  # None if it is not known
    is_incomplete: bool = False
    guessed_maximums: dict[str, float] = field(default_factory=dict)
    judge_model: str = ""

    def has_scale_of(self, score: Score) -> bool:
        """Whether that evaluator was read on the same scale. A 0 is the same on any scale."""
        value, _ = self.evaluators.get(score.evaluator, (None, None))
        return not value or self.guessed_maximums.get(score.evaluator) == score.guessed_maximum


@dataclass(frozen=True)
class CaseResult:
    """All the runs of one case."""

    case: DocumentCase  # as it was when it was scored
    format: Format  # of that case
    runs: tuple[Outcome, ...]
    fingerprint: str  # of the case and of the evaluators that scored it
    entry_point: str | None  # None if it is not known
    is_rescored: bool = False  # the answers come from an earlier run
    previous: PastScore | None = None
    pass_score: float = 100
    baseline: float | None = None  # its score there, if it was compared with one
    retries: int = 0  # how many of its last runs are extra runs, which other cases did not get

    @cached_property
    def outcome(self) -> Outcome:
        return merge_runs(self.runs)

    @property
    def is_repeated(self) -> bool:
        return len(self.runs) > 1

    @property
    def counted_runs(self) -> tuple[Outcome, ...]:
        """The runs that count for the set's mean. Retries stop at a pass, and would raise it."""
        return self.runs[: len(self.runs) - self.retries]

    @property
    def passes(self) -> int:
        """How many of its runs passed."""
        return sum(run.reaches(self.pass_score) for run in self.runs)

    @property
    def grade(self) -> Grade:
        if self.passes == len(self.runs):
            return Grade.PASSED
        if self.passes:
            return Grade.FLAKY
        if self.outcome.expects_nothing:
            return Grade.NO_EXPECTATION
        if not self.outcome.status.has_score:
            return Grade.NOT_SCORED
        return Grade.FAILED

    @property
    def is_failure(self) -> bool:
        """Whether a run crashed, scored too low, or lacks a score that it should have."""
        return self.grade in (Grade.FAILED, Grade.FLAKY) or self.outcome.is_incomplete

    def with_previous_score(self, past: PastScore | None) -> "CaseResult":
        """Return a copy with `past` as its previous score, unless another entry point gave that."""
        if past is not None:
            known_entry_points = {past.entry_point, self.entry_point} - {None}
            if len(known_entry_points) > 1:
                past = None
        return replace(self, previous=past)

    def as_past_score(self) -> PastScore | None:
        outcome = self.outcome
        if outcome.score is None:
            return None
        return PastScore(
            score=outcome.score,
            fingerprint=self.fingerprint,
            evaluators={score.evaluator: (score.value, score.labels) for score in outcome.scores},
            entry_point=self.entry_point,
            is_incomplete=outcome.is_incomplete,
            guessed_maximums=guessed_maximums(outcome.scores),
            judge_model=outcome.judge_model,
        )

    @property
    def lacks_a_score(self) -> bool:
        """Whether it ran before, and a score is missing from that run or from this one."""
        if self.previous is None:
            return False
        return self.previous.is_incomplete or self.outcome.is_incomplete

    @property
    def has_other_judge(self) -> bool:
        """Whether it was fully scored both times, but judged by different models."""
        if self.previous is None or self.lacks_a_score:
            return False
        return self.previous.judge_model != self.outcome.judge_model

    @property
    def is_comparable(self) -> bool:
        """Whether it was fully scored both times, in the same way."""
        past = self.previous
        if past is None or self.entry_point is None or self.lacks_a_score:
            return False
        return (
            past.fingerprint == self.fingerprint
            and past.entry_point == self.entry_point
            and not self.has_other_judge
            and all(past.has_scale_of(score) for score in self.outcome.scores)
        )

    @property
    def change_text(self) -> str:
        """The change since its last run, in brackets if the two scores are not comparable."""
        if self.outcome.score is None or self.previous is None:
            return ""
        if self.outcome.status is Status.EVALUATOR_ERROR:
            return ""  # its real score is not known
        text = signed_text(self.outcome.score - self.previous.score)
        if text and not self.is_comparable:
            return f"({text})"
        return text


class Results(NamedTuple):
    """The results of some or all of a set's cases."""

    cases: list[CaseResult]
    notes: list[str]  # warnings to show with them
    report_error: str = ""  # why a run that was to be reported to Studio Web was not

    @property
    def evaluators(self) -> list[Score]:
        """Each evaluator's score for the set, sorted by name."""
        scores: list[Score] = []
        for result in self.cases:
            for run in result.counted_runs:
                scores += run.scores
        return _scores_for_set(scores)

    @property
    def mean(self) -> float | None:
        """The set's score. As in the SDK, it is the mean of its evaluators' scores."""
        return _mean_value(self.evaluators)

    def mean_text(self, total: Score | None = None) -> str:
        """Write the set's score, or one evaluator's. A "+" says that the real one may be higher."""
        value = self.mean if total is None else total.value
        if not self._is_lower_bound(total):
            return score_text(value)
        return f"{score_text(value)}+" if value else "-"

    def _is_lower_bound(self, total: Score | None) -> bool:
        """Whether an evaluator's failure counts as 0 in that total. None stands for the set's."""
        failed_ids = set()
        for result in self.cases:
            for run in result.counted_runs:
                if run.status is Status.EVALUATOR_ERROR:
                    failed_ids |= {score.evaluator for score in run.scores if score.counts_as_0}
        if total is None:
            return bool(failed_ids)
        return total.evaluator in failed_ids

    @property
    def comparable(self) -> list[CaseResult]:
        return [result for result in self.cases if result.is_comparable]

    @property
    def change(self) -> float | None:
        """The set's score now minus its score before, both over the comparable cases only."""
        scores_now = []
        scores_before = []
        for result in self.comparable:
            assert result.previous is not None
            for score in result.outcome.scores:
                value, labels = result.previous.evaluators.get(score.evaluator, (None, None))
                scores_now.append(score)
                scores_before.append(score._replace(value=value, labels=labels))
        mean_now = _mean_value(_scores_for_set(scores_now))
        mean_before = _mean_value(_scores_for_set(scores_before))
        if mean_now is None or mean_before is None:
            return None
        return mean_now - mean_before

    @property
    def mean_change_text(self) -> str:
        """The change to show beside the mean. It is empty unless both cover the same cases."""
        for result in self.cases:
            counts_in_mean = result.outcome.scores or result.outcome.is_incomplete
            if counts_in_mean and not result.is_comparable:
                return ""
        return signed_text(self.change or 0)

    def worst_first(self) -> list[CaseResult]:
        """Sort by score, with crashes and errors first, and cases that expect nothing last."""

        def rank(result: CaseResult) -> tuple[bool, bool, float]:
            outcome = result.outcome
            score = -1 if outcome.score is None else outcome.score
            return not outcome.failed, outcome.expects_nothing, score

        return sorted(self.cases, key=rank)

    def summary(self) -> str:
        """One line, such as "12 cases, mean 61.3, 1 crashed"."""
        parts = [pluralize(len(self.cases), "case")]
        if self.mean is not None:
            parts.append(self._describe_mean())
        statuses = Counter(result.outcome.status for result in self.cases)
        grades = Counter(result.grade for result in self.cases)
        counts = {
            "crashed": statuses[Status.CRASHED],
            "with an evaluator error": statuses[Status.EVALUATOR_ERROR],
            "not scored": grades[Grade.NOT_SCORED],
            "flaky": grades[Grade.FLAKY],
            "with no expectation (not in the mean)": grades[Grade.NO_EXPECTATION],
        }
        parts += [f"{count:,} {label}" for label, count in counts.items() if count]
        if self.change is not None:
            parts.append(self._describe_change(self.change))
        return ", ".join(parts)

    def metric_notes(self) -> list[str]:
        """A sentence for each evaluator whose score for the set is not a mean."""
        notes = []
        for total in self.evaluators:
            if total.metric:
                cases = pluralize(self._count_classified(total.evaluator), "classified case")
                notes.append(
                    f"{total.name} scores {score_text(total.value)} for the set: "
                    f"its {total.metric.title} over {cases}."
                )
        return notes

    def legend(self) -> list[str]:
        """List the notes that explain a table of these results."""
        notes = self.metric_notes()
        if any(result.retries for result in self.cases):
            notes.append("A case's score includes its retries. The mean leaves them out.")
        bracketed = [each for each in self.cases if each.change_text and not each.is_comparable]
        if any(result.has_other_judge for result in bracketed):
            notes.append("A change in brackets is not counted: another model judged the last run.")
        if any(not result.has_other_judge for result in bracketed):
            notes.append(
                "A change in brackets is not counted: the case or its evaluators were edited, "
                "one of the two runs lacks a score, or it is not known what was run."
            )
        return notes

    def _describe_mean(self) -> str:
        """Write the mean, and name each classification score that does not cover every case.

        Such a score leaves out the cases that failed, so a failure can raise it.
        """
        text = f"mean {score_text(self.mean)}"
        if self._is_lower_bound(None):
            text = f"mean at least {score_text(self.mean)}" if self.mean else "mean unknown"
        gaps = []
        for total in self.evaluators:
            if total.metric and self._lacks_score_from(total.evaluator):
                count = self._count_classified(total.evaluator)
                cases = pluralize(len(self.cases), "case")
                gaps.append(f"{total.name} covers only {count:,} of {cases}")
        if gaps:
            text += f" ({'; '.join(gaps)})"
        return text

    def _describe_change(self, change: float) -> str:
        cases = pluralize(len(self.comparable), "unedited case")
        text = f"change {signed_text(change) or 0} over {cases}"
        left_out = sum(result.lacks_a_score for result in self.cases)
        if left_out:
            text += f" ({left_out:,} left out: not scored in both runs)"
        return text

    def _scores_from(self, evaluator: str) -> list[Score]:
        scores = []
        for result in self.cases:
            scores += [score for score in result.outcome.scores if score.evaluator == evaluator]
        return scores

    def _count_classified(self, evaluator: str) -> int:
        return sum(score.labels is not None for score in self._scores_from(evaluator))

    def _lacks_score_from(self, evaluator: str) -> bool:
        statuses = {result.outcome.status for result in self.cases}
        if statuses & {Status.SUSPENDED, Status.NO_ANSWER}:  # no evaluator saw such a case
            return True
        return any(score.is_missing for score in self._scores_from(evaluator))


def worst_run(runs: Sequence[Outcome]) -> Outcome:
    """Pick an evaluator error, or else a crash, a missing score, or the lowest score."""

    def rank(run: Outcome) -> tuple[bool, bool, bool, float]:
        is_error = run.status is Status.EVALUATOR_ERROR
        return not is_error, not run.failed, not run.is_incomplete, run.score or 0

    return min(runs, key=rank)


def merge_runs(runs: Sequence[Outcome]) -> Outcome:
    """The worst run of a case, with each evaluator's mean over all the runs."""
    worst = worst_run(runs)
    values: dict[str, list[float]] = {}
    for run in runs:
        for score in run.scores:
            values.setdefault(score.evaluator, []).append(score.value or 0)
    scores = []
    for score in worst.scores:
        mean = round(fmean(values[score.evaluator]), 10)
        if mean:  # otherwise keep its value, which is None if the evaluator failed
            score = score._replace(value=mean)
        scores.append(score)
    return worst._replace(scores=tuple(scores))


def guessed_maximums(scores: Iterable[Score]) -> dict[str, float]:
    """The guessed full score of each evaluator that has one, by id."""
    return {score.evaluator: score.guessed_maximum for score in scores if score.guessed_maximum}


def score_text(value: float | None) -> str:
    """Write a score with at most one decimal. Only a full score is written as 100."""
    if value is None:
        return "-"
    rounded = round(value, 1)
    if value < 100:
        rounded = min(rounded, 99.9)
    return f"{rounded:g}"


def signed_text(change: float) -> str:
    """Write a change such as "+2.5". The text is empty if the change rounds to zero."""
    rounded = round(change, 1)
    return f"{rounded:+g}" if rounded else ""


def _scores_for_set(scores: Iterable[Score]) -> list[Score]:
    by_evaluator: dict[str, list[Score]] = {}
    for score in scores:
        by_evaluator.setdefault(score.evaluator, []).append(score)
    totals = []
    for evaluator_scores in by_evaluator.values():
        first = evaluator_scores[0]
        value = _mean_value(evaluator_scores)
        if first.metric:
            labels = [score.labels for score in evaluator_scores if score.labels]
            value = round(100 * first.metric.score(labels), 10)
        guess = max(score.guessed_maximum or 0 for score in evaluator_scores) or None
        totals.append(first._replace(value=value, reason="", guessed_maximum=guess, labels=None))
    return sorted(totals, key=lambda score: (score.name, score.evaluator))


def _mean_value(scores: Sequence[Score]) -> float | None:
    """Return the mean, in which an evaluator that failed counts as 0."""
    if not scores:
        return None
    return sum(score.value or 0 for score in scores) / len(scores)
