"""The review's widgets: its bars, the list of sets and cases, and the view of one of them."""

from collections.abc import Callable
from functools import partial

from textual import events

from evalset._base.text import one_line, pluralize, shorten
from evalset._features.diff.report import SIGNS
from evalset._features.diff.review import BaselineKind, ReviewedSet
from evalset._features.diff.verdict import Finding, pending_plans
from evalset_tui.features.review.state import ReviewState
from evalset_tui.shell.keymap import Keymap
from evalset_tui.ui.bar import Item
from evalset_tui.ui.dialogs.paragraphs import Paragraph
from evalset_tui.ui.line_view import CursorView, Line
from evalset_tui.ui.side_by_side import SideBySide
from evalset_tui.ui.wrap import fit, fit_name

_STYLES = {"identical": "muted", "changed": "key", "lossy": "warning", "added": "good"}
_USUAL_FOLDERS = ("evals", "evaluations", "eval-sets")
_FINDING_SIGNS = {"good": "✓ ", "warning": "! ", "error": "✗ ", "muted": "= "}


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
            name = fit_name(short_name(reviewed), room - len(word) - 1)
            spans = [(name, "strong"), (f" {word}", _STYLES.get(word, "warning"))]
        else:
            word, style = case.status, _STYLES.get(case.status, "error")
            word = "moved" if word == "changed" and not case.changed else word
            word = "" if word == "identical" else word  # its sign says so, and names need the room
            name = fit_name(case.case.label, room - (4 + len(word) if word else 3))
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


def header(
    review: ReviewState,
    keymap: Keymap,
    is_dirty: bool,
    other: str,
    width: int,
    compare_with: Callable[[BaselineKind], None],
) -> list[Item]:
    baseline = review.baseline
    target = baseline.target if baseline.kind == "conversion" else other
    titles: dict[BaselineKind, str] = {
        "git": f"git {one_line(shorten(baseline.revision, 12))}",
        "saved": "saved file",
        "conversion": f"conversion to {target}",
    }
    items = [Item(((" Migrate " if baseline.is_migration else " Review ", "strong"),))]
    for kind, title in titles.items():
        key = "".join(keymap.keys(f"review_with_{kind}")[:1])
        text = (f"[{title}]", "user") if kind == baseline.kind else (f" {title} ", "muted")
        items.append(Item(((f" {key}", "hotkey"), text), partial(compare_with, kind)))
    items.append(Item(((" ● unsaved" if is_dirty else "", "warning"),)))
    scope = Item((("  Sets and evaluators, not the agent", "muted"),))
    return [*items, scope] if sum(each.width for each in (*items, scope)) <= width else items


def finding_paragraph(finding: Finding) -> Paragraph:
    return Paragraph(finding.text, finding.level, _FINDING_SIGNS[finding.level], finding.level)


def buttons(review: ReviewState, keymap: Keymap, run: Callable[[str], None]) -> list[Item]:
    """Below the verdict on a migration. `run` takes the id of an action."""

    def button(action_id: str, label: str, style: str) -> list[Item]:
        text = " ".join([*keymap.keys(action_id)[:1], label])
        return [Item(((f" {text} ", style),), partial(run, action_id)), Item((("  ", "plain"),))]

    items = [Item((("  ", "plain"),))]
    if count := len(pending_plans(review.sets)):
        what = pluralize(count, "set") if review.folder else "this set"
        items += button("migrate", f"Migrate {what}…", "button")
    if review.folder is None:
        items += button("migrate_project", "Show the whole project", "hotkey")
    return [*items, Item((("Nothing is written yet." if count else "", "muted"),))]


def side_titles(review: ReviewState, side_width: int) -> list[Item]:
    reviewed, baseline = review.item.reviewed, review.baseline
    if reviewed is None:
        return [Item(((" For a pull request: it is copied and written as Markdown.", "muted"),))]
    if reviewed.diff is None:
        return []
    old, new = {
        "git": (baseline.revision, "now"),
        "saved": ("saved", "now"),
        "conversion": ("now", "converted"),
    }[baseline.kind]
    left = f"Before: {old}, {reviewed.diff.earlier.format}"
    right = f"After: {new}, {reviewed.diff.later.format}"
    if review.view.as_json and review.item.has_json and not review.view.shows_ids:
        right += " (ids hidden)"
    left, right = fit(left, side_width), fit(right, side_width)
    return [Item(((f"   {left}", "strong"), (" │ ", "muted"), (f"  {right}", "strong")))]


def page_title(review: ReviewState) -> str:
    reviewed, case = review.item
    if reviewed is None or case is None:
        return reviewed.name if reviewed else "Summary"
    return (f"{short_name(reviewed)} › " if review.folder else "") + case.case.label


def position(review: ReviewState) -> str:
    if (stop := review.stop) is None:
        if review.item.has_json:
            return "means the same"
        return "no difference" if review.item.reviewed else ""
    number = f"{review.stop_number + 1:,} of {len(review.page.stops):,}"
    return f"{number} · {one_line(str(stop.change))}" if stop.change else number


def list_title(review: ReviewState) -> str:
    diffs = [each.diff for each in review.sets if each.diff]
    count = review.differing
    if review.baseline.kind == "conversion":  # the verdict has the numbers
        return "Sets and cases" if review.folder else "Cases"
    what = f"{count:,} of {pluralize(sum(len(diff.cases) for diff in diffs), 'case')}"
    evaluators = {name for diff in diffs for name in diff.changed_evaluators}
    if evaluators and not count:
        count, what = len(evaluators), pluralize(len(evaluators), "evaluator file")
    return f"{what} {'differs' if count == 1 else 'differ'}"
