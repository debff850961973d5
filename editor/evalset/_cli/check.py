"""`evalset check`."""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from shutil import get_terminal_size
from textwrap import wrap

from evalset._base.errors import EvalSetError
from evalset._base.progress import progress_in
from evalset._base.settings import load_settings
from evalset._base.styled import StyledLine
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
from evalset._cli.output import add_output_flag
from evalset._cli.progress import show_progress
from evalset._cli.set_paths import is_folder, sets_at
from evalset._document.discovery import is_other_json
from evalset._document.document import Document
from evalset._document.state import NotASetError
from evalset._features.check.checker import (
    Checker,
    ignored_codes,
    unchecked_evaluators_note,
    unknown_code,
)
from evalset._features.check.findings import CheckFinding, findings, unreadable
from evalset._features.check.fixes import Repair, update_code
from evalset._project.set_files import may_be_a_set

_LABELS = {"error": ("✗ error  ", "red"), "warning": ("! warning", "yellow")}
_NARROWEST_MESSAGE = 30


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
    codes = " ".join(arguments.ignore).replace(",", " ").split()
    unknown = unknown_code(codes)
    if unknown:
        _, message = unknown
        raise EvalSetError(message)
    if arguments.fix and STDIN in arguments.paths:
        raise EvalSetError("standard input cannot be fixed in place")
    ignored = {*codes, *ignored_codes(load_settings())}
    check_run = _CheckRun(ignored, should_fix=arguments.fix, as_json=arguments.json)
    with show_progress():
        for name in arguments.paths:
            try:
                _check_sets_at(name, check_run, only_sets=arguments.only_sets)
            except EvalSetError as error:
                check_run.fail(error)
    check_run.finish()
    if check_run.has_failed:
        return FAILED
    if check_run.counts["error"] or (arguments.strict and check_run.counts["warning"]):
        return FOUND_PROBLEMS
    return OK


def _check_sets_at(name: str, check_run: "_CheckRun", *, only_sets: bool) -> None:
    for file, opened in sets_at(name):
        if isinstance(opened, EvalSetError) and _cannot_be_read(name):
            raise opened  # A missing or forbidden path is an error of the command, not a finding.
        if only_sets and _is_other_file(Path(file), opened):
            continue
        with progress_in(file):
            check_run.check(file, opened, is_in_folder=is_folder(name))


def _cannot_be_read(name: str) -> bool:
    return name != STDIN and not os.access(name, os.R_OK)


def _is_other_file(path: Path, opened: Document | EvalSetError) -> bool:
    """Tell whether the file is neither a set nor a broken set."""
    if isinstance(opened, Document):
        return False
    if isinstance(opened, NotASetError):
        return is_other_json(path, opened)
    return not may_be_a_set(path)


def _run_to_end(steps: Iterable[object]) -> None:
    for _ in steps:
        pass


class _CheckRun:
    """Checks sets one after another, prints their findings, and counts them for the summary."""

    def __init__(self, ignored: set[str], *, should_fix: bool, as_json: bool) -> None:
        self._ignored = ignored
        self._should_fix = should_fix
        self._as_json = as_json
        self.counts: Counter[str] = Counter()
        self.has_failed = False
        self._json_findings: list[object] = []
        self._seen: set[object] = set()  # real paths of sets, and problems of evaluator files

    def fail(self, error: EvalSetError) -> None:
        print_error(error)
        self.has_failed = True

    def check(self, name: str, opened: Document | EvalSetError, *, is_in_folder: bool) -> None:
        if not self._add_if_new(os.path.realpath(name)):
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
        unchecked = unchecked_evaluators_note(opened)
        if unchecked:
            print_message(f"{name}: note: {unchecked}")

    def _fix(self, name: str, document: Document, checker: Checker) -> None:
        repair = Repair(document, checker)
        _run_to_end(repair.steps())
        assert checker.report is not None
        problems = [each.problem for each in checker.report.problems()]
        for file in update_code(document, problems):
            self.counts["fixed"] += 1
            print_message(f"{name}: updated {file.name}")
            _run_to_end(checker.steps(document, repair.state))
        if not repair.count:
            return
        # Mark the fixed cases as unedited, so that saving keeps their dates.
        cases = [case._replace(origin=case.node) for case in repair.state.cases]
        with document.edit("Fix") as transaction:
            transaction.state = repair.state.with_cases(cases)
        document.save()
        self.counts["fixed"] += repair.count
        print_message(f"{name}: fixed {pluralize(repair.count, 'problem')}")

    def _add_if_new(self, key: object) -> bool:
        """Remember a file or a problem, and tell whether it is seen for the first time."""
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _show(self, found: list[CheckFinding]) -> None:
        # Sets share their evaluators, so a problem in an evaluator is reported only once.
        found = [each for each in found if not each.problem.file or self._add_if_new(each.problem)]
        self.counts.update(each.problem.severity for each in found)
        self.counts["fixable"] += sum(each.problem.is_fixable for each in found)
        if self._as_json:
            self._json_findings += [each.as_json() for each in found]
        elif sys.stdout.isatty():
            emit_styled(_terminal_lines(found))
        else:
            emit(one_line(str(each)) + "\n" for each in found)

    def finish(self) -> None:
        counts = self.counts
        if self._as_json:
            report = {
                "sets": counts["set"],
                "errors": counts["error"],
                "warnings": counts["warning"],
                "fixed": counts["fixed"],
                "findings": self._json_findings,
            }
            emit([json.dumps(report, indent=2), "\n"])
        elif counts["set"]:
            amounts = []
            for severity in ("error", "warning"):
                if counts[severity]:
                    amounts.append(pluralize(counts[severity], severity))
            advice = f" {counts['fixable']:,} fixable with --fix." if counts["fixable"] else ""
            outcome = ", ".join(amounts) or "no problems"
            print_message(f"Checked {pluralize(counts['set'], 'set')}: {outcome}.{advice}")


def _terminal_lines(found: list[CheckFinding]) -> Iterator[StyledLine]:
    """Yield each file's name once, and then its findings."""
    for file, group in groupby(found, lambda finding: finding.file):
        yield [(one_line(file), "bold")]
        for finding in group:
            yield from _finding_lines(finding)
        yield []


def _finding_lines(finding: CheckFinding) -> Iterator[StyledLine]:
    """Wrap a finding's message beside its line number and its severity."""
    margin = [(f"{finding.line:>6}  ", "dim"), _LABELS[finding.problem.severity], ("  ", "")]
    indent = sum(len(text) for text, _ in margin)
    width = max(get_terminal_size().columns - indent - 1, _NARROWEST_MESSAGE)
    texts = wrap(one_line(finding.message), width, break_on_hyphens=False)
    lines = [[(text, "")] for text in texts]
    if len(f"{texts[-1]} {finding.tags}") <= width:
        lines[-1].append((f" {finding.tags}", "dim"))
    else:
        lines.append([(finding.tags, "dim")])

    yield [*margin, *lines[0]]
    for line in lines[1:]:
        yield [(" " * indent, ""), *line]
