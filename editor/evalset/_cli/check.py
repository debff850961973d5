"""`evalset check`."""

import argparse
import json
import os
import sys
from collections import Counter, deque
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.progress import progress_in
from evalset._base.settings import load_settings
from evalset._base.text import one_line, pluralize
from evalset._cli.console import (
    FAILED,
    FOUND_PROBLEMS,
    OK,
    STDIN,
    emit,
    emit_styled,
    print_error,
    print_message,
)
from evalset._cli.finding_lines import by_file
from evalset._cli.output import add_output_flag
from evalset._cli.progress import show_progress
from evalset._cli.set_paths import is_folder, sets_at
from evalset._document.discovery import is_other_json
from evalset._document.document import Document
from evalset._document.state import NotASetError
from evalset._features.check.checker import Checker, ignored_by, unchecked_evaluators, unknown_code
from evalset._features.check.findings import CheckFinding, findings, unreadable
from evalset._features.check.fixes import Repair, update_code
from evalset._project.set_files import may_be_a_set


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        default=["."],
        help="a set, a folder of sets, or - for standard input; by default, this folder",
    )
    parser.add_argument(
        "--fix",
        action="store_true",
        help="fix the findings that are marked (fixable), and save the files",
    )
    parser.add_argument("--strict", action="store_true", help="exit with 1 on warnings too")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    parser.add_argument(
        "--only-sets",
        action="store_true",
        help="skip files that are not sets, even if you name them; for commit hooks",
    )
    parser.add_argument(
        "--ignore",
        metavar="CODE",
        action="append",
        default=[],
        help="turn off the rule with this code, such as duplicate-name; repeat the option, or "
        "separate codes with commas",
    )
    add_output_flag(parser, "paths")


def run(arguments: argparse.Namespace) -> int:
    codes = [code for listed in arguments.ignore for code in listed.replace(",", " ").split()]
    if unknown := unknown_code(codes):
        raise EvalSetError(unknown[1])
    if arguments.fix and STDIN in arguments.paths:
        raise EvalSetError("standard input cannot be fixed in place")
    check_run = _CheckRun({*codes, *ignored_by(load_settings())}, arguments.fix, arguments.json)
    with show_progress():
        for name in arguments.paths:
            try:
                for file, opened in sets_at(name):
                    if isinstance(opened, EvalSetError) and _cannot_be_read(name):
                        raise opened
                    if not (arguments.only_sets and _is_other_file(Path(file), opened)):
                        with progress_in(file):
                            check_run.check(file, opened, is_in_folder=is_folder(name))
            except EvalSetError as error:
                check_run.fail(error)
    check_run.finish()
    if check_run.has_failed:
        return FAILED
    is_bad = check_run.counts["error"] or (arguments.strict and check_run.counts["warning"])
    return FOUND_PROBLEMS if is_bad else OK


def _cannot_be_read(name: str) -> bool:
    return name != STDIN and not os.access(name, os.R_OK)


def _is_other_file(path: Path, opened: Document | EvalSetError) -> bool:
    """Is the file neither a set nor a broken set?"""
    if isinstance(opened, Document):
        return False
    if isinstance(opened, NotASetError):
        return is_other_json(path, opened)
    return not may_be_a_set(path)


class _CheckRun:
    def __init__(self, ignored: set[str], should_fix: bool, as_json: bool) -> None:
        self._ignored, self._should_fix, self._as_json = ignored, should_fix, as_json
        self.counts: Counter[str] = Counter()
        self.has_failed = False
        self._rows: list[object] = []
        self._seen: set[object] = set()

    def fail(self, error: EvalSetError) -> None:
        print_error(error)
        self.has_failed = True

    def check(self, name: str, opened: Document | EvalSetError, *, is_in_folder: bool) -> None:
        if not self._is_new(os.path.realpath(name)):
            return
        self.counts["set"] += 1
        if isinstance(opened, EvalSetError):
            self._show([] if "unreadable" in self._ignored else [unreadable(name, opened)])
            return
        checker = Checker(self._ignored, all_evaluators=is_in_folder)
        report = checker.run(opened)
        if self._should_fix and any(each.problem.is_fixable for each in report.problems()):
            try:
                self._fix(name, opened, checker)
                report = checker.report or report
            except EvalSetError as error:
                self.fail(error)
        self._show(findings(name, report))
        if unchecked := unchecked_evaluators(opened):
            print_message(f"{name}: note: {unchecked}")

    def _fix(self, name: str, document: Document, checker: Checker) -> None:
        repair = Repair(document, checker)
        deque(repair.steps(), 0)
        assert checker.report is not None
        for file in update_code(document, [each.problem for each in checker.report.problems()]):
            self.counts["fixed"] += 1
            print_message(f"{name}: updated {file.name}")
            deque(checker.steps(document, repair.state), 0)
        if not repair.count:
            return
        # Mark the fixed cases as unedited, so that saving keeps their dates.
        cases = [case._replace(origin=case.node) for case in repair.state.cases]
        with document.edit("Fix") as transaction:
            transaction.state = repair.state.with_cases(cases)
        document.save()
        self.counts["fixed"] += repair.count
        print_message(f"{name}: fixed {pluralize(repair.count, 'problem')}")

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _show(self, found: list[CheckFinding]) -> None:
        # Sets share their evaluators, so report each problem in one only once.
        found = [each for each in found if not each.problem.file or self._is_new(each.problem)]
        self.counts.update(each.problem.severity for each in found)
        self.counts["fixable"] += sum(each.problem.is_fixable for each in found)
        if self._as_json:
            self._rows += [each.as_json() for each in found]
        elif sys.stdout.isatty():
            emit_styled(by_file(found))
        else:
            emit(one_line(str(each)) + "\n" for each in found)

    def finish(self) -> None:
        counts = self.counts
        if self._as_json:
            totals = {"sets": "set", "errors": "error", "warnings": "warning", "fixed": "fixed"}
            summary = {key: counts[kind] for key, kind in totals.items()}
            emit([json.dumps({**summary, "findings": self._rows}, indent=2), "\n"])
        elif counts["set"]:
            amounts = [pluralize(counts[k], k) for k in ("error", "warning") if counts[k]]
            advice = f" {counts['fixable']:,} fixable with --fix." if counts["fixable"] else ""
            outcome = ", ".join(amounts) or "no problems"
            print_message(f"Checked {pluralize(counts['set'], 'set')}: {outcome}.{advice}")
