"""`evalset run`."""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from evalset._base.atomic_write import write_atomically
from evalset._base.progress import report
from evalset._base.signals import ENDING_SIGNALS, handle_signals
from evalset._base.text import pluralize, quoted_list
from evalset._cli.console import FOUND_PROBLEMS, OK, print_error, print_message
from evalset._cli.progress import show_progress
from evalset._cli.run_flags import add_flags, check_against_sets, check_flags
from evalset._cli.score_table import show_json, show_notes, show_table
from evalset._cli.set_paths import open_all_sets
from evalset._features.runs.gate import Gate, SetReport, judge
from evalset._features.runs.plan import Plan, Selection, make_plans
from evalset._features.runs.results import Results
from evalset._features.runs.run import POLL_SECONDS, Options, Run, RunError

if TYPE_CHECKING:  # it imports pydantic, which would delay the runner's start
    from evalset._features.runs.baseline import SetBaseline

configure = add_flags


class _SignalError(Exception):
    """Its argument is the signal's number."""


def run(arguments: argparse.Namespace) -> int:
    check_flags(arguments)
    is_one_set = len(arguments.paths) == 1 and not os.path.isdir(arguments.paths[0])
    documents = open_all_sets(arguments.paths)
    selection = Selection(
        arguments.case or (),
        arguments.failed,
        arguments.evaluator or (),
        arguments.no_judges,
        arguments.entrypoint,
    )
    plans = make_plans(documents, selection)
    baselines, notes = _read_baselines(arguments.baseline, plans)
    check_against_sets(arguments, documents)
    if arguments.save_baseline:
        _require_replaceable(arguments.save_baseline)
    for note in notes:
        print_message(note)
    reports = []
    for plan, baseline in zip(plans, baselines, strict=True):
        try:
            reports.append(_report(plan, baseline, arguments))
        except _SignalError as caught:
            return 128 + int(caught.args[0])
        show_notes(reports[-1], is_one_set=is_one_set)
        if not arguments.json:
            show_table(reports[-1], is_one_set=is_one_set)
    if not any(each.verdicts or each.not_run for each in reports) and not arguments.failed:
        reports = [each._replace(failures=["nothing ran: no case to run"]) for each in reports]
    if arguments.json and not (is_one_set and reports[0].not_run):
        show_json(reports, is_one_set=is_one_set)
    _write_reports(reports, notes, arguments)
    is_unsaved = arguments.save_baseline and not _save_baseline(plans, reports, arguments)
    for each in reports:
        for failure in () if each.not_run else each.failures:
            print_message(f"{each.file}: {failure}")
    failed = [each.file for each in reports if each.failures]
    if not is_one_set:
        print_message(_total(reports, failed))
    return FOUND_PROBLEMS if failed or is_unsaved else OK


def _total(reports: Sequence[SetReport], failed: Sequence[str]) -> str:
    sets = pluralize(len(reports), "set")
    if failed:
        return f"{len(failed):,} of {sets} failed: {quoted_list(failed)}"
    results = [result for each in reports for result in each.results.cases]
    failing = sum(result.is_failure for result in results)
    facts = [sets, pluralize(len(results), "case"), f"{failing:,} failing or flaky"]
    if unscored := sum(result.outcome.score is None for result in results):
        facts.append(f"{unscored:,} without a score")
    if removed := sum(len(each.removed) for each in reports):
        facts.append(f"{removed:,} removed")
    return ", ".join(facts)


def _read_baselines(
    path: Path | None, plans: Sequence[Plan]
) -> tuple[Sequence[SetBaseline | None], list[str]]:
    if path is None:
        return [None] * len(plans), []
    from evalset._features.runs.baseline import match_baseline

    baselines, others = match_baseline(path, plans)
    return baselines, [f"In the baseline, but not run: {', '.join(others)}"] if others else []


def _report(plan: Plan, baseline: SetBaseline | None, arguments: argparse.Namespace) -> SetReport:
    file, header = plan.path.as_posix(), plan.document.state.header
    if reason := _why_skipped(plan, baseline, arguments.failed):
        return SetReport(file, header, Results([], [f"Not run: {reason}."]))
    try:
        results = _run_set(plan, arguments)
    except RunError as error:
        error.file = error.file or file
        print_error(error)
        names = [case.label for case in plan.cases]
        return SetReport(file, header, Results([], []), failures=[error.message], not_run=names)
    if plan.skipped:
        results.notes.append(f"Evaluators left out: {', '.join(plan.skipped)}.")
    if len(plan.cases) < (total := len(plan.document.cases)) and baseline:
        results.notes.append(f"Only {len(plan.cases):,} of {total:,} cases ran.")
    if arguments.min_case_score is not None:
        cases = [each._replace(pass_score=arguments.min_case_score) for each in results.cases]
        results = results._replace(cases=cases)
    if baseline or arguments.min_case_score is not None:
        results.notes.extend(plan.snapshot.unchecked_call_notes(results))
    changes = baseline and baseline.compare(results, arguments.tolerance or 0)
    return judge(
        file, header, results, Gate(arguments.min_score, arguments.min_case_score), changes
    )


def _why_skipped(plan: Plan, baseline: SetBaseline | None, only_failed: bool) -> str:
    if not plan.document.cases:
        return "the set has no cases"
    if not plan.cases:
        return "no case failed in its last run" if only_failed else "no case was chosen"
    if plan.is_filtered_out and not (baseline and baseline.has_scores):
        return "all its evaluators are left out"
    return ""


def _run_set(plan: Plan, arguments: argparse.Namespace) -> Results:
    """Repeats are copies of the cases, so the runner starts once."""
    evaluators = plan.evaluators if plan.skipped else None
    extra = arguments.runner_arg or ()
    options = Options(plan.entry_point, arguments.workers, arguments.report, extra, evaluators)
    # Only record signals: an exception just after the runner starts would leave it running.
    caught: list[int] = []
    with (
        handle_signals(ENDING_SIGNALS, caught.append, unless_ignored=True),
        Run(plan.document, plan.cases * arguments.repeat, options) as running,
        show_progress(),
    ):
        # It is slow to import, so do that while the runner starts.
        from evalset._features.runs.history import record_run, with_previous

        while not caught and not running.poll():
            report(f"Running {running.progress} in {plan.path.name}")
            time.sleep(POLL_SECONDS)
        if caught:
            raise _SignalError(caught[0])
        results = with_previous(running.read_results(), plan.path, plan.document.state)
    if warning := record_run(results, plan.path, plan.document.state):
        results.notes.append(warning)
    return results


def _write_reports(
    reports: Sequence[SetReport], notes: Sequence[str], arguments: argparse.Namespace
) -> None:
    from evalset._features.runs.reports import junit_text, markdown_text

    for path, text in ((arguments.junit, junit_text), (arguments.markdown, markdown_text)):
        if path:
            write_atomically(path, [text(reports, notes).encode()])


def _require_replaceable(path: Path) -> None:
    from evalset._features.runs.baseline_file import require_replaceable

    require_replaceable(path)


def _save_baseline(
    plans: Sequence[Plan], reports: Sequence[SetReport], arguments: argparse.Namespace
) -> bool:
    from evalset._features.runs.baseline_file import save_baseline

    path = arguments.save_baseline
    results = [result for each in reports for result in each.results.cases]
    statuses = {result.outcome.status for result in results}
    reason = ""
    if arguments.baseline and any(each.failures for each in reports):
        reason = "the gate failed; to accept these scores, save it without --baseline"
    elif "error" in statuses or any(each.not_run for each in reports):
        reason = "some cases could not be scored; fix them, or leave their evaluator out"
    elif "scored" not in statuses:
        reason = "no case was scored"
    if reason:
        print_message(f"{path}: not saved: {reason}")
        return False
    runs = [(plan, each.results) for plan, each in zip(plans, reports, strict=True)]
    if dropped := save_baseline(path, runs):
        print_message(f"{path}: warning: it no longer has {quoted_list(dropped)}")
    known = pluralize(sum(result.is_failure for result in results), "known failure")
    sets, cases = pluralize(len(reports), "set"), pluralize(len(results), "case")
    print_message(f"{path}: saved {cases} of {sets}, with {known}")
    return True
