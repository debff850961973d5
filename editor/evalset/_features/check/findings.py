"""Problems with their file and line, as the command prints them."""

import os
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.line_finder import LineFinder
from evalset._document.state import DocumentCase
from evalset._features.check.checker import Report
from evalset._features.check.problem import Problem, place_in_case, quoted
from evalset._json.values import JsonObject, path_text


class CheckFinding(NamedTuple):
    file: str
    line: int
    case: DocumentCase | None
    problem: Problem

    @property
    def message(self) -> str:
        """The problem's message, which starts with its place if it is in a case."""
        if not self.case:
            return self.problem.message
        place = place_in_case(f"case {quoted(self.case.label)}", self.problem.path)
        return f"{place}: {self.problem.message}"

    @property
    def tags(self) -> str:
        return f"[{self.problem.code}]" + (" (fixable)" if self.problem.is_fixable else "")

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.problem.severity}: {self.message} {self.tags}"

    def as_json(self) -> JsonObject:
        problem, case = self.problem, self.case
        return {
            "file": self.file,
            "line": self.line,
            "severity": problem.severity,
            "code": problem.code,
            "message": problem.message,
            "case": case.name if case else None,
            "caseId": case.id if case else None,
            "path": path_text(problem.path),
            "fixable": problem.is_fixable,
        }


def unreadable(name: str, error: EvalSetError) -> CheckFinding:
    problem = Problem("unreadable", path=(), message=error.message)
    return CheckFinding(name, error.line or 1, case=None, problem=problem)


def findings(name: str, report: Report) -> list[CheckFinding]:
    """List the findings of the set `name`, sorted by line. Those in its own file come first."""
    problems = report.problems()
    if not problems:
        return []
    line_finder = LineFinder(report.state)
    found = []
    for key, problem in problems:
        if problem.file:
            file = _evaluator_path(name, problem.file)
            found.append(CheckFinding(file, problem.line or 1, case=None, problem=problem))
        else:
            line = line_finder.line(key, problem.path)
            found.append(CheckFinding(name, line, report.state.case(key), problem))
    return sorted(found, key=lambda finding: (finding.file != name, finding.file, finding.line))


def _evaluator_path(set_name: str, evaluator: Path) -> str:
    """Return the path to show for an evaluator. It is relative if the set's path is."""
    parent = os.path.join(os.path.dirname(set_name), os.pardir)
    return os.path.normpath(os.path.join(parent, evaluator.parent.name, evaluator.name))
