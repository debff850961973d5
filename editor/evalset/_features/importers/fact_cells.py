"""Read key facts from a row: what the agent must say, must not say, and must call."""

import re
from itertools import chain

from evalset._base.text import quoted
from evalset._features.importers.cells import parsed_cell
from evalset._features.importers.chat import Chat
from evalset._features.importers.columns import ColumnMap
from evalset._features.importers.fields import ColumnField
from evalset._features.importers.table import TableRow, cell_text
from evalset._json.values import Json
from evalset._model.key_facts import Fact, MakeCall, NotSay, Say
from evalset._model.phrase_search import tokenize

# Testing methods, such as "Keyword match", under which the response is not a whole answer.
PHRASE_METHOD = re.compile(
    r"(?P<negated>(does)?\W?not[\W_]?)?(keywords?|i?contains?|partial|substring)([\W_]*match)?"
    r"([\W_]*(all|(?P<any>any))\)?)?",
    re.IGNORECASE,
)
_NOTHING = ("", "-", "–", "none", "n/a")
_SEPARATOR = re.compile(r"[\n;；]")
_COMMA = re.compile(r"(?<!\d),|,(?!\d)|[，、]")  # not the one in 1,250
_BULLET = re.compile(r"^[-*•]\s+")
_TOOL_NAME = re.compile(r"[\w.-]+( [\w.-]+){0,4}")
_ARGUMENT_KEYS = ("arguments", "args", "parameters", "input", "input_parameters", "tool_input")
_LONGEST_PHRASE = 8  # words


def has_phrases_as_response(mapping: ColumnMap, row: TableRow) -> bool:
    return bool(PHRASE_METHOD.fullmatch(mapping.text(row, ColumnField.METHOD)))


def read_row_facts(mapping: ColumnMap, row: TableRow, chat: Chat) -> list[Fact]:
    """Read the row's facts. What cannot be one is noted on the chat."""
    said, not_said = [], []
    for heading in mapping.headings(ColumnField.SAY):
        said += _phrases(row, heading, chat)
    for heading in mapping.headings(ColumnField.NOT_SAY):
        not_said += _phrases(row, heading, chat)
    method = PHRASE_METHOD.fullmatch(mapping.text(row, ColumnField.METHOD))
    if method:
        keywords = []
        for heading in mapping.headings(ColumnField.RESPONSE):
            keywords += _phrases(row, heading, chat)
        if method["negated"]:
            not_said += keywords
        elif method["any"] and keywords:
            said.append(tuple(chain.from_iterable(keywords)))
        else:
            said += keywords
    return [*map(Say, said), *map(NotSay, not_said), *_calls(mapping, row, chat)]


def _items(row: TableRow, heading: str) -> list[Json]:
    """Read a JSON list. Split other text at line breaks and semicolons, or else at commas."""
    if not heading or heading not in row.cells:
        return []
    value = parsed_cell(row.cells[heading].value)
    if isinstance(value, list):
        return value
    if isinstance(value, dict):
        return [value]
    text = cell_text(value)
    separator = _SEPARATOR if _SEPARATOR.search(text) else _COMMA
    items = [_BULLET.sub("", piece.strip()) for piece in separator.split(text)]
    return [item for item in items if item.lower() not in _NOTHING]


def _phrases(row: TableRow, heading: str, chat: Chat) -> list[tuple[str, ...]]:
    """Return each phrase of a cell with its alternatives, as in "free | no charge"."""
    found = []
    for item in _items(row, heading):
        texts = map(cell_text, item) if isinstance(item, list) else cell_text(item).split("|")
        phrases = tuple(text.strip() for text in texts if tokenize(text))
        if not phrases or isinstance(item, dict):
            chat.leave_out(f"a value in {quoted(heading)} that is not a phrase")
            continue
        if any(len(phrase.split()) > _LONGEST_PHRASE for phrase in phrases):
            chat.note(f"a long text in {quoted(heading)} must match word for word; shorten it")
        found.append(phrases)
    return found


def _calls(mapping: ColumnMap, row: TableRow, chat: Chat) -> list[MakeCall]:
    heading = mapping.heading(ColumnField.TOOL)
    tools = _items(row, heading)
    arguments = _items(row, mapping.heading(ColumnField.ARGUMENTS))
    if arguments and not (len(arguments) == len(tools) and all(map(_is_object, arguments))):
        column = quoted(mapping.heading(ColumnField.ARGUMENTS))
        chat.note(f'{column} is left out; write one object such as {{"id": 7}} for each tool')
        arguments = []
    calls = []
    for index, tool in enumerate(tools):
        name = tool
        given = arguments[index] if arguments else {}
        if isinstance(tool, dict):
            name = tool.get("name") or tool.get("tool_name")
            own_arguments = [tool[key] for key in _ARGUMENT_KEYS if tool.get(key)]
            if own_arguments:
                given = parsed_cell(own_arguments[0])
        if isinstance(name, str) and _TOOL_NAME.fullmatch(name) and _is_object(given):
            calls.append(MakeCall(name, given))
        else:
            chat.leave_out(f"a value in {quoted(heading)} that is not a tool's name")
    return calls


def _is_object(value: Json) -> bool:
    return isinstance(value, dict)
