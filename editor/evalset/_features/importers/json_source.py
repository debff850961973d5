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
from evalset._features.importers.message_lists import kind_of_messages
from evalset._features.importers.messages import read_messages
from evalset._features.importers.records import find_records, first_chat, records_table
from evalset._json.duplicate_keys import find_duplicate_keys
from evalset._json.parse import DECODER, parse, syntax_errors
from evalset._json.style import INLINE
from evalset._json.tree import skip_space
from evalset._json.values import Json, JsonObject
from evalset._json.write import write
from evalset._model.header import why_not_a_set
from evalset._model.keys import CRITERIA_KEY, both_spellings, get_field

_JSON_START = re.compile(r'\s*((//|#|/\*)[^\n]*\n\s*){0,9}(\{|\[\s*([\[\]{"]|$))')
_CASE_KEYS = both_spellings(CRITERIA_KEY, "evalSetId", "conversationalInputs")


def read(text: str, name: str) -> Source | None:
    if not _JSON_START.match(text):
        return None
    items, notes = _top_level_values(text), Notes()
    if len(items) == 1 and (document := _as_set(items[0].value, text, name)):
        return Source(name, f"a {document.format} set", notes, document=document)
    for item in items:
        for repeat in find_duplicate_keys(item.text):
            key = shorten(str(repeat.path[-1]))
            message = f'"{key}" is written twice; only the last value is kept'
            notes.add(item.at(*repeat.path).line, message)
    if traces.is_span(items[0].value):
        return Source(name, "a trace", notes, records=records_table(traces.runs(items, notes)))
    if not (found := find_records(items, notes)):
        raise EvalSetError("nothing to import: it has no messages or records", line=1)
    if len(lists := [each for each in found if not isinstance(each, SourceItem)]) == len(found):
        chats = [Chat(notes, messages[0].line) for messages in lists]
        for chat, messages in zip(chats, lists, strict=True):
            read_messages(chat, messages)
        return Source(name, kind_of_messages(lists[0]), notes, chats)
    table = records_table(found)
    if messages := first_chat(table):
        return Source(name, kind_of_messages(messages), notes, records=table)
    reason = why_not_a_set(items[0].value) or ""
    if len(items) == 1 and reason.startswith(("it is an", "it holds")):
        raise EvalSetError(f"no chat here: {reason}", line=1)
    return Source(name, "JSON records", notes, records=table)


def _top_level_values(text: str) -> list[SourceItem]:
    """One for a JSON file, one a line for JSON Lines."""
    items: list[SourceItem] = []
    line, counted_to, at = 1, 0, skip_space(text, 0)
    with syntax_errors(text):
        while at < len(text):
            line, counted_to = line + text.count("\n", counted_to, at), at
            try:
                value, end = DECODER.raw_decode(text, at)
            except json.JSONDecodeError:
                _check_single_line(text[at:], line, is_later=bool(items))
                raise
            items.append(SourceItem(value, line, text[at:end]))
            at = skip_space(text, end)
    return items


def _check_single_line(rest: str, line: int, *, is_later: bool) -> None:
    """Report a truncated line of JSON Lines at that line; the parser stops on the next one."""
    own, _, following = rest.partition("\n")
    is_lines = is_later or (own[0] == "{" and following.lstrip("\n").startswith("{"))
    if is_lines and len(own.strip()) > 1:
        try:
            parse(own)
        except EvalSetError as error:
            error.line = line
            raise


def _is_case(value: Json) -> bool:
    keys = set(value) if isinstance(value, dict) else set()
    return {"id", "inputs"} <= keys and bool(keys & _CASE_KEYS) and "messages" not in keys


def _as_set(value: Json, text: str, name: str) -> Document | None:
    """A set, or cases that were copied out of one."""
    if isinstance(value, dict) and "messages" not in value and why_not_a_set(value) is None:
        return Document(read_state(text), Path(name))
    cases = value if isinstance(value, list) else [value]
    if not cases or not all(map(_is_case, cases)):
        return None
    header: JsonObject = {"id": "", "name": ""}
    criteria = [get_field(case, CRITERIA_KEY) for case in cases]
    if all(isinstance(each, dict) for each in criteria) and not any(
        get_field(case, "conversationalInputs") for case in cases
    ):
        evaluators = dict.fromkeys(key for each in criteria for key in each)
        header |= {"version": "1.0", "evaluatorRefs": list(evaluators)}
    # Joined as text, so that lines keep their numbers.
    listed = text if isinstance(value, list) else f"[{text}]"
    return Document(read_state(f'{write(header, INLINE)[:-1]}, "evaluations": {listed}}}'))
