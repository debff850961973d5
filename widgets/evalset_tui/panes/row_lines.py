"""Lays out one row of the outline as screen lines."""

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
    json_spans,
    unpacked,
    wrap_json,
)
from evalset_tui.ui.wrap import cut_to, fit, line_breaks, wrap

Lines = list[tuple[Span, ...]]  # an empty tuple is an empty line
FOLD_SIGN = "▸"
_LEAST_ROOM = 8  # cells for the text beside a long label


def row_lines(row: Row, width: int, unfolded: bool, draft: str | None, fold_key: str) -> Lines:
    """Lay out a row. A `draft` is shown in place of its value."""
    if row.rule:
        lines = _heading(row, width)
        if draft is not None:
            lines += _body(row, width, unfolded, draft, fold_key)
        return _with_gap(row, lines)

    indent = _end_of_label(row)
    has_long_label = _has_long_label(row, width)
    body: Lines = []
    if not has_long_label or width - indent >= _LEAST_ROOM:
        body = _body(row, width - indent, unfolded, draft, fold_key)
    if has_long_label and len(body) != 1:  # the text starts on the line below the label
        indent = row.indent + 2
        body = [(), *_body(row, width - indent, unfolded, draft, fold_key)]
    return _with_gap(row, _labelled(row, width, indent, body))


def field_frame(row: Row, width: int, is_json: bool) -> tuple[Lines, int]:
    """Lay out a row up to the first line of its open field. Also return the field's column."""
    indent = _end_of_label(row)
    is_too_narrow_for_json = is_json and bool(row.label) and indent > width // 4
    if row.rule:
        indent = row.indent
        lines = [*_heading(row, width), ()]
    elif _has_long_label(row, width) or is_too_narrow_for_json:  # the field starts below the label
        indent = row.indent + 2
        lines = _labelled(row, width, indent, [(), ()])
    else:
        lines = _labelled(row, width, indent, [()])
    return _with_gap(row, lines), indent


def _with_gap(row: Row, lines: Lines) -> Lines:
    return [(), *lines] if row.gap else lines


def _end_of_label(row: Row) -> int:
    return row.indent + cell_len(one_line(row.label))


def _has_long_label(row: Row, width: int) -> bool:
    return cell_len(row.label) > max(width // 3, 12)


def _heading(row: Row, width: int) -> Lines:
    margin, label = " " * row.indent, one_line(row.label)
    title = cut_to(label, width - row.indent)
    rule = ""
    if label:
        rule = " " + "─" * (width - row.indent - cell_len(title) - 2)
    lines: Lines = [((margin + title, row.label_style), (rule, "muted"))]
    if row.text:
        lines += [((margin + text, "muted"),) for text in wrap(row.text, width)]
    return lines


def _labelled(row: Row, width: int, indent: int, body: Lines) -> Lines:
    """Put the label before the first line of the body, and indent the other lines."""
    label_text = " " * row.indent + cut_to(one_line(row.label), width - row.indent)
    label: Span = (label_text, row.label_style)
    margin: Span = (" " * indent, "plain")
    first, *rest = body
    return [(label, *first)] + [(margin, *line) for line in rest]


def _body(row: Row, width: int, unfolded: bool, draft: str | None, fold_key: str) -> Lines:
    """Lay out a row's text or JSON, without its label."""
    limit = None if unfolded else row.fold_at
    if draft is not None:
        note = _wrapped("✎ draft, not valid yet and not saved", "warning", width)
        return note + _prose(draft, "muted", width, limit, fold_key)
    if not row.marks:
        held = json_in(row.value if row.is_json else row.text)
        if held is not None:
            caption: Span = (fit(f"({IN_A_STRING})", width), "muted")
            return [(caption,), *_json(held, width, limit, fold_key)]
    if row.is_json:
        return _json(row.value, width, limit, fold_key)
    if not row.text:
        return _wrapped(row.placeholder, "muted", width)
    if row.marks:
        return _folded(_marked(row, width), limit, fold_key, complete=True)
    return _prose(row.text, row.style, width, limit, fold_key)


def _marked(row: Row, width: int) -> Lines:
    """Lay out a text that has parts in other styles."""
    text = visible(row.text).replace("\t", " ")
    styles = [row.style] * len(text)  # one for each character
    for part, style in row.marks:
        styles[part.start : part.stop] = [style] * len(part)
    lines: Lines = []
    offset = 0
    for line in text.split("\n"):
        for start, end in line_breaks(line, width):
            lines.append(_styled_runs(line[start:end], styles[offset + start : offset + end]))
        offset += len(line) + 1
    return lines


def _styled_runs(text: str, styles: list[str]) -> tuple[Span, ...]:
    """Make one span of each run of characters that have the same style."""
    spans = []
    start = 0
    for style, run in groupby(styles):
        end = start + len(list(run))
        spans.append((text[start:end], style))
        start = end
    return tuple(spans)


def _wrapped(text: str, style: str, width: int) -> Lines:
    return [((line, style),) for line in wrap(text, width)]


def _prose(text: str, style: str, width: int, limit: int | None, fold_key: str) -> Lines:
    shown = text
    if limit is not None:  # wrapping all of a huge text would be slow
        shown = text[: (limit + 2) * max(width, 1)]
    return _folded(_wrapped(shown, style, width), limit, fold_key, complete=shown == text)


def _json(whole: Json, width: int, limit: int | None, fold_key: str) -> Lines:
    value = whole if limit is None else abridged(whole, room=100)
    text = CompactJson(unpacked(value), width, dense=False).text
    lines = [json_spans(line, width) for line in wrap_json(text, width)]
    return _folded(lines, limit, fold_key, complete=value is whole)


def _folded(lines: Lines, limit: int | None, fold_key: str, complete: bool) -> Lines:
    """Keep `limit` lines, and say that there are more. Give their number only if `complete`."""
    if limit is None or (complete and len(lines) <= limit + 1):
        return lines
    more = pluralize(len(lines) - limit, "more line") if complete else "more"
    return [*lines[:limit], ((f"{FOLD_SIGN} {more} ({fold_key})", "muted"),)]
