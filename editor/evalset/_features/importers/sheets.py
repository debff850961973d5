"""Turn the rows of a sheet into a table: find the headings, and the messages in cells."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._base.text import quoted, quoted_list
from evalset._document.case_names import UniqueNames
from evalset._features.importers.cells import parsed_cell
from evalset._features.importers.headings import is_title, known_fields, normalize
from evalset._features.importers.items import SourceItem
from evalset._features.importers.message_lists import find_messages, role_named
from evalset._features.importers.table import (
    MAX_LISTED,
    Sheet,
    SheetRow,
    Table,
    TableRow,
    cell_text,
    is_filled,
)
from evalset._json.parse import parse_if_json
from evalset._json.values import Json
from evalset._model.messages import AGENT, USER

_MAX_HEADING_ROW = 50
_GREETING = re.compile(r"(hi|hello|hey|hallo|hola|bonjour|good \w+|thanks?|bye)\b", re.IGNORECASE)
_TOTALS = ("total", "grandtotal", "sum", "summe", "gesamt", "average", "合計", "合计")
_SENTENCE_MARK = re.compile(r"[.?!。？！]")


class HeadingRow(NamedTuple):
    """A row that may have the headings. These tuples sort with the best row first."""

    missing: int  # how many of the wanted headings it lacks
    has_no_answer: bool
    is_alone: bool  # it has only one cell
    line: int


def known_headings(rows: Iterable[SheetRow], wanted: Collection[str] = ()) -> list[HeadingRow]:
    """Find the rows near the top that name a prompt column, or one of the `wanted` headings."""
    wanted_names = set(map(normalize, wanted))
    found = []
    widest = 0
    with suppress(EvalSetError):  # with the wrong delimiter, quotes seem to be out of place
        for row in islice(rows, _MAX_HEADING_ROW):
            cells = list(map(cell_text, row.cells))
            width = sum(map(bool, cells))
            is_top = widest < 2  # only titles are above it, which have one cell each
            fields = known_fields(cells, loosely=is_top)
            named = wanted_names.intersection(map(normalize, cells))
            # Below a row that is as wide, one word such as "question" is more likely a value.
            is_clear = is_top or width > widest or len(fields) > 1 or len(named) > 1
            names_messages = "prompt" in fields or {"role", "conversation"} <= fields
            if is_clear and (named or names_messages):
                candidate = HeadingRow(
                    missing=len(wanted_names - named),
                    has_no_answer="response" not in fields,
                    is_alone=width < 2,
                    line=row.line,
                )
                found.append(candidate)
            widest = max(widest, width)
    return found


def looks_like_headings(rows: Sequence[SheetRow]) -> bool:
    """Is the first of these rows made of headings, although none is known?"""
    first, *rest = (list(map(cell_text, row.cells)) for row in rows[:_MAX_HEADING_ROW])
    if not rest or _GREETING.match(first[0]):
        return False
    if len(first) == 1 and len(first[0].split()) > 2:  # "Show my bookings" starts a list
        return False
    if len(rest) > 1 and not _has_sentence(first) and all(map(_has_sentence, rest)):
        return True
    titles = sum(map(is_title, first))
    filled = sum(map(bool, first))
    return titles > filled / 2


def _has_sentence(cells: list[str]) -> bool:
    return bool(_SENTENCE_MARK.search("".join(cells)))


def _heading_line(rows: Sequence[SheetRow], wanted: Collection[str]) -> int:
    """Return the line of the headings, or 0 if there are none."""
    if _starts_with_messages(rows):
        return 0
    if known := known_headings(rows, wanted):
        return min(known).line
    widths = [sum(map(is_filled, row.cells)) for row in rows[:_MAX_HEADING_ROW]]
    # Narrow rows at the top are titles.
    start = next(at for at, width in enumerate(widths) if width > max(widths) / 2)
    return rows[start].line if looks_like_headings(rows[start:]) else 0


def _starts_with_messages(rows: Sequence[SheetRow]) -> bool:
    """Tell whether a column has only roles from its first cell on, so "User" is no heading."""
    columns = zip(*(row.cells for row in rows[:_MAX_HEADING_ROW]), strict=False)
    for column in columns:
        roles = [role_named(cell_text(cell)) for cell in column]
        if None not in roles and roles[0] == USER and AGENT in roles:
            return True
    return False


def choose_sheet(
    sheets: Sequence[Sheet], name: str | None, wanted: Collection[str], notes: Notes
) -> Sheet:
    """Choose the sheet with that name, or else the first visible one with known headings."""
    is_workbook = bool(sheets[0].name)
    if name is not None and is_workbook:
        for sheet in sheets:
            if sheet.name.casefold() == name.casefold():
                return sheet
        names = quoted_list([sheet.name for sheet in sheets], MAX_LISTED)
        raise EvalSetError(f"it has no sheet {quoted(name)} with cells; it has {names}")

    def rank(sheet: Sheet) -> tuple[int, ...]:
        known = known_headings(sheet.rows, wanted)
        lacks_headings = not known
        if lacks_headings:
            return sheet.is_hidden, lacks_headings
        best = min(known)
        return sheet.is_hidden, lacks_headings, best.missing, best.has_no_answer, best.is_alone

    chosen = min(sheets, key=rank)
    if others := [sheet.name for sheet in sheets if sheet is not chosen]:
        names = quoted_list(others, MAX_LISTED)
        notes.add(1, f"other sheets are left out: {names}; --sheet chooses one")
    return chosen


def sheet_table(sheet: Sheet, wanted: Collection[str], notes: Notes) -> Table:
    heading_line = _heading_line(sheet.rows, wanted)
    texts = _heading_texts(sheet, heading_line)
    width = len(texts)
    names = UniqueNames(())  # makes repeated headings unique
    headings = [names.take(text or str(number)) for number, text in enumerate(texts, 1)]
    rows = []
    for line, cells, follows_gap in sheet.rows:
        if line < heading_line:
            notes.add(line, "a row above the headings is left out")
        elif any(map(is_filled, cells[width:])):
            hint = f"put quotes around text that contains {sheet.delimiter!r}"
            message = f"this row has more cells than there are headings; {hint}"
            raise EvalSetError(message, line=line)
        elif not _are_headings(cells, texts):
            pairs = zip(headings, cells, strict=False)
            filled = {heading: SourceItem(cell, line) for heading, cell in pairs if is_filled(cell)}
            rows.append(TableRow(SourceItem(value=None, first_line=line), filled, follows_gap))
        elif line > heading_line:
            notes.add(line, "a row that repeats the headings is left out")
    if len(rows) > 1 and _is_total(rows[-1]):
        total = rows.pop()
        notes.add(total.item.place, "the last row is a total, and is left out")
    table = Table(headings, rows, heading_line, sheet)
    for heading in headings:
        _parse_messages(table, heading)
    return table


def _heading_texts(sheet: Sheet, heading_line: int) -> list[str]:
    """Return the headings as they are written. Without a heading row, each is empty."""
    for row in sheet.rows:
        if row.line == heading_line:
            return list(map(cell_text, row.cells))
    return [""] * max(len(row.cells) for row in sheet.rows)


def _is_total(row: TableRow) -> bool:
    label, *rest = (cell_text(cell.value) for cell in row.cells.values())
    return normalize(label) in _TOTALS and not any(map(str.isalpha, "".join(rest)))


def _are_headings(cells: list[Json], headings: list[str]) -> bool:
    """Tell whether a row has the headings. In joined files, several rows do."""
    if not any(headings) or len(cells) != len(headings):
        return False
    pairs = zip(cells, headings, strict=True)
    return all(normalize(cell_text(cell)) == normalize(heading) for cell, heading in pairs)


def _parse_messages(table: Table, heading: str) -> None:
    """If a column has messages as JSON, parse its cells in place. A JSON string becomes text."""
    if not any(map(_messages_in, table.column(heading))):
        return
    for row in table.rows:
        cell = row.cells.get(heading)
        if cell is None:
            continue
        parsed = parse_if_json(cell.value)
        if messages := _messages_in(cell):
            row.cells[heading] = cell._replace(value=messages)
        elif isinstance(parsed, str):
            row.cells[heading] = cell._replace(value=parsed)


def _messages_in(cell: SourceItem) -> list[Json]:
    parsed = cell._replace(value=parsed_cell(cell.value))
    messages = find_messages(parsed) or find_messages(parsed.at("messages"))
    return [message.value for message in messages]
