"""A table as text, as a spreadsheet saves or copies it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._features.importers.chat import Source
from evalset._features.importers.plain_text import first_label_lines
from evalset._features.importers.sheets import HeadingRow, known_headings, looks_like_headings
from evalset._features.importers.table import Sheet, SheetRow

_MARKDOWN_RULE = re.compile(r"(:?-+:?)?")


class _KnownTable(NamedTuple):
    """A row with known headings, and the delimiter that shows them."""

    headings: HeadingRow
    delimiter: str


def read(text: str, name: str) -> Source | None:
    known = _known_table(text)
    if _is_chat(text, known):
        return None
    delimiter = known.delimiter if known else _likely_delimiter(text)
    if delimiter is None:
        return None
    sheet = Sheet(list(_rows(text, delimiter)), delimiter)
    return Source(name, "CSV", Notes(), sheets=[sheet])


def _is_chat(text: str, known: _KnownTable | None) -> bool:
    """Tell whether the text is a chat with speaker labels, and not a table.

    It can look like both: a chat can quote a table, and a table's cells can look like turns.
    """
    labels = first_label_lines(text)
    if not labels:
        return False
    if known is None or known.headings.has_no_answer:
        return True
    has_both_sides = len(labels) == 2
    return has_both_sides and min(labels.values()) <= known.headings.line


def _known_table(text: str) -> _KnownTable | None:
    """Try each delimiter, and return the best row with known headings."""

    def rank(table: _KnownTable) -> tuple[HeadingRow, bool]:
        # A table with one heading has one column, so prefer a delimiter that splits no row.
        splits_rows = False
        if table.headings.is_alone:
            widths = {len(row.cells) for row in _rows_if_valid(text, table.delimiter)}
            splits_rows = widths != {1}
        return table.headings, splits_rows

    tables = []
    for delimiter in ",;\t|":
        tables += [_KnownTable(row, delimiter) for row in known_headings(_rows(text, delimiter))]
    return min(tables, key=rank, default=None)


def _likely_delimiter(text: str) -> str | None:
    """Find the delimiter that gives most rows the same number of cells. Prose has none."""
    scores = {}
    for delimiter in "\t;,|":
        rows = _rows_if_valid(text, delimiter)
        if not rows:
            continue
        widths = Counter(len(row.cells) for row in reversed(rows))  # later rows win a tie
        usual_width, count = widths.most_common(1)[0]
        has_columns = usual_width > 1
        # In prose, a space follows each comma.
        is_table = has_columns and re.search(rf"[{delimiter}]\S", text)
        if is_table or looks_like_headings(rows):
            scores[delimiter] = (has_columns, count / len(rows))
    return max(scores, key=lambda delimiter: scores[delimiter], default=None)


def _rows_if_valid(text: str, delimiter: str) -> list[SheetRow]:
    try:
        return list(_rows(text, delimiter))
    except EvalSetError:
        return []


def _rows(text: str, delimiter: str) -> Iterator[SheetRow]:
    """Yield the rows that have content, each with the line on which it starts."""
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
