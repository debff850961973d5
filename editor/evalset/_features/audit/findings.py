"""The verdict of an audit, for one pass score."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from evalset._document.document import Document
from evalset._document.state import Case
from evalset._features.audit.causes import (
    WORDINGS,
    Cause,
    blind_evaluators,
    why_it_fails,
    why_it_passes,
)
from evalset._features.audit.limits import CaseLimit
from evalset._features.audit.remedies import Remedies, Remedy
from evalset._features.audit.subject import reasons_text
from evalset._features.audit.trials import CaseTrials, SetTrials, Trial
from evalset._features.audit.wrong_answers import has_unread_text

DEFAULT_PASS_SCORE = 80.0
CANNOT_PASS, WRONG_ANSWER_PASSES = "cannot-pass", "wrong-answer-passes"


class Finding(NamedTuple):
    right: Trial
    trial: Trial  # the right answer again, if that is what fails

    @property
    def case(self) -> Case:
        return self.trial.subject.case

    @property
    def code(self) -> str:
        return CANNOT_PASS if self.trial is self.right else WRONG_ANSWER_PASSES

    @property
    def score(self) -> float:
        """The mean. If some evaluators did not run, the bound that makes the finding certain."""
        return self.trial.highest if self.trial is self.right else self.trial.lowest


class Group(NamedTuple):
    """Findings that share a cause and a remedy. The worst is first."""

    cause: Cause
    remedy: Remedy | None  # None: the user must decide
    advice: str
    findings: list[Finding]


class Audit(NamedTuple):
    pass_score: float
    groups: list[Group]
    audited: int  # cases
    not_audited: list[tuple[Case, str]]
    left_out: Counter[tuple[str, str]]  # evaluator and reason, with the number of audited cases
    unread: list[Case]  # audited cases whose reply could have any text
    tolerant: list[Case]  # audited cases with no finding, in which a near miss passes
    caught: int  # wrong answers
    undecided: int  # those that an evaluator which did not run would decide
    tried: int
    threshold: int | None  # a pass score that only the right answers reach, if there are findings
    blind_spots: list[Trial]  # empty answers that are caught, but not by every evaluator
    limits: Sequence[CaseLimit]  # why the real agent cannot be scored as the audit assumes
    judge_model: str  # empty if the judges were not tried

    @property
    def verdict(self) -> Literal["findings", "not-audited", "partly-audited", "sound"]:
        if self.groups:
            return "findings"
        if not self.audited:
            return "not-audited"
        has_gaps = self.not_audited or self.left_out or self.unread or self.tolerant
        return "partly-audited" if has_gaps or self.limits else "sound"


def judge(document: Document, trials: SetTrials, pass_score: float) -> Audit:
    remedies = Remedies(document)
    audited, not_audited = [], list(trials.skipped)
    grouped: dict[tuple[Cause, Remedy | None], list[Finding]] = {}
    for each in trials.cases:
        right, wrong, _ = each
        if right.fails_as_right_answer(
            pass_score
        ):  # its wrong answers would fail for the same reason
            key = why_it_fails(right), remedies.for_right_answer(right)
            grouped.setdefault(key, []).append(Finding(right, right))
            audited.append(each._replace(wrong=[], near_misses=[]))
        elif reason := _why_undecided(each, pass_score):
            not_audited.append((each.case, reason))
        else:
            audited.append(each)
            for trial in (trial for trial in wrong if trial.lowest >= pass_score):
                remedy = remedies.for_wrong_answer(right, trial, pass_score)
                key = why_it_passes(trial, pass_score), remedy
                grouped.setdefault(key, []).append(Finding(right, trial))
    groups = []
    for (cause, remedy), findings in grouped.items():
        advice = f"{remedies.title(remedy)}." if remedy else WORDINGS[cause].by_hand
        groups.append(Group(cause, remedy, advice, sorted(findings, key=_rank)))
    groups.sort(key=lambda group: (group.findings[0].code, -len(group.findings)))
    wrong = [trial for each in audited for trial in each.wrong]
    caught = [trial for trial in wrong if trial.highest < pass_score]
    empty = [trial for trial in caught if trial.attempt.change == "empty"]
    return Audit(
        pass_score=pass_score,
        groups=groups,
        audited=len(audited),
        not_audited=sorted(not_audited, key=lambda pair: document.state.position(pair[0].key) or 0),
        left_out=Counter(pair for each in audited for pair in each.right.subject.left_out.items()),
        unread=[each.case for each in audited if _allows_any_text(each.right)],
        tolerant=[each.case for each in audited if _only_near_miss_passes(each, pass_score)],
        caught=len(caught),
        undecided=sum(trial.is_undecided(pass_score) for trial in wrong),
        tried=len(wrong),
        threshold=_separating_score(audited, pass_score),
        blind_spots=[trial for trial in empty if blind_evaluators(trial)],
        limits=trials.limits,
        judge_model=trials.judge_model,
    )


def _rank(finding: Finding) -> float:
    return finding.score if finding.code == CANNOT_PASS else -finding.score


def _allows_any_text(right: Trial) -> bool:
    subject = right.subject
    return not subject.left_out and has_unread_text(right.attempt.answer, subject.checks)


def _only_near_miss_passes(trials: CaseTrials, pass_score: float) -> bool:
    def passes(some: Sequence[Trial]) -> bool:
        return any(trial.lowest >= pass_score for trial in some)

    return passes(trials.near_misses) and not passes(trials.wrong)


def _why_undecided(trials: CaseTrials, pass_score: float) -> str:
    if not trials.wrong:
        return "its own answer passes, but no answer that is surely wrong can be made from it"
    if all(trial.is_undecided(pass_score) for trial in trials.wrong):
        reasons = reasons_text(trials.right.subject.left_out)
        return f"evaluators that cannot run decide whether a wrong answer passes: {reasons}"
    return ""


def _separating_score(cases: Sequence[CaseTrials], pass_score: float) -> int | None:
    best_wrong = max((trial.highest for each in cases for trial in each.wrong), default=-1)
    if best_wrong < pass_score:
        return None
    score = math.floor(best_wrong) + 1
    return score if all(each.right.lowest >= score for each in cases) else None
