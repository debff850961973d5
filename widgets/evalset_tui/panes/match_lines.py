"""Marks the matches of the find box in lines that are laid out already."""

import re
from bisect import bisect_right
from collections.abc import Callable

from rich.cells import cell_len

from evalset._base.styled import Span
from evalset_tui.panes.row_lines import Lines
from evalset_tui.shell.find_box import FindBox, is_label_searched, is_searched
from evalset_tui.shell.rows import Row

_WRAP_TOLERANCE = 4  # cells; a line that ends this near the edge may have been cut in a word
_MOST_MARKED = 1000  # matches in one row, on each side of the current match


class _JoinedLines:
    """A row's lines, and their text with the wrapping undone."""

    def __init__(self, lines: Lines, width: int, *, skip_label: bool) -> None:
        self._lines = lines
        # These are offsets in `text`. A span's key is its line, and its index in that line.
        self._line_starts: list[int] = []
        self._span_starts: dict[tuple[int, int], int] = {}
        parts: list[str] = []
        length = 0
        for y, line in enumerate(lines):
            self._line_starts.append(length)
            is_margin = True
            for x, (text, _) in enumerate(line):
                if skip_label:  # the label is the row's first span
                    skip_label = False
                elif text.strip() or not is_margin:
                    is_margin = False
                    self._span_starts[y, x] = length
                    parts.append(text)
                    length += len(text)
            if _ends_with_line_break(line, width):
                parts.append("\n")
                length += 1
        self.text = "".join(parts)

    def marked(self, found: list[range], current: range | None) -> Lines:
        """Return the lines with the matches marked. `found` has their ranges in `text`."""
        middle = 0 if current is None else found.index(current)
        found = found[max(middle - _MOST_MARKED, 0) : middle + _MOST_MARKED]
        lines_with_matches: set[int] = set()
        for match in found:
            first = bisect_right(self._line_starts, match.start) - 1
            stop = bisect_right(self._line_starts, match.stop - 1)
            lines_with_matches.update(range(first, stop))
        lines = list(self._lines)
        for y in lines_with_matches:
            spans: list[Span] = []
            for x, span in enumerate(lines[y]):
                start = self._span_starts.get((y, x))
                if start is None:
                    spans.append(span)
                else:
                    spans += _split(span, start, found, current)
            lines[y] = tuple(spans)
        return lines


def _ends_with_line_break(line: tuple[Span, ...], width: int) -> bool:
    """Guess whether the text has a line break here, and was not only wrapped."""
    drawn = "".join(text for text, _ in line)
    return not drawn.endswith(" ") and cell_len(drawn) < width - _WRAP_TOLERANCE


class MatchMarker:
    def __init__(self, box: FindBox) -> None:
        self._box = box
        # A huge value is slow to lay out, and each letter of the query would do that again.
        self._unfolded: _JoinedLines | None = None
        self._unfolded_key: object = None

    def lines(self, row: Row, width: int, lay_out: Callable[[bool], Lines]) -> Lines:
        """Lay out a row and mark its matches. `lay_out(True)` unfolds it."""
        highlight = self._box.highlight
        if highlight is None or not is_searched(row):
            return lay_out(False)
        skip_label = not is_label_searched(row)
        if row.path != highlight.path:
            joined = _JoinedLines(lay_out(False), width, skip_label=skip_label)
            found = _ranges(highlight.pattern, joined.text) if self._box.is_open else []
            return joined.marked(found, None)

        key = (self._box.state, highlight.case, row.path, row.text, width)
        if self._unfolded is None or self._unfolded_key != key:
            self._unfolded = _JoinedLines(lay_out(True), width, skip_label=skip_label)
            self._unfolded_key = key
        joined = self._unfolded
        found = _ranges(highlight.pattern, joined.text)
        return joined.marked(found, highlight.choose(found))


def spans_with_matches(span: Span, pattern: re.Pattern[str], number: int) -> list[Span]:
    """Mark the matches in one span. The match with this `number` is the current one."""
    text, _ = span
    found = _ranges(pattern, text)
    current = found[number] if number < len(found) else None
    return _split(span, 0, found, current)


def current_match_line(lines: Lines) -> int | None:
    for y, line in enumerate(lines):
        if any(style == "current_match" for _, style in line):
            return y
    return None


def _ranges(pattern: re.Pattern[str], text: str) -> list[range]:
    return [range(*match.span()) for match in pattern.finditer(text)]


def _split(span: Span, start: int, found: list[range], current: range | None) -> list[Span]:
    """Cut a span, which begins at `start` of the searched text, at the edges of the matches."""
    text, style = span
    pieces: list[Span] = []
    done = 0
    index = bisect_right(found, start, key=lambda match: match.stop)
    while index < len(found) and found[index].start < start + len(text):
        match = found[index]
        first, last = max(match.start - start, 0), match.stop - start
        pieces.append((text[done:first], style))
        pieces.append((text[first:last], "current_match" if match == current else "match"))
        done = last
        index += 1
    return [*pieces, (text[done:], style)]
