"""A table of cases and their scores, with a cursor."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from evalset._base.styled import Span
from evalset._features.runs.results import CaseResult, Results, score_text
from evalset_tui.features.runs.status import TREND_LENGTH, ResultStatus
from evalset_tui.ui.bar import Bar, BarItem
from evalset_tui.ui.line_view import ItemList, Line
from evalset_tui.ui.wrap import fit_among, fit_name

_FIXED_WIDTH = 9  # the gutter, a gap and the word "stale"
_SCORE_WIDTH = 8
_CHANGE_WIDTH = 8
_MIN_NAME_WIDTH = 22
_MAX_NAME_WIDTH = 60
_MIN_EVALUATOR_WIDTH = 7
_MAX_EVALUATOR_WIDTH = 22


class ScoreRow(NamedTuple):
    result: CaseResult
    name: str
    status: ResultStatus
    trend: str = ""


class ScoreLines(ItemList):
    """The table, which `show` fills. `titles` and `means` are the lines above and below it.

    It draws only the visible rows, because a run can have thousands of cases.
    """

    def __init__(self, on_move: Callable[[], None], on_open: Callable[[], None]) -> None:
        super().__init__(on_move)
        self._on_open = on_open
        self.rows: Sequence[ScoreRow] = ()
        self.titles = Bar()
        self.means = Bar()

    def show(self, results: Results, rows: Sequence[ScoreRow], cursor: int) -> None:
        self.rows = rows
        self.cursor = cursor
        self._evaluators = results.evaluators
        self._mean = results.mean_text()
        self._mean_change = results.mean_change_text
        self._longest_name = max(cell_len(row.name) for row in rows)
        badges = [row.status.badge for row in rows]
        longest_badge = max(len(text) for text, _ in badges)
        self._score_width = max(longest_badge, _SCORE_WIDTH)
        self._change_width = _CHANGE_WIDTH if any(row.result.change_text for row in rows) else 0
        self._trend_width = TREND_LENGTH + 2 if any(row.trend for row in rows) else 0
        self.styles.height = len(rows)
        self.reflow()

    def reflow(self) -> None:
        if not self.rows:
            return
        self._choose_widths()
        self._show_titles_and_means()
        self.action_step(0)  # scrolls back to the cursor

    def _choose_widths(self) -> None:
        """Share the room between the name and as many evaluators as fit."""
        room = self.columns - _FIXED_WIDTH
        room -= self._score_width + self._change_width + self._trend_width
        room_for_evaluators = max(room - _MIN_NAME_WIDTH, 0)
        fitting = room_for_evaluators // _MIN_EVALUATOR_WIDTH
        self._shown_evaluators = self._evaluators[:fitting]

        self._evaluator_widths = []
        for evaluator in self._shown_evaluators:
            equal_share = room_for_evaluators // len(self._shown_evaluators)
            width = min(cell_len(evaluator.name) + 3, equal_share, _MAX_EVALUATOR_WIDTH)
            self._evaluator_widths.append(max(width, _MIN_EVALUATOR_WIDTH))

        wanted = max(self._longest_name + 1, _MIN_NAME_WIDTH)
        room_for_name = room - sum(self._evaluator_widths)
        self._name_width = max(min(wanted, _MAX_NAME_WIDTH, room_for_name), 1)

    def _show_titles_and_means(self) -> None:
        titles = self._aligned(
            score=("Score", "heading"),
            change=("Change", "heading"),
            trend=("Trend", "heading"),
            name=("Case", "heading"),
            by_evaluator=[(evaluator.title, "heading") for evaluator in self._shown_evaluators],
        )
        means = self._aligned(
            score=(self._mean, "strong"),
            change=_change_span(self._mean_change),
            trend=("", "plain"),
            name=("Mean", "strong"),
            by_evaluator=[(score_text(mean.value), "strong") for mean in self._shown_evaluators],
        )
        gutter = (" ", "plain")
        self.titles.show([BarItem((gutter, *titles))])
        self.means.show([BarItem((gutter, *means))])

    def _aligned(
        self, score: Span, change: Span, trend: Span, name: Span, by_evaluator: Sequence[Span]
    ) -> list[Span]:
        """Pad or cut the cells of one line to their columns. A column of width 0 is hidden."""
        text, style = score
        spans = [(text.rjust(self._score_width), style)]
        text, style = change
        spans.append((text.rjust(_CHANGE_WIDTH)[: self._change_width], style))
        text, style = trend
        spans.append((text.rjust(self._trend_width)[: self._trend_width] + "  ", style))
        text, style = name
        spans.append((fit_name(text, self._name_width), style))
        for (text, style), width in zip(by_evaluator, self._evaluator_widths, strict=True):
            fitted = fit_name(text, min(cell_len(text), width - 2))
            padding = " " * (width - cell_len(fitted))
            spans.append((padding + fitted, style))
        return spans

    def line_count(self) -> int:
        return len(self.rows)

    def line(self, index: int) -> Line:
        result, name, status, trend = self.rows[index]
        nearby_names = tuple(row.name for row in self.rows[max(index - 1, 0) : index + 2])
        values = {score.evaluator: score.value for score in result.outcome.scores}
        by_evaluator = []
        for evaluator in self._shown_evaluators:
            value = values.get(evaluator.evaluator)
            style = "muted" if value == 100 else "plain"
            by_evaluator.append((score_text(value), style))
        spans = self._aligned(
            score=status.badge,
            change=_change_span(result.change_text),
            trend=(trend, "muted"),
            name=(fit_among(name, self._name_width, nearby_names), "plain"),
            by_evaluator=by_evaluator,
        )
        spans.append((" stale" if status.stale_reason else "", "warning"))
        return self.item_line(tuple(spans), index == self.cursor)

    def clicked(self, line: int, twice: bool) -> None:
        super().clicked(line, twice)
        if twice:
            self._on_open()


def _change_span(text: str) -> Span:
    if text.startswith("+"):
        return text, "good"
    if text.startswith("-"):
        return text, "error"
    return text, "plain"
