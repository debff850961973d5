"""The review's two panes: the list of sets and cases, and both versions of one of them."""

from collections.abc import Callable

from textual import events

from evalset._features.diff.report import SIGNS
from evalset._features.diff.review import ReviewedSet
from evalset_tui.features.review.state import ReviewState
from evalset_tui.ui.line_view import CursorView, Line
from evalset_tui.ui.side_by_side import SideBySide
from evalset_tui.ui.wrap import fit_among

_STYLES = {"identical": "muted", "changed": "key", "lossy": "warning", "added": "good"}
_USUAL_FOLDERS = ("evals", "evaluations", "eval-sets")


class ReviewList(CursorView):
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
            others = tuple(map(short_name, self._review.sets))
            name = fit_among(short_name(reviewed), room - len(word) - 1, others)
            spans = [(name, "strong"), (f" {word}", _STYLES.get(word, "warning"))]
        else:
            word, style = case.status, _STYLES.get(case.status, "error")
            word = "moved" if word == "changed" and not case.changed else word
            word = "" if word == "identical" else word  # its sign says so, and names need the room
            near = self._review.items[max(index - 1, 0) : index + 2]
            others = tuple(each.case.case.label for each in near if each.case)
            name = fit_among(case.case.label, room - (4 + len(word) if word else 3), others)
            is_dimmed = not word and self._review.baseline.kind != "conversion"
            name_style = "muted" if is_dimmed else "plain"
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


def short_name(reviewed: ReviewedSet) -> str:
    """The file and the nearest folder that says whose it is: agents name their sets alike."""
    *folders, file = reviewed.name.split("/")
    return "/".join([*[each for each in folders if each not in _USUAL_FOLDERS][-1:], file])


def _status_of(reviewed: ReviewedSet) -> str:
    if reviewed.diff is None:
        return "error"
    if reviewed.remark:
        return reviewed.remark.split()[0].rstrip(",")
    if reviewed.diff.changed_evaluators:
        return "evaluators"
    return "lossy" if reviewed.diff.losses else "changed"


class Versions(SideBySide, can_focus=True):
    def __init__(self, on_row: Callable[[int, bool], None], on_width: Callable[[], None]) -> None:
        """`on_row` gets the clicked row, and whether it was a double click."""
        super().__init__()
        self._on_row, self._on_width = on_row, on_width

    def reflow(self) -> None:
        super().reflow()
        self.call_later(self._on_width)

    def on_click(self, event: events.Click) -> None:
        if (line := self.top + event.y) < self.line_count():
            self._on_row(self.row_at(line), event.chain > 1)
