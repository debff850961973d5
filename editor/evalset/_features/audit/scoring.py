"""Making up answers for a set's cases, and having them scored."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from evalset._base.progress import track
from evalset._document.document import Document
from evalset._document.state import CaseKey, DocumentCase
from evalset._features.audit.answer import MadeUpAnswer
from evalset._features.audit.audited_case import (
    NO_ANSWER,
    AuditedCase,
    CaseReader,
    NotAuditableError,
)
from evalset._features.audit.checks import Check
from evalset._features.audit.limits import CaseLimit, find_limits
from evalset._features.audit.mutation import Mutation, MutationKind
from evalset._features.audit.past_runs import PastRuns
from evalset._features.audit.replay import score_answers
from evalset._features.audit.rewording import rewordings
from evalset._features.audit.wrong_answers import has_unknown_target, wrong_answers
from evalset._features.llm.endpoint import Endpoint
from evalset._features.runs.results import Outcome, Status
from evalset._features.runs.runner_log import error_summary
from evalset._model.blank_expectations import expects_nothing

_NEIGHBOURS = 8  # The right answer of one of this many following cases is tried as a wrong answer.


class ScoredMutation(NamedTuple):
    """A scored answer. An evaluator that did not run could give it any score."""

    audited: AuditedCase
    kind: MutationKind
    answer: MadeUpAnswer
    outcome: Outcome

    @property
    def total(self) -> float:
        return sum(score.value or 0 for score in self.outcome.scores)

    @property
    def lowest_mean(self) -> float:
        """The mean of all the case's evaluators, if those that did not run gave 0."""
        return round(self.total / self.audited.evaluator_count, 8)

    @property
    def highest_mean(self) -> float:
        """The mean of all the case's evaluators, if those that did not run gave 100."""
        count = self.audited.evaluator_count
        not_run = count - len(self.audited.checks)
        return round((self.total + 100 * not_run) / count, 8)

    def score_from(self, check: Check) -> float:
        for score in self.outcome.scores:
            if score.evaluator == check.evaluator.id:
                return score.value or 0
        return 0

    @property
    def unsatisfied(self) -> list[Check]:
        """The evaluators that gave less than 100, apart from judges, which seldom give 100."""
        non_judges = [check for check in self.audited.checks if not check.evaluator.is_judge]
        return [check for check in non_judges if self.score_from(check) < 100]

    def is_undecided(self, pass_score: float) -> bool:
        """Tell whether the evaluators that did not run would decide if it passes."""
        return self.lowest_mean < pass_score <= self.highest_mean


class ScoredCase(NamedTuple):
    right: ScoredMutation
    reworded: list[ScoredMutation]
    wrong: list[ScoredMutation]
    near_misses: list[ScoredMutation]

    @property
    def case(self) -> DocumentCase:
        return self.right.audited.case


class SkippedCase(NamedTuple):
    case: DocumentCase
    reason: str


class ScoredSet(NamedTuple):
    cases: list[ScoredCase]
    skipped: list[SkippedCase]
    limits: Sequence[CaseLimit] = ()
    judge_model: str = ""  # empty if the judges were not tried
    varying: Collection[CaseKey] = ()  # past runs show that the wording of these cases varies


class _PlannedAnswers(NamedTuple):
    audited: AuditedCase
    mutations: list[Mutation]  # the first is a candidate for the right answer


def count_judge_calls(document: Document, cases: Sequence[DocumentCase]) -> int:
    """Count the model calls needed to try the judges. Retries and line-by-line scoring add more."""
    reader = CaseReader(document, PastRuns(document), with_judges=True)
    plans, _ = _plan_answers(reader, document, cases)
    return sum(len(plan.audited.judges) * len(plan.mutations) for plan in plans)


def score_set(
    document: Document, cases: Sequence[DocumentCase], own_model: Endpoint | None = None
) -> ScoredSet:
    """Score made-up answers to these cases. With `own_model`, the judges are tried too."""
    past = PastRuns(document)
    reader = CaseReader(document, past, with_judges=own_model is not None)
    plans, skipped = _plan_answers(reader, document, cases)
    answers = []
    for audited, mutations in plans:
        answers += [(audited, mutation.answer) for mutation in mutations]
    outcomes = iter(score_answers(document, answers, own_model))

    # A case can have several candidates for its right answer. Keep the one that scores best.
    best: dict[CaseKey, ScoredCase] = {}
    for audited, mutations in plans:
        scored = [
            ScoredMutation(audited, kind, answer, next(outcomes)) for kind, answer in mutations
        ]
        candidate = _split_by_kind(scored)
        best_so_far = best.get(audited.case.key)
        if best_so_far is None or candidate.right.total > best_so_far.right.total:
            best[audited.case.key] = candidate

    scored_cases = []
    for scored_case in best.values():
        reason = _why_unscored(scored_case, document)
        if reason:
            skipped.append(SkippedCase(scored_case.case, reason))
        else:
            scored_cases.append(scored_case)
    was_judged = any(each.right.audited.judges for each in scored_cases)
    return ScoredSet(
        scored_cases,
        skipped,
        limits=find_limits(document, {case.key for case in cases}),
        judge_model=own_model.model if own_model and was_judged else "",
        varying=past.cases_with_varying_words(cases),
    )


def _plan_answers(
    reader: CaseReader, document: Document, cases: Sequence[DocumentCase]
) -> tuple[list[_PlannedAnswers], list[SkippedCase]]:
    if not cases:
        return [], []
    chosen = {case.key for case in cases}
    audited_cases, skipped = [], []
    # Every case is read, so that a verdict does not depend on which others were chosen.
    for case in track(document.cases, "reading"):
        try:
            audited_cases.append(reader.read(case))
        except NotAuditableError as reason:
            if case.key in chosen:
                skipped.append(SkippedCase(case, str(reason)))

    plans = []
    for position, audited in enumerate(track(audited_cases, "preparing")):
        if audited.case.key not in chosen:
            continue
        others = _answers_of_neighbours(audited_cases, position)
        for right in audited.answers:
            mutations = [Mutation(MutationKind.NONE, right), *_rewordings(audited, right)]
            mutations += wrong_answers(audited, right, others)
            plans.append(_PlannedAnswers(audited, mutations))
    return plans, skipped


def _answers_of_neighbours(cases: Sequence[AuditedCase], position: int) -> list[MadeUpAnswer]:
    steps = range(1, min(_NEIGHBOURS + 1, len(cases)))
    neighbours = [cases[(position + step) % len(cases)] for step in steps]
    return [each.answers[0] for each in neighbours if not each.has_only_required_words]


def _rewordings(audited: AuditedCase, right: MadeUpAnswer) -> list[Mutation]:
    if audited.has_only_required_words or all(check.reads_calls for check in audited.checks):
        return []
    request = "\n".join(audited.user_texts)
    return rewordings(right, request, is_chat=audited.view.is_conversation)


def _split_by_kind(scored: Sequence[ScoredMutation]) -> ScoredCase:
    scored_case = ScoredCase(right=scored[0], reworded=[], wrong=[], near_misses=[])
    for mutation in scored[1:]:
        if mutation.kind.is_rewording:
            scored_case.reworded.append(mutation)
        elif mutation.kind is MutationKind.NEAR_MISS:
            scored_case.near_misses.append(mutation)
        else:
            scored_case.wrong.append(mutation)
    return scored_case


def _why_unscored(scored: ScoredCase, document: Document) -> str:
    """Say why the case's scores cannot be used, or return "" if they can."""
    audited, outcome = scored.right.audited, scored.right.outcome
    used = [score.evaluator for score in outcome.scores]
    is_blank = expects_nothing(audited.view.raw, "v1", used, document.evaluators)
    # With a wrong target key the case does expect something, and any answer passes.
    if is_blank and not outcome.failed and not any(map(has_unknown_target, audited.checks)):
        return NO_ANSWER

    mutations = (scored.right, *scored.reworded, *scored.wrong, *scored.near_misses)
    outcomes = [mutation.outcome for mutation in mutations]
    for each in outcomes:
        for score in each.scores:
            # A judge's error must not count as catching a wrong answer.
            if score.evaluator in audited.judges and score.value is None:
                return f"a judge failed: {error_summary(score.reason or each.error)}"
    for each in outcomes:
        if each.status not in (Status.SCORED, Status.EVALUATOR_ERROR):
            return f"UiPath could not score an answer: {each.cause}"
    return ""
