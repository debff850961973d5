"""A table of prompts and answers, as a spreadsheet saves or copies it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._base.text import shorten
from evalset._features.importers.chat import Chat, Source
from evalset._features.importers.plain_text import first_labels
from evalset._model.messages import AGENT, USER, Message

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50
# Normalized headings. If two match, the one that is listed first wins.
_HEADINGS = {
    "prompt": "prompt userprompt question userquestion usermessage userinput userquery input "
    "query utterance user customer frage pregunta pergunta domanda vraag 質問 问题",
    "answer": "expectedanswer expectedresponse expectedoutput expectedreply expectedresult "
    "expected groundtruth referenceanswer idealanswer answer agentresponse response reply "
    "completion output agent assistant antwort reponse respuesta resposta risposta antwoord "
    "回答 答案",
    "name": "name casename testname testcase title case",
    "behavior": "expectedbehavior expectedbehaviour expectedagentbehavior behavior behaviour",
}
# For a heading that is not listed, such as "Customer question" or "Ideal answer text".
_ENDINGS = {
    "prompt": re.compile(r"q|(?!system).*(prompt|question|query|utterance)(text)?"),
    "answer": re.compile(r"a|(?!actual).*(answer|response|reply)(text)?"),
}
# Next to such a column, a column "User" or "Agent" names the speaker instead of giving the text.
_TEXT_COLUMNS = {
    "prompt": re.compile(r"(?!system|agent|bot).*(prompt|question|query|message|request)(text)?"),
    "answer": _ENDINGS["answer"],
}
_SHORT_TITLE = re.compile(r"\w+([ -]\w+){0,2}")
_SPEAKERS = {"role", "speaker", "user", "human", "customer", "assistant", "agent", "bot", "system"}
_MARKDOWN_RULE = re.compile(r"(:?-+:?)?")


class Table(NamedTuple):
    delimiter: str
    line: int  # of the heading row; 0 if there is none
    headings: list[str]
    columns: dict[str, int]  # by the keys of _HEADINGS


def find_table(text: str) -> Table | None:
    """Find the first heading row with a prompt and an answer column, or else a prompt column."""
    tables = []
    for delimiter in _DELIMITERS:
        with suppress(EvalSetError):  # with the wrong delimiter, quotes seem to be out of place
            is_top = True  # the rows above are titles, with one cell each
            for line, cells in islice(read_rows(text, delimiter), _HEADER_WITHIN):
                columns = _columns(cells, loosely=is_top)
                if "prompt" in columns and (is_top or len(columns) > 1 or len(cells) != 2):
                    tables.append(Table(delimiter, line, cells, columns))
                is_top = is_top and sum(map(bool, cells)) < 2

    def rank(table: Table) -> tuple[bool, bool, int, bool]:
        is_alone = len(table.headings) == 1
        has_extra_cells = is_alone and not _has_one_column(text, table.delimiter)
        return "answer" not in table.columns, is_alone, table.line, has_extra_cells

    return min(tables, key=rank, default=None)


def _has_one_column(text: str, delimiter: str) -> bool:
    """A single heading does not show the delimiter, so check it against the rows."""
    try:
        return all(len(cells) == 1 for _, cells in read_rows(text, delimiter))
    except EvalSetError:
        return False


def read_table(text: str, name: str, table: Table) -> Source:
    chats, notes, headings = [], Notes(), list(map(_normalize, table.headings))
    if not table.line:
        notes.add(1, "no heading row was found, so each row is read as a prompt and its answer")
    for line, cells in read_rows(text, table.delimiter):
        if table.delimiter == "|" and all(map(_MARKDOWN_RULE.fullmatch, cells)):
            continue
        if line < table.line and not cells[0].lower().startswith("sep="):
            notes.add(line, "a row above the headings is left out")
        elif line > table.line and not _is_heading_row(cells, headings):
            chats += _read_row(Chat(notes, line), cells, table)
    if chats and all(chat.messages[0].text.lower() in _SPEAKERS for chat in chats):
        message = "each row here is one message; a row must have a prompt and its answer"
        raise EvalSetError(message, line=table.line or 1)
    return Source(name, "CSV", notes, chats)


def _is_heading_row(cells: list[str], headings: list[str]) -> bool:
    """Concatenated files repeat their headings."""
    return len(cells) == len(headings) and all(
        _normalize(cell) == heading for cell, heading in zip(cells, headings, strict=True)
    )


def _read_row(chat: Chat, cells: list[str], table: Table) -> list[Chat]:
    if any(cells[len(table.headings) :]):
        hint = f"put quotes around text that contains {table.delimiter!r}"
        raise chat.error(f"this row has more cells than there are headings; {hint}")
    found = {what: cells[at] for what, at in table.columns.items() if at < len(cells)}
    prompt, answer = found.get("prompt"), found.get("answer")
    if not prompt:
        if answer:
            raise chat.error("this row has an answer but no prompt")
        chat.leave_out("a row without a prompt")
        return []
    for at, (cell, heading) in enumerate(zip(cells, table.headings, strict=False)):
        if cell and at not in table.columns.values():
            chat.leave_out(f'the column "{shorten(heading)}"' if heading else f"column {at + 1}")
    chat.name, chat.behavior = found.get("name", ""), found.get("behavior", "")
    chat.add(Message(USER, (prompt,)))
    if answer:
        chat.add(Message(AGENT, (answer,)))
    return [chat]


def read_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        message = 'a quote in this row is not closed, or one inside a cell is not doubled ("")'
        raise EvalSetError(message, line=line) from None


def _columns(cells: list[str], *, loosely: bool) -> dict[str, int]:
    normalized = list(map(_normalize, cells))
    columns = {}
    for what, names in _HEADINGS.items():
        if (name := next((name for name in names.split() if name in normalized), None)) is not None:
            columns[what] = normalized.index(name)
            if name in _SPEAKERS:
                texts = (at for at, cell in enumerate(cells) if _is_text_column(what, cell))
                columns[what] = next(texts, columns[what])
    if not loosely:
        return columns
    free = [at for at, cell in enumerate(cells) if _SHORT_TITLE.fullmatch(cell)]
    free.sort(key=lambda at: not normalized[at].startswith("expected"))
    guessed = dict(columns)
    for what, ending in _ENDINGS.items():
        for at in free:
            if at not in guessed.values() and ending.fullmatch(normalized[at]):
                guessed.setdefault(what, at)
    return guessed if {"prompt", "answer"} <= guessed.keys() else columns


def _is_text_column(what: str, cell: str) -> bool:
    return bool(_SHORT_TITLE.fullmatch(cell) and _TEXT_COLUMNS[what].fullmatch(_normalize(cell)))


def _normalize(heading: str) -> str:
    """Without capitals, accents, spaces, a plural s, or a note in brackets."""
    title = re.sub(r"[(\[].*[)\]][\s*:]*$", "", heading[:200])
    plain = unicodedata.normalize("NFKD", title.casefold())
    return "".join(filter(str.isalnum, plain)).removesuffix("s")


def read(text: str, name: str) -> Source | None:
    if (table := find_table(text)) is None:
        return None
    # A chat can quote a table, and a table's title or cells can look like turns.
    if labels := first_labels(text):
        is_dialogue = len(labels) == 2 and min(labels.values()) <= table.line
        if is_dialogue or "answer" not in table.columns:
            return None
    return read_table(text, name, table)
