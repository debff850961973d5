"""The sheets of an .xlsx workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._features.importers.chat import Source
from evalset._features.importers.table import NO_VALUE, Sheet, SheetRow, is_filled
from evalset._json.values import Json

MAX_MB = 50
MAX_CELLS = 2_000_000
_ADVICE = "copy the cases into a new workbook, or save the sheet as CSV"
_DAMAGED_FILE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    CalamineError,
    ElementTree.ParseError,
    LookupError,
)
_ROW = re.compile(rb"<(?:\w+:)?row\b([^<>]*)>")
_FILLED_CELL = re.compile(rb"<(?:\w+:)?c\b([^<>]*)(?<!/)>")
_NUMBER = re.compile(rb"\s*<(?:\w+:)?v>\s*(\d{1,9})\s*<")
_FORMULA = re.compile(rb"\s*<(?:\w+:)?f\b")
_VALUE = re.compile(rb"<(?:\w+:)?(?:v|is)\b[^<>]*(?<!/)>(?!</)")
_EMPTY_VALUE = re.compile(rb"<(?:\w+:)?v\b")
_ADDRESS = re.compile(rb"""\br\s*=\s*["'](?P<column>[A-Za-z]{0,9})(?P<row>\d{1,12})""")
_TYPE = re.compile(rb"""\bt\s*=\s*["'](\w+)""")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")


class _StoredCell(NamedTuple):
    """A cell as the sheet's XML has it. Rows and columns count from 1."""

    row: int
    column: int
    type: bytes
    content: bytes

    @property
    def has_no_value(self) -> bool:
        """Is it an error, or a formula that nothing has calculated? calamine gives "" for both."""
        if self.type == b"e":
            return True
        if not _FORMULA.match(self.content) or _VALUE.search(self.content):
            return False
        gives_empty_text = self.type == b"str" and _EMPTY_VALUE.search(self.content)
        return not gives_empty_text


def read(data: bytes, name: str) -> Source:
    try:
        sheets = _sheets(data)
    except _DAMAGED_FILE_ERRORS as error:
        raise EvalSetError(f"this workbook cannot be read ({error}); save it again") from None
    if not sheets:
        raise EvalSetError("it is empty")
    size = 0
    for sheet in sheets:
        for row in sheet.rows:
            size += sum(len(str(cell)) for cell in row.cells)
    _check_text_size(size)
    return Source(name, "a workbook", Notes(), sheets=sheets)


def _sheets(data: bytes) -> list[Sheet]:
    """Read the sheets that have any cells."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    _check_size(archive)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    parts = _sheet_parts(archive)
    sheets = []
    for metadata in book.sheets_metadata:
        name = metadata.name
        rows = _rows(book.get_sheet_by_name(name), archive.read(parts[name]))
        if rows:
            is_hidden = metadata.visible != SheetVisibleEnum.Visible
            sheets.append(Sheet(rows, name=name, is_hidden=is_hidden))
    return sheets


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Find each sheet's file in the archive, by the sheet's name."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    files = {file.lower(): file for file in archive.namelist()}
    parts = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        # A key may start with its XML namespace, as in "{namespace}id".
        attributes = {key.rpartition("}")[2]: value for key, value in sheet.items()}
        # A target is either "/xl/NAME" or a NAME that is relative to "xl/".
        target = targets[attributes["id"]].lower().removeprefix("/").removeprefix("xl/")
        parts[attributes["name"]] = files[f"xl/{target}"]
    return parts


def _rows(sheet: CalamineSheet, xml: bytes) -> list[SheetRow]:
    rows: dict[int, list[Json]] = {}
    for line, cells in enumerate(sheet.to_python(skip_empty_area=False), 1):
        is_empty = cells.count("") == len(cells)
        if not is_empty:
            rows[line] = list(map(_cell_value, cells))
    _mark_cells_without_value(rows, xml)
    _fill_merged_cells(rows, sheet)
    filled = {line: cells for line, cells in rows.items() if any(map(is_filled, cells))}
    return [
        SheetRow(line, filled[line], follows_gap=line - 1 not in filled) for line in sorted(filled)
    ]


def _mark_cells_without_value(rows: dict[int, list[Json]], xml: bytes) -> None:
    """Put `NO_VALUE` in each cell without a value, and widen the rows to reach all such cells."""
    broken = [cell for cell in _stored_cells(xml) if cell.has_no_value]
    widths = [len(cells) for cells in rows.values()] + [cell.column for cell in broken]
    width = max(widths, default=0)
    for cells in rows.values():
        cells += [""] * (width - len(cells))
    for cell in broken:
        rows.setdefault(cell.row, [""] * width)[cell.column - 1] = NO_VALUE


def _fill_merged_cells(rows: dict[int, list[Json]], sheet: CalamineSheet) -> None:
    """Copy a cell that is merged downward into each of its rows."""
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        first_line, last_line = top + 1, bottom + 1  # calamine counts from 0
        cells = rows.get(first_line, [])
        if column >= len(cells) or not cells[column]:
            continue
        for line in range(first_line + 1, last_line + 1):
            if line not in rows or is_filled(rows[line][column]):
                break
            rows[line][column] = cells[column]


def _cell_value(value: Json) -> Json:
    if isinstance(value, float):  # Excel stores every number as a float, and shows 15 digits
        return int(value) if value.is_integer() else float(f"{value:.15g}")
    return value.replace("\r\n", "\n").strip() if isinstance(value, str) else value


def _check_size(archive: zipfile.ZipFile) -> None:
    """Refuse a workbook that would need too much memory.

    calamine loads a sheet as a full grid, with a copy of a shared text in each cell.
    """
    if "xl/workbook.xml" not in archive.namelist():
        raise EvalSetError("this zip archive is not an .xlsx workbook; save it as .xlsx or CSV")
    _check_text_size(sum(member.file_size for member in archive.infolist()))
    parts = [archive.read(member) for member in archive.infolist()]
    shared_lengths: list[int] = []
    for part in parts:
        shared_lengths += map(len, _SHARED_TEXT.split(part)[1:])
    cells = size = 0
    for part in parts:
        height = width = 0
        for cell in _stored_cells(part):
            height, width = max(height, cell.row), max(width, cell.column)
            if cells + height * width > MAX_CELLS:
                limit = f"the limit of {MAX_CELLS:,} cells, counting the empty ones between them"
                raise EvalSetError(f"its sheets span more than {limit}; {_ADVICE}")
            # A cell of type "s" holds the index of a shared text.
            index = _NUMBER.match(cell.content) if cell.type == b"s" else None
            if index and int(index[1]) < len(shared_lengths):
                size += shared_lengths[int(index[1])]
                _check_text_size(size)
        cells += height * width


def _stored_cells(xml: bytes) -> Iterator[_StoredCell]:
    """Yield the filled cells. A row or a cell without an address follows the one before it."""
    row = 0
    for row_attributes, row_content in _elements(_ROW, xml):
        row_address = _ADDRESS.search(row_attributes)
        row = int(row_address["row"]) if row_address else row + 1
        column = 0
        for attributes, content in _elements(_FILLED_CELL, row_content):
            if address := _ADDRESS.search(attributes):
                cell_row, column = int(address["row"]), _column_number(address["column"])
            else:
                cell_row, column = row, column + 1
            cell_type = _TYPE.search(attributes)
            yield _StoredCell(cell_row, column, cell_type[1] if cell_type else b"", content)


def _elements(start_tag: re.Pattern[bytes], xml: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield the attributes of each such tag, and what follows it up to the next."""
    pieces = start_tag.split(xml)
    return zip(pieces[1::2], pieces[2::2], strict=True)


def _column_number(letters: bytes) -> int:
    """Return 1 for "A", and 27 for "AA"."""
    number = 0
    for letter in letters.upper():
        number = number * 26 + letter - ord("A") + 1
    return number


def _check_text_size(size: int) -> None:
    if size > MAX_MB * 2**20:
        raise EvalSetError(f"it unpacks to more than the limit of {MAX_MB} MB; {_ADVICE}")
