"""One row of the outline as screen lines."""

from itertools import groupby

from rich.cells import cell_len

from evalset._base.text import one_line, pluralize, visible
from evalset._json.style import INLINE
from evalset._json.write import write
from evalset_tui.shell.rows import Row
from evalset_tui.ui.json_text import abridged, hang_of, highlighted
from evalset_tui.ui.line_view import Span
from evalset_tui.ui.wrap import fit, line_breaks, wrap

Lines = list[tuple[Span, ...]]


def row_lines(row: Row, width: int, unfolded: bool, draft: str | None, fold_key: str) -> Lines:
    margin = " " * row.indent
    label = one_line(row.label)
    if row.rule:
        title = fit(label, min(cell_len(label), width - row.indent))
        line = " " + "─" * (width - row.indent - cell_len(title) - 2) if label else ""
        lines: Lines = [((margin + title, row.label_style), (line, "muted"))]
        lines += [((f"{margin}{text}", "muted"),) for text in wrap(row.text, width) if row.text]
        if draft is not None:
            lines += _body(row, width, unfolded, draft, fold_key)
    else:
        own_line = cell_len(label) > max(width // 3, 12)
        hang = row.indent + (2 if own_line else cell_len(label))
        first, *rest = _body(row, width - hang, unfolded, draft, fold_key)
        blank: Span = (" " * hang, "plain")
        if own_line:
            head = (margin + fit(label, width - row.indent), row.label_style)
            lines = [(head,), (blank, *first)]
        else:
            lines = [((margin + label, row.label_style), *first)]
        lines += [(blank, *line) for line in rest]
    return [(), *lines] if row.gap else lines


def _body(row: Row, width: int, unfolded: bool, draft: str | None, fold_key: str) -> Lines:
    limit = None if unfolded else row.fold_at
    if draft is not None:
        note = wrap("✎ draft, not valid yet and not saved", width)
        return [((line, "warning"),) for line in note] + _prose(
            draft, "muted", width, limit, fold_key
        )
    if row.is_json:
        return _json(row, width, limit, fold_key)
    if not row.text:
        return _prose(row.placeholder, "muted", width, None, fold_key)
    if row.marks:
        return _folded(_marked(row, width), limit, fold_key, complete=True)
    return _prose(row.text, row.style, width, limit, fold_key)


def _marked(row: Row, width: int) -> Lines:
    text = visible(row.text).replace("\t", " ")
    styles = [row.style] * len(text)
    for part, style in row.marks:
        styles[part.start : part.stop] = [style] * len(part)
    lines: Lines = []
    at = 0
    for line in text.split("\n"):
        for start, end in line_breaks(line, width):
            runs = groupby(range(at + start, at + end), styles.__getitem__)
            lines.append(tuple(("".join(text[i] for i in run), style) for style, run in runs))
        at += len(line) + 1
    return lines


def _prose(text: str, style: str, width: int, limit: int | None, fold_key: str) -> Lines:
    shown = text if limit is None else text[: (limit + 2) * max(width, 1)]
    lines: Lines = [((line, style),) for line in wrap(shown, width)]
    return _folded(lines, limit, fold_key, complete=shown == text)


def _json(row: Row, width: int, limit: int | None, fold_key: str) -> Lines:
    value = row.value if limit is None else abridged(row.value, 100)
    text = write(value, INLINE)
    if len(text) > width or cell_len(text) > width:
        text = write(value)
    lines: Lines = []
    for line in visible(text).split("\n"):
        hang = hang_of(line, width)
        for start, end in line_breaks(line, width, width - hang):
            lines.append(((" " * hang if start else "", "plain"), *highlighted(line, start, end)))
    return _folded(lines, limit, fold_key, complete=value is row.value)


def _folded(lines: Lines, limit: int | None, fold_key: str, complete: bool) -> Lines:
    if limit is None or (complete and len(lines) <= limit + 1):
        return lines
    more = pluralize(len(lines) - limit, "more line") if complete else "more"
    return [*lines[:limit], ((f"▸ {more} ({fold_key})", "muted"),)]
