"""Runs the sets of `evalset run`, with any retries, and gives each its verdict."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from evalset._base.progress import report as report_progress
from evalset._base.signals import ENDING_SIGNALS, handle_signals
from evalset._cli.console import print_error
from evalset._cli.progress import show_progress
from evalset._features.gate.retry_rule import Rule
from evalset._features.gate.verdicts import Minimums, SetComparison, SetReport, decide
from evalset._features.runs.own_model import could_use_own_model
from evalset._features.runs.plan import RunPlan
from evalset._features.runs.rescore import Rescore
from evalset._features.runs.results import Results
from evalset._features.runs.run import Run, RunError, RunOptions

# Modules that import pydantic are imported where they are used, so as not to delay the runner.
if TYPE_CHECKING:
    from evalset._features.gate.baseline_match import SetBaseline
    from evalset._features.gate.retries import RetriedSet
    from evalset._features.runs.history import RunHistory


class SignalError(Exception):
    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.exit_code = 128 + number


@dataclass
class _RanSet:
    """A set whose cases have had their first runs."""

    plan: RunPlan
    baseline: SetBaseline | None
    run: Run
    history: RunHistory
    percent_scales: set[str]
    retried: RetriedSet | None = None
    retry_error: str = ""


def run_sets(
    plans: Sequence[RunPlan], baselines: Sequence[SetBaseline] | None, arguments: argparse.Namespace
) -> Iterator[SetReport]:
    """Yield a report for each plan. Without retries, each comes as soon as its set has run."""
    waiting = []
    for position, plan in enumerate(plans):
        baseline = baselines[position] if baselines else None
        started = _first_run(plan, baseline, arguments)
        if arguments.retries:
            waiting.append(started)
        else:
            yield _report(started, arguments)
    _retry([each for each in waiting if isinstance(each, _RanSet)], arguments)
    for started in waiting:
        yield _report(started, arguments)


def _first_run(
    plan: RunPlan, baseline: SetBaseline | None, arguments: argparse.Namespace
) -> _RanSet | SetReport:
    """Run the set. If it cannot or need not run, return its report instead."""
    reason = _why_skipped(plan, baseline, arguments)
    if reason:
        results = Results(cases=[], notes=[f"Not run: {reason}."])
        return _empty_report(plan, arguments)._replace(results=results)
    try:
        run = _new_run(plan, arguments)
        _wait_for(run, verb="Running", place=plan.path.name)
    except RunError as error:
        report = _empty_report(plan, arguments)
        error.file = error.file or report.file
        print_error(error)
        not_run = [case.label for case in plan.cases]
        return report._replace(failures=[error.message], not_run=not_run)
    from evalset._features.runs.history import RunHistory

    history = RunHistory(plan.path, plan.document.state)
    percent_scales = history.percent_scales(run.snapshot)
    if baseline:
        percent_scales |= baseline.percent_scales
    ran = _RanSet(plan, baseline, run, history, percent_scales)
    if baseline and arguments.retries:
        from evalset._features.gate.retries import RetriedSet

        rule = Rule(
            retries=arguments.retries,
            repeat=arguments.repeat or 1,
            tolerance=arguments.tolerance or 0,
            case_minimum=arguments.min_case_score,
        )
        ran.retried = RetriedSet(baseline, rule, run, percent_scales)
    return ran


def _why_skipped(plan: RunPlan, baseline: SetBaseline | None, arguments: argparse.Namespace) -> str:
    if not plan.document.cases:
        return "the set has no cases"
    if not plan.cases:
        if arguments.update_baseline:
            return "no case is new or edited"
        return "no case failed in its last run" if arguments.failed else "no case was chosen"
    if plan.is_filtered_out and not (baseline and baseline.has_scores):
        return "all its evaluators are left out"
    return ""


def _options(plan: RunPlan, arguments: argparse.Namespace) -> RunOptions:
    return RunOptions(
        plan.entry_point,
        workers=arguments.workers,
        report=arguments.report,
        runner_args=arguments.runner_arg or (),
        evaluators=plan.evaluators,
        timeout=arguments.timeout,
        own_model=plan.own_model,
    )


def _new_run(plan: RunPlan, arguments: argparse.Namespace) -> Run:
    options = _options(plan, arguments)
    if not arguments.rescore:
        # Repeats are copies of the cases, so the runner starts only once.
        return Run(plan.document, plan.cases * (arguments.repeat or 1), options)
    from evalset._features.runs.history import RunHistory

    history = RunHistory(plan.path, plan.document.state)
    last_results = {key: last.result for key, last in history.last_results().items()}
    rescore = Rescore(plan.document, plan.cases, last_results, options)
    problem = history.recent_problem()
    if problem:
        rescore.notes.append(f"These may not be the last answers. A run is unreadable: {problem}")
    return rescore


def _wait_for(run: Run, verb: str, place: str) -> None:
    # The handler only records the signal. If it raised just after the runner had started, nothing
    # would stop the runner.
    signals: list[int] = []

    def on_tick() -> None:
        if signals:
            raise SignalError(signals[0])
        report_progress(f"{verb} {run.progress} in {place}")

    with handle_signals(ENDING_SIGNALS, signals.append, unless_ignored=True), run, show_progress():
        # This import is slow, so it is done now, while the runner starts.
        import evalset._features.runs.history  # noqa: F401

        run.wait(on_tick)
        on_tick()  # A signal may have come after the last tick.
        run.entries()  # raises if they cannot be read


def _retry(sets: Sequence[_RanSet], arguments: argparse.Namespace) -> None:
    """Run rounds of retries. Sets with the same agent and settings share one runner."""
    while True:
        ran_sets = {each.retried: each for each in sets if each.retried and not each.retry_error}
        pending = [retried for retried in ran_sets if retried.pending]
        if not pending:
            return
        group = [retried for retried in pending if pending[0].can_share_runner(retried)]
        try:
            _run_round(group, arguments)
        except RunError as error:
            for retried in group:
                ran_sets[retried].retry_error = f"the retries could not run: {error.message}"


def _run_round(group: Sequence[RetriedSet], arguments: argparse.Namespace) -> None:
    cases = []
    for retried in group:
        cases += retried.pending
    plan = group[0].plan
    run = Run(plan.document, cases, _options(plan, arguments))
    file_names = ", ".join(retried.plan.path.name for retried in group)
    _wait_for(run, verb="Retrying", place=file_names)
    entries = iter(run.entries())
    for retried in group:
        retried.add([(case, next(entries)) for case in retried.pending])


def _report(ran: _RanSet | SetReport, arguments: argparse.Namespace) -> SetReport:
    if isinstance(ran, SetReport):
        return ran
    results = ran.retried.results() if ran.retried else ran.run.results(ran.percent_scales)
    results = ran.history.with_previous_scores(results)
    warning = ran.history.record(results, ran.run.snapshot)
    if warning:
        results.notes.append(warning)
    report = _empty_report(ran.plan, arguments)
    results.notes.extend(_plan_notes(ran.plan, results, report.left_out))
    if arguments.min_case_score is not None:
        cases = [replace(each, pass_score=arguments.min_case_score) for each in results.cases]
        results = results._replace(cases=cases)
    minimums = Minimums(arguments.min_score, arguments.min_case_score)
    report = decide(report._replace(results=results), minimums, _compare(ran, results, arguments))
    return report.with_failure(ran.retry_error) if ran.retry_error else report


def _empty_report(plan: RunPlan, arguments: argparse.Namespace) -> SetReport:
    left_out = len(plan.document.cases) - len(plan.cases) if arguments.baseline else 0
    header = plan.document.state.header
    evaluators = plan.snapshot.evaluators
    results = Results(cases=[], notes=[])
    return SetReport(plan.path.as_posix(), header, results, evaluators, left_out=left_out)


def _plan_notes(plan: RunPlan, results: Results, left_out: int) -> list[str]:
    notes = []
    if plan.own_model is None and any(map(could_use_own_model, results.cases)):
        notes.append("With --judge-model NAME, judges and simulation need no UiPath login.")
    if plan.skipped:
        notes.append(f"Evaluators left out: {', '.join(plan.skipped)}.")
    if left_out:
        notes.append(f"Only {len(plan.cases):,} of {len(plan.document.cases):,} cases ran.")
    return notes


def _compare(ran: _RanSet, results: Results, arguments: argparse.Namespace) -> SetComparison | None:
    if ran.retried:
        return ran.retried.comparison(results)
    if ran.baseline is None or arguments.update_baseline:
        return None
    from evalset._features.gate.baseline import compare

    return compare(ran.baseline, results, arguments.tolerance or 0)
