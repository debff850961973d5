"""The review's two panes: the list of sets and cases, and both versions of one of them."""

from collections.abc import Callable

from textual import events

from evalset._base.styled import Span
from evalset._features.diff.report import SIGNS
from evalset._features.diff.review import ReviewedSet
from evalset._features.diff.sets import CaseDiff
from evalset_tui.features.review.state import ReviewState
from evalset_tui.ui.line_view import CursorView, Line
from evalset_tui.ui.side_by_side import SideBySide
from evalset_tui.ui.wrap import fit_among

_STYLES = {"identical": "muted", "changed": "key", "lossy": "warning", "added": "good"}
_USUAL_FOLDERS = ("evals", "evaluations", "eval-sets")


class ReviewList(CursorView):
    def __init__(self, review: ReviewState, on_move: Callable[[], None]) -> None:
        super().__init__()
        self._review = review
        self._on_move = on_move

    def line_count(self) -> int:
        return len(self._review.items)

    def line(self, index: int) -> Line:
        item = self._review.items[index]
        room = self.columns - 1
        spans: tuple[Span, ...]
        if item.reviewed is None:
            spans = (("Summary", "strong"),)
        elif item.case is None:
            status = _set_status(item.reviewed) if item.has_stops else ""
            spans = self._set_spans(item.reviewed, status, room)
        else:
            spans = self._case_spans(item.case, index, room)
        return self.item_line(spans, index == self._review.cursor)

    def _set_spans(self, reviewed: ReviewedSet, status: str, room: int) -> tuple[Span, ...]:
        all_names = tuple(short_name(other) for other in self._review.sets)
        name = fit_among(short_name(reviewed), room - len(status) - 1, all_names)
        return (name, "strong"), (f" {status}", _STYLES.get(status, "warning"))

    def _case_spans(self, case: CaseDiff, index: int, room: int) -> tuple[Span, ...]:
        sign = f" {SIGNS[case.status]} "
        status = _case_status(case)
        style = _STYLES.get(case.status, "error")
        room -= len(sign)
        if status:
            room -= len(status) + 1
        nearby = self._review.items[max(index - 1, 0) : index + 2]
        nearby_names = tuple(item.case.case.label for item in nearby if item.case)
        name = fit_among(case.case.label, room, nearby_names)
        is_dimmed = not status and self._review.baseline.kind != "conversion"
        name_style = "muted" if is_dimmed else "plain"
        return (sign, style), (name, name_style), (f" {status}", style)

    def follow(self) -> None:
        """Scroll so that the cursor and its neighbours are visible."""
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


def short_name(reviewed: ReviewedSet) -> str:
    """Name a set by its file and the nearest folder that does not have a standard name.

    The folder is needed because the sets of different agents often have the same file name.
    """
    *folders, file = reviewed.name.split("/")
    for folder in reversed(folders):
        if folder not in _USUAL_FOLDERS:
            return f"{folder}/{file}"
    return file


def _case_status(case: CaseDiff) -> str:
    if case.status == "identical":
        return ""  # its sign says so, and names need the room
    if case.status == "changed" and not case.changed_rows:
        return "moved"
    return case.status


def _set_status(reviewed: ReviewedSet) -> str:
    if reviewed.diff is None:
        return "error"
    if reviewed.remark:
        return reviewed.remark.split()[0].rstrip(",")  # its first word, such as "new" or "renamed"
    if reviewed.diff.changed_evaluators:
        return "evaluators"
    return "lossy" if reviewed.diff.losses else "changed"


class Versions(SideBySide, can_focus=True):
    def __init__(self, on_row: Callable[[int, bool], None], on_width: Callable[[], None]) -> None:
        """Set up the pane. `on_row` gets the clicked row, and whether it was a double click."""
        super().__init__()
        self._on_row = on_row
        self._on_width = on_width

    def reflow(self) -> None:
        super().reflow()
        self.call_later(self._on_width)

    def on_click(self, event: events.Click) -> None:
        line = self.top + event.y
        if line < self.line_count():
            self._on_row(self.row_at(line), event.chain > 1)
