"""One row of the outline as screen lines."""

from itertools import groupby

from rich.cells import cell_len

from evalset._base.styled import Span
from evalset._base.text import one_line, pluralize, visible
from evalset._json.values import Json
from evalset_tui.shell.rows import Row
from evalset_tui.ui.json_layout import CompactJson
from evalset_tui.ui.json_text import (
    IN_A_STRING,
    abridged,
    json_in,
    json_line_breaks,
    json_spans,
    unpacked,
)
from evalset_tui.ui.wrap import fit, line_breaks, wrap

Lines = list[tuple[Span, ...]]
FOLD_SIGN = "▸"
_LEAST_ROOM = 8  # beside a long label


def row_lines(row: Row, width: int, unfolded: bool, draft: str | None, fold_key: str) -> Lines:
    if row.rule:
        lines = _heading(row, width)
        if draft is not None:
            lines += _body(row, width, unfolded, draft, fold_key)
    else:
        indent = row.indent + cell_len(one_line(row.label))
        has_room = not _has_long_label(row, width) or width - indent >= _LEAST_ROOM
        lines = _body(row, width - indent, unfolded, draft, fold_key) if has_room else []
        if len(lines) != 1 and _has_long_label(row, width):
            indent = row.indent + 2
            lines = [(), *_body(row, width - indent, unfolded, draft, fold_key)]
        lines = _labelled(row, width, indent, lines)
    return [(), *lines] if row.gap else lines


def field_frame(row: Row, width: int, is_json: bool) -> tuple[Lines, int]:
    """The lines of a row up to the first of its open field, and the column where that starts."""
    indent = row.indent + cell_len(one_line(row.label))
    if row.rule:
        lines, indent = [*_heading(row, width), ()], row.indent
    elif _has_long_label(row, width) or (is_json and row.label and indent > width // 4):
        indent = row.indent + 2
        lines = _labelled(row, width, indent, [(), ()])
    else:
        lines = _labelled(row, width, indent, [()])
    return [(), *lines] if row.gap else lines, indent


def _has_long_label(row: Row, width: int) -> bool:
    return cell_len(row.label) > max(width // 3, 12)


def _heading(row: Row, width: int) -> Lines:
    margin, label = " " * row.indent, one_line(row.label)
    title = fit(label, min(cell_len(label), width - row.indent))
    line = " " + "─" * (width - row.indent - cell_len(title) - 2) if label else ""
    below = wrap(row.text, width) if row.text else []
    return [
        ((margin + title, row.label_style), (line, "muted")),
        *(((margin + text, "muted"),) for text in below),
    ]


def _labelled(row: Row, width: int, indent: int, body: Lines) -> Lines:
    label = one_line(row.label)
    head = " " * row.indent + fit(label, min(cell_len(label), width - row.indent))
    first, *rest = body
    return [((head, row.label_style), *first), *(((" " * indent, "plain"), *line) for line in rest)]


def _body(row: Row, width: int, unfolded: bool, draft: str | None, fold_key: str) -> Lines:
    limit = None if unfolded else row.fold_at
    if draft is not None:
        note = wrap("✎ draft, not valid yet and not saved", width)
        return [((line, "warning"),) for line in note] + _prose(
            draft, "muted", width, limit, fold_key
        )
    held = None if row.marks else json_in(row.value if row.is_json else row.text)
    if held is not None:
        return [((fit(f"({IN_A_STRING})", width), "muted"),), *_json(held, width, limit, fold_key)]
    if row.is_json:
        return _json(row.value, width, limit, fold_key)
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


def _json(whole: Json, width: int, limit: int | None, fold_key: str) -> Lines:
    value = whole if limit is None else abridged(whole, 100)
    text = CompactJson(unpacked(value), width, dense=False).text
    lines = [
        json_spans(line, start, end, width)
        for line in visible(text).split("\n")
        for start, end in json_line_breaks(line, width)
    ]
    return _folded(lines, limit, fold_key, complete=value is whole)


def _folded(lines: Lines, limit: int | None, fold_key: str, complete: bool) -> Lines:
    if limit is None or (complete and len(lines) <= limit + 1):
        return lines
    more = pluralize(len(lines) - limit, "more line") if complete else "more"
    return [*lines[:limit], ((f"{FOLD_SIGN} {more} ({fold_key})", "muted"),)]
