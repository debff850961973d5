"""`evalset run`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from evalset._base.atomic_write import write_atomically
from evalset._base.text import pluralize, quoted_list
from evalset._cli.console import FOUND_PROBLEMS, OK, print_message
from evalset._cli.run_flags import accepting_command, add_flags, check_against_sets, check_flags
from evalset._cli.run_sets import SignalError, run_sets
from evalset._cli.score_table import show_json, show_notes, show_table
from evalset._cli.set_paths import open_all_sets
from evalset._features.gate.mismatches import name_mismatches
from evalset._features.gate.verdicts import SetReport, not_compared_text
from evalset._features.runs.own_model import ModelChoice
from evalset._features.runs.plan import RunFilter, RunPlan, find_cases, make_plans
from evalset._features.runs.results import CaseResult, Status

# Modules that import pydantic are imported where they are used, so as not to delay the runner.
if TYPE_CHECKING:
    from evalset._features.gate.baseline_match import BaselineMatch

configure = add_flags


def run(arguments: argparse.Namespace) -> int:
    check_flags(arguments)
    is_one_set = len(arguments.paths) == 1 and not os.path.isdir(arguments.paths[0])
    documents = open_all_sets(arguments.paths)
    plans = make_plans(documents, _run_filter(arguments))
    match = _match_baseline(plans, arguments)
    if match and arguments.update_baseline:
        plans = _plan_update(match, arguments)
    check_against_sets(arguments, documents)
    notes = _notes_on_other_sets(match) if match and arguments.baseline else []
    for note in notes:
        print_message(note)

    reports: list[SetReport] = []
    try:
        for report in run_sets(plans, match.sets if match else None, arguments):
            if match and arguments.baseline:
                position = len(reports)
                report = _with_mismatches(report, position, match, arguments)
            reports.append(report)
            show_notes(report, is_one_set=is_one_set)
            if not arguments.json:
                show_table(report, is_one_set=is_one_set)
    except SignalError as error:
        return error.exit_code
    has_run = any(report.verdicts or report.not_run for report in reports)
    if not has_run and not (arguments.failed or arguments.update_baseline):
        reports = [report.with_failure("nothing ran: no case to run") for report in reports]

    only_set_did_not_run = is_one_set and bool(reports[0].not_run)
    if arguments.json and not only_set_did_not_run:
        show_json(reports, is_one_set=is_one_set)
    _write_reports(reports, notes, arguments)
    is_baseline_ok = True
    if arguments.save_baseline:
        is_baseline_ok = _save_baseline(plans, reports, arguments)
    elif match and arguments.update_baseline:
        is_baseline_ok = _update_baseline(arguments.update_baseline, match, reports)
    _print_ending(reports, is_one_set=is_one_set)
    if not is_baseline_ok or any(report.failures for report in reports):
        return FOUND_PROBLEMS
    return OK


def _run_filter(arguments: argparse.Namespace) -> RunFilter:
    cases = arguments.case or ()
    # Studio Web would name the wrong judge, so a reported run uses only UiPath's own models.
    model_name = "" if arguments.report else arguments.judge_model
    return RunFilter(
        cases=() if arguments.update_baseline else cases,  # an update chooses its cases later
        only_failed=arguments.failed,
        evaluators=arguments.evaluator or (),
        no_judges=arguments.no_judges,
        entry_point=arguments.entrypoint,
        model=ModelChoice(model_name, arguments.base_url),
    )


def _match_baseline(
    plans: Sequence[RunPlan], arguments: argparse.Namespace
) -> BaselineMatch | None:
    path = arguments.baseline or arguments.update_baseline
    if path is None:
        return None
    from evalset._features.gate.baseline_match import match_baseline

    return match_baseline(path, plans, to_update=arguments.update_baseline is not None)


def _plan_update(match: BaselineMatch, arguments: argparse.Namespace) -> list[RunPlan]:
    """Choose the cases to run for an update.

    If --repeat is not given, this also sets it to the usual number of runs in the baseline.
    """
    from evalset._features.gate.baseline_update import outdated_cases, usual_run_count

    arguments.repeat = arguments.repeat or usual_run_count(match.file)
    chosen = find_cases([each.plan.document for each in match.sets], arguments.case or ())
    return [each.plan._replace(cases=outdated_cases(each, chosen)) for each in match.sets]


def _notes_on_other_sets(match: BaselineMatch) -> list[str]:
    files = sorted(saved.file for saved in [*match.others, *match.removed])
    return [f"In the baseline, but not run: {', '.join(files)}"] if files else []


def _with_mismatches(
    report: SetReport, position: int, match: BaselineMatch, arguments: argparse.Namespace
) -> SetReport:
    """Add how the set differs from the baseline. Other sets' differences go in the first report."""
    mismatches = match.sets[position].mismatches()
    if position == 0:
        mismatches += match.other_mismatches()
    report = report._replace(mismatches=mismatches)
    if not arguments.strict:
        return report
    is_filtered = any(saved.skipped_evaluators for saved in match.file.sets)
    return report.with_strict_check(accepting_command(arguments, is_filtered=is_filtered))


def _write_reports(
    reports: Sequence[SetReport], notes: Sequence[str], arguments: argparse.Namespace
) -> None:
    from evalset._features.gate.reports import junit_text, markdown_text

    if arguments.junit:
        write_atomically(arguments.junit, [junit_text(reports, notes).encode()])
    if arguments.markdown:
        write_atomically(arguments.markdown, [markdown_text(reports, notes).encode()])


def _save_baseline(
    plans: Sequence[RunPlan], reports: Sequence[SetReport], arguments: argparse.Namespace
) -> bool:
    """Save the scores as a baseline. Return False, after saying why, if they are not saved."""
    from evalset._features.gate.baseline_update import save_baseline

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


def _update_baseline(path: Path, match: BaselineMatch, reports: Sequence[SetReport]) -> bool:
    """Put the new scores into the baseline. Return False if some cases could not be scored."""
    from evalset._features.gate.baseline_update import update_baseline

    reason = _why_unscored(reports)
    if reason:
        print_message(f"{path}: not updated: {reason}")
        return False
    if not update_baseline(path, match, [report.results for report in reports]):
        print_message(f"{path}: it is up to date")
        return True
    accepted = match.removed_set_mismatches()
    for baseline in match.sets:
        accepted += baseline.mismatches()
    if accepted:
        print_message(f"{path}: accepted {name_mismatches(accepted)}")
    results = _case_results(reports)
    known = pluralize(sum(result.is_failure for result in results), "known failure")
    print_message(f"{path}: updated, after running {pluralize(len(results), 'case')} with {known}")
    return True


def _why_not_saved(reports: Sequence[SetReport], *, has_baseline: bool) -> str:
    if has_baseline and any(report.failures for report in reports):
        return "the gate failed; to accept these scores, save it without --baseline"
    is_scored = any(each.outcome.status is Status.SCORED for each in _case_results(reports))
    reason = _why_unscored(reports)
    if not reason and not is_scored:
        return "no case was scored"
    return reason


def _why_unscored(reports: Sequence[SetReport]) -> str:
    statuses = {result.outcome.status for result in _case_results(reports)}
    if Status.NO_ANSWER in statuses:
        return "some cases have no answer to score again; run them first"
    if Status.EVALUATOR_ERROR in statuses or any(report.not_run for report in reports):
        return "some cases could not be scored; fix them, or leave their evaluator out"
    return ""


def _print_ending(reports: Sequence[SetReport], *, is_one_set: bool) -> None:
    for report in reports:
        # If the runner left no results, that error was printed when it happened.
        failures = report.failures[1:] if report.not_run else report.failures
        for failure in failures:
            print_message(f"{report.file}: {failure}")
    if not is_one_set:
        print_message(_totals_text(reports))
    gaps = not_compared_text(reports)
    if gaps and not any(report.failures for report in reports):
        print_message(f"The gate passed, but not everything was compared: {gaps}.")


def _totals_text(reports: Sequence[SetReport]) -> str:
    sets = pluralize(len(reports), "set")
    failed = [report.file for report in reports if report.failures]
    if failed:
        return f"{len(failed):,} of {sets} failed: {quoted_list(failed)}"
    results = _case_results(reports)
    failing = sum(result.is_failure for result in results)
    unscored = sum(result.outcome.score is None for result in results)
    removed = sum(len(report.removed) for report in reports)
    parts = [sets, pluralize(len(results), "case"), f"{failing:,} failing or flaky"]
    if unscored:
        parts.append(f"{unscored:,} without a score")
    if removed:
        parts.append(f"{removed:,} removed")
    return ", ".join(parts)


def _case_results(reports: Sequence[SetReport]) -> list[CaseResult]:
    results = []
    for report in reports:
        results += report.results.cases
    return results
