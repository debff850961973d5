"""Which columns of a table fill which field of a case."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

from evalset._base.errors import EvalSetError
from evalset._base.text import quoted, quoted_list
from evalset._features.importers.fields import ColumnField
from evalset._features.importers.headings import normalize
from evalset._features.importers.items import SourceItem
from evalset._features.importers.table import MAX_LISTED, Table, TableRow, cell_text

# The columns of each field. A field with an empty list gets no column, not even by a guess.
Columns: TypeAlias = Mapping[str, Sequence[str]]


@dataclass
class ColumnMap:
    table: Table
    columns: dict[str, list[str]]
    fields: list[str]  # all that the user can choose a column for
    remarks: list[str]
    problem: str = ""  # why the table cannot be imported like this

    def __str__(self) -> str:
        filled = [field for field in self.fields if self.headings(field)]
        return ", ".join(f"{field} from {quoted_list(self.headings(field))}" for field in filled)

    def headings(self, field: str) -> list[str]:
        return self.columns.get(field, [])

    def heading(self, field: str) -> str:
        """Return the field's first heading, or "" if it has no column."""
        return next(iter(self.headings(field)), "")

    def used_headings(self) -> set[str]:
        return set().union(*self.columns.values())

    def cell(self, row: TableRow, field: str) -> SourceItem | None:
        heading = self.heading(field)
        return row.cells.get(heading) if heading else None

    def text(self, row: TableRow, field: str) -> str:
        cell = self.cell(row, field)
        if cell is None or isinstance(cell.value, dict | list):
            return ""
        return cell_text(cell.value)

    @cached_property
    def rows_are_messages(self) -> bool:
        """Tell whether a column names the speaker, or prompts and answers have their own rows."""
        if self.heading(ColumnField.ROLE):
            return True
        prompts = [row for row in self.table.rows if self.cell(row, ColumnField.PROMPT)]
        answers = [row for row in self.table.rows if self.cell(row, ColumnField.RESPONSE)]
        if not prompts or any(self.cell(row, ColumnField.RESPONSE) for row in prompts):
            return False
        return len(answers) >= len(prompts) / 2  # fewer answers are only stray cells

    @cached_property
    def rows_after_gaps(self) -> set[int]:
        """The indexes of the rows that follow a row without a message.

        If there is such a gap between all rows, it is only spacing, and the result is empty.
        """
        spoken = (ColumnField.PROMPT, ColumnField.RESPONSE, ColumnField.ROLE, ColumnField.TEXT)
        gaps = set()
        for index, (above, row) in enumerate(pairwise(self.table.rows), 1):
            if row.follows_gap or not any(self.cell(above, field) for field in spoken):
                gaps.add(index)
        return gaps if len(gaps) < len(self.table.rows) - 1 else set()


def find_heading(table: Table, name: str) -> str:
    """Find a column by its heading, however that is spelt, or by its number."""
    if name in table.headings:
        return name
    normalized = normalize(name)
    similar = [heading for heading in table.headings if normalize(heading) == normalized]
    if normalized and len(similar) == 1:
        return similar[0]
    by_number = {str(number): heading for number, heading in enumerate(table.headings, 1)}
    if name in by_number:
        return by_number[name]
    message = f"there is no {table.noun} {quoted(name)}; {describe_headings(table)}"
    raise EvalSetError(message, line=table.heading_line or 1)


def describe_headings(table: Table) -> str:
    headings = quoted_list(table.headings, MAX_LISTED)
    if not table.heading_line:
        return f"there is no heading row, so the columns are named {headings}"
    if table.sheet:
        return f"the heading row has {headings}"
    return f"the keys are {headings}"


def map_option(table: Table, field: str, heading: str | None = None) -> str:
    """Write `--map` so that every shell accepts it. Without a heading, it has a placeholder."""
    if heading is None:
        column = table.noun.upper()
    elif re.fullmatch(r"\w*", heading):
        column = heading
    elif re.fullmatch(r"[\w .-]+", heading):
        column = f'"{heading}"'
    else:
        column = str(table.headings.index(heading) + 1)
    return f"--map {field}={column}"
