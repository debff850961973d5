"""Marking the matches of the find box in lines that are laid out already."""

import re
from bisect import bisect_right
from collections.abc import Callable

from rich.cells import cell_len

from evalset_tui.panes.row_lines import Lines
from evalset_tui.shell.find_box import FindBox, is_label_searched, is_searched
from evalset_tui.shell.rows import Row
from evalset_tui.ui.line_view import Span

_RAGGED_EDGE = 4  # cells; a line that is shorter by more than this was not cut in a word


def lines_with_matches(
    row: Row, box: FindBox, width: int, lay_out: Callable[[bool], Lines]
) -> Lines:
    """`lay_out(True)` unfolds the row, which is done if the current match may be folded away."""
    lines, highlight = lay_out(False), box.highlight
    if highlight is None or not is_searched(row):
        return lines
    is_current = row.path == highlight.path
    if not (is_current or box.is_open):
        return lines
    text, starts = _joined(lines, width, skip_label=not is_label_searched(row))
    found = _ranges(highlight.pattern, text)
    if is_current and len(found) < highlight.total:
        lines = lay_out(True)
        text, starts = _joined(lines, width, skip_label=not is_label_searched(row))
        found = _ranges(highlight.pattern, text)
    current = highlight.choose(found) if is_current else None

    marked: Lines = []
    for y, line in enumerate(lines):
        spans: list[Span] = []
        for x, span in enumerate(line):
            spans += _split(span, starts[y, x], found, current) if (y, x) in starts else [span]
        marked.append(tuple(spans))
    return marked


def spans_with_matches(span: Span, pattern: re.Pattern[str], number: int) -> list[Span]:
    """Mark the matches in one span, of which the one with this number is the current one."""
    found = _ranges(pattern, span[0])
    return _split(span, 0, found, found[number] if number < len(found) else None)


def current_match_line(lines: Lines) -> int | None:
    for y, line in enumerate(lines):
        if any(style == "current_match" for _, style in line):
            return y
    return None


def _ranges(pattern: re.Pattern[str], text: str) -> list[range]:
    return [range(*match.span()) for match in pattern.finditer(text)]


def _joined(
    lines: Lines, width: int, *, skip_label: bool
) -> tuple[str, dict[tuple[int, int], int]]:
    """Undo the wrapping. Returns the text, and where each span starts in it, by line and index."""
    parts: list[str] = []
    starts = {}
    length = 0
    for y, line in enumerate(lines):
        is_margin = True
        for x, (text, _) in enumerate(line):
            if skip_label:  # the label is the row's first span
                skip_label = False
            elif text.strip() or not is_margin:
                is_margin = False
                starts[y, x] = length
                parts.append(text)
                length += len(text)
        drawn = "".join(text for text, _ in line)
        if not drawn.endswith(" ") and cell_len(drawn) < width - _RAGGED_EDGE:
            parts.append("\n")
            length += 1
    return "".join(parts), starts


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
