"""Join the rows of a table into chats, and put each chat in order."""

import re
import unicodedata
from collections import defaultdict
from typing import TypeVar

from evalset._base.dates import iso_time
from evalset._base.notes import Notes
from evalset._base.text import quoted
from evalset._features.importers.columns import ColumnMap, map_option
from evalset._features.importers.fields import ColumnField
from evalset._features.importers.table import TableRow

Entry = TypeVar("Entry")

# "2", "2.0" or "Turn 2". Not "1.10", which may be the tenth turn of the first chat.
_TURN_NUMBER = re.compile(r"(?:[^\W\d]{1,10}[ _-]?|#)?([0-9]{1,16}(?:[.,](?:0+|[0-9]*[1-9]))?)\.?")


def group_rows(mapping: ColumnMap, notes: Notes) -> list[list[TableRow]]:
    """Return the rows of each chat, in order."""
    chats = _join(mapping)
    _note_missing_ids(mapping, chats, notes)
    heading = mapping.heading(ColumnField.ORDER)
    for rows in chats:
        if not heading or len(rows) == 1:
            continue
        ordered = sorted_by_position(rows, [mapping.text(row, ColumnField.ORDER) for row in rows])
        if ordered is None:
            reason = f"{quoted(heading)} lacks a number, or a time written as 2026-01-31 09:00"
            notes.add(rows[0].item.place, f"a chat is read from top to bottom, because {reason}")
        else:
            rows[:] = ordered  # in place, so that `chats` has the new order
    return chats


def turn_number(text: str) -> float | None:
    match = _TURN_NUMBER.fullmatch(unicodedata.normalize("NFKC", text))
    return float(match[1].replace(",", ".")) if match else None


def sorted_by_position(entries: list[Entry], positions: list[str]) -> list[Entry] | None:
    """Sort entries by their positions. Return None unless all are numbers, or all are times."""
    indexes = list(range(len(entries)))
    keys = [number for number in map(turn_number, positions) if number is not None]
    if len(keys) < len(entries):
        keys = [time.timestamp() for time in map(iso_time, positions) if time]
        if len(keys) < len(entries):
            return None
        if keys[0] > keys[-1]:  # newest first, so entries with equal times are reversed too
            indexes.reverse()
    return [entries[index] for index in sorted(indexes, key=keys.__getitem__)]


def _join(mapping: ColumnMap) -> list[list[TableRow]]:
    """Join the rows that share an id.

    A row without one continues the chat above it if it is a message or has a turn number. An
    empty row between messages starts a new chat, and so does a number that comes again.
    """
    chats: dict[str | int, list[TableRow]] = defaultdict(list)
    numbers: dict[str | int, set[float | None]] = defaultdict(set)
    key: str | int = 0  # the chat's id, or else the index of its first row
    previous_number = None
    for index, row in enumerate(mapping.table.rows):
        number = turn_number(mapping.text(row, ColumnField.ORDER))
        is_new_number = number not in numbers[key]
        if mapping.rows_are_messages:  # a prompt and its answer may share a number
            is_restart = not is_new_number and number not in (None, previous_number)
            continues = not is_restart and index not in mapping.rows_after_gaps
        else:
            continues = number is not None and is_new_number
        if chat_id := mapping.text(row, ColumnField.CONVERSATION):
            key = chat_id
        elif not continues:
            key = index
        chats[key].append(row)
        numbers[key].add(number)
        previous_number = number
    return list(chats.values())


def _note_missing_ids(mapping: ColumnMap, chats: list[list[TableRow]], notes: Notes) -> None:
    if not any(mapping.text(row, ColumnField.CONVERSATION) for row in mapping.table.rows):
        if len(chats) == 1 and len(chats[0]) > 2:
            option = map_option(mapping.table, ColumnField.CONVERSATION)
            advice = f"to divide it, add a column of ids and use {option}"
            notes.add(chats[0][0].item.place, f"all rows are read as one chat; {advice}")
        return
    for rows in chats:
        for row in rows:
            if not mapping.text(row, ColumnField.CONVERSATION):
                outcome = (
                    "is a chat of its own" if row is rows[0] else "continues the chat above it"
                )
                notes.add(row.item.place, f"a row without an id {outcome}")
