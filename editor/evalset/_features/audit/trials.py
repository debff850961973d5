"""Making up answers for a set's cases, and having them scored."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalset._base.progress import track
from evalset._document.document import Document
from evalset._document.state import Case, CaseKey
from evalset._features.audit.answer import Answer
from evalset._features.audit.limits import CaseLimit, find_limits
from evalset._features.audit.replay import score_answers
from evalset._features.audit.subject import NO_ANSWER, NotAuditableError, Subject, SubjectReader
from evalset._features.audit.wrong_answers import Attempt, misses_target, wrong_answers
from evalset._features.llm.endpoint import Endpoint
from evalset._features.runs.results import Outcome, Status
from evalset._features.runs.runner_log import error_summary
from evalset._model.blank_expectations import expects_nothing

_NEIGHBOURS = 8  # the cases whose right answers are tried as wrong ones for a case


class Trial(NamedTuple):
    """A scored answer. An evaluator that did not run could give it any score."""

    subject: Subject
    attempt: Attempt
    outcome: Outcome

    @property
    def total(self) -> float:
        return sum(score.value or 0 for score in self.outcome.scores)

    @property
    def lowest(self) -> float:
        """The mean of all the case's evaluators, if those that did not run gave 0."""
        return round(self.total / self.subject.evaluator_count, 8)

    @property
    def highest(self) -> float:
        """The same if they gave 100."""
        count = self.subject.evaluator_count
        return round((self.total + 100 * (count - len(self.subject.checks))) / count, 8)

    def fails_as_right_answer(self, pass_score: float) -> bool:
        """A judge seldom gives full marks, so it need only let the answer pass."""
        for score in self.outcome.scores:
            if score.evaluator not in self.subject.judges and (score.value or 0) < 100:
                return True
        return self.highest < (pass_score if self.subject.judges else 100)

    def is_undecided(self, pass_score: float) -> bool:
        """Would the evaluators that did not run decide whether it passes?"""
        return self.lowest < pass_score <= self.highest


class CaseTrials(NamedTuple):
    right: Trial
    wrong: list[Trial]
    near_misses: list[Trial]  # not surely wrong, so they are never findings

    @property
    def case(self) -> Case:
        return self.right.subject.case


class SetTrials(NamedTuple):
    cases: list[CaseTrials]
    skipped: list[tuple[Case, str]]  # each with the reason
    limits: Sequence[CaseLimit] = ()
    judge_model: str = ""  # empty if the judges were not tried


class _TrialPlan(NamedTuple):
    attempts: list[tuple[Subject, list[Attempt]]]  # each list starts with a right answer
    skipped: list[tuple[Case, str]]


def count_judge_calls(document: Document, cases: Sequence[Case]) -> int:
    """Count the calls that trying the judges takes, without retries and extra lines."""
    plan = _plan_trials(document, cases, with_judges=True)
    return sum(len(subject.judges) * len(attempts) for subject, attempts in plan.attempts)


def _plan_trials(document: Document, cases: Sequence[Case], *, with_judges: bool) -> _TrialPlan:
    reader, subjects, skipped = SubjectReader(document, with_judges), [], []
    chosen = {case.key for case in cases}
    # Every case is read, so that a verdict does not depend on which others were chosen.
    for case in track(document.cases if cases else (), "reading"):
        try:
            subjects.append(reader.read(case))
        except NotAuditableError as reason:
            if case.key in chosen:
                skipped.append((case, str(reason)))
    plans = [
        (subject, [Attempt("none", right), *wrong_answers(right, subject.checks, others)])
        for subject, others in track(list(_with_others(subjects)), "preparing")
        for right in subject.answers
        if subject.case.key in chosen
    ]
    return _TrialPlan(plans, skipped)


def run_trials(
    document: Document, cases: Sequence[Case], own_model: Endpoint | None = None
) -> SetTrials:
    """With `own_model`, the judges are tried too, on that model."""
    plans, skipped = _plan_trials(document, cases, with_judges=own_model is not None)
    answers = [(subject, each.answer) for subject, attempts in plans for each in attempts]
    outcomes = iter(score_answers(document, answers, own_model))
    best: dict[CaseKey, CaseTrials] = {}
    for subject, attempts in plans:
        right, *changed = (Trial(subject, attempt, next(outcomes)) for attempt in attempts)
        if subject.case.key not in best or right.total > best[subject.case.key].right.total:
            wrong = [each for each in changed if each.attempt.change != "near-miss"]
            near_misses = [each for each in changed if each.attempt.change == "near-miss"]
            best[subject.case.key] = CaseTrials(right, wrong, near_misses)
    scored = []
    for each in best.values():
        if cause := _why_unscored(each, document):
            skipped.append((each.case, cause))
        else:
            scored.append(each)
    limits = find_limits(document, {case.key for case in cases})
    was_judged = any(each.right.subject.judges for each in scored)
    return SetTrials(scored, skipped, limits, own_model.model if own_model and was_judged else "")


def _with_others(subjects: Sequence[Subject]) -> Iterator[tuple[Subject, list[Answer]]]:
    for at, subject in enumerate(subjects):
        steps = range(1, min(_NEIGHBOURS + 1, len(subjects)))
        yield subject, [subjects[(at + step) % len(subjects)].answers[0] for step in steps]


def _why_unscored(trials: CaseTrials, document: Document) -> str:
    subject, _, outcome = trials.right
    used = [score.evaluator for score in outcome.scores]
    is_blank = not outcome.failed and expects_nothing(
        subject.value, "v1", used, document.evaluators
    )
    # With a wrong target key the case does expect something, and any answer passes.
    if is_blank and not any(map(misses_target, subject.checks)):
        return NO_ANSWER
    outcomes = [trial.outcome for trial in (trials.right, *trials.wrong, *trials.near_misses)]
    for each in outcomes:
        for score in each.scores:
            if score.evaluator in subject.judges and score.value is None:  # that is no catch
                return f"a judge failed: {error_summary(score.reason or each.error)}"
    failed = (
        each for each in outcomes if each.status not in (Status.SCORED, Status.EVALUATOR_ERROR)
    )
    return next((f"UiPath could not score an answer: {each.cause}" for each in failed), "")
