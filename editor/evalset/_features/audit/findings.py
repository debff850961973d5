"""The verdict of an audit, for one pass score."""

import math
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from evalset._document.document import Document
from evalset._document.state import DocumentCase
from evalset._features.audit import causes, remedies
from evalset._features.audit.audited_case import reasons_text
from evalset._features.audit.causes import Cause
from evalset._features.audit.limits import CaseLimit
from evalset._features.audit.mutation import MutationKind
from evalset._features.audit.remedies import CaseRemedy, RemedyKind
from evalset._features.audit.scoring import ScoredCase, ScoredMutation, ScoredSet, SkippedCase
from evalset._features.audit.wrong_answers import has_unread_text

DEFAULT_PASS_SCORE = 80.0


class FindingCode(StrEnum):
    CANNOT_PASS = "cannot-pass"
    RIGHT_ANSWER_FAILS = "right-answer-fails"
    WRONG_ANSWER_PASSES = "wrong-answer-passes"


class AuditVerdict(StrEnum):
    FINDINGS = "findings"
    SOUND = "sound"
    PARTLY_AUDITED = "partly-audited"
    NOT_AUDITED = "not-audited"


class AuditFinding(NamedTuple):
    code: FindingCode
    cause: Cause
    right: ScoredMutation
    faulty: ScoredMutation  # the answer that got the wrong verdict, which may be `right`
    remedy: CaseRemedy | None = None  # None if the user must decide

    @property
    def case(self) -> DocumentCase:
        return self.right.audited.case

    @property
    def is_false_pass(self) -> bool:
        return self.code is FindingCode.WRONG_ANSWER_PASSES

    @property
    def score(self) -> float:
        """The mean score of the faulty answer.

        Evaluators that did not run count as 0 for a wrong answer, and as 100 for a right one.
        The finding then holds whatever they would give.
        """
        return self.faulty.lowest_mean if self.is_false_pass else self.faulty.highest_mean


class FindingGroup(NamedTuple):
    """Findings that share a cause and a kind of remedy. The worst is first."""

    code: FindingCode
    cause: Cause
    remedy: RemedyKind | None
    findings: list[AuditFinding]

    @property
    def advice(self) -> str:
        planned = [finding.remedy for finding in self.findings if finding.remedy]
        return f"{remedies.remedy_title(planned)}." if planned else self.cause.manual_remedy


class Audit(NamedTuple):
    pass_score: float
    groups: list[FindingGroup]
    audited_count: int
    not_audited: list[SkippedCase]
    left_out: Counter[tuple[str, str]]  # the number of audited cases, by evaluator and reason
    with_unread_text: list[DocumentCase]  # audited cases whose reply could have any text
    without_expected_text: list[DocumentCase]  # audited cases that only require some words
    passing_near_miss: list[DocumentCase]  # cases with no finding, in which a near miss passes
    reworded_count: int  # the cases that were tried with a right answer in other words
    failing_rewording: list[DocumentCase]  # the cases in which such an answer fails
    fixed_wording: list[DocumentCase]  # of those, the cases whose wording was not seen to vary
    wrong_count: int  # the wrong answers that were tried
    caught_count: int  # the wrong answers that fail
    undecided_count: int  # the wrong answers that depend on an evaluator that did not run
    suggested_pass_score: int | None  # a better pass score, which only right answers reach
    partly_passing_empty: list[ScoredMutation]  # empty answers that fail, but get 100 somewhere
    limits: Sequence[CaseLimit]  # why the real agent cannot be scored as the audit assumes
    judge_model: str  # empty if the judges were not tried

    @property
    def verdict(self) -> AuditVerdict:
        if self.groups:
            return AuditVerdict.FINDINGS
        if not self.audited_count:
            return AuditVerdict.NOT_AUDITED
        gaps = (
            self.not_audited,
            self.left_out,
            self.with_unread_text,
            self.without_expected_text,
            self.passing_near_miss,
            self.limits,
        )
        return AuditVerdict.PARTLY_AUDITED if any(gaps) else AuditVerdict.SOUND

    def remedies_of_kind(self, kind: RemedyKind) -> list[CaseRemedy]:
        planned = []
        for group in self.groups:
            if group.remedy is kind:
                planned += [finding.remedy for finding in group.findings if finding.remedy]
        return planned


def make_audit(document: Document, scored_set: ScoredSet, pass_score: float) -> Audit:
    """Decide what the scores mean at this pass score."""
    audited: list[ScoredCase] = []
    not_audited = list(scored_set.skipped)
    findings: list[AuditFinding] = []
    for scored in scored_set.cases:
        if _fails_own_answer(scored.right, pass_score):
            # Ignore the other answers, because they would fail for the same reason.
            scored = ScoredCase(scored.right, reworded=[], wrong=[], near_misses=[])
        is_varying = scored.case.key in scored_set.varying
        found = _findings_of_case(scored, pass_score, is_varying)
        reason = "" if found else _why_undecided(scored, pass_score)
        if reason:
            not_audited.append(SkippedCase(scored.case, reason))
            continue
        audited.append(scored)
        findings += _with_remedies(document, scored, found, pass_score)
    not_audited.sort(key=lambda skipped: document.state.position(skipped.case.key) or 0)

    wrong: list[ScoredMutation] = []
    left_out: Counter[tuple[str, str]] = Counter()
    for scored in audited:
        wrong += scored.wrong
        left_out.update(scored.right.audited.left_out.items())
    caught = [mutation for mutation in wrong if mutation.highest_mean < pass_score]
    empty = [mutation for mutation in caught if mutation.kind is MutationKind.EMPTY]
    rejecting = [scored.case for scored in audited if _rejected_rewordings(scored, pass_score)]
    return Audit(
        pass_score=pass_score,
        groups=_grouped(findings),
        audited_count=len(audited),
        not_audited=not_audited,
        left_out=left_out,
        with_unread_text=[scored.case for scored in audited if _allows_any_text(scored.right)],
        without_expected_text=[
            scored.case for scored in audited if scored.right.audited.has_only_required_words
        ],
        passing_near_miss=[
            scored.case for scored in audited if _only_near_miss_passes(scored, pass_score)
        ],
        reworded_count=sum(bool(scored.reworded) for scored in audited),
        failing_rewording=rejecting,
        fixed_wording=[case for case in rejecting if case.key not in scored_set.varying],
        caught_count=len(caught),
        undecided_count=sum(mutation.is_undecided(pass_score) for mutation in wrong),
        wrong_count=len(wrong),
        suggested_pass_score=_separating_score(audited, scored_set, pass_score),
        partly_passing_empty=[
            mutation for mutation in empty if causes.evaluators_passing_without_target(mutation)
        ],
        limits=scored_set.limits,
        judge_model=scored_set.judge_model,
    )


def _fails_own_answer(right: ScoredMutation, pass_score: float) -> bool:
    """Tell whether the right answer fails, or gets under 100 from an evaluator that is no judge."""
    return bool(right.unsatisfied) or right.highest_mean < pass_score


def _rejected_rewordings(scored: ScoredCase, pass_score: float) -> list[ScoredMutation]:
    return [mutation for mutation in scored.reworded if mutation.highest_mean < pass_score]


def _findings_of_case(
    scored: ScoredCase, pass_score: float, is_varying: bool
) -> list[AuditFinding]:
    right = scored.right
    if _fails_own_answer(right, pass_score):
        cause = causes.why_own_answer_fails(right)
        return [AuditFinding(FindingCode.CANNOT_PASS, cause, right=right, faulty=right)]
    findings = []
    if is_varying:
        for reworded in _rejected_rewordings(scored, pass_score):
            cause = causes.why_rewording_fails(reworded)
            findings.append(AuditFinding(FindingCode.RIGHT_ANSWER_FAILS, cause, right, reworded))
    for wrong in scored.wrong:
        if wrong.lowest_mean >= pass_score:
            cause = causes.why_wrong_answer_passes(wrong, pass_score)
            findings.append(AuditFinding(FindingCode.WRONG_ANSWER_PASSES, cause, right, wrong))
    return findings


def _with_remedies(
    document: Document, scored: ScoredCase, findings: list[AuditFinding], pass_score: float
) -> list[AuditFinding]:
    if not findings:
        return []
    key_facts = remedies.facts_remedy(scored, [finding.faulty for finding in findings])
    completed = []
    for finding in findings:
        remedy = remedies.criteria_remedy(document, scored.right, finding.faulty, pass_score)
        if remedy is None and remedies.facts_would_help(key_facts, finding.faulty, pass_score):
            remedy = key_facts
        completed.append(finding._replace(remedy=remedy))
    return completed


def _grouped(findings: Sequence[AuditFinding]) -> list[FindingGroup]:
    groups: dict[tuple[FindingCode, Cause, RemedyKind | None], FindingGroup] = {}
    for finding in sorted(findings, key=_worst_first):
        remedy_kind = finding.remedy.kind if finding.remedy else None
        key = (finding.code, finding.cause, remedy_kind)
        groups.setdefault(key, FindingGroup(*key, findings=[])).findings.append(finding)
    return sorted(groups.values(), key=_group_order)


def _group_order(group: FindingGroup) -> tuple[FindingCode, bool, int]:
    """Sort by code. Within a code, groups with a remedy come first, and then the largest."""
    return group.code, group.remedy is None, -len(group.findings)


def _worst_first(finding: AuditFinding) -> float:
    return -finding.score if finding.is_false_pass else finding.score


def _allows_any_text(right: ScoredMutation) -> bool:
    audited = right.audited
    return not audited.left_out and has_unread_text(right.answer, audited.checks)


def _only_near_miss_passes(scored: ScoredCase, pass_score: float) -> bool:
    def any_passes(mutations: Sequence[ScoredMutation]) -> bool:
        return any(mutation.lowest_mean >= pass_score for mutation in mutations)

    return any_passes(scored.near_misses) and not any_passes(scored.wrong)


def _why_undecided(scored: ScoredCase, pass_score: float) -> str:
    if not scored.wrong:
        return "its own answer passes, but no answer that is surely wrong can be made from it"
    if all(mutation.is_undecided(pass_score) for mutation in scored.wrong):
        reasons = reasons_text(scored.right.audited.left_out)
        return f"evaluators that cannot run decide whether a wrong answer passes: {reasons}"
    return ""


def _separating_score(
    cases: Sequence[ScoredCase], scored_set: ScoredSet, pass_score: float
) -> int | None:
    """Find the lowest pass score that fails every wrong answer, if the right ones reach it."""
    wrong_scores, right_scores = [], []
    for scored in cases:
        wrong_scores += [mutation.highest_mean for mutation in scored.wrong]
        right_scores.append(scored.right.lowest_mean)
        if scored.case.key in scored_set.varying:
            right_scores += [mutation.lowest_mean for mutation in scored.reworded]
    if not wrong_scores or max(wrong_scores) < pass_score:
        return None
    score = math.floor(max(wrong_scores)) + 1
    return score if min(right_scores) >= score else None
