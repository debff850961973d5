"""The sheets of an .xlsx workbook."""

import io
import re
import zipfile
import zlib

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._features.importers.chat import Source
from evalset._features.importers.table import Sheet, is_filled
from evalset._json.values import Json

MAX_MB = 50
MAX_CELLS = 2_000_000
_ADVICE = "copy the cases into a new workbook, or save the sheet as CSV"
_ROW = re.compile(rb"<(?:\w+:)?row\b([^<>]*)>")
_FILLED_CELL = re.compile(rb"<(?:\w+:)?c\b([^<>]*)(?<!/)>(?:\s*<(?:\w+:)?v>\s*(\d{1,9})\s*<)?")
_PLACE = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{0,9})(\d{1,12})""")
_IS_SHARED = re.compile(rb"""\bt\s*=\s*["']s["']""")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")


def read(data: bytes, name: str) -> Source:
    try:
        _check_size(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            _sheet(book.get_sheet_by_name(each.name), each.visible != SheetVisibleEnum.Visible)
            for each in book.sheets_metadata
        ]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, CalamineError) as error:
        raise EvalSetError(f"this workbook cannot be read ({error}); save it again") from None
    _check_text_size(sum(len(str(it)) for each in sheets for _, row in each.rows for it in row))
    if not (sheets := [sheet for sheet in sheets if sheet.rows]):
        raise EvalSetError("it is empty")
    return Source(name, "a workbook", Notes(), sheets=sheets)


def _sheet(sheet: CalamineSheet, is_hidden: bool) -> Sheet:
    grid = enumerate(sheet.to_python(skip_empty_area=False))
    rows = {at: list(map(_cell, cells)) for at, cells in grid if cells.count("") < len(cells)}
    # A cell that is merged downward belongs to each of its rows.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        cells = rows.get(top, [])
        if not any(cells[column : column + 1]):
            continue
        for at in range(top + 1, bottom + 1):
            if at not in rows or is_filled(rows[at][column]):
                break
            rows[at][column] = cells[column]
    filled = [(at + 1, cells) for at, cells in rows.items() if any(map(is_filled, cells))]
    return Sheet(filled, name=sheet.name, is_hidden=is_hidden)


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
        row = height = width = 0
        pieces = _ROW.split(part)
        for attributes, content in zip(pieces[1::2], pieces[2::2], strict=True):
            row, column = int(place[2]) if (place := _PLACE.search(attributes)) else row + 1, 0
            for attributes, number in _FILLED_CELL.findall(content):
                place = _PLACE.search(attributes)
                column = _column_number(place[1]) if place else column + 1
                height, width = max(height, int(place[2]) if place else row), max(width, column)
                if number and int(number) < len(lengths) and _IS_SHARED.search(attributes):
                    size += lengths[int(number)]
            _check_text_size(size)
            if cells + height * width > MAX_CELLS:
                limit = f"the limit of {MAX_CELLS:,} cells, counting the empty ones between them"
                raise EvalSetError(f"its sheets span more than {limit}; {_ADVICE}")
        cells += height * width


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1]))


def _check_text_size(size: int) -> None:
    if size > MAX_MB << 20:
        raise EvalSetError(f"it unpacks to more than the limit of {MAX_MB} MB; {_ADVICE}")
