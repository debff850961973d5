"""Comparing a run with a baseline: which set and case is which, and what got worse."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from evalset._base.errors import EvalSetError, errors_in
from evalset._document.case_matching import LiveIdentity, identities, match_cases
from evalset._document.state import CaseKey
from evalset._features.gate.baseline_file import (
    DECIMALS,
    SAVE_AGAIN,
    BaselineCase,
    BaselineSet,
    evaluator_digest,
    read_baseline,
)
from evalset._features.gate.verdicts import CaseComparison, SetComparison, Tag
from evalset._features.runs.plan import Plan
from evalset._features.runs.results import CaseResult, Grade, Outcome, Results, Status, score_text

_ROUNDING = 10**-DECIMALS
_UNLIKELY = 0.05
_HIGHEST_RATING = 10


class SetBaseline(NamedTuple):
    """The part of a baseline that belongs to one set, matched with that set's cases."""

    plan: Plan
    cases: dict[CaseKey, BaselineCase]
    removed: list[str]
    edited_evaluators: set[str]
    guessed_maximums: Mapping[str, float]

    @property
    def has_scores(self) -> bool:
        """Whether there is anything to compare with, under the run's choice of evaluators."""
        return any(self._used_scores(case) for case in self.cases.values())

    @property
    def percent_scales(self) -> set[str]:
        """The evaluators whose scores were read as 0 to 100, and must be read so again."""
        return {id for id, maximum in self.guessed_maximums.items() if maximum == 100}

    def compare(self, results: Results, tolerance: float) -> SetComparison:
        factors = self._scale_factors(results)
        tolerance *= min([1, *factors.values()])  # it was chosen for the old scale
        cases = {}
        for result in results.cases:
            saved = self.cases.get(result.case.key)
            if saved is None:
                cases[result.case.key] = CaseComparison((Tag.NEW,))
            else:
                saved = _rescaled(saved, factors)
                cases[result.case.key] = self._compare_case(result, saved, tolerance)
        notes = [
            f'The baseline has "{id}" on another scale, so its scores were converted; {SAVE_AGAIN}.'
            for id in factors
        ]
        return SetComparison(cases, self.removed, notes)

    def _scale_factors(self, results: Results) -> dict[str, float]:
        """Find the evaluators whose full score turned out to differ from the baseline's guess."""
        factors = {}
        for total in results.evaluators:
            id = total.evaluator
            evaluator = self.plan.snapshot.evaluators.get(id)
            old = self.guessed_maximums.get(id)
            new = total.guessed_maximum or (evaluator and evaluator.full_score)
            if old and new and old != new and any(c.scores.get(id) for c in self.cases.values()):
                factors[id] = old / new
        return factors

    def _used_scores(self, saved: BaselineCase) -> dict[str, float]:
        return {id: value for id, value in saved.scores.items() if id not in self.plan.skipped}

    def _compare_case(
        self, result: CaseResult, saved: BaselineCase, tolerance: float
    ) -> CaseComparison:
        before = self._used_scores(saved)
        is_filtered = len(before) < len(saved.scores)
        is_case_edited = saved.digest != LiveIdentity(result.case).content
        if is_filtered and result.outcome.expects_nothing and not is_case_edited:
            before = {}  # only a skipped evaluator reads what it expects
        used = {score.evaluator for score in result.outcome.scores}
        is_edited = is_case_edited or used & self.edited_evaluators or used - before.keys()
        edit_tags = (Tag.EDITED,) if is_edited else ()
        if not before or result.outcome.status is Status.NO_ANSWER:
            return CaseComparison(edit_tags, is_known_crash=saved.crashed)

        old_score = fmean(before.values()) if is_filtered else saved.score
        drops = [_drop(run, before, tolerance, saved.crashed) for run in result.runs]
        mean_drop = _drop(result.outcome, before, tolerance, saved.crashed)
        regression = ""
        if all(drops):
            regression = mean_drop or drops[0]
        elif not is_filtered:
            regression = _stopped_passing(result, saved, tolerance)
        if regression:
            return CaseComparison((Tag.REGRESSED, *edit_tags), old_score, regression)
        if mean_drop and saved.pass_rate is None:  # it was stable, and some of its runs dropped
            return CaseComparison((Tag.FLAKY, *edit_tags), old_score, mean_drop)

        has_failed_before = saved.crashed or fmean(before.values()) < result.pass_score
        tag = _harmless_tag(result, saved, any(drops), has_failed_before)
        tags = (tag, *edit_tags) if tag else edit_tags
        return CaseComparison(tags, old_score, is_known_crash=saved.crashed)


def _rescaled(saved: BaselineCase, factors: Mapping[str, float]) -> BaselineCase:
    if not factors.keys() & saved.scores.keys():
        return saved
    scores = {id: min(value * factors.get(id, 1), 100) for id, value in saved.scores.items()}
    return saved.model_copy(update={"scores": scores, "score": fmean(scores.values())})


def _harmless_tag(
    result: CaseResult, saved: BaselineCase, has_dropped: bool, has_failed_before: bool
) -> Tag | None:
    """Describe a case that does not fail the gate."""
    if result.outcome.status is Status.EVALUATOR_ERROR:
        return None
    if has_dropped or result.grade is Grade.FLAKY:
        return Tag.FLAKY
    if saved.pass_rate is not None:
        return Tag.FLAKY_IN_BASELINE
    if result.is_failure:
        return Tag.KNOWN_FAILURE if has_failed_before else Tag.WITHIN_TOLERANCE
    return Tag.FIXED if has_failed_before else None


def _drop(run: Outcome, before: dict[str, float], tolerance: float, may_crash: bool) -> str:
    """How a run is worse than the baseline. Empty if it is not, or if an evaluator failed."""
    old = fmean(before.values())
    if run.failed:
        is_new = run.status is Status.CRASHED and not may_crash
        return f"it crashed, and scored {score_text(old)} in the baseline" if is_new else ""
    if run.score is None:
        return f"it is no longer scored, and scored {score_text(old)} in the baseline"
    now = {score.evaluator: score.value or 0 for score in run.scores}
    lost = [id for id in before if id not in now]
    if lost:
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
    if saved.pass_rate is None or result.passes or result.outcome.status is Status.EVALUATOR_ERROR:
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
    digests = {case.content for case in identities(plan.document.cases)} if gone else set()
    return next((each for each in gone if any(c.digest in digests for c in each.cases)), None)


def _is_gone(saved: BaselineSet, plan: Plan) -> bool:
    folders = Path(os.path.abspath(plan.path)).parents
    return not any(os.path.exists(folder / saved.file) for folder in folders)


def _set_baseline(plan: Plan, saved: BaselineSet | None) -> SetBaseline:
    if saved is None:
        return SetBaseline(plan, {}, [], set(), {})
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
    _require_same_judge(plan, saved)
    edited = {
        id for id in plan.evaluators if saved.evaluators.get(id) != evaluator_digest(plan, id)
    }
    return SetBaseline(plan, cases, removed, edited, _guessed_maximums(plan, saved))


def _require_same_judge(plan: Plan, saved: BaselineSet) -> None:
    """Two models score the same answer differently, so a drop would say nothing of the agent."""
    shared_judges = plan.snapshot.judges.intersection(plan.evaluators, saved.evaluators)
    if not shared_judges or saved.judge_model == plan.judge_model:
        return
    if saved.judge_model:
        raise EvalSetError(
            f'it was judged by "{saved.judge_model}"; run with that --judge-model, or {SAVE_AGAIN}'
        )
    raise EvalSetError(
        f'it was judged by UiPath\'s models, not "{plan.judge_model}"; '
        f"run without a judge model, or {SAVE_AGAIN}"
    )


def _match_cases(
    plan: Plan, saved: list[BaselineCase]
) -> tuple[dict[CaseKey, BaselineCase], list[str]]:
    """All of the set's cases are matched, so that one which is not run is not called removed."""
    cases = plan.document.cases
    pairs = match_cases([case.identity for case in saved], identities(cases), eager=True)
    matched = {cases[position].key: saved[old] for position, old in pairs.items()}
    kept = set(pairs.values())
    removed = [case.name or case.id for old, case in enumerate(saved) if old not in kept]
    return matched, removed


def _guessed_maximums(plan: Plan, saved: BaselineSet) -> dict[str, float]:
    """The first baselines did not record scales. Scores such as 4 and 5 were ratings, not 4%."""
    maximums: dict[str, float] = dict(saved.guessed_maximums)
    for id, evaluator in plan.snapshot.evaluators.items():
        highest = max((case.scores.get(id, 0) for case in saved.cases), default=0)
        if evaluator.full_score is None and 1 < highest <= _HIGHEST_RATING:
            maximums.setdefault(id, 100)
    return maximums
