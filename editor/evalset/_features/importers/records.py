"""Finding the records in JSON, and making a table of them."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from evalset._base.notes import Notes
from evalset._base.text import quoted_list
from evalset._features.importers.fields import ColumnField
from evalset._features.importers.grouping import in_order
from evalset._features.importers.headings import field_rank, is_counter, is_turn, prompt_rank
from evalset._features.importers.items import SourceItem
from evalset._features.importers.message_lists import as_one_chat, find_messages, is_message
from evalset._features.importers.table import MAX_LISTED, Table, TableRow, cell_text, is_filled
from evalset._json.values import get_at, kind_of

Record: TypeAlias = SourceItem | list[SourceItem]  # an object, or a bare list of messages
_MAX_DEPTH = 3


def find_records(
    items: list[SourceItem], notes: Notes, *, may_be_wrapped: bool = True
) -> list[Record]:
    if messages := as_one_chat(items):
        return [*_split_by_conversation(messages)]
    records: list[Record] = []
    for item in items:
        if isinstance(item.value, list):
            records += find_records(item.members(), notes, may_be_wrapped=False)
        elif not isinstance(item.value, dict):
            raise item.error(f"expected messages or records, not {kind_of(item.value)}")
        elif may_be_wrapped and (lists := _wrapped_lists(item, is_alone=len(items) == 1)):
            records += find_records(lists, notes, may_be_wrapped=False)
            used = {each.path[len(item.path)] for each in lists}
            others = [key for key, it in item.value.items() if key not in used and is_filled(it)]
            if listed := quoted_list(others, MAX_LISTED):
                notes.add(item.line, f"the keys beside the records are left out: {listed}")
        else:
            records.append(item)
    return records


def _split_by_conversation(messages: list[SourceItem]) -> list[list[SourceItem]]:
    """A log has the messages of many chats, each with its chat's id and perhaps its number."""
    keys = list(messages[0].value) if isinstance(messages[0].value, dict) else []
    id_keys = [key for key in keys if field_rank(ColumnField.CONVERSATION, key) is not None]
    if not id_keys:
        return [messages]
    chats: dict[str, list[SourceItem]] = {}
    chat_id = None
    for message in messages:
        chat_id = get_at(message.value, (id_keys[0],), chat_id)
        chats.setdefault(str(chat_id), []).append(message)
    order_keys = [key for key in keys if is_turn(key) or is_counter(key)]
    for chat in chats.values() if order_keys else ():
        positions = [cell_text(message.at(order_keys[0]).value) for message in chat]
        chat[:] = in_order(chat, positions) or chat
    return list(chats.values())


def _wrapped_lists(item: SourceItem, *, is_alone: bool) -> list[SourceItem]:
    """The lists of records in an object that is not a record, such as `{"data": [...]}`."""
    if not is_alone or _is_record(item):
        return []
    lists = [cell for _, cell in _cells(item) if isinstance(get_at(cell.value, (0,)), dict | list)]
    known = [each for each in lists if _is_record(each.at(0))]
    return known or (lists if len(lists) == 1 else [])


def _is_record(item: SourceItem) -> bool:
    if not isinstance(item.value, dict):
        return bool(find_messages(item))
    return any(
        find_messages(cell) or (isinstance(cell.value, str) and prompt_rank(heading) is not None)
        for heading, cell in _cells(item)
    )


def _cells(
    record: SourceItem, prefix: str = "", depth: int = 1
) -> Iterator[tuple[str, SourceItem]]:
    """Each key, followed by the keys inside it."""
    for key, value in record.value.items():
        yield prefix + key, (cell := record.at(key))
        if isinstance(value, dict) and depth < _MAX_DEPTH and not is_message(value):
            yield from _cells(cell, f"{prefix}{key}.", depth + 1)


def records_table(records: Sequence[Record]) -> Table:
    headings: dict[str, SourceItem] = {}
    rows = []
    for record in records:
        if not isinstance(record, SourceItem):  # a bare list among objects
            record = SourceItem({"messages": [each.value for each in record]}, record[0].line())
        headings |= (cells := dict(_cells(record)))
        rows.append(
            TableRow(record, {key: cell for key, cell in cells.items() if is_filled(cell.value)})
        )
    return Table(list(headings), rows, rows[0].place.line())


def first_chat(table: Table) -> list[SourceItem]:
    cells = (cell for row in table.rows for cell in row.cells.values())
    return next(filter(None, map(find_messages, cells)), [])
