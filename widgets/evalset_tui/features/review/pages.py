"""What the review shows for a set, a case or the summary."""

from collections.abc import Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._features.diff.changes import Change, Entry, Row
from evalset._features.diff.json_rows import JsonPart, json_rows
from evalset._features.diff.losses import loss_text
from evalset._features.diff.report import ignored_note, scope_note
from evalset._features.diff.review import Baseline, ReviewedSet
from evalset._features.diff.sets import CaseDiff, SetDiff
from evalset._features.diff.summary import summary_blocks
from evalset._features.diff.weakenings import Weakenings
from evalset._json.values import JsonPath, path_text
from evalset._model.call_text import ATTACHMENT_SIGN, CALL_SIGN, RESULT_SIGN
from evalset._model.equivalence import without_generated
from evalset._model.messages import Remark
from evalset_tui.features.review.summary_page import summary_pairs
from evalset_tui.shell.rows import TEXT_INDENT
from evalset_tui.ui.json_text import abridged
from evalset_tui.ui.side_by_side import JsonCell, Pair, heading

_SYMBOLS = {"call": CALL_SIGN, "file": ATTACHMENT_SIGN, "with": "", "gave": RESULT_SIGN}
_LONGEST_PATH = 38
_UNCHANGED_LINES = 12
_UNCHANGED_CHARACTERS = 4_000
_FEWEST_FOLDED_CHARACTERS = 80


class ReviewItem(NamedTuple):
    """A line of the list: a case, a set's own keys, or (without a set) the summary."""

    reviewed: ReviewedSet | None
    case: CaseDiff | None = None

    @property
    def identity(self) -> object:
        """A value that finds the same item again after the next comparison."""
        set_name = self.reviewed.name if self.reviewed else None
        case_id = self.case.case.id if self.case else None
        return set_name, case_id

    @property
    def has_json(self) -> bool:
        """Whether the item is a case that has a version in each format."""
        if self.reviewed is None or self.reviewed.diff is None or self.case is None:
            return False
        return bool(self.reviewed.diff.across_formats and self.case.before and self.case.after)

    @property
    def has_stops(self) -> bool:
        """Whether the item has something for "next change" to go to."""
        if self.case is not None:
            return self.case.status != "identical"
        if self.reviewed is None:
            return False
        diff = self.reviewed.diff
        if diff is None:
            return True  # the page says why it cannot be compared
        return bool(self.reviewed.remark or diff.changed_rows or diff.losses or diff.files)


class View(NamedTuple):
    """How a case that has a version in each format is shown."""

    as_json: bool = False  # otherwise as transcripts
    shows_ids: bool = False


class Stop(NamedTuple):
    """A place that "next change" and "previous change" go to."""

    pairs: range
    change: Change | None = None
    loss: Remark | None = None


class Page(NamedTuple):
    pairs: list[Pair]
    stops: list[Stop]

    def add_stop(
        self, pairs: Sequence[Pair], change: Change | None = None, loss: Remark | None = None
    ) -> None:
        start = len(self.pairs)
        self.stops.append(Stop(range(start, start + len(pairs)), change, loss))
        self.pairs.extend(pairs)


def page_of(
    item: ReviewItem,
    sets: Sequence[ReviewedSet],
    baseline: Baseline,
    accepted: Weakenings,
    view: View,
) -> Page:
    page = Page(pairs=[], stops=[])
    reviewed, case = item
    if reviewed is None:
        page.pairs.extend(summary_pairs(summary_blocks(sets, baseline, accepted)))
        return page
    diff = reviewed.diff
    if diff is None:
        verb = "converted" if baseline.kind == "conversion" else "compared"
        page.add_stop([_remark("✗ ", f"This set cannot be {verb}. {reviewed.remark}", "error")])
        return page

    if case is None and reviewed.remark:
        page.add_stop([_remark("● ", f"This file is {reviewed.remark}.", "warning")])
    if case and case.status in ("added", "removed"):
        sign, style = ("+ ", "good") if case.after else ("- ", "error")
        page.add_stop([_remark(sign, f"This case was {case.status}.", style)])
    losses = case.losses if case else diff.losses
    for loss in losses:
        page.add_stop([_remark("! lost ", loss_text(loss), "warning")], loss=loss)
    if case is None and reviewed.plan:
        page.pairs.extend(_remark("! ", text, "warning") for text in reviewed.plan.warnings)

    if case and view.as_json and item.has_json:
        _add_json(page, diff, case, view)
    elif case:
        _add_rows(page, diff.rows(case))
    else:
        _add_rows(page, diff.header_rows())
        page.pairs.extend([Pair(), heading(f"Cases: {diff.tally()}.", "plain")])
        page.pairs.append(heading(scope_note(diff.why_skipped), "muted"))
        if diff.ignored:
            page.pairs.append(heading(f"Note: {ignored_note(diff)}", "muted"))
    return page


def _remark(sign: str, text: str, style: str) -> Pair:
    return Pair(Paragraph(text, style, label=sign, label_style=style), across=True)


def _add_heading(page: Page, title: str) -> None:
    # Evaluators are named in brackets, and keep their spelling.
    name, bracket, owners = title.partition(" (")
    cell = Paragraph(name.upper() + bracket + owners, style="heading")
    if page.pairs:
        page.pairs.append(Pair())
    page.pairs.append(Pair(cell, cell))


def _add_rows(page: Page, rows: Sequence[Row]) -> None:
    for title, group in groupby(rows, lambda row: row.place.heading):
        _add_heading(page, title)
        for row in group:
            if row.change:
                page.add_stop(_pairs(row), row.change)
            else:
                page.pairs.extend(_pairs(row))


def _add_json(page: Page, diff: SetDiff, case: CaseDiff, view: View) -> None:
    def cell(part: JsonPart | None) -> JsonCell | None:
        if part is None:
            return None
        value = part.value
        if part.path and not view.shows_ids:
            value = without_generated(value)
        return JsonCell(abridged(value), _path_title(part.path))

    assert case.before and case.after
    for change in case.changes:
        page.add_stop([_remark("~ ", str(change), "warning")], change)
    old = case.before.node.peek()
    new = case.after.node.peek()
    rows = json_rows(old, diff.earlier.format, new, diff.later.format)
    for title, group in groupby(rows, lambda row: row.heading):
        _add_heading(page, title)
        for number, row in enumerate(group):
            if number > 0:
                page.pairs.append(Pair())
            page.pairs.append(Pair(cell(row.before), cell(row.after)))


def _path_title(path: JsonPath) -> str:
    """Write a path, or only its last key if it is long. The page shows the other keys below."""
    title = path_text(path)
    return title if len(title) <= _LONGEST_PATH else title.rpartition(".")[2]


def _pairs(row: Row) -> list[Pair]:
    differs = row.change is not None or not (row.before and row.after)

    def cells(entries: Sequence[Entry], texts: Sequence[str]) -> list[Paragraph]:
        return [_cell(entry, text, differs) for entry, text in zip(entries, texts, strict=True)]

    texts_before, texts_after = row.texts()
    before = cells(row.before, texts_before)
    after = cells(row.after, texts_after)
    return [Pair(left, right, differs) for left, right in zip_longest(before, after)]


def _cell(entry: Entry, text: str, differs: bool) -> Paragraph:
    if not differs and not entry.is_prose:
        text = _folded(text)
    if entry.depth:
        indent = " " * (TEXT_INDENT + 2 * (entry.depth - 1))
        label = indent + _SYMBOLS.get(entry.label, f"{entry.label} ")
    elif entry.label:
        label = f"{entry.label} ".ljust(TEXT_INDENT)
    else:
        label = ""
    style = "tool" if entry.tone == "tool" else "plain"
    if not text and not differs:
        text, style = "(no text)", "muted"
    return Paragraph(text, style, label=label, label_style=entry.tone)


def _folded(text: str) -> str:
    """Cut a long unchanged text short, and say how much is left out."""
    lines = text[:_UNCHANGED_CHARACTERS].split("\n")
    kept = "\n".join(lines[:_UNCHANGED_LINES])
    left_out = len(text) - len(kept)
    if left_out < _FEWEST_FOLDED_CHARACTERS:
        return text
    return f"{kept}\n… {pluralize(left_out, 'more character')}, unchanged"
