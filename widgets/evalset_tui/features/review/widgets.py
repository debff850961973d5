"""The list of sets and cases, and the view of one of them."""

from collections.abc import Callable

from rich.cells import cell_len
from textual import events

from evalset._features.diff.report import SIGNS
from evalset._features.diff.review import ReviewedSet
from evalset_tui.features.review.state import ReviewState
from evalset_tui.ui.cursor_view import CursorView
from evalset_tui.ui.line_view import Line
from evalset_tui.ui.side_by_side import SideBySide
from evalset_tui.ui.wrap import fit, fit_end, fit_name

_STYLES = {"identical": "muted", "changed": "key", "lossy": "warning", "added": "good"}


class Items(CursorView):
    def __init__(self, review: ReviewState, on_move: Callable[[], None]) -> None:
        super().__init__()
        self._review, self._on_move = review, on_move

    def line_count(self) -> int:
        return len(self._review.items)

    def line(self, index: int) -> Line:
        item, room = self._review.items[index], self.columns - 1
        reviewed, case = item
        if reviewed is None:
            spans = [("Summary", "strong")]
        elif case is None:
            word = _status_of(reviewed) if item.has_stops else ""
            room -= len(word) + 1
            name = fit(fit_end(reviewed.name, room), room)
            spans = [(name, "strong"), (f" {word}", _STYLES.get(word, "warning"))]
        else:
            word, style = case.status, _STYLES.get(case.status, "error")
            word = "moved" if word == "changed" and not case.changed else word
            name = fit_name(case.case.label, room - 4 - cell_len(word))
            name_style = "muted" if word == "identical" else "plain"
            spans = [(f" {SIGNS[case.status]} ", style), (name, name_style), (f" {word}", style)]
        return self.item_line(tuple(spans), index == self._review.cursor)

    def follow(self) -> None:
        cursor = self._review.cursor
        self.reveal(range(max(cursor - 1, 0), min(cursor + 2, self.line_count())), cursor)
        self.repaint()

    def reflow(self) -> None:
        self.follow()

    def action_step(self, step: int) -> None:
        self._review.go(self._review.cursor + step)
        self._on_move()

    def clicked(self, line: int, twice: bool) -> None:
        self.action_step(line - self._review.cursor)


def _status_of(reviewed: ReviewedSet) -> str:
    if reviewed.diff is None:
        return "unreadable"
    if reviewed.remark:
        return reviewed.remark.split()[0].rstrip(",")
    if reviewed.diff.changed_evaluators:
        return "evaluators"
    return "lossy" if reviewed.diff.losses else "changed"


class Versions(SideBySide, can_focus=True):
    def __init__(self, on_row: Callable[[int, bool], None]) -> None:
        """`on_row` gets the clicked row, and whether it was a double click."""
        super().__init__()
        self._on_row = on_row

    def on_click(self, event: events.Click) -> None:
        if (line := self.top + event.y) < self.line_count():
            self._on_row(self.row_at(line), event.chain > 1)
