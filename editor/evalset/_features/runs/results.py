"""The results of a set's cases, its total score, and the change since the last run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from evalset._base.text import pluralize
from evalset._document.state import Case
from evalset._features.runs.outcome import SUSPENDED, Outcome, Score, score_text
from evalset._model.classification import Labels
from evalset._model.messages import Format

Grade: TypeAlias = Literal["passed", "failed", "flaky", "no expectation", "not scored"]


@dataclass(frozen=True)
class PastScore:
    """What a later run of a case is compared with."""

    score: float
    fingerprint: str = ""  # empty if it is not known what was run
    evaluators: dict[str, tuple[float | None, Labels | None]] = field(default_factory=dict)
    entry_point: str | None = None  # None if it is not known
    is_incomplete: bool = False


class CaseResult(NamedTuple):
    case: Case  # as it was when it ran
    outcome: Outcome  # of repeated runs: the worst one, with the mean scores
    fingerprint: str  # of the case and of the evaluators that scored it
    entry_point: str | None  # None if it is not known
    previous: PastScore | None = None
    format: Format = "v1"  # of the case
    repeats: tuple[Outcome, ...] = ()  # every run, if there were several
    pass_score: float = 100
    baseline: float | None = None  # its score there, if it was compared with one

    @property
    def runs(self) -> tuple[Outcome, ...]:
        return self.repeats or (self.outcome,)

    @property
    def passes(self) -> int:
        """How many of its runs passed."""
        return sum(run.reaches(self.pass_score) for run in self.runs)

    @property
    def grade(self) -> Grade:
        if self.passes:
            return "passed" if self.passes == len(self.runs) else "flaky"
        if self.outcome.status == "unscored":
            return "no expectation" if self.outcome.expects_nothing else "not scored"
        return "failed"

    @property
    def is_failure(self) -> bool:
        """Did a run crash, lack a score that it should have, or score too low?"""
        return self.grade in ("failed", "flaky") or self.outcome.is_incomplete

    def after(self, past: PastScore | None) -> "CaseResult":
        """With `past` as its previous score, unless that came from another entry point."""
        is_other = past and len({past.entry_point, self.entry_point} - {None}) > 1
        return self._replace(previous=None if is_other else past)

    def as_past_score(self) -> PastScore | None:
        if (score := self.outcome.score) is None:
            return None
        evaluators = {each.evaluator: (each.value, each.labels) for each in self.outcome.scores}
        is_incomplete = self.outcome.is_incomplete
        return PastScore(score, self.fingerprint, evaluators, self.entry_point, is_incomplete)

    @property
    def lacks_a_score(self) -> bool:
        """Did it run before, and is a score missing from that run or from this one?"""
        past = self.previous
        return past is not None and (past.is_incomplete or self.outcome.is_incomplete)

    @property
    def is_comparable(self) -> bool:
        """Was it fully scored both times, with the same case, evaluators and entry point?"""
        past = self.previous
        if past is None or self.entry_point is None or self.lacks_a_score:
            return False
        return (past.fingerprint, past.entry_point) == (self.fingerprint, self.entry_point)

    @property
    def change(self) -> str:
        """Since its last run. It is in brackets if the two scores are not comparable."""
        if self.outcome.score is None or self.previous is None:
            return ""
        text = _change_text(self.outcome.score - self.previous.score)
        return f"({text})" if text and not self.is_comparable else text


class Results(NamedTuple):
    cases: list[CaseResult]
    notes: list[str]  # warnings to show with them
    report_error: str = ""  # why a run that was to be reported to Studio Web was not

    @property
    def evaluators(self) -> list[Score]:
        """Each evaluator's score for the set, by name."""
        runs = (run for result in self.cases for run in result.runs)
        return _set_scores(score for run in runs for score in run.scores)

    @property
    def mean(self) -> float | None:
        """The set's score. As in the SDK, it is the mean of its evaluators' scores."""
        return _mean(self.evaluators)

    @property
    def comparable(self) -> list[CaseResult]:
        return [result for result in self.cases if result.is_comparable]

    @property
    def change(self) -> float | None:
        """The set's score now minus its score before, both over the comparable cases only."""
        now, before = [], []
        for result in self.comparable:
            assert result.previous is not None
            for score in result.outcome.scores:
                value, labels = result.previous.evaluators.get(score.evaluator, (None, None))
                now.append(score)
                before.append(score._replace(value=value, labels=labels))
        new, old = _mean(_set_scores(now)), _mean(_set_scores(before))
        return None if new is None or old is None else new - old

    @property
    def whole_change(self) -> str:
        """The change to show beside the mean: none, unless both cover the same cases."""
        due = (each for each in self.cases if each.outcome.scores or each.outcome.is_incomplete)
        is_whole = all(each.is_comparable for each in due)
        return _change_text(self.change or 0) if is_whole else ""

    def worst_first(self) -> list[CaseResult]:
        def rank(result: CaseResult) -> tuple[bool, bool, float]:
            outcome, score = result.outcome, result.outcome.score
            return not outcome.failed, outcome.expects_nothing, -1 if score is None else score

        return sorted(self.cases, key=rank)

    def summary(self) -> str:
        statuses = Counter(r.outcome.status for r in self.cases if not r.outcome.expects_nothing)
        facts = [pluralize(len(self.cases), "case")]
        if self.mean is not None:
            partial = "; ".join(self._partial_metrics())
            facts.append(f"mean {score_text(self.mean)}" + (f" ({partial})" if partial else ""))
        words = {"crashed": "crashed", "error": "with an evaluator error", "unscored": "not scored"}
        facts += [f"{n:,} {words[status]}" for status, n in statuses.items() if status in words]
        grades = Counter(result.grade for result in self.cases)
        if grades["flaky"]:
            facts.append(f"{grades['flaky']:,} flaky")
        if grades["no expectation"]:
            facts.append(f"{grades['no expectation']:,} with no expectation (not in the mean)")
        if (change := self.change) is not None:
            count = pluralize(len(self.comparable), "unedited case")
            facts.append(f"change {_change_text(change) or 0} over {count}")
            if left_out := sum(result.lacks_a_score for result in self.cases):
                facts[-1] += f" ({left_out:,} left out: not scored in both runs)"
        return ", ".join(facts)

    def _classified(self) -> Counter[str]:
        """The number of cases that each evaluator classified."""
        return Counter(s.evaluator for r in self.cases for s in r.outcome.scores if s.labels)

    def _partial_metrics(self) -> list[str]:
        """A classification score leaves out a case that failed, and so can rise."""
        outcomes, counted = [result.outcome for result in self.cases], self._classified()
        missing = {s.evaluator for outcome in outcomes for s in outcome.scores if s.is_missing}
        is_suspended = any(outcome.error == SUSPENDED for outcome in outcomes)  # it has no rows
        total = pluralize(len(outcomes), "case")
        return [
            f"{each.name} covers only {counted[each.evaluator]:,} of {total}"
            for each in self.evaluators
            if each.metric and (is_suspended or each.evaluator in missing)
        ]

    def metric_notes(self) -> list[str]:
        counted = self._classified()
        return [
            f"{each.name} scores {score_text(each.value)} for the set: its {each.metric.title} "
            f"over {pluralize(counted[each.evaluator], 'classified case')}."
            for each in self.evaluators
            if each.metric
        ]

    def legend(self) -> list[str]:
        """What a table of these results does not explain by itself."""
        brackets = (
            "A change in brackets is not counted: the case or its evaluators were edited, "
            "one of the two runs lacks a score, or it is not known what was run."
        )
        has_brackets = any(result.change and not result.is_comparable for result in self.cases)
        return [*self.metric_notes(), brackets] if has_brackets else self.metric_notes()


def _set_scores(scores: Iterable[Score]) -> list[Score]:
    by_evaluator: dict[str, list[Score]] = {}
    for score in scores:
        by_evaluator.setdefault(score.evaluator, []).append(score)
    totals = []
    for own in by_evaluator.values():
        value = _mean(own)
        if metric := own[0].metric:
            value = round(100 * metric.score(each.labels for each in own if each.labels), 10)
        totals.append(own[0]._replace(value=value, reason="", labels=None))
    return sorted(totals, key=lambda score: (score.name, score.evaluator))


def _mean(scores: list[Score]) -> float | None:
    """A failure counts as 0."""
    return sum(score.value or 0 for score in scores) / len(scores) if scores else None


def _change_text(change: float) -> str:
    return f"{round(change, 1):+g}" if round(change, 1) else ""
