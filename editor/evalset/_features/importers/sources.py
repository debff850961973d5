"""A source to import. What it is, is told by its content and never by its name."""

from __future__ import annotations

import codecs
import re
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError, errors_in
from evalset._base.files import read_bytes
from evalset._base.notes import Notes
from evalset._document.document import Document
from evalset._document.state import read_state
from evalset._features.importers import json_chats, plain_text
from evalset._features.importers import table as tables
from evalset._features.importers.chat import Chat
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonObject
from evalset._json.write import write
from evalset._model.header import why_not_a_set
from evalset._model.keys import get_field

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OFFICE_FILES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\s*((//|#|/\*)[^\n]*\n\s*){0,9}(\{|\[\s*([\[\]{"]|$))')
_FENCED = re.compile(r"(\s*)```\w*(\n\s*[\[{].*\n)```\s*", re.DOTALL)
_UNKNOWN = (
    "cannot tell what this is: expected chat messages as JSON, turns that start with "
    '"User:" and "Agent:", or a CSV with two columns, or with a heading row that names '
    'a "prompt" and an "answer"'
)


class Source(NamedTuple):
    name: str
    kind: str
    notes: Notes
    chats: list[Chat]
    document: Document | None = None  # if it holds cases and not chats


def read_file(path: Path) -> Source:
    return read_source(read_bytes(path), str(path))


def read_source(content: bytes | str, name: str) -> Source:
    """Raises `EvalSetError` with `name` and the line."""
    notes = Notes()
    with errors_in(name):
        text = content if isinstance(content, str) else _decode(content, notes)
        # Files that were joined have a byte order mark at the start of each.
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
        text = text.lstrip("\ufeff").removesuffix("\x1a")
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1] + fenced[2]
        if not text.strip():
            raise EvalSetError("it is empty")
        if _JSON_START.match(text):
            items = json_chats.top_level_values(text)
            if len(items) == 1 and (document := _as_set(items[0].value, text, name)):
                return Source(name, f"a {document.format} set", notes, [], document)
            kind, chats = json_chats.read_chats(items, notes)
        else:
            kind, chats = _read_text(text, notes)
    return Source(name, kind, notes, chats)


def _read_text(text: str, notes: Notes) -> tuple[str, list[Chat]]:
    """A chat can quote a table, and a table's title or cells can look like turns."""
    labels, table = plain_text.first_labels(text), tables.find_table(text)
    if table and labels:
        is_dialogue = len(labels) == 2 and min(labels.values()) <= table.line
        table = None if is_dialogue or "answer" not in table.columns else table
    if table:
        return tables.KIND, tables.read_chats(text, table, notes)
    if labels:
        return plain_text.KIND, plain_text.read_chats(text, notes)
    if table := tables.find_pairs(text):
        return tables.KIND, tables.read_chats(text, table, notes)
    raise EvalSetError(_UNKNOWN, line=1)


def _decode(data: bytes, notes: Notes) -> str:
    if data.startswith(_OFFICE_FILES):
        raise EvalSetError("this is a workbook or an archive; save the sheet as CSV")
    codec = next((codec for mark, codec in _MARKS if data.startswith(mark)), None)
    if codec is None and data[:64].count(0) > len(data[:64]) // 4:
        codec = "utf-16-le" if data[1:64:2].count(0) > data[:64:2].count(0) else "utf-16-be"
    try:
        return data.decode(codec or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    refusal = EvalSetError("this is not readable text; save it as UTF-8", line=line)
    lenient = data.decode("utf-8", "replace")
    faults = lenient.count("\ufffd")
    is_damaged_utf8 = len(re.findall("[^\0-\x7f]", lenient)) >= 2 * faults
    if codec or is_damaged_utf8:
        raise refusal
    try:
        text = data.decode("cp1252")
    except UnicodeDecodeError:
        raise refusal from None
    if re.search("[\xc0-\xff]{4}", text):  # no Western word has that: it is another code page
        raise refusal
    notes.add(line, "this is not UTF-8, so it is read as Windows-1252; check the accents")
    return text


def _as_set(value: Json, text: str, name: str) -> Document | None:
    """A set, or cases that were copied out of one."""
    if isinstance(value, dict) and "messages" not in value and why_not_a_set(value) is None:
        return Document(read_state(text), Path(name))
    cases = value if isinstance(value, list) else [value]
    if not cases or not all(
        isinstance(case, dict) and {"id", "inputs"} <= set(case) and "messages" not in case
        for case in cases
    ):
        return None
    header: JsonObject = {"id": "", "name": ""}
    criteria = [get_field(case, "evaluationCriterias") for case in cases]
    if all(isinstance(each, dict) for each in criteria) and not any(
        get_field(case, "conversationalInputs") for case in cases
    ):
        header |= {
            "version": "1.0",
            "evaluatorRefs": [*{key: 0 for each in criteria for key in each}],
        }
    # Joined as text, so that lines keep their numbers.
    listed = text if isinstance(value, list) else f"[{text}]"
    return Document(read_state(f'{write(header, INLINE)[:-1]}, "evaluations": {listed}}}'))
