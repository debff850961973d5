"""Comparing a run with a baseline to find what got worse, when there are no retries."""

import math
from statistics import fmean
from typing import NamedTuple

from evalset._base.text import quoted_list
from evalset._features.gate.baseline_file import SAVE_AGAIN, BaselineCase
from evalset._features.gate.baseline_match import SetBaseline
from evalset._features.gate.retry_rule import (
    CaseRuns,
    RunScore,
    has_stopped_answering,
    is_lower,
)
from evalset._features.gate.set_drop import ROUNDING
from evalset._features.gate.verdicts import CaseComparison, SetComparison, Tag
from evalset._features.runs.results import CaseResult, Grade, Outcome, Results, Status, score_text

_UNLIKELY = 0.05  # a result with a lower chance than this does not count as bad luck


class CaseExpectation(NamedTuple):
    """What a case is compared with: its line, on today's scales and for today's evaluators."""

    saved: BaselineCase | None  # None if the case is new
    tags: tuple[Tag, ...]  # whether it is new, edited or moved
    is_filtered: bool = False  # some of the line's evaluators did not run

    @property
    def scores(self) -> dict[str, float]:
        """The lowest score from each evaluator. It is empty if there is nothing to compare."""
        return self.saved.scores if self.saved else {}

    @property
    def has_crashed(self) -> bool:
        return self.saved is not None and self.saved.crashed


class Expectations(NamedTuple):
    cases: list[CaseExpectation]  # in the order of the results
    tolerance: float  # on today's scales
    notes: list[str]


def find_expectations(baseline: SetBaseline, results: Results, tolerance: float) -> Expectations:
    """Find each case's line, and convert the lines and the tolerance to today's scales."""
    factors = baseline.scale_factors(results)
    cases = [_expectation_for(baseline, result, factors) for result in results.cases]
    notes = [
        f'The baseline has "{id}" on another scale, so its scores were converted; {SAVE_AGAIN}.'
        for id in factors
    ]
    return Expectations(cases, tolerance * min([1, *factors.values()]), notes)


def _expectation_for(
    baseline: SetBaseline, result: CaseResult, factors: dict[str, float]
) -> CaseExpectation:
    line = baseline.lines.get(result.case.key)
    if line is None:
        return CaseExpectation(saved=None, tags=(Tag.NEW,))
    saved = line.saved.rescaled(factors)
    compared_ids = saved.scores.keys() - baseline.plan.skipped
    is_filtered = len(compared_ids) < len(saved.scores)
    if is_filtered and result.outcome.expects_nothing and not line.is_case_edited:
        compared_ids = set()  # only a skipped evaluator reads this case's expectation
    scoring_ids = {score.evaluator for score in result.outcome.scores}
    tags = []
    if line.is_edited or scoring_ids - compared_ids:
        tags.append(Tag.EDITED)
    if line.is_moved:
        tags.append(Tag.MOVED)
    return CaseExpectation(saved.with_evaluators(compared_ids), tuple(tags), is_filtered)


def compare(baseline: SetBaseline, results: Results, tolerance: float) -> SetComparison:
    expectations, tolerance, notes = find_expectations(baseline, results, tolerance)
    cases = {}
    undecided = []
    for result, expected in zip(results.cases, expectations, strict=True):
        compared = _compare_case(result, expected, tolerance)
        if Tag.FLAKY_IN_BASELINE in compared.tags and _is_at_its_worst(result, expected, tolerance):
            undecided.append(result.case.label)
        cases[result.case.key] = compared
    if undecided:
        notes.append(
            f"Too few runs to tell chance from a regression in {quoted_list(undecided)}. "
            "Add --retries."
        )
    return SetComparison(cases, baseline.removed, notes)


def _compare_case(
    result: CaseResult, expected: CaseExpectation, tolerance: float
) -> CaseComparison:
    saved = expected.saved
    if saved is None or not saved.scores or result.outcome.status is Status.NO_ANSWER:
        return CaseComparison(expected.tags, is_crash_allowed=expected.has_crashed)

    drops = [_how_it_dropped(run, saved, tolerance) for run in result.runs]
    mean_drop = _how_it_dropped(result.outcome, saved, tolerance)
    regression = ""
    if all(drops):
        regression = mean_drop or drops[0]
    elif result.outcome.status is not Status.EVALUATOR_ERROR:
        if not expected.is_filtered:
            regression = _stopped_passing(result, saved, tolerance)
        regression = regression or _stuck_at_its_worst(result, saved, tolerance)
    if regression:
        return CaseComparison((Tag.REGRESSED, *expected.tags), saved.score, regression)
    if mean_drop and saved.pass_rate is None:  # it was stable, and some of its runs dropped
        return CaseComparison((Tag.FLAKY, *expected.tags), saved.score, mean_drop)
    tags = harmless_tags(result, expected, tolerance, has_dropped=any(drops))
    return CaseComparison(tags, saved.score, is_crash_allowed=saved.crashed)


def harmless_tags(
    result: CaseResult, expected: CaseExpectation, tolerance: float, *, has_dropped: bool
) -> tuple[Tag, ...]:
    """Choose the tags of a case that has not regressed."""
    saved = expected.saved
    if saved is None or not saved.scores or result.outcome.status is Status.EVALUATOR_ERROR:
        return expected.tags
    has_failed_before = saved.crashed or fmean(saved.scores.values()) < result.pass_score
    if has_dropped or result.grade is Grade.FLAKY:
        tag = Tag.FLAKY
    elif saved.pass_rate is not None or _is_at_its_worst(result, expected, tolerance):
        tag = Tag.FLAKY_IN_BASELINE
    elif result.is_failure:
        tag = Tag.KNOWN_FAILURE if has_failed_before else Tag.WITHIN_TOLERANCE
    elif has_failed_before:
        tag = Tag.FIXED
    else:
        return expected.tags
    return (tag, *expected.tags)


def lost_scoring(run: Outcome, saved: BaselineCase) -> str:
    """Say which of the baseline's evaluators no longer score the answer. Empty if all do."""
    if run.score is None:
        return f"it is no longer scored, and scored {score_text(saved.score)} in the baseline"
    lost = saved.scores.keys() - {score.evaluator for score in run.scores}
    if lost:
        return f"it is no longer scored by {', '.join(sorted(lost))}"
    return ""


def _how_it_dropped(run: Outcome, saved: BaselineCase, tolerance: float) -> str:
    """Say how a run is worse than the baseline's lowest scores. Empty if it is not."""
    old_mean = fmean(saved.scores.values())
    if run.status is Status.CRASHED and not saved.crashed:
        return f"it crashed, and scored {score_text(old_mean)} in the baseline"
    if run.failed:  # an evaluator's failure, or a crash that the baseline also has, is not a drop
        return ""
    lost = lost_scoring(run, saved)
    if lost:
        return lost
    return drop_text(RunScore(old_mean, saved.scores), as_run_score(run), tolerance)


def drop_text(old: RunScore, new: RunScore, tolerance: float) -> str:
    """Say how far the score dropped. The text is empty if that is within the tolerance."""
    if old.mean - new.mean > tolerance + ROUNDING:
        return f"it {_dropped_by_text(old.mean, new.mean)}"
    # A gain with one evaluator, or a new evaluator, cannot make up for a drop with another.
    new_scores = {id: new.by_evaluator.get(id, 0) for id in old.by_evaluator}
    losses = {id: max(old.by_evaluator[id] - new_scores[id], 0) for id in new_scores}
    if losses and fmean(losses.values()) > tolerance + ROUNDING:
        worst_id = max(losses, key=lambda id: losses[id])
        change = _dropped_by_text(old.by_evaluator[worst_id], new_scores[worst_id])
        return f"its score for {worst_id} {change}"
    return ""


def _dropped_by_text(old: float, new: float) -> str:
    return f"dropped by {old - new:.3g}, from {score_text(old)} to {score_text(new)}"


def as_run_score(run: Outcome) -> RunScore:
    scores = {score.evaluator: score.value or 0 for score in run.scores}
    has_answer = run.status not in (Status.CRASHED, Status.SUSPENDED)
    return RunScore(run.score or 0, scores, has_answer)


# Cases whose runs differed in the baseline


def _stopped_passing(result: CaseResult, saved: BaselineCase, tolerance: float) -> str:
    """Say so if a flaky case failed more often in a row than chance explains. Otherwise empty."""
    if saved.pass_rate is None or result.passes:
        return ""
    chance = (1 - saved.pass_rate / 100) ** len(result.runs)
    lost_points = (saved.score or 0) - (result.outcome.score or 0)
    if chance >= _UNLIKELY or lost_points <= tolerance:
        return ""
    return f"it never passed, and passed {score_text(saved.pass_rate)}% of the baseline's runs"


def _stuck_at_its_worst(result: CaseResult, saved: BaselineCase, tolerance: float) -> str:
    """Say so if every run had a low score or a crash that was rare in the baseline."""
    runs = _case_runs(result, saved)
    # A result is rare if getting it in every one of these runs is unlikely.
    rare_share = _UNLIKELY ** (1 / len(runs.now))
    needed = math.floor(len(runs.before) * (1 - rare_share)) + 1
    if has_stopped_answering(runs, needed):
        return "it never answered, and mostly did in the baseline"
    if needed < len(runs.before) and is_lower(runs, needed, tolerance):
        best = score_text(max(run.mean for run in runs.now))
        return f"it never scored over {best}, and had a mean of {score_text(saved.score)}"
    return ""


def _is_at_its_worst(result: CaseResult, expected: CaseExpectation, tolerance: float) -> bool:
    """Whether half of the baseline's runs were clearly better than any of these."""
    if expected.saved is None or not expected.scores:
        return False
    runs = _case_runs(result, expected.saved)
    half = math.ceil(len(runs.before) / 2)
    return has_stopped_answering(runs, half) or is_lower(runs, half, tolerance)


def _case_runs(result: CaseResult, saved: BaselineCase) -> CaseRuns:
    now = [as_run_score(run) for run in result.runs]
    return CaseRuns(saved.run_scores(assumed_count=len(now)), now)
