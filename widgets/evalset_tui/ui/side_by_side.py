"""Two versions next to each other, in one view, so that they scroll together.

Without colour, a sign marks each differing row; removed words are struck out, new ones underlined.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from rich.cells import cell_len

from evalset._base.diff import word_diff
from evalset._base.styled import Paragraph, Span
from evalset._base.text import one_line, visible
from evalset._json.values import Json
from evalset_tui.ui.json_layout import CompactJson
from evalset_tui.ui.json_text import json_line_breaks, json_spans
from evalset_tui.ui.line_view import Line, LineView
from evalset_tui.ui.wrap import fit, fit_end, line_breaks

_SIGNS: tuple[Span, Span] = (("- ", "error"), ("+ ", "good"))
_STYLES = ("removed", "added")
_DIVIDER: Span = (" │ ", "muted")
# Changed white space would not show.
_WHITE_SPACE = str.maketrans({"\n": "↵", "\t": "→"})


class JsonCell(NamedTuple):
    """A side that is laid out to fit its width, and coloured."""

    value: Json
    title: str = ""


class Pair(NamedTuple):
    """A row. None leaves that side empty."""

    left: Paragraph | JsonCell | None = None
    right: Paragraph | JsonCell | None = None
    differs: bool = False  # put a sign on both sides, and mark the words that differ
    across: bool = False  # `left` takes the whole width: a heading or a remark


def heading(text: str, style: str = "heading") -> Pair:
    return Pair(Paragraph(text, style=style), across=True)


class _Wrapped:
    """A cell cut into screen lines. Their spans are made only when they are drawn."""

    def __init__(
        self, cell: Paragraph, marks: Sequence[range], mark_style: str, width: int
    ) -> None:
        self._cell, self._marks, self._mark_style, self._width = cell, marks, mark_style, width
        self._stops = [mark.stop for mark in marks]
        label, room = one_line(cell.label), width * 2 // 3
        self._label = label if cell_len(label) <= room else fit(label, room - 1) + " "
        self._indent = cell_len(self._label)
        self._text = visible(cell.text)
        self.lines: list[tuple[int, int]] = []
        at = 0
        for line in self._text.replace("\t", " ").split("\n"):
            # One cell is kept for the sign of a changed line break.
            cuts = line_breaks(line, width - self._indent - 1)
            self.lines += [(at + start, at + end) for start, end in cuts]
            at += len(line) + 1

    def first_marked_line(self) -> int | None:
        if not self._marks:
            return None
        return bisect_right(self.lines, self._marks[0].start, key=lambda line: line[0]) - 1

    def spans(self, index: int) -> list[Span]:
        start, end = self.lines[index]
        text, style = self._text, self._cell.style
        spans = [(" " * self._indent if index else self._label, self._cell.label_style)]
        limit = end + text.startswith("\n", end)
        for at in range(bisect_right(self._stops, start), len(self._marks)):
            if (mark := self._marks[at]).start >= limit:
                break
            first, last = max(start, mark.start), min(limit, mark.stop)
            spans.append((text[start:first].replace("\t", " "), style))
            spans.append((text[first:last].translate(_WHITE_SPACE), self._mark_style))
            start = last
        spans.append((text[start:end].replace("\t", " "), style))
        return _padded(spans, self._width)


class _WrappedJson:
    def __init__(self, cell: JsonCell, width: int) -> None:
        self._width = width
        self._title = fit_end(cell.title, width)
        self.lines = [("", 0, 0)] if cell.title else []  # a line of the JSON, start and end
        for line in visible(CompactJson(cell.value, width).text).split("\n"):
            self.lines += [(line, start, end) for start, end in json_line_breaks(line, width)]

    def first_marked_line(self) -> None:
        return None

    def spans(self, index: int) -> list[Span]:
        if self._title and index == 0:
            return _padded([(self._title, "muted")], self._width)
        return _padded(json_spans(*self.lines[index], self._width), self._width)


_Side: TypeAlias = _Wrapped | _WrappedJson | None


def _side(
    cell: Paragraph | JsonCell | None, marks: Sequence[range], style: str, width: int
) -> _Side:
    if isinstance(cell, JsonCell):
        return _WrappedJson(cell, width)
    return _Wrapped(cell, marks, style, width) if cell else None


def _padded(spans: Sequence[Span], width: int) -> list[Span]:
    return [*spans, (" " * (width - sum(cell_len(piece) for piece, _ in spans)), "plain")]


class SideBySide(LineView):
    """Give it rows with `show`. Set `can_focus` to let the arrow keys scroll it."""

    def __init__(self) -> None:
        super().__init__()
        self.pairs: Sequence[Pair] = ()
        self.selected = range(0)
        self._marks: list[tuple[Sequence[range], Sequence[range]]] = []
        self._rows: list[tuple[_Side, _Side]] = []
        self._starts = [0]
        self._wrapped_at = 0

    @property
    def side_width(self) -> int:
        """The cells that each side has for its label and text."""
        return max((self.columns - 1 - len(_DIVIDER[0])) // 2 - 2, 8)

    def show(self, pairs: Sequence[Pair], *, keep_place: bool = False) -> None:
        self.pairs, self.selected = pairs, range(0)
        self._marks = list(map(_differing_words, pairs))
        self._wrap()
        self.repaint()
        self.jump(self.top if keep_place else 0)

    def select(self, rows: range) -> None:
        """Highlight these rows, and scroll to their first difference."""
        self.selected = rows
        if rows:
            lines = range(self._starts[rows.start], self._starts[rows.stop])
            marked = (
                self._starts[row] + line
                for row in rows
                for side in self._rows[row]
                if side and (line := side.first_marked_line()) is not None
            )
            around = range(max(lines.start - 2, 0), min(lines.stop + 2, self.line_count()))
            self.reveal(around, next(marked, lines.start))
        self.repaint()

    def row_at(self, line: int) -> int:
        return bisect_right(self._starts, line) - 1

    def reflow(self) -> None:
        if self.columns != self._wrapped_at:
            self._wrap()
        self.select(self.selected)

    def _wrap(self) -> None:
        self._wrapped_at, self._rows = self.columns, []
        side_width = self.side_width if self.columns > 0 else 80  # not laid out yet
        for pair, (lost, new) in zip(self.pairs, self._marks, strict=True):
            width = 2 * side_width + 5 if pair.across else side_width
            left = _side(pair.left, lost, _STYLES[0], width)
            self._rows.append((left, _side(pair.right, new, _STYLES[1], width)))
        heights = (max(len(side.lines) if side else 1 for side in row) for row in self._rows)
        self._starts = list(accumulate(heights, initial=0))

    def line_count(self) -> int:
        return self._starts[-1]

    def line(self, index: int) -> Line:
        row = self.row_at(index)
        pair, offset, is_selected = self.pairs[row], index - self._starts[row], row in self.selected
        spans: list[Span] = [("▌", "hotkey") if is_selected else (" ", "plain")]
        for number, side in enumerate(self._rows[row][: 1 if pair.across else 2]):
            if number:
                spans.append(_DIVIDER)
            if side is None or offset >= len(side.lines):
                spans.append((" " * (self.side_width + 2), "plain"))
                continue
            if not pair.across:
                spans.append(_SIGNS[number] if pair.differs else ("  ", "plain"))
            spans += side.spans(offset)
        return Line(
            tuple(spans), "selected" if is_selected else "marked" if pair.differs else "plain"
        )


def _differing_words(pair: Pair) -> tuple[Sequence[range], Sequence[range]]:
    if not (
        pair.differs and isinstance(pair.left, Paragraph) and isinstance(pair.right, Paragraph)
    ):
        return (), ()
    edits = word_diff(pair.left.text, pair.right.text)
    return (
        [edit.before for edit in edits if edit.before],
        [edit.after for edit in edits if edit.after],
    )
