"""How a case's last result is shown: its sign, its colour and its trend."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from evalset._base.styled import Span

if TYPE_CHECKING:
    from evalset._features.runs.results import CaseResult, Grade

ACTUAL = ("+actual",)  # the path of the heading above the answer
TREND_LENGTH = 10
CASE_EDITED = "the case was edited"
EVALUATORS_CHANGED = "its evaluators changed"
UNKNOWN_CHANGE = "the case or its evaluators changed"
PARTLY_SCORED = "only some of its evaluators ran"

_BARS = "▁▂▃▄▅▆▇"
# By grade: the sign before the verdict, and the style of both.
_SIGN_AND_STYLE: dict[str, Span] = {
    "passed": ("", "good"),
    "failed": ("✗ ", "error"),
    "flaky": ("✗ flaky ", "error"),
    "no expectation": ("? ", "warning"),
    "not scored": ("! ", "warning"),
}


class ResultStatus(NamedTuple):
    grade: Grade
    verdict: str
    stale_reason: str = ""  # empty if the result is current

    @classmethod
    def of(cls, result: CaseResult, stale_reason: str = "") -> ResultStatus:
        return cls(result.grade, result.outcome.verdict, stale_reason)

    @property
    def badge(self) -> Span:
        if not self.stale_reason:
            sign, style = _SIGN_AND_STYLE[self.grade]
            return sign + self.verdict, style
        if self.grade == "no expectation":
            return "(?)", "muted"
        return f"({self.verdict})", "muted"

    @property
    def short_badge(self) -> Span:
        """The badge for the list of cases, where the name needs the room."""
        text, style = self.badge
        if self.stale_reason:
            return text, style
        shorter = {"no expectation": "?", "flaky": "✗ flaky"}
        return shorter.get(self.grade, text), style

    @property
    def needs_attention(self) -> bool:
        return self.grade != "passed" and not self.stale_reason


def trend_bars(scores: Sequence[float]) -> str:
    """Draw a bar for each of the last scores, oldest first. Only 100 gets a full bar."""
    if len(scores) < 2:
        return ""
    bars = ""
    for score in scores[-TREND_LENGTH:]:
        if score >= 100:
            bars += "█"
        else:
            bars += _BARS[int(score * len(_BARS) / 100)]
    return bars


def summary_status(counts: Counter[str]) -> Span:
    """Describe how many cases have each grade, and how many are stale.

    Passing cases are mentioned only if there is nothing else to report.
    """
    parts = []
    failing = counts["failed"] + counts["flaky"]
    if counts["flaky"]:
        parts.append(f"✗ {failing:,} failing ({counts['flaky']:,} flaky)")
    elif failing:
        parts.append(f"✗ {failing:,} failing")
    for label in ("no expectation", "not scored", "stale"):
        if counts[label]:
            parts.append(f"{counts[label]:,} {label}")

    if parts:
        style = "error" if failing else "warning"
        return ", ".join(parts), style
    if counts["passed"]:
        return f"{counts['passed']:,} passing", "good"
    return "", "good"


def time_text(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S}"
