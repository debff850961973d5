"""`evalset check`."""

import argparse
import json
import os
import sys
from collections import Counter, deque
from collections.abc import Iterator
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
    STDIN_NAME,
    emit,
    emit_styled,
    open_set,
    print_error,
    print_message,
)
from evalset._cli.finding_lines import by_file
from evalset._cli.output import add_output_flag
from evalset._cli.progress import show_progress
from evalset._document.discovery import find_sets
from evalset._document.document import Document
from evalset._document.state import NotASetError
from evalset._features.check.checker import Checker, ignored_by, unchecked_evaluators, unknown_code
from evalset._features.check.findings import Finding, findings, unreadable
from evalset._features.check.fixes import Repair
from evalset._model.header import CASES_KEY
from evalset._project.set_files import is_among_sets, json_files, may_be_a_set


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
                for file, opened in _sets(name):
                    if not (arguments.only_sets and _is_other_file(Path(file), opened)):
                        with progress_in(file):
                            check_run.check(file, opened, is_in_folder=name not in (file, STDIN))
            except EvalSetError as error:
                check_run.fail(error)
    check_run.finish()
    if check_run.has_failed:
        return FAILED
    is_bad = check_run.counts["error"] or (arguments.strict and check_run.counts["warning"])
    return FOUND_PROBLEMS if is_bad else OK


def _open_or_error(name: str) -> Document | EvalSetError:
    try:
        return open_set(name)
    except EvalSetError as error:
        if name != STDIN and not os.access(name, os.R_OK):
            raise
        return error


def _is_other_file(path: Path, opened: Document | EvalSetError) -> bool:
    """Is the file neither a set nor a broken set?"""
    if isinstance(opened, Document):
        return False
    if not isinstance(opened, NotASetError):
        return not may_be_a_set(path)
    return not (is_among_sets(path) and f'"{CASES_KEY}" is' in opened.message)


def _sets(name: str) -> Iterator[tuple[str, Document | EvalSetError]]:
    if name == STDIN or not os.path.isdir(name):
        yield STDIN_NAME if name == STDIN else name, _open_or_error(name)
        return
    found = set()
    for path, document, error in find_sets(Path(name)):
        found.add(path)
        yield str(path), document or error or _open_or_error(str(path))
    # A set that lost its list of cases can still be recognised by its folder.
    for path in json_files(Path(name)):
        if path not in found and is_among_sets(path):
            opened = _open_or_error(str(path))
            if isinstance(opened, Document) or f'"{CASES_KEY}" is' in opened.message:
                found.add(path)
                yield str(path), opened
    if not found:
        raise EvalSetError("there is no evaluation set in this folder", file=name)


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

    def _show(self, found: list[Finding]) -> None:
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
