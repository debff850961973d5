"""What the commands that edit a set share: opening it, saving it, and showing what changed."""

import argparse
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._cli.console import STDIN, emit_styled, print_message, wants_colour
from evalset._cli.output import add_output_flag
from evalset._cli.progress import show_progress
from evalset._document.document import Document
from evalset._document.state import State
from evalset._features.check.checker import Checker, Report
from evalset._features.check.findings import CheckFinding, findings
from evalset._features.diff.report import report
from evalset._features.diff.sets import compare_sets

NEEDS_A_FILE = "this command changes a set's file, so it cannot read the set from standard input"


def add_dry_run_flag(parser: argparse.ArgumentParser, *inputs: str) -> None:
    """Add --dry-run and -o. `inputs` are the arguments that name what the command reads."""
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and save nothing")
    add_output_flag(parser, *inputs, needs_dry_run=True)


def open_set_to_edit(name: str) -> Document:
    if name == STDIN:
        raise EvalSetError(NEEDS_A_FILE)
    return Document.open(Path(name))


def save_and_report(document: Document, *, dry_run: bool) -> None:
    """Save the edits. Print what changed, and any new problems."""
    before, after = document.saved, document.state
    if not document.dirty:
        print_message(f"{document.path}: no change")
        return
    with show_progress():
        diff = compare_sets(before, after, document)
        problems = _new_problems(document)
    if not dry_run:
        document.save()

    emit_styled(report(diff, colour=wants_colour()))
    for finding in problems:
        severity = finding.problem.severity
        print_message(f"{document.path}: {severity}: {finding.message} {finding.tags}")
    outcome = "nothing is written" if dry_run else "saved"
    print_message(f"{document.path}: {diff.tally()}; {outcome}")


def _new_problems(document: Document) -> list[CheckFinding]:
    """Check the edited cases, and leave out the problems that they already had."""
    before, after = document.saved, document.state
    edited = [case for case in after.cases if document.is_changed(case)]
    originals = filter(None, (before.case(case.key) for case in edited))
    old_report = _check(document, before.with_cases(list(originals)))
    known = {(key, problem.code, problem.message) for key, problem in old_report.problems()}

    new_problems = []
    for finding in findings(str(document.path), _check(document, after.with_cases(edited))):
        problem = finding.problem
        if finding.case and (finding.case.key, problem.code, problem.message) not in known:
            new_problems.append(finding)
    return new_problems


def _check(document: Document, state: State) -> Report:
    return Checker().run(Document(state, document.path))
