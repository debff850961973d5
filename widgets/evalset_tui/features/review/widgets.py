"""The review's widgets: its bars, the list of sets and cases, and the view of one of them."""

from collections.abc import Callable
from functools import partial

from rich.cells import cell_len
from textual import events

from evalset._base.text import one_line, pluralize, shorten
from evalset._features.diff.report import SIGNS
from evalset._features.diff.review import BaselineKind, ReviewedSet
from evalset_tui.features.review.state import ReviewState
from evalset_tui.shell.keymap import Keymap
from evalset_tui.ui.bar import Item
from evalset_tui.ui.line_view import CursorView, Line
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


def header(
    review: ReviewState,
    keymap: Keymap,
    is_dirty: bool,
    other: str,
    compare_with: Callable[[BaselineKind], None],
) -> list[Item]:
    baseline = review.baseline
    target = baseline.target if baseline.kind == "conversion" else other
    titles: dict[BaselineKind, str] = {
        "git": f"git {one_line(shorten(baseline.revision, 12))}",
        "saved": "saved file",
        "conversion": f"conversion to {target}",
    }
    items = [Item(((" Review ", "strong"),))]
    for kind, title in titles.items():
        key = "".join(keymap.keys(f"review_with_{kind}")[:1])
        text = (f"[{title}]", "user") if kind == baseline.kind else (f" {title} ", "muted")
        items.append(Item(((f" {key}", "hotkey"), text), partial(compare_with, kind)))
    unsaved = (" ● unsaved" if is_dirty else "", "warning")
    return [*items, Item((unsaved, ("  Sets and evaluators, not the agent", "muted")))]


def side_titles(review: ReviewState, side_width: int) -> list[Item]:
    reviewed, baseline = review.item.reviewed, review.baseline
    if reviewed is None:
        return [Item(((" Markdown, to paste into a pull request", "strong"),))]
    if reviewed.diff is None:
        return []
    old, new = {
        "git": (baseline.revision, "now"),
        "saved": ("saved", "now"),
        "conversion": ("now", "converted"),
    }[baseline.kind]
    left = fit(f"Before: {old}, {reviewed.diff.earlier.format}", side_width)
    right = fit(f"After: {new}, {reviewed.diff.later.format}", side_width)
    return [Item(((f"   {left}", "strong"), (" │ ", "muted"), (f"  {right}", "strong")))]


def position(review: ReviewState, keymap: Keymap) -> str:
    if (stop := review.stop) is None:
        if review.item.reviewed:
            return "no difference"
        copy, write = map(keymap.key, ("review_copy", "review_write"))
        return f"{copy} copies it · {write} writes it to a file"
    number = f"{review.stop_number + 1:,} of {len(review.page.stops):,}"
    return f"{number} · {one_line(str(stop.change))}" if stop.change else number


def list_title(review: ReviewState) -> str:
    diffs = [each.diff for each in review.sets if each.diff]
    count = review.differing
    what = f"{count:,} of {pluralize(sum(len(diff.cases) for diff in diffs), 'case')}"
    evaluators = {name for diff in diffs for name in diff.changed_evaluators}
    if evaluators and not count:
        count, what = len(evaluators), pluralize(len(evaluators), "evaluator file")
    return f"{what} {'differs' if count == 1 else 'differ'}"
