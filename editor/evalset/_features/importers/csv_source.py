"""A table as text, as a spreadsheet saves or copies it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._features.importers.chat import Source
from evalset._features.importers.plain_text import first_labels
from evalset._features.importers.sheets import HeadingRow, known_headings, looks_like_headings
from evalset._features.importers.table import Sheet, SheetRow

_MARKDOWN_RULE = re.compile(r"(:?-+:?)?")


def read(text: str, name: str) -> Source | None:
    known, labels = _known_table(text), first_labels(text)
    if labels:  # a chat can quote a table, and a table's title or cells can look like turns
        if known is None or known[0].has_no_answer:
            return None
        if len(labels) == 2 and min(labels.values()) <= known[0].line:
            return None
    if (delimiter := known[1] if known else _likely_delimiter(text)) is None:
        return None
    return Source(name, "CSV", Notes(), sheets=[Sheet(list(_rows(text, delimiter)), delimiter)])


def _known_table(text: str) -> tuple[HeadingRow, str] | None:
    """The best row with known headings, and the delimiter that shows them."""

    def rank(found: tuple[HeadingRow, str]) -> tuple[HeadingRow, bool]:
        row, delimiter = found  # a single heading does not show the delimiter, but the rows do
        widths = {len(it.cells) for it in _rows_or_none(text, delimiter)} if row.is_alone else {1}
        return row, widths != {1}

    found = ((row, each) for each in ",;\t|" for row in known_headings(_rows(text, each)))
    return min(found, key=rank, default=None)


def _likely_delimiter(text: str) -> str | None:
    """The one that gives most rows the same number of cells. None for prose."""
    shares = {}
    for delimiter in "\t;,|":
        if rows := _rows_or_none(text, delimiter):
            [(width, times)] = Counter(len(row.cells) for row in rows[::-1]).most_common(1)
            is_tight = width > 1 and re.search(rf"[{delimiter}]\S", text)  # prose has spaces
            if is_tight or looks_like_headings(rows):
                shares[delimiter] = (width > 1, times / len(rows))
    return max(shares, key=lambda delimiter: shares[delimiter], default=None)


def _rows_or_none(text: str, delimiter: str) -> list[SheetRow]:
    try:
        return list(_rows(text, delimiter))
    except EvalSetError:
        return []


def _rows(text: str, delimiter: str) -> Iterator[SheetRow]:
    """The rows that have content, each with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line, follows_gap = 1, False
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            is_rule = delimiter == "|" and all(map(_MARKDOWN_RULE.fullmatch, cells))
            is_excel_hint = line == 1 and cells and cells[0].lower().startswith("sep=")
            if any(cells) and not is_rule and not is_excel_hint:
                yield SheetRow(line, cells, follows_gap)
            follows_gap = not any(cells)
            line = reader.line_num + 1
    except csv.Error:
        message = 'a quote in this row is not closed, or one inside a cell is not doubled ("")'
        raise EvalSetError(message, line=line) from None
