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
_LOOKS: dict[str, Span] = {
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
        if self.stale_reason:
            return "(?)" if self.grade == "no expectation" else f"({self.verdict})", "muted"
        sign, style = _LOOKS[self.grade]
        return sign + self.verdict, style

    @property
    def short_badge(self) -> Span:
        """For the list of cases, where the name needs the room."""
        text, style = self.badge
        shorter = {"no expectation": "?", "flaky": "✗ flaky"}
        return text if self.stale_reason else shorter.get(self.grade, text), style

    @property
    def needs_attention(self) -> bool:
        return self.grade != "passed" and not self.stale_reason


def trend_bars(scores: Sequence[float]) -> str:
    """A bar for each of the last scores, oldest first. Only 100 gets a full one."""
    shown = scores[-TREND_LENGTH:] if len(scores) > 1 else ()
    return "".join("█" if each >= 100 else _BARS[int(each * len(_BARS) / 100)] for each in shown)


def summary_status(counts: Counter[str]) -> Span:
    """`counts` are by grade, or "stale". Passes are named only if there is nothing else."""
    failing = counts["failed"] + counts["flaky"]
    facts = [f"✗ {failing:,} failing"] if failing else []
    if counts["flaky"]:
        facts[0] += f" ({counts['flaky']:,} flaky)"
    others = ("no expectation", "not scored", "stale")
    facts += [f"{counts[label]:,} {label}" for label in others if counts[label]]
    if not facts:
        return f"{counts['passed']:,} passing" if counts["passed"] else "", "good"
    return ", ".join(facts), "error" if failing else "warning"


def time_text(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S}"
