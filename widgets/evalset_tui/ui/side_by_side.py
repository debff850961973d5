"""Shows two versions next to each other in one view, so that they scroll together.

The differences show without colour too. A sign marks each row that differs, removed words are
struck out, and new words are underlined.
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
from evalset_tui.ui.json_text import JsonLine, json_spans, wrap_json
from evalset_tui.ui.line_view import CURSOR_GUTTER, EMPTY_GUTTER, Line, LineView, spans_width
from evalset_tui.ui.wrap import fit, fit_end, line_breaks

_REMOVED_SIGN: Span = ("- ", "error")
_ADDED_SIGN: Span = ("+ ", "good")
_SIGN_WIDTH = 2
_DIVIDER: Span = (" │ ", "muted")
# These signs replace changed white space, which would not show.
_WHITE_SPACE_SIGNS = str.maketrans({"\n": "↵", "\t": "→"})


class JsonCell(NamedTuple):
    """One side of a row that holds JSON. It is coloured, and laid out to fit its width."""

    value: Json
    title: str = ""


class Pair(NamedTuple):
    """A row with a left and a right side. A side that is None stays empty."""

    left: Paragraph | JsonCell | None = None
    right: Paragraph | JsonCell | None = None
    differs: bool = False  # put a sign on both sides, and mark the words that differ
    across: bool = False  # `left` takes the whole width: a heading or a remark


def heading(text: str, style: str = "heading") -> Pair:
    return Pair(Paragraph(text, style=style), across=True)


class _ChangedWords(NamedTuple):
    """The ranges of characters that differ between the two texts of a row."""

    removed: Sequence[range] = ()
    added: Sequence[range] = ()


class _WrappedText:
    """A paragraph that is cut into screen lines. Their spans are made only when they are drawn."""

    def __init__(
        self, paragraph: Paragraph, marks: Sequence[range], mark_style: str, width: int
    ) -> None:
        self._paragraph = paragraph
        self._marks = marks
        self._mark_style = mark_style
        self._mark_stops = [mark.stop for mark in marks]
        self._width = width
        self._text = visible(paragraph.text)

        self._label = one_line(paragraph.label)
        widest_label = width * 2 // 3
        if cell_len(self._label) > widest_label:
            self._label = fit(self._label, widest_label - 1) + " "
        self._indent = cell_len(self._label)

        self.lines: list[tuple[int, int]] = []  # where each starts and ends in the text
        text_width = width - self._indent - 1  # one cell is for the sign of a changed line break
        offset = 0
        for line in self._text.replace("\t", " ").split("\n"):
            for start, end in line_breaks(line, text_width):
                self.lines.append((offset + start, offset + end))
            offset += len(line) + 1

    def first_marked_line(self) -> int | None:
        if not self._marks:
            return None
        return bisect_right(self.lines, self._marks[0].start, key=lambda line: line[0]) - 1

    def spans(self, index: int) -> list[Span]:
        start, end = self.lines[index]
        text, style = self._text, self._paragraph.style
        label = self._label if index == 0 else " " * self._indent
        spans = [(label, self._paragraph.label_style)]
        limit = end + 1 if text.startswith("\n", end) else end  # a line break can be marked too
        for number in range(bisect_right(self._mark_stops, start), len(self._marks)):
            mark = self._marks[number]
            if mark.start >= limit:
                break
            mark_start, mark_end = max(start, mark.start), min(limit, mark.stop)
            marked_text = text[mark_start:mark_end].translate(_WHITE_SPACE_SIGNS)
            spans.append((text[start:mark_start].replace("\t", " "), style))
            spans.append((marked_text, self._mark_style))
            start = mark_end
        spans.append((text[start:end].replace("\t", " "), style))
        return _padded(spans, self._width)


class _WrappedJson:
    """A `JsonCell` that is cut into screen lines."""

    def __init__(self, cell: JsonCell, width: int) -> None:
        self._width = width
        self._title = fit_end(cell.title, width)
        self.lines: list[JsonLine] = []
        if cell.title:
            self.lines.append(JsonLine("", start=0, end=0))  # reserves a line for the title
        self.lines += wrap_json(CompactJson(cell.value, width).text, width)

    def first_marked_line(self) -> None:
        return None

    def spans(self, index: int) -> list[Span]:
        if self._title and index == 0:
            return _padded([(self._title, "muted")], self._width)
        return _padded(json_spans(self.lines[index], self._width), self._width)


_Side: TypeAlias = _WrappedText | _WrappedJson | None


def _wrap_side(
    side: Paragraph | JsonCell | None, marks: Sequence[range], mark_style: str, width: int
) -> _Side:
    if side is None:
        return None
    if isinstance(side, JsonCell):
        return _WrappedJson(side, width)
    return _WrappedText(side, marks, mark_style, width)


def _height(side: _Side) -> int:
    return len(side.lines) if side else 1


def _padded(spans: Sequence[Span], width: int) -> list[Span]:
    padding = " " * (width - spans_width(spans))
    return [*spans, (padding, "plain")]


class SideBySide(LineView):
    """Give it rows with `show`. Set `can_focus` to let the arrow keys scroll it."""

    def __init__(self) -> None:
        super().__init__()
        self.pairs: Sequence[Pair] = ()
        self.selected = range(0)
        self._changed_words: list[_ChangedWords] = []
        self._rows: list[tuple[_Side, _Side]] = []
        self._starts = [0]  # the first line of each row, and then the number of lines
        self._wrapped_width = 0

    @property
    def side_width(self) -> int:
        """The number of cells that each side has for its label and text."""
        both_sides = self.columns - spans_width([EMPTY_GUTTER, _DIVIDER])
        return max(both_sides // 2 - _SIGN_WIDTH, 8)

    def show(self, pairs: Sequence[Pair], *, keep_place: bool = False) -> None:
        self.pairs, self.selected = pairs, range(0)
        self._changed_words = [_changed_words(pair) for pair in pairs]
        self._wrap()
        self.repaint()
        self.jump(self.top if keep_place else 0)

    def select(self, rows: range) -> None:
        """Highlight these rows, and scroll to their first difference."""
        self.selected = rows
        if rows:
            start, stop = self._starts[rows.start], self._starts[rows.stop]
            with_context = range(max(start - 2, 0), min(stop + 2, self.line_count()))
            self.reveal(with_context, self._first_marked_line(rows))
        self.repaint()

    def _first_marked_line(self, rows: range) -> int:
        """Return the line of the first changed word in these rows, or else their first line."""
        for row in rows:
            for side in self._rows[row]:
                line = side.first_marked_line() if side else None
                if line is not None:
                    return self._starts[row] + line
        return self._starts[rows.start]

    def row_at(self, line: int) -> int:
        return bisect_right(self._starts, line) - 1

    def reflow(self) -> None:
        if self.columns != self._wrapped_width:
            self._wrap()
        self.select(self.selected)

    def _wrap(self) -> None:
        self._wrapped_width = self.columns
        side_width = self.side_width if self.columns > 0 else 80  # it has no size before the layout
        whole_width = 2 * side_width + _SIGN_WIDTH + spans_width([_DIVIDER])
        self._rows = []
        for pair, words in zip(self.pairs, self._changed_words, strict=True):
            width = whole_width if pair.across else side_width
            left = _wrap_side(pair.left, words.removed, "removed", width)
            right = _wrap_side(pair.right, words.added, "added", width)
            self._rows.append((left, right))
        heights = [max(_height(left), _height(right)) for left, right in self._rows]
        self._starts = list(accumulate(heights, initial=0))

    def line_count(self) -> int:
        return self._starts[-1]

    def line(self, index: int) -> Line:
        row = self.row_at(index)
        pair = self.pairs[row]
        left, right = self._rows[row]
        offset = index - self._starts[row]
        spans = self._side_spans(pair, left, offset, _REMOVED_SIGN)
        if not pair.across:
            spans.append(_DIVIDER)
            spans += self._side_spans(pair, right, offset, _ADDED_SIGN)
        if row in self.selected:
            return Line((CURSOR_GUTTER, *spans), "selected")
        return Line((EMPTY_GUTTER, *spans), "marked" if pair.differs else "plain")

    def _side_spans(self, pair: Pair, side: _Side, offset: int, sign: Span) -> list[Span]:
        """Return one line of one side. It starts with the `sign` if the sides differ."""
        if side is None or offset >= len(side.lines):
            return [(" " * (_SIGN_WIDTH + self.side_width), "plain")]
        if pair.across:
            return side.spans(offset)
        if not pair.differs:
            sign = (" " * _SIGN_WIDTH, "plain")
        return [sign, *side.spans(offset)]


def _changed_words(pair: Pair) -> _ChangedWords:
    left, right = pair.left, pair.right
    if not (pair.differs and isinstance(left, Paragraph) and isinstance(right, Paragraph)):
        return _ChangedWords()
    edits = word_diff(left.text, right.text)
    return _ChangedWords(
        removed=[edit.before for edit in edits if edit.before],
        added=[edit.after for edit in edits if edit.after],
    )
