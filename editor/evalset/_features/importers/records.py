"""Find the records in JSON, and make a table of them."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from evalset._base.notes import Notes
from evalset._base.text import quoted_list
from evalset._features.importers.fields import ColumnField
from evalset._features.importers.grouping import sorted_by_position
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
    """Find the records among these values, in lists, or in one object that wraps them."""
    if messages := as_one_chat(items):
        return [*_split_by_conversation(messages)]
    records: list[Record] = []
    for item in items:
        if isinstance(item.value, list):
            records += find_records(item.members(), notes, may_be_wrapped=False)
            continue
        if not isinstance(item.value, dict):
            raise item.error(f"expected messages or records, not {kind_of(item.value)}")
        lists = _wrapped_lists(item) if may_be_wrapped and len(items) == 1 else []
        if lists:
            records += find_records(lists, notes, may_be_wrapped=False)
            _note_other_keys(item, lists, notes)
        else:
            records.append(item)
    return records


def _note_other_keys(wrapper: SourceItem, lists: list[SourceItem], notes: Notes) -> None:
    paths_in_wrapper = [found.path[len(wrapper.path) :] for found in lists]
    used_keys = {path[0] for path in paths_in_wrapper}
    others = [
        key for key, value in wrapper.value.items() if key not in used_keys and is_filled(value)
    ]
    if others:
        names = quoted_list(others, MAX_LISTED)
        notes.add(wrapper.place, f"the keys beside the records are left out: {names}")


def _split_by_conversation(messages: list[SourceItem]) -> list[list[SourceItem]]:
    """Split a log into chats by the chat id in each message. Sort each chat if it is numbered."""
    keys = list(messages[0].value) if isinstance(messages[0].value, dict) else []
    id_keys = [key for key in keys if field_rank(ColumnField.CONVERSATION, key) is not None]
    if not id_keys:
        return [messages]
    chats: dict[str, list[SourceItem]] = {}
    chat_id = None
    for message in messages:
        # A message without an id belongs to the chat before it.
        chat_id = get_at(message.value, (id_keys[0],), chat_id)
        chats.setdefault(str(chat_id), []).append(message)
    order_keys = [key for key in keys if is_turn(key) or is_counter(key)]
    if not order_keys:
        return list(chats.values())
    ordered = []
    for chat in chats.values():
        positions = [cell_text(message.at(order_keys[0]).value) for message in chat]
        ordered.append(sorted_by_position(chat, positions) or chat)
    return ordered


def _wrapped_lists(item: SourceItem) -> list[SourceItem]:
    """Find the lists of records in an object that is not a record, such as `{"data": [...]}`."""
    if _is_record(item):
        return []
    lists = [cell for _, cell in _cells(item) if isinstance(cell.at(0).value, dict | list)]
    if len(lists) == 1:
        return lists
    return [found for found in lists if _is_record(found.at(0))]


def _is_record(item: SourceItem) -> bool:
    """Tell whether a value has messages, or text under a key that names a prompt."""
    if not isinstance(item.value, dict):
        return bool(find_messages(item))
    for heading, cell in _cells(item):
        if find_messages(cell):
            return True
        if isinstance(cell.value, str) and prompt_rank(heading) is not None:
            return True
    return False


def _cells(
    record: SourceItem, prefix: str = "", depth: int = 1
) -> Iterator[tuple[str, SourceItem]]:
    """Yield each key with its value, followed by the keys inside it, such as "inputs.query"."""
    for key, value in record.value.items():
        cell = record.at(key)
        yield prefix + key, cell
        if isinstance(value, dict) and depth < _MAX_DEPTH and not is_message(value):
            yield from _cells(cell, f"{prefix}{key}.", depth + 1)


def records_table(records: Sequence[Record]) -> Table:
    headings: dict[str, SourceItem] = {}  # only its keys are used, in the order of first use
    rows = []
    for record in records:
        if not isinstance(record, SourceItem):  # a bare list among objects
            record = SourceItem(
                {"messages": [each.value for each in record]}, record[0].find_line()
            )
        cells = dict(_cells(record))
        headings |= cells
        filled = {heading: cell for heading, cell in cells.items() if is_filled(cell.value)}
        rows.append(TableRow(record, filled))
    return Table(list(headings), rows, rows[0].item.find_line())
