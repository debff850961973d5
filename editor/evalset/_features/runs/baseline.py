"""Comparing a run with a baseline: which set and case is which, and what got worse."""

import os
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from evalset._base.errors import EvalSetError, errors_in
from evalset._document.state import CaseKey
from evalset._features.runs.baseline_file import (
    DECIMALS,
    SAVE_AGAIN,
    BaselineCase,
    BaselineSet,
    case_digest,
    evaluator_digest,
    read_baseline,
)
from evalset._features.runs.gate import Change, SetChanges
from evalset._features.runs.outcome import Outcome, score_text
from evalset._features.runs.plan import Plan
from evalset._features.runs.results import CaseResult, Results

_ROUNDING = 10**-DECIMALS
_UNLIKELY = 0.05
# From an id, a name and a digest. A case is still found after it got a new id.
_IDENTITIES: tuple[Callable[[str, str, str], Hashable], ...] = (
    lambda id, name, digest: (id, name, digest),
    lambda id, name, digest: (name, digest),
    lambda id, name, digest: (id, name),
    lambda id, name, digest: (id, digest),
    lambda id, name, digest: digest,
    lambda id, name, digest: name or id,
    lambda id, name, digest: id,
)


class SetBaseline(NamedTuple):
    plan: Plan
    cases: dict[CaseKey, BaselineCase]
    removed: list[str]
    edited_evaluators: set[str]

    @property
    def has_scores(self) -> bool:
        """Is there anything to compare with, under the run's choice of evaluators?"""
        return any(map(self._scores, self.cases.values()))

    def compare(self, results: Results, tolerance: float) -> SetChanges:
        changes = {each.case.key: self._change(each, tolerance) for each in results.cases}
        return SetChanges(changes, self.removed)

    def _scores(self, saved: BaselineCase) -> dict[str, float]:
        return {id: value for id, value in saved.scores.items() if id not in self.plan.skipped}

    def _change(self, result: CaseResult, tolerance: float) -> Change:
        if (saved := self.cases.get(result.case.key)) is None:
            return Change(("new",))
        before, outcome = self._scores(saved), result.outcome
        used = {score.evaluator for score in outcome.scores}
        is_edited = saved.digest != case_digest(result.case)
        is_filtered = len(before) < len(saved.scores)
        if is_filtered and outcome.expects_nothing and not is_edited:
            before = {}  # only a skipped evaluator reads what it expects
        is_edited = is_edited or bool(used & self.edited_evaluators or used - before.keys())
        tags = ("edited",) if is_edited else ()
        if not before:
            return Change(tags, is_known_crash=saved.crashed)
        lowest = fmean(before.values())
        score = lowest if is_filtered else saved.score
        drops = [_drop(run, before, tolerance, saved.crashed) for run in result.runs]
        if all(drops):
            why = _drop(outcome, before, tolerance, saved.crashed) or drops[0]
            return Change(("regressed", *tags), score, why)
        if not is_filtered and (why := _stopped_passing(result, saved, tolerance)):
            return Change(("regressed", *tags), score, why)
        if saved.pass_rate is None and (why := _drop(outcome, before, tolerance, saved.crashed)):
            return Change(("flaky", *tags), score, why)  # its mean dropped, though not every run
        has_failed = saved.crashed or lowest < result.pass_score
        if outcome.status == "error":
            state = ""
        elif any(drops) or result.grade == "flaky":
            state = "flaky"
        elif saved.pass_rate is not None:
            state = "flaky in the baseline"
        elif result.is_failure:
            state = "known failure" if has_failed else "within tolerance"
        else:
            state = "fixed" if has_failed else ""
        return Change((state, *tags) if state else tags, score, is_known_crash=saved.crashed)


def _drop(run: Outcome, before: dict[str, float], tolerance: float, may_crash: bool) -> str:
    """How a run is worse than the baseline. Empty if it is not, or if an evaluator failed."""
    old = fmean(before.values())
    if run.failed:
        is_new = run.status == "crashed" and not may_crash
        return f"it crashed, and scored {score_text(old)} in the baseline" if is_new else ""
    if run.score is None:
        return f"it is no longer scored, and scored {score_text(old)} in the baseline"
    now = {score.evaluator: score.value or 0 for score in run.scores}
    if lost := [id for id in before if id not in now]:
        return f"it is no longer scored by {', '.join(lost)}"
    if old - run.score > tolerance + _ROUNDING:
        return f"it {_drop_text(old, run.score)}"
    # A gain with one evaluator, or a new evaluator, cannot make up for a drop with another.
    losses = {id: max(before[id] - now[id], 0) for id in before}
    if fmean(losses.values()) > tolerance + _ROUNDING:
        id = max(losses, key=losses.__getitem__)
        return f"its score for {id} {_drop_text(before[id], now[id])}"
    return ""


def _drop_text(old: float, new: float) -> str:
    return f"dropped by {old - new:.3g}, from {score_text(old)} to {score_text(new)}"


def _stopped_passing(result: CaseResult, saved: BaselineCase, tolerance: float) -> str:
    """A flaky case has regressed once it fails more often in a row than chance explains."""
    if saved.pass_rate is None or result.passes or result.outcome.status == "error":
        return ""
    chance = (1 - saved.pass_rate / 100) ** len(result.runs)
    if chance >= _UNLIKELY or (saved.score or 0) - (result.outcome.score or 0) <= tolerance:
        return ""
    return f"it never passed, and passed {score_text(saved.pass_rate)}% of the baseline's runs"


def match_baseline(path: Path, plans: Sequence[Plan]) -> tuple[list[SetBaseline], list[str]]:
    """The baseline of each plan, and the files of its other sets.

    Raises if the two cannot be compared.
    """
    sets = read_baseline(path)
    found = [_own_set(plan, sets) for plan in plans]
    with errors_in(str(path)):
        if not any(found):
            files = ", ".join(each.file for each in sets) or "no set"
            raise EvalSetError(f"it is the baseline of another set ({files}); {SAVE_AGAIN}")
        others = [each for each in sets if not any(each is saved for saved in found)]
        found = [own or _former_set(plan, others) for plan, own in zip(plans, found, strict=True)]
        baselines = [_set_baseline(plan, saved) for plan, saved in zip(plans, found, strict=True)]
    return baselines, [each.file for each in sets if not any(each is saved for saved in found)]


def _own_set(plan: Plan, sets: list[BaselineSet]) -> BaselineSet | None:
    """By the end of its path, or by its id if the file has moved."""
    path = Path(os.path.abspath(plan.path))
    folded = path.as_posix().casefold()
    if by_path := [each for each in sets if folded.endswith(f"/{each.file.casefold()}")]:
        return max(by_path, key=lambda each: (len(each.file), str(path).endswith(each.file)))
    moved = [each for each in sets if each.id == plan.set_id and _is_gone(each, plan)]
    return moved[0] if len(moved) == 1 else None


def _former_set(plan: Plan, sets: list[BaselineSet]) -> BaselineSet | None:
    """A deleted set that had some of its cases. Calling them new would hide their regressions."""
    gone = [each for each in sets if _is_gone(each, plan)]
    digests = set(map(case_digest, plan.document.cases)) if gone else set()
    return next((each for each in gone if any(c.digest in digests for c in each.cases)), None)


def _is_gone(saved: BaselineSet, plan: Plan) -> bool:
    folders = Path(os.path.abspath(plan.path)).parents
    return not any(os.path.exists(folder / saved.file) for folder in folders)


def _set_baseline(plan: Plan, saved: BaselineSet | None) -> SetBaseline:
    if saved is None:
        return SetBaseline(plan, {}, [], set())
    cases, removed = _match_cases(plan, saved.cases)
    if saved.cases and (saved.id != plan.set_id or not cases):
        cause = "has none of its cases" if saved.id == plan.set_id else "has another id"
        raise EvalSetError(f"it is the baseline of another set: {plan.path} {cause}; {SAVE_AGAIN}")
    if saved.cases and plan.cases and saved.entry_point != plan.entry_point:
        raise EvalSetError(
            f'it has the scores of entry point "{saved.entry_point}", not "{plan.entry_point}"; '
            "keep one baseline for each entry point"
        )
    if lacking := [id for id in saved.skipped_evaluators if id in plan.evaluators]:
        raise EvalSetError(
            f"it was saved without {', '.join(lacking)}; run with the same --evaluator or "
            f"--no-judges, or {SAVE_AGAIN}"
        )
    edited = {
        id for id in plan.evaluators if saved.evaluators.get(id) != evaluator_digest(plan, id)
    }
    return SetBaseline(plan, cases, removed, edited)


def _match_cases(
    plan: Plan, saved: list[BaselineCase]
) -> tuple[dict[CaseKey, BaselineCase], list[str]]:
    """All of the set's cases are matched, so that one which is not run is not called removed."""
    waiting = {c.key: (c.id.lower(), c.name, case_digest(c)) for c in plan.document.cases}
    matched: dict[CaseKey, BaselineCase] = {}
    for identity in _IDENTITIES:
        keys: dict[Hashable, deque[CaseKey]] = {}
        for key, facts in waiting.items():
            keys.setdefault(identity(*facts), deque()).append(key)
        unmatched = []
        for case in saved:
            if found := keys.get(identity(case.id.lower(), case.name, case.digest)):
                matched[key := found.popleft()] = case
                del waiting[key]
            else:
                unmatched.append(case)
        saved = unmatched
    return matched, [case.name or case.id for case in saved]
