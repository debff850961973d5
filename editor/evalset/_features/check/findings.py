"""Problems with their file and line, as the command prints them."""

import os
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.line_finder import LineFinder
from evalset._document.state import Case
from evalset._features.check.checker import Report
from evalset._features.check.problem import Problem, place_in_case, quoted
from evalset._json.values import JsonObject, path_text


class Finding(NamedTuple):
    file: str
    line: int
    case: Case | None
    problem: Problem

    def __str__(self) -> str:
        problem = self.problem
        subject = f"case {quoted(self.case.label)}" if self.case else ""
        place = ", ".join(filter(None, (subject, self.case and place_in_case(problem.path))))
        message = f"{place}: {problem.message}" if place else problem.message
        tail = f"[{problem.code}]" + (" (fixable)" if problem.is_fixable else "")
        return f"{self.file}:{self.line}: {problem.severity}: {message} {tail}"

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


def unreadable(name: str, error: EvalSetError) -> Finding:
    return Finding(name, error.line or 1, None, Problem("unreadable", (), error.message))


def findings(name: str, report: Report) -> list[Finding]:
    """By line, the set's own file first."""
    if not (report.errors or report.warnings):
        return []
    lines, placed = LineFinder(report.state), []
    for key, problems in report.found.items():
        case = report.state.case(key)
        for problem in problems:
            if problem.file is None:
                placed.append(Finding(name, lines.line(key, problem.path), case, problem))
            else:
                placed.append(
                    Finding(_beside(name, problem.file), problem.line or 1, None, problem)
                )
    return sorted(placed, key=lambda each: (each.file != name, each.file, each.line))


def _beside(set_name: str, evaluator: Path) -> str:
    """An evaluator's path, relative if the set's was."""
    up = os.path.join(os.path.dirname(set_name), os.pardir)
    return os.path.normpath(os.path.join(up, evaluator.parent.name, evaluator.name))
