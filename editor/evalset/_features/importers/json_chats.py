"""Finding the chats in JSON or JSON Lines, and the reader that each one needs."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._base.text import shorten
from evalset._document.document import Document
from evalset._document.state import read_state
from evalset._features.importers import anthropic, openai, uipath
from evalset._features.importers.chat import SYSTEM_PROMPT, Chat, Source
from evalset._json.duplicate_keys import find_duplicate_keys
from evalset._json.parse import DECODER, parse, syntax_errors
from evalset._json.style import INLINE
from evalset._json.tree import Node, skip_space
from evalset._json.values import Json, JsonObject, JsonPath, get_at, kind_of
from evalset._json.write import write
from evalset._model.header import why_not_a_set
from evalset._model.keys import CRITERIA_KEY, get_field
from evalset._model.messages import UnreadableError, as_object, as_text

_WANTED = 'a list of messages, or an object with "messages"'
_JSON_START = re.compile(r'\s*((//|#|/\*)[^\n]*\n\s*){0,9}(\{|\[\s*([\[\]{"]|$))')


class Item(NamedTuple):
    """A value in the source."""

    value: Json
    text: str  # of the top-level value that contains it
    first_line: int  # of that text
    path: JsonPath = ()

    def line(self) -> int:
        return self.first_line + self.text.count("\n", 0, Node(self.text).offset(self.path))

    def at(self, *steps: str | int) -> Item:
        return self._replace(value=get_at(self.value, steps), path=(*self.path, *steps))

    def members(self) -> list[Item]:
        if not isinstance(self.value, list):
            message = f'"{self.path[-1]}" must be a list, not {kind_of(self.value)}'
            raise EvalSetError(message, line=self.line())
        return [self.at(index) for index in range(len(self.value))]


def _top_level_values(text: str) -> list[Item]:
    """One for a JSON file, one a line for JSON Lines."""
    items: list[Item] = []
    line, counted_to, at = 1, 0, skip_space(text, 0)
    with syntax_errors(text):
        while at < len(text):
            line, counted_to = line + text.count("\n", counted_to, at), at
            try:
                value, end = DECODER.raw_decode(text, at)
            except json.JSONDecodeError:
                _check_single_line(text[at:], line, is_later=bool(items))
                raise
            items.append(Item(value, text[at:end], line))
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


def read(text: str, name: str) -> Source | None:
    if not _JSON_START.match(text):
        return None
    items, notes = _top_level_values(text), Notes()
    if len(items) == 1 and (document := _as_set(items[0].value, text, name)):
        return Source(name, f"a {document.format} set", notes, [], document)
    for item in items:
        for repeat in find_duplicate_keys(item.text):
            key = shorten(str(repeat.path[-1]))
            message = f'"{key}" is written twice; only the last value is kept'
            notes.add(item.at(*repeat.path).line, message)
    kinds: dict[str, None] = {}
    chats = []
    for parent, messages in _conversations(items):
        chat = Chat(notes, parent.line)
        metadata = parent.value if parent is not messages[0] else {}
        kinds[_read_chat(chat, metadata if isinstance(metadata, dict) else {}, messages)] = None
        chats.append(chat)
    return Source(name, " and ".join(kinds), notes, chats)


def _conversations(items: list[Item]) -> Iterator[tuple[Item, list[Item]]]:
    """Each chat's parent object and messages. If it has no parent, its first message is used."""
    if any(isinstance(item.value, dict) and "role" in item.value for item in items):
        yield items[0], items
        return
    for item in items:
        value = item.value
        if isinstance(value, list):
            yield from _conversations(item.members())
        elif not isinstance(value, dict):
            raise EvalSetError(f"expected {_WANTED}, not {kind_of(value)}", line=item.line())
        elif messages := _messages_in(item):
            yield item, messages
        else:
            raise EvalSetError(f"no chat here: {_why_no_chat(value)}", line=item.line())


def _messages_in(item: Item) -> list[Item]:
    if "exchanges" in item.value:  # a whole UiPath conversation
        exchanges = item.at("exchanges").members()
        return [each for exchange in exchanges for each in exchange.at("messages").members()]
    return item.at("messages").members() if "messages" in item.value else []


def _why_no_chat(value: JsonObject) -> str:
    if "messages" in value:
        return '"messages" is empty'
    reason = why_not_a_set(value) or ""
    return reason if reason.startswith(("it is", "it holds")) else f"expected {_WANTED}"


def _read_chat(chat: Chat, metadata: JsonObject, messages: list[Item]) -> str:
    name_key = next((key for key in ("name", "title") if isinstance(metadata.get(key), str)), "")
    chat.name = metadata[name_key].strip() if name_key else ""
    if metadata.get("system"):
        chat.leave_out(SYSTEM_PROMPT)
    chat.leave_out_keys(metadata, ("messages", "exchanges", "system", name_key))
    objects = [item.value for item in messages if isinstance(item.value, dict)]
    matching = (each for each in (uipath, openai, anthropic) if any(map(each.recognizes, objects)))
    reader = next(matching, anthropic if "system" in metadata else openai)
    for item in messages:
        chat.place = item.line
        try:
            message = as_object(item.value, "a message")
            if role := as_text(message.get("role"), "a role").strip().lower():
                reader.read(chat, role, message)
            else:
                openai.read_item(chat, message)
        except UnreadableError as error:
            raise chat.error(str(error)) from None
    return str(reader.KIND)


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
    criteria = [get_field(case, CRITERIA_KEY) for case in cases]
    if all(isinstance(each, dict) for each in criteria) and not any(
        get_field(case, "conversationalInputs") for case in cases
    ):
        evaluators = dict.fromkeys(key for each in criteria for key in each)
        header |= {"version": "1.0", "evaluatorRefs": list(evaluators)}
    # Joined as text, so that lines keep their numbers.
    listed = text if isinstance(value, list) else f"[{text}]"
    return Document(read_state(f'{write(header, INLINE)[:-1]}, "evaluations": {listed}}}'))
