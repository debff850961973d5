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
_SCORE_WIDTH = _CHANGE_WIDTH = 8
_NAME_WIDTHS = range(22, 61)
_COLUMN = range(7, 23)


class ScoreRow(NamedTuple):
    result: CaseResult
    name: str
    status: ResultStatus
    trend: str = ""


class ScoreLines(ItemList):
    """Give it its rows with `show`. `titles` and `means` are the lines above and below it."""

    def __init__(self, on_move: Callable[[], None], on_open: Callable[[], None]) -> None:
        super().__init__(on_move)
        self._on_open = on_open
        self.rows: Sequence[ScoreRow] = ()
        self.titles, self.means = Bar(), Bar()

    def show(self, results: Results, rows: Sequence[ScoreRow], cursor: int) -> None:
        self.rows, self.cursor = rows, cursor
        self._evaluators = results.evaluators
        self._mean, self._change = results.mean_text(), results.mean_change_text
        self._longest_name = max(cell_len(row.name) for row in rows)
        self._score_width = max(_SCORE_WIDTH, *(len(row.status.badge[0]) for row in rows))
        self._change_width = _CHANGE_WIDTH if any(row.result.change_text for row in rows) else 0
        self._trend_width = TREND_LENGTH + 2 if any(row.trend for row in rows) else 0
        self.styles.height = len(rows)
        self.reflow()

    def reflow(self) -> None:
        if not self.rows:
            return
        room = self.columns - _FIXED_WIDTH
        room -= self._score_width + self._change_width + self._trend_width
        shown = self._evaluators[: max(0, room - _NAME_WIDTHS.start) // _COLUMN.start]
        share = min((room - _NAME_WIDTHS.start) // max(len(shown), 1), _COLUMN[-1])
        self._widths = [max(min(cell_len(each.name) + 3, share), _COLUMN.start) for each in shown]
        wanted = min(max(self._longest_name + 1, _NAME_WIDTHS.start), _NAME_WIDTHS[-1])
        self._name_width = max(min(wanted, room - sum(self._widths)), 1)
        titles = [(text, "heading") for text in ("Score", "Change", "Trend", "Case")]
        titles += [(each.title, "heading") for each in shown]
        means = [(self._mean, "strong"), _change(self._change), ("", "plain"), ("Mean", "strong")]
        means += [(score_text(each.value), "strong") for each in shown]
        for bar, cells in ((self.titles, titles), (self.means, means)):
            bar.show([BarItem(((" ", "plain"), *self._aligned(*cells)))])
        self.action_step(0)

    def _aligned(
        self, score: Span, change: Span, trend: Span, name: Span, *scores: Span
    ) -> tuple[Span, ...]:
        cells = (
            (fit_name(text, min(cell_len(text), width - 2)), style, width)
            for (text, style), width in zip(scores, self._widths, strict=False)
        )
        return (
            (score[0].rjust(self._score_width), score[1]),
            (change[0].rjust(_CHANGE_WIDTH)[: self._change_width], change[1]),
            (trend[0].rjust(self._trend_width)[: self._trend_width] + "  ", trend[1]),
            (fit_name(name[0], self._name_width), name[1]),
            *((" " * (width - cell_len(text)) + text, style) for text, style, width in cells),
        )

    def line_count(self) -> int:
        return len(self.rows)

    def line(self, index: int) -> Line:
        result, name, status, trend = self.rows[index]
        near = tuple(row.name for row in self.rows[max(index - 1, 0) : index + 2])
        by_id = {score.evaluator: score.value for score in result.outcome.scores}
        values = (by_id.get(each.evaluator) for each in self._evaluators)
        spans = self._aligned(
            status.badge,
            _change(result.change_text),
            (trend, "muted"),
            (fit_among(name, self._name_width, near), "plain"),
            *((score_text(value), "muted" if value == 100 else "plain") for value in values),
        )
        stale = (" stale" if status.stale_reason else "", "warning")
        return self.item_line((*spans, stale), index == self.cursor)

    def clicked(self, line: int, twice: bool) -> None:
        super().clicked(line, twice)
        if twice:
            self._on_open()


def _change(text: str) -> Span:
    return text, {"+": "good", "-": "error"}.get(text[:1], "plain")
