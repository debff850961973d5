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


class ReviewItem(NamedTuple):
    """A line of the list: a case, a set's own keys, or (without a set) the summary."""

    reviewed: ReviewedSet | None
    case: CaseDiff | None = None

    @property
    def identity(self) -> object:
        return self.reviewed and self.reviewed.name, self.case and self.case.case.id

    @property
    def has_json(self) -> bool:
        """Is it a case with a version in each format?"""
        diff, case = self.reviewed and self.reviewed.diff, self.case
        return bool(diff and diff.is_across and case and case.before and case.after)

    @property
    def has_stops(self) -> bool:
        reviewed, case = self
        if reviewed is None or case is not None:
            return case is not None and case.status != "identical"
        diff = reviewed.diff
        return diff is None or bool(reviewed.remark or diff.changed or diff.losses or diff.files)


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
        self.stops.append(Stop(range(len(self.pairs), len(self.pairs) + len(pairs)), change, loss))
        self.pairs.extend(pairs)


def page_of(
    item: ReviewItem,
    sets: Sequence[ReviewedSet],
    baseline: Baseline,
    accepted: Weakenings,
    view: View,
) -> Page:
    page, (reviewed, case) = Page([], []), item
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
    for loss in (case or diff).losses:
        page.add_stop([_remark("! lost ", loss_text(loss), "warning")], loss=loss)
    if case is None and reviewed.plan:
        page.pairs.extend(_remark("! ", text, "warning") for text in reviewed.plan.warnings)
    if case and view.as_json and item.has_json:
        _add_json(page, diff, case, view)
    else:
        _add_rows(page, diff.rows(case) if case else diff.header_rows())
    if case is None:
        page.pairs.extend([Pair(), heading(f"Cases: {diff.tally()}.", "plain")])
        page.pairs.append(heading(scope_note(diff.why_skipped), "muted"))
        if diff.ignored:
            page.pairs.append(heading(f"Note: {ignored_note(diff)}", "muted"))
    return page


def _remark(sign: str, text: str, style: str) -> Pair:
    return Pair(Paragraph(text, style, sign, style), across=True)


def _add_heading(page: Page, title: str) -> None:
    name, bracket, owners = title.partition(" (")
    cell = Paragraph(name.upper() + bracket + owners, style="heading")
    page.pairs.extend(([Pair()] if page.pairs else []) + [Pair(cell, cell)])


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
        value = without_generated(part.value) if part.path and not view.shows_ids else part.value
        return JsonCell(abridged(value), _path_title(part.path))

    assert case.before and case.after
    for change in case.changes:
        page.add_stop([_remark("~ ", str(change), "warning")], change)
    old, new = case.before.node.peek(), case.after.node.peek()
    rows = json_rows(old, diff.earlier.format, new, diff.later.format)
    for title, group in groupby(rows, lambda row: row.heading):
        _add_heading(page, title)
        for number, row in enumerate(group):
            page.pairs.extend([Pair()] if number else [])
            page.pairs.append(Pair(cell(row.before), cell(row.after)))


def _path_title(path: JsonPath) -> str:
    """A long path is shown from its last key. The other keys are further down the page."""
    title = path_text(path)
    return title if len(title) <= _LONGEST_PATH else title.rpartition(".")[2]


def _pairs(row: Row) -> list[Pair]:
    differs = row.change is not None or not (row.before and row.after)
    sides = (
        [_cell(entry, text, differs) for entry, text in zip(entries, texts, strict=True)]
        for entries, texts in zip((row.before, row.after), row.texts(), strict=True)
    )
    return [Pair(left, right, differs) for left, right in zip_longest(*sides)]


def _cell(entry: Entry, text: str, differs: bool) -> Paragraph:
    if not differs and not entry.is_prose:
        text = _folded(text)
    if entry.depth:
        label = " " * (TEXT_INDENT + 2 * entry.depth - 2) + _SYMBOLS.get(
            entry.label, f"{entry.label} "
        )
    else:
        label = f"{entry.label} ".ljust(TEXT_INDENT) if entry.label else ""
    style = "tool" if entry.tone == "tool" else "plain"
    if not text and not differs:
        text, style = "(no text)", "muted"
    return Paragraph(text, style, label, entry.tone)


def _folded(text: str) -> str:
    kept = "\n".join(text[:_UNCHANGED_CHARACTERS].split("\n")[:_UNCHANGED_LINES])
    if len(text) - len(kept) < 80:
        return text
    return f"{kept}\n… {pluralize(len(text) - len(kept), 'more character')}, unchanged"
