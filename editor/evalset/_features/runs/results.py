"""The results of a set's cases, its total score, and the change since the last run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from evalset._base.text import pluralize
from evalset._document.state import Case
from evalset._features.runs.outcome import Outcome, Score, score_text
from evalset._model.classification import Labels


@dataclass(frozen=True)
class PastScore:
    """What a later run of a case is compared with."""

    score: float
    fingerprint: str = ""  # empty if it is not known what was run
    evaluators: dict[str, tuple[float | None, Labels | None]] = field(default_factory=dict)


class CaseResult(NamedTuple):
    case: Case  # as it was when it ran
    outcome: Outcome
    fingerprint: str  # of the case and of the evaluators that scored it
    previous: PastScore | None = None

    def as_past_score(self) -> PastScore | None:
        if (score := self.outcome.score) is None:
            return None
        evaluators = {each.evaluator: (each.value, each.labels) for each in self.outcome.scores}
        return PastScore(score, self.fingerprint, evaluators)

    @property
    def is_comparable(self) -> bool:
        """Was it scored before, with neither the case nor its evaluators edited since?"""
        is_same = self.previous is not None and self.previous.fingerprint == self.fingerprint
        return is_same and self.outcome.score is not None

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
        return _set_scores(score for result in self.cases for score in result.outcome.scores)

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
        is_whole = all(each.is_comparable or each.outcome.score is None for each in self.cases)
        return _change_text(self.change or 0) if is_whole else ""

    def worst_first(self) -> list[CaseResult]:
        def rank(result: CaseResult) -> tuple[bool, float]:
            score = result.outcome.score
            return not result.outcome.failed, -1 if score is None else score

        return sorted(self.cases, key=rank)

    def summary(self) -> str:
        statuses = Counter(result.outcome.status for result in self.cases)
        facts = [pluralize(len(self.cases), "case")]
        if self.mean is not None:
            facts.append(f"mean {score_text(self.mean)}")
        words = {"crashed": "crashed", "error": "with an evaluator error", "unscored": "not scored"}
        facts += [f"{n:,} {words[status]}" for status, n in statuses.items() if status in words]
        if (change := self.change) is not None:
            count = pluralize(len(self.comparable), "unedited case")
            facts.append(f"change {_change_text(change) or 0} over {count}")
        return ", ".join(facts)

    def metric_notes(self) -> list[str]:
        counted = Counter(s.evaluator for r in self.cases for s in r.outcome.scores if s.labels)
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
            "or an older evalset saved the score."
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
