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
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(CalamineError, ElementTree.ParseError, LookupError),
)
_ROW = re.compile(rb"<(?:\w+:)?row\b([^<>]*)>")
_FILLED_CELL = re.compile(rb"<(?:\w+:)?c\b([^<>]*)(?<!/)>")
_NUMBER = re.compile(rb"\s*<(?:\w+:)?v>\s*(\d{1,9})\s*<")
_FORMULA = re.compile(rb"\s*<(?:\w+:)?f\b")
_VALUE = re.compile(rb"<(?:\w+:)?(?:v|is)\b[^<>]*(?<!/)>(?!</)")
_EMPTY_VALUE = re.compile(rb"<(?:\w+:)?v\b")
_PLACE = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{0,9})(\d{1,12})""")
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
        return not (self.type == b"str" and _EMPTY_VALUE.search(self.content))


def read(data: bytes, name: str) -> Source:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        _check_size(archive)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        parts = _sheet_parts(archive)
        sheets = []
        for each in book.sheets_metadata:
            rows = _rows(book.get_sheet_by_name(each.name), archive.read(parts[each.name]))
            is_hidden = each.visible != SheetVisibleEnum.Visible
            if rows:
                sheets.append(Sheet(rows, name=each.name, is_hidden=is_hidden))
    except _DAMAGE as error:
        raise EvalSetError(f"this workbook cannot be read ({error}); save it again") from None
    all_rows = [row for sheet in sheets for row in sheet.rows]
    _check_text_size(sum(len(str(cell)) for row in all_rows for cell in row.cells))
    if not sheets:
        raise EvalSetError("it is empty")
    return Source(name, "a workbook", Notes(), sheets=sheets)


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Find each sheet's file in the archive, by the sheet's name."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    files = {file.lower(): file for file in archive.namelist()}
    parts = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        attributes = {key.rpartition("}")[2]: value for key, value in sheet.items()}
        target = targets[attributes["id"]].lower().removeprefix("/").removeprefix("xl/")
        parts[attributes["name"]] = files[f"xl/{target}"]
    return parts


def _rows(sheet: CalamineSheet, xml: bytes) -> list[SheetRow]:
    grid = enumerate(sheet.to_python(skip_empty_area=False), 1)
    rows = {line: list(map(_cell, cells)) for line, cells in grid if cells.count("") < len(cells)}
    broken = [cell for cell in _stored_cells(xml) if cell.has_no_value]
    width = max([*map(len, rows.values()), *(cell.column for cell in broken)], default=0)
    for cells in rows.values():
        cells += [""] * (width - len(cells))
    for cell in broken:
        rows.setdefault(cell.row, [""] * width)[cell.column - 1] = NO_VALUE
    # A cell that is merged downward belongs to each of its rows.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        cells = rows.get(top + 1, [])
        if not any(cells[column : column + 1]):
            continue
        for line in range(top + 2, bottom + 2):
            if line not in rows or is_filled(rows[line][column]):
                break
            rows[line][column] = cells[column]
    filled = {line: cells for line, cells in rows.items() if any(map(is_filled, cells))}
    return [SheetRow(line, filled[line], line - 1 not in filled) for line in sorted(filled)]


def _cell(value: Json) -> Json:
    if isinstance(value, float):  # Excel stores every number so, and shows 15 digits
        return int(value) if value.is_integer() else float(f"{value:.15g}")
    return value.replace("\r\n", "\n").strip() if isinstance(value, str) else value


def _check_size(archive: zipfile.ZipFile) -> None:
    """calamine loads a sheet as a full grid, with a copy of a shared text in each cell."""
    if "xl/workbook.xml" not in archive.namelist():
        raise EvalSetError("this zip archive is not an .xlsx workbook; save it as .xlsx or CSV")
    _check_text_size(sum(member.file_size for member in archive.infolist()))
    parts = [archive.read(member) for member in archive.infolist()]
    lengths = [len(text) for part in parts for text in _SHARED_TEXT.split(part)[1:]]
    cells = size = 0
    for part in parts:
        height = width = 0
        for cell in _stored_cells(part):
            height, width = max(height, cell.row), max(width, cell.column)
            if cells + height * width > MAX_CELLS:
                limit = f"the limit of {MAX_CELLS:,} cells, counting the empty ones between them"
                raise EvalSetError(f"its sheets span more than {limit}; {_ADVICE}")
            number = _NUMBER.match(cell.content) if cell.type == b"s" else None
            if number and int(number[1]) < len(lengths):
                size += lengths[int(number[1])]
                _check_text_size(size)
        cells += height * width


def _stored_cells(xml: bytes) -> Iterator[_StoredCell]:
    """A row or a cell without an address follows the one before it."""
    row = 0
    for row_attributes, row_content in _elements(_ROW, xml):
        place = _PLACE.search(row_attributes)
        row, column = int(place[2]) if place else row + 1, 0
        for attributes, content in _elements(_FILLED_CELL, row_content):
            place, kind = _PLACE.search(attributes), _TYPE.search(attributes)
            column = _column_number(place[1]) if place else column + 1
            yield _StoredCell(
                int(place[2]) if place else row, column, kind[1] if kind else b"", content
            )


def _elements(start_tag: re.Pattern[bytes], xml: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield the attributes of each such tag, and what follows it up to the next."""
    pieces = start_tag.split(xml)
    return zip(pieces[1::2], pieces[2::2], strict=True)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1]))


def _check_text_size(size: int) -> None:
    if size > MAX_MB << 20:
        raise EvalSetError(f"it unpacks to more than the limit of {MAX_MB} MB; {_ADVICE}")
