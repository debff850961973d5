"""Applying the rule of `--retries` to the real runs of a set, and wording its verdict."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from evalset._base.text import quoted_list
from evalset._document.state import DocumentCase
from evalset._features.gate.baseline import (
    CaseExpectation,
    as_run_score,
    drop_text,
    find_expectations,
    harmless_tags,
    lost_scoring,
)
from evalset._features.gate.baseline_file import SAVE_AGAIN
from evalset._features.gate.baseline_match import SetBaseline
from evalset._features.gate.retry_rule import (
    CaseRuns,
    Doubt,
    Rule,
    RunScore,
    doubt_about,
    is_too_unsteady,
    missable_drop,
    next_step,
)
from evalset._features.gate.verdicts import CaseComparison, SetComparison, Tag
from evalset._features.runs.results import CaseResult, Outcome, Results, Status, score_text
from evalset._features.runs.run import Run
from evalset._features.runs.runner_output import RunnerEntry
from evalset._features.runs.scoring import score_cases
from evalset._json.values import without
from evalset._model.header import CASES_KEY
from evalset._model.keys import both_spellings
from evalset._project.evaluator_code import may_call_a_model

_MAX_NAMES = 20
_SET_LABELS = both_spellings("id", "name", "description", "fileName", "createdAt", "updatedAt")
_NOTHING_TO_SCORE = (Status.NO_EXPECTATION, Status.NO_EVALUATOR)


class RetriedSet:
    """A set after its first run. While it has `pending` cases, run them and `add` their entries."""

    def __init__(
        self, baseline: SetBaseline, rule: Rule, first_run: Run, percent_scales: Collection[str]
    ) -> None:
        self.plan = baseline.plan
        self._baseline = baseline
        self._given_rule = rule
        self._snapshot = first_run.snapshot
        self._percent_scales = percent_scales
        self._run_notes = [*first_run.notes, *first_run.model_notes()]
        self._entries: list[tuple[DocumentCase, RunnerEntry]] = []
        root = self.plan.document.workspace.run_folder()
        evaluators = self._snapshot.evaluators
        self._judges = {id for id in evaluators if may_call_a_model(evaluators[id], root)}
        self.add(zip(first_run.cases, first_run.entries(), strict=True))

    def add(self, entries: Iterable[tuple[DocumentCase, RunnerEntry]]) -> None:
        """Add runs, and score all runs again: a later one can show an evaluator's scale."""
        self._entries += entries
        self._scored = score_cases(
            self._entries,
            self.plan.document.format,
            self._snapshot,
            self.plan.entry_point,
            self._percent_scales,
        )
        self._expected, tolerance, self._scale_notes = find_expectations(
            self._baseline, self._scored, self._given_rule.tolerance
        )
        self._rule = self._given_rule._replace(tolerance=tolerance)
        pairs = zip(self._scored.cases, self._expected, strict=True)
        self._runs = [self._case_runs(result, expected) for result, expected in pairs]
        self._step = next_step(self._runs, self._rule)

    @property
    def pending(self) -> list[DocumentCase]:
        return [self._scored.cases[position].case for position in self._step.run_again]

    def can_share_runner(self, other: "RetriedSet") -> bool:
        """Whether the other set's cases would run and be scored just the same in this set."""
        return self._conditions() == other._conditions()

    def _conditions(self) -> tuple[object, ...]:
        plan, workspace = self.plan, self.plan.document.workspace
        settings = without(plan.document.state.header, CASES_KEY, *_SET_LABELS)
        folders = workspace.run_folder(), workspace.evaluators_folder
        return settings, folders, plan.entry_point, plan.own_model

    def _case_runs(self, result: CaseResult, expected: CaseExpectation) -> CaseRuns:
        usable = _usable_runs(result)
        errors = len(result.runs) - len(usable)
        is_blank = any(run.status in _NOTHING_TO_SCORE for run in usable)
        if is_blank or _lost_scoring(result, expected):
            # No retry could change that, so the rule gets full scores and asks for none.
            # `_compare_case` still reports a lost evaluator as a regression.
            full_scores = [RunScore(mean=100)] * len(usable)
            return CaseRuns(before=[], now=full_scores, evaluator_errors=errors)
        before = expected.saved.run_scores() if expected.saved else []
        now = [as_run_score(run) for run in usable]
        if not before:  # with nothing to compare, a crash fails the case but a suspension does not
            now = [
                score._replace(has_answer=run.status is not Status.CRASHED)
                for score, run in zip(now, usable, strict=True)
            ]
        may_be_judged = not self._judges.isdisjoint(expected.scores)
        return CaseRuns(before, now, errors, may_be_judged)

    # The verdict

    def results(self) -> Results:
        """Return the results, without the runs in which an evaluator failed and that ran again."""
        cases = []
        for result, doubt in zip(self._scored.cases, self._step.doubts, strict=True):
            runs = result.runs if doubt is Doubt.NOT_SCORED else _usable_runs(result)
            retries = max(len(runs) - self._step.rounds, 0)
            cases.append(replace(result, runs=runs, retries=retries))
        return Results(cases, [*self._run_notes, *self._scored.notes])

    def comparison(self, results: Results) -> SetComparison:
        """Compare the results of `results()` with the baseline."""
        cases = {}
        for position, result in enumerate(results.cases):
            cases[result.case.key] = self._compare_case(position, result)
        drop = missable_drop(self._runs, self._rule)
        notes = [*self._scale_notes, *self._retry_notes(results.cases, list(cases.values()))]
        if not self._step.fails:
            notes.append(_missable_text(drop))
        notes += self._baseline_notes()
        return SetComparison(
            cases, self._baseline.removed, notes, set_drop=self._set_drop(), missable_drop=drop
        )

    def _compare_case(self, position: int, result: CaseResult) -> CaseComparison:
        expected, runs = self._expected[position], self._runs[position]
        doubt = self._step.doubts[position]
        old_score = expected.saved.score if expected.saved and expected.scores else None
        regression = _lost_scoring(result, expected) or self._regression(runs, doubt)
        if regression:
            return CaseComparison((Tag.REGRESSED, *expected.tags), old_score, regression)

        retry_tag = self._retry_tag(runs) if doubt is None else None
        share = self._share_of_set_drop(runs)
        tags = harmless_tags(result, expected, self._rule.tolerance, has_dropped=bool(share))
        if retry_tag and not share:
            tags = (retry_tag, *expected.tags)
        return CaseComparison(
            tags,
            old_score,
            is_crash_allowed=doubt is not Doubt.NO_ANSWER,
            is_judged_by_best_run=doubt is not Doubt.NOT_SCORED,
            share_of_set_drop=share,
        )

    def _regression(self, runs: CaseRuns, doubt: Doubt | None) -> str:
        if not runs.before or doubt not in (Doubt.LOWER, Doubt.NO_ANSWER):
            return ""
        before = _mean_run(runs.before)
        if not any(run.has_answer for run in runs.now):
            return f"it never answered, and scored {score_text(before.mean)} in the baseline"
        drop = drop_text(before, _mean_run(runs.now), tolerance=0)
        return drop or "no run was as good as most runs in the baseline"

    def _retry_tag(self, runs: CaseRuns) -> Tag | None:
        """Return a tag if the case would have failed without its retries."""
        first_runs = runs._replace(now=runs.now[: self._rule.repeat])
        doubt = doubt_about(first_runs, self._rule)
        if doubt is Doubt.NO_ANSWER:
            return Tag.ANSWERED_ON_RETRY
        return Tag.PASSED_ON_RETRY if doubt else None

    def _share_of_set_drop(self, runs: CaseRuns) -> str:
        """Say how far this case dropped, if the set as a whole has regressed."""
        if not (self._step.has_set_dropped and runs.before and runs.now):
            return ""
        now = _mean_run(runs.now[: self._step.rounds])
        return drop_text(_mean_run(runs.before), now, self._rule.tolerance)

    def _set_drop(self) -> str:
        if not self._step.has_set_dropped:
            return ""
        compared = [runs for runs in self._runs if runs.before and runs.now]
        before = fmean(_mean_run(runs.before).mean for runs in compared)
        now = fmean(_mean_run(runs.now[: self._step.rounds]).mean for runs in compared)
        return (
            f"the set as a whole regressed: its mean fell from {score_text(before)} to "
            f"{score_text(now)} over {self._step.rounds} runs of each case, too far for chance"
        )

    def _retry_notes(
        self, results: Sequence[CaseResult], comparisons: Sequence[CaseComparison]
    ) -> list[str]:
        names: dict[str, list[str]] = {}
        for position, (result, compared) in enumerate(zip(results, comparisons, strict=True)):
            runs = self._runs[position]
            titles = []
            if Tag.PASSED_ON_RETRY in compared.tags:
                titles.append("Passed only on a retry")
            if Tag.ANSWERED_ON_RETRY in compared.tags:
                titles.append("Crashed, and answered on a retry")
            if runs.evaluator_errors and self._step.doubts[position] is not Doubt.NOT_SCORED:
                titles.append("Ran again, because an evaluator failed")
            if is_too_unsteady(runs.before, self._rule):
                titles.append("Failed too often in the baseline to fail the gate alone")
            for title in titles:
                names.setdefault(title, []).append(result.case.label)
        return [f"{title}: {quoted_list(found, _MAX_NAMES)}." for title, found in names.items()]

    def _baseline_notes(self) -> list[str]:
        lines = [line.saved for line in self._baseline.lines.values()]
        if all(line.runs or not line.scores for line in lines):
            return []
        return [f"The baseline lacks the score of each run, so the gate sees less; {SAVE_AGAIN}."]


def _usable_runs(result: CaseResult) -> tuple[Outcome, ...]:
    return tuple(run for run in result.runs if run.status is not Status.EVALUATOR_ERROR)


def _lost_scoring(result: CaseResult, expected: CaseExpectation) -> str:
    """Say which of the baseline's evaluators did not score the case's first answer."""
    for run in result.runs:
        has_answer = run.status is Status.SCORED or run.status in _NOTHING_TO_SCORE
        if has_answer and expected.saved and expected.scores:
            return lost_scoring(run, expected.saved)
    return ""


def _mean_run(runs: Sequence[RunScore]) -> RunScore:
    by_evaluator = {}
    for id in runs[0].by_evaluator:
        by_evaluator[id] = fmean(run.by_evaluator.get(id, 0) for run in runs)
    return RunScore(fmean(run.mean for run in runs), by_evaluator)


def _missable_text(points: int | None) -> str:
    if points is None:
        return (
            "This run could have missed a drop of any size, unless a case now fails every time: "
            "too few cases score in the baseline."
        )
    return (
        f"This run could have missed a drop of up to {points} points in the set's mean. "
        "A larger drop is caught at least 9 times in 10."
    )
