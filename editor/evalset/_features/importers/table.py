"""Tables, whether they come from CSV, a workbook or JSON records."""

from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import NamedTuple

from evalset._features.importers.items import SourceItem
from evalset._json.values import Json, is_blank
from evalset._json.write import text_or_json

MAX_LISTED = 20  # the most names that a message offers the user to choose from

NO_VALUE = "#ERROR!"  # stands for a workbook's cell with an error, or with an unsaved formula
CELL_ERRORS = {NO_VALUE, "#REF!", "#N/A", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#SPILL!"}
CELL_ERRORS |= {"#BEZUG!", "#NV", "#WERT!"}  # in German


class SheetRow(NamedTuple):
    line: int
    cells: list[Json]
    follows_gap: bool = False  # the row above it is empty


class Sheet(NamedTuple):
    """Rows that are not empty. Which of them has the headings is not known yet."""

    rows: list[SheetRow]
    delimiter: str = ""  # only CSV has one
    name: str = ""  # only a workbook's sheet has one
    is_hidden: bool = False


class TableRow(NamedTuple):
    item: SourceItem  # the whole row, which tells where it is
    cells: dict[str, SourceItem]  # by heading, without the empty ones
    follows_gap: bool = False


class Table(NamedTuple):
    headings: list[str]  # a nested key is "inputs.question"; a column without one has its number
    rows: list[TableRow]
    heading_line: int = 1  # 0 if there is no heading row
    sheet: Sheet | None = None  # None for JSON records

    @property
    def noun(self) -> str:
        return "column" if self.sheet else "key"

    def column(self, heading: str) -> Iterator[SourceItem]:
        return (row.cells[heading] for row in self.rows if heading in row.cells)

    def texts(self, heading: str) -> list[str]:
        return [cell_text(cell.value) for cell in self.column(heading)]


def is_filled(value: Json) -> bool:
    return not is_blank(value)


def cell_text(value: Json) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value) if isinstance(value, timedelta) else text_or_json(value)
