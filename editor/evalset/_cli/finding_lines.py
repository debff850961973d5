"""Findings as `evalset check` shows them in a terminal."""

from collections.abc import Iterator
from itertools import groupby
from shutil import get_terminal_size
from textwrap import wrap

from evalset._base.styled import StyledLine
from evalset._base.text import one_line
from evalset._features.check.findings import CheckFinding

_LABELS = {"error": ("✗ error  ", "red"), "warning": ("! warning", "yellow")}
_NARROWEST_MESSAGE = 30


def by_file(found: list[CheckFinding]) -> Iterator[StyledLine]:
    """Each file's name once, then its findings, wrapped beside their lines."""
    for file, group in groupby(found, lambda each: each.file):
        yield [(one_line(file), "bold")]
        for finding in group:
            yield from _finding_lines(finding)
        yield []


def _finding_lines(finding: CheckFinding) -> Iterator[StyledLine]:
    margin = [(f"{finding.line:>6}  ", "dim"), _LABELS[finding.problem.severity], ("  ", "")]
    indent = sum(len(text) for text, _ in margin)
    width = max(get_terminal_size().columns - indent - 1, _NARROWEST_MESSAGE)
    lines = [
        [(text, "")] for text in wrap(one_line(finding.message), width, break_on_hyphens=False)
    ]
    if len(f"{lines[-1][0][0]} {finding.tags}") <= width:
        lines[-1].append((f" {finding.tags}", "dim"))
    else:
        lines.append([(finding.tags, "dim")])
    for number, line in enumerate(lines):
        yield [(" " * indent, ""), *line] if number else [*margin, *line]
