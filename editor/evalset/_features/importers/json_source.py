"""JSON and JSON Lines: a set, a trace, lists of messages, or records."""

import json
import re
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._base.text import shorten
from evalset._document.document import Document
from evalset._document.state import read_state
from evalset._features.importers import traces
from evalset._features.importers.chat import Chat, Source
from evalset._features.importers.items import SourceItem
from evalset._features.importers.message_lists import first_chat, kind_of_messages
from evalset._features.importers.messages import read_messages
from evalset._features.importers.records import find_records, records_table
from evalset._json.duplicate_keys import find_duplicate_keys
from evalset._json.parse import DECODER, parse, syntax_errors
from evalset._json.style import INLINE
from evalset._json.tree import skip_space
from evalset._json.values import Json, JsonObject
from evalset._json.write import write
from evalset._model.header import describe_other_uipath_file, why_not_a_set
from evalset._model.keys import CRITERIA_KEY, both_spellings, get_field

_JSON_START = re.compile(r'\s*((//|#|/\*)[^\n]*\n\s*){0,9}(\{|\[\s*([\[\]{"]|$))')
_CASE_KEYS = both_spellings(CRITERIA_KEY, "evalSetId", "conversationalInputs")


def read(text: str, name: str) -> Source | None:
    if not _JSON_START.match(text):
        return None
    items = _top_level_values(text)
    notes = Notes()
    document = _as_set(items[0].value, text, name) if len(items) == 1 else None
    if document:
        return Source(name, f"a {document.format} set", notes, document=document)
    _note_duplicate_keys(items, notes)
    if traces.is_span(items[0].value):
        table = records_table(traces.run_records(items, notes))
        return Source(name, "a trace", notes, records=table)
    return _read_records(items, name, notes)


def _note_duplicate_keys(items: list[SourceItem], notes: Notes) -> None:
    for item in items:
        for repeat in find_duplicate_keys(item.text):
            key = shorten(str(repeat.path[-1]))
            message = f'"{key}" is written twice; only the last value is kept'
            notes.add(item.at(*repeat.path).place, message)


def _read_records(items: list[SourceItem], name: str, notes: Notes) -> Source:
    """Read chats if every record is a bare list of messages, and otherwise a table."""
    records = find_records(items, notes)
    if not records:
        raise EvalSetError("nothing to import: it has no messages or records", line=1)
    message_lists = [record for record in records if isinstance(record, list)]
    if len(message_lists) == len(records):
        chats = []
        for messages in message_lists:
            chat = Chat(notes, messages[0].place)
            read_messages(chat, messages)
            chats.append(chat)
        return Source(name, kind_of_messages(message_lists[0]), notes, chats)
    table = records_table(records)
    for row in table.rows:
        if messages := first_chat(row.cells.values()):
            return Source(name, kind_of_messages(messages), notes, records=table)
    reason = describe_other_uipath_file(items[0].value)
    if len(items) == 1 and reason:
        raise EvalSetError(f"no chat here: {reason}", line=1)
    return Source(name, "JSON records", notes, records=table)


def _top_level_values(text: str) -> list[SourceItem]:
    """Parse the one value of a JSON file, or the value on each line of JSON Lines."""
    items: list[SourceItem] = []
    line = 1
    previous_start = 0
    start = skip_space(text, 0)
    with syntax_errors(text):
        while start < len(text):
            line += text.count("\n", previous_start, start)
            try:
                value, end = DECODER.raw_decode(text, start)
            except json.JSONDecodeError:
                _check_single_line(text[start:], line, follows_value=bool(items))
                raise
            items.append(SourceItem(value, line, text[start:end]))
            previous_start = start
            start = skip_space(text, end)
    return items


def _check_single_line(rest: str, line: int, *, follows_value: bool) -> None:
    """Raise if a line of JSON Lines is incomplete. The parser would report the next line."""
    first_line, _, following = rest.partition("\n")
    is_json_lines = follows_value or (
        first_line[0] == "{" and following.lstrip("\n").startswith("{")
    )
    if is_json_lines and len(first_line.strip()) > 1:
        try:
            parse(first_line)
        except EvalSetError as error:
            error.line = line
            raise


def _is_case(value: Json) -> bool:
    if not isinstance(value, dict) or "messages" in value:
        return False
    return "id" in value and "inputs" in value and bool(value.keys() & _CASE_KEYS)


def _as_set(value: Json, text: str, name: str) -> Document | None:
    """Open a set, or cases that were copied out of one. Return None for other values."""
    if isinstance(value, dict) and "messages" not in value and why_not_a_set(value) is None:
        return Document(read_state(text), Path(name))
    cases = value if isinstance(value, list) else [value]
    if not cases or not all(map(_is_case, cases)):
        return None
    # The header and the cases are joined as text, so that lines keep their numbers.
    open_header = write(_header_for(cases), INLINE).removesuffix("}")
    case_list = text if isinstance(value, list) else f"[{text}]"
    return Document(read_state(f'{open_header}, "evaluations": {case_list}}}'))


def _header_for(cases: list[JsonObject]) -> JsonObject:
    """Make a v1 header if all the cases are in that format, and otherwise a legacy one."""
    header: JsonObject = {"id": "", "name": ""}
    evaluator_ids: list[str] = []
    for case in cases:
        criteria = get_field(case, CRITERIA_KEY)
        if not isinstance(criteria, dict) or get_field(case, "conversationalInputs"):
            return header
        evaluator_ids += criteria
    return header | {"version": "1.0", "evaluatorRefs": list(dict.fromkeys(evaluator_ids))}
