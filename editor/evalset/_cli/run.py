"""`evalset run`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from evalset._base.atomic_write import write_atomically
from evalset._base.progress import report as report_progress
from evalset._base.signals import ENDING_SIGNALS, handle_signals
from evalset._base.text import pluralize, quoted_list
from evalset._cli.console import FOUND_PROBLEMS, OK, print_error, print_message
from evalset._cli.progress import show_progress
from evalset._cli.run_flags import add_flags, check_against_sets, check_flags
from evalset._cli.score_table import show_json, show_notes, show_table
from evalset._cli.set_paths import open_all_sets
from evalset._features.gate.verdicts import Minimums, SetReport, decide
from evalset._features.runs.own_model import ModelChoice, could_use_own_model
from evalset._features.runs.plan import Plan, RunFilter, make_plans
from evalset._features.runs.rescore import Rescore
from evalset._features.runs.results import CaseResult, Results, Status
from evalset._features.runs.run import Run, RunError, RunOptions

# Modules that import pydantic are imported where they are used, so as not to delay the runner.
if TYPE_CHECKING:
    from evalset._features.gate.baseline import SetBaseline

configure = add_flags


class _SignalError(Exception):
    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.exit_code = 128 + number


def run(arguments: argparse.Namespace) -> int:
    check_flags(arguments)
    is_one_set = len(arguments.paths) == 1 and not os.path.isdir(arguments.paths[0])
    documents = open_all_sets(arguments.paths)
    run_filter = RunFilter(
        cases=arguments.case or (),
        only_failed=arguments.failed,
        evaluators=arguments.evaluator or (),
        no_judges=arguments.no_judges,
        entry_point=arguments.entrypoint,
        model=ModelChoice("" if arguments.report else arguments.judge_model, arguments.base_url),
    )
    plans = make_plans(documents, run_filter)
    baselines, notes = _read_baselines(arguments.baseline, plans)
    check_against_sets(arguments, documents)
    for note in notes:
        print_message(note)

    reports = []
    for plan, baseline in zip(plans, baselines, strict=True):
        try:
            report = _run_and_decide(plan, baseline, arguments)
        except _SignalError as error:
            return error.exit_code
        reports.append(report)
        show_notes(report, is_one_set=is_one_set)
        if not arguments.json:
            show_table(report, is_one_set=is_one_set)
    has_run = any(report.verdicts or report.not_run for report in reports)
    if not has_run and not arguments.failed:
        reports = [report._replace(failures=["nothing ran: no case to run"]) for report in reports]

    if arguments.json and not (is_one_set and reports[0].not_run):
        show_json(reports, is_one_set=is_one_set)
    _write_reports(reports, notes, arguments)
    is_unsaved = arguments.save_baseline and not _save_baseline(plans, reports, arguments)
    _print_failures(reports)
    if not is_one_set:
        print_message(_total(reports))
    if is_unsaved or any(report.failures for report in reports):
        return FOUND_PROBLEMS
    return OK


def _read_baselines(
    path: Path | None, plans: Sequence[Plan]
) -> tuple[Sequence[SetBaseline | None], list[str]]:
    """Find the baseline of each plan. Also returns notes for the user."""
    if path is None:
        return [None] * len(plans), []
    from evalset._features.gate.baseline import match_baseline

    baselines, other_files = match_baseline(path, plans)
    notes = []
    if other_files:
        notes.append(f"In the baseline, but not run: {', '.join(other_files)}")
    return baselines, notes


def _run_and_decide(
    plan: Plan, baseline: SetBaseline | None, arguments: argparse.Namespace
) -> SetReport:
    header = plan.document.state.header
    report = SetReport(plan.path.as_posix(), header, Results([], []), plan.snapshot.evaluators)
    reason = _why_skipped(plan, baseline, arguments.failed)
    if reason:
        return report._replace(results=Results([], [f"Not run: {reason}."]))
    try:
        results = _run_set(plan, baseline, arguments)
    except RunError as error:
        error.file = error.file or report.file
        print_error(error)
        return report._replace(failures=[error.message], not_run=[c.label for c in plan.cases])

    if plan.own_model is None and any(map(could_use_own_model, results.cases)):
        results.notes.append("With --judge-model NAME, judges and simulation need no UiPath login.")
    if plan.skipped:
        results.notes.append(f"Evaluators left out: {', '.join(plan.skipped)}.")
    case_count = len(plan.document.cases)
    if baseline and len(plan.cases) < case_count:
        results.notes.append(f"Only {len(plan.cases):,} of {case_count:,} cases ran.")
    if arguments.min_case_score is not None:
        cases = [replace(each, pass_score=arguments.min_case_score) for each in results.cases]
        results = results._replace(cases=cases)
    comparison = baseline.compare(results, arguments.tolerance or 0) if baseline else None
    minimums = Minimums(arguments.min_score, arguments.min_case_score)
    return decide(report._replace(results=results), minimums, comparison)


def _why_skipped(plan: Plan, baseline: SetBaseline | None, only_failed: bool) -> str:
    if not plan.document.cases:
        return "the set has no cases"
    if not plan.cases:
        return "no case failed in its last run" if only_failed else "no case was chosen"
    if plan.is_filtered_out and not (baseline and baseline.has_scores):
        return "all its evaluators are left out"
    return ""


def _run_set(plan: Plan, baseline: SetBaseline | None, arguments: argparse.Namespace) -> Results:
    # A handler only records its signal: an exception just after the start would orphan the runner.
    signals: list[int] = []

    def on_tick() -> None:
        if signals:
            raise _SignalError(signals[0])
        report_progress(f"Running {running.progress} in {plan.path.name}")

    with (
        handle_signals(ENDING_SIGNALS, signals.append, unless_ignored=True),
        _new_run(plan, arguments) as running,
        show_progress(),
    ):
        from evalset._features.runs.history import History

        running.wait(on_tick)
        on_tick()
        history = History(plan.path, plan.document.state)
        percent_scales = history.percent_scales(running.snapshot)
        if baseline:
            percent_scales |= baseline.percent_scales
        results = history.with_previous_scores(running.results(percent_scales))
    warning = history.record(results, running.snapshot)
    if warning:
        results.notes.append(warning)
    return results


def _new_run(plan: Plan, arguments: argparse.Namespace) -> Run:
    options = RunOptions(
        plan.entry_point,
        workers=arguments.workers,
        report=arguments.report,
        runner_args=arguments.runner_arg or (),
        evaluators=plan.evaluators,
        timeout=arguments.timeout,
        own_model=plan.own_model,
    )
    if not arguments.rescore:
        # Repeats are copies of the cases, so the runner starts only once.
        return Run(plan.document, plan.cases * arguments.repeat, options)
    from evalset._features.runs.history import History

    found = History(plan.path, plan.document.state).last_results()
    last_results = {key: last.result for key, last in found.items()}
    return Rescore(plan.document, plan.cases, last_results, options)


def _write_reports(
    reports: Sequence[SetReport], notes: Sequence[str], arguments: argparse.Namespace
) -> None:
    from evalset._features.gate.reports import junit_text, markdown_text

    if arguments.junit:
        write_atomically(arguments.junit, [junit_text(reports, notes).encode()])
    if arguments.markdown:
        write_atomically(arguments.markdown, [markdown_text(reports, notes).encode()])


def _save_baseline(
    plans: Sequence[Plan], reports: Sequence[SetReport], arguments: argparse.Namespace
) -> bool:
    from evalset._features.gate.baseline_file import save_baseline

    path = arguments.save_baseline
    reason = _why_not_saved(reports, has_baseline=arguments.baseline is not None)
    if reason:
        print_message(f"{path}: not saved: {reason}")
        return False
    runs = [(plan, report.results) for plan, report in zip(plans, reports, strict=True)]
    dropped = save_baseline(path, runs)
    if dropped:
        print_message(f"{path}: warning: it no longer has {quoted_list(dropped)}")
    results = _case_results(reports)
    sets, cases = pluralize(len(reports), "set"), pluralize(len(results), "case")
    known = pluralize(sum(result.is_failure for result in results), "known failure")
    print_message(f"{path}: saved {cases} of {sets}, with {known}")
    return True


def _why_not_saved(reports: Sequence[SetReport], *, has_baseline: bool) -> str:
    statuses = {result.outcome.status for result in _case_results(reports)}
    if has_baseline and any(report.failures for report in reports):
        return "the gate failed; to accept these scores, save it without --baseline"
    if Status.NO_ANSWER in statuses:
        return "some cases have no answer to score again; run them first"
    if Status.EVALUATOR_ERROR in statuses or any(report.not_run for report in reports):
        return "some cases could not be scored; fix them, or leave their evaluator out"
    if Status.SCORED not in statuses:
        return "no case was scored"
    return ""


def _print_failures(reports: Sequence[SetReport]) -> None:
    for report in reports:
        if not report.not_run:  # that error was printed when it happened
            for failure in report.failures:
                print_message(f"{report.file}: {failure}")


def _total(reports: Sequence[SetReport]) -> str:
    sets = pluralize(len(reports), "set")
    failed = [report.file for report in reports if report.failures]
    if failed:
        return f"{len(failed):,} of {sets} failed: {quoted_list(failed)}"
    results = _case_results(reports)
    failing = sum(result.is_failure for result in results)
    unscored = sum(result.outcome.score is None for result in results)
    removed = sum(len(report.removed) for report in reports)
    facts = [sets, pluralize(len(results), "case"), f"{failing:,} failing or flaky"]
    if unscored:
        facts.append(f"{unscored:,} without a score")
    if removed:
        facts.append(f"{removed:,} removed")
    return ", ".join(facts)


def _case_results(reports: Sequence[SetReport]) -> list[CaseResult]:
    results = []
    for report in reports:
        results += report.results.cases
    return results
