"""The rows of a table as chats, once its columns are mapped."""

import re
from collections.abc import Iterator

from evalset._base.dates import iso_time
from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._base.progress import track
from evalset._base.text import quoted
from evalset._document.form_fields import FormField
from evalset._features.importers.agent_fields import AgentFields, is_agent_field
from evalset._features.importers.cells import inferred_kind, typed_value
from evalset._features.importers.chat import SYSTEM_PROMPT, Chat, check_roles
from evalset._features.importers.columns import ColumnMap
from evalset._features.importers.items import Item
from evalset._features.importers.message_lists import ROLES, find_messages
from evalset._features.importers.messages import read_messages
from evalset._features.importers.table import Row, cell_text
from evalset._json.values import Json, kind_of, set_at
from evalset._model.messages import AGENT, USER, Message

# promptfoo's assertions. In a column of its own, "__expected", any type is one.
_ASSERTION = re.compile(
    r"(not-)?(i?contains(-\w+)?|llm-rubric|regex|starts-with|javascript|python|factuality|"
    r"similar(\([\d.]+\))?|model-graded-\w+):|(not-)?(is|contains)-(json|sql|xml|html)\b"
)
_ANY_ASSERTION = re.compile(r"[a-z][a-z0-9-]*(\([\d.]+\))?:|(not-)?is-[a-z-]+$")
_LOST_FORMAT = "a number or a date is read without its cell's format, such as leading zeros or %"


def read_rows(mapping: ColumnMap, agent: AgentFields, notes: Notes) -> list[Chat]:
    line = mapping.table.line or 1
    if mapping.problem:
        raise EvalSetError(mapping.problem, line=line)
    for remark in mapping.remarks:
        notes.add(line, remark)
    reader = _RowReader(mapping, agent, notes)
    chats = [reader.chat(rows) for rows in track(reader.conversations(), "reading")]
    prompts = [chat.messages[0].text.lower() if chat.messages else "" for chat in chats]
    if mapping.table.sheet and chats and all(text in ROLES for text in prompts):
        message = "each row here is one message; add the headings conversation id, role and text"
        raise EvalSetError(message, line=line)
    check_roles(chats)
    return [chat for chat in chats if chat.messages or chat.inputs]


class _RowReader:
    def __init__(self, mapping: ColumnMap, agent: AgentFields, notes: Notes) -> None:
        self._table, self._columns, self._notes = mapping.table, mapping.columns, notes
        self._agent, self._sheet = agent, mapping.table.sheet
        self._is_chat = "prompt" in mapping.fields
        self._unused = set(self._unused_headings())
        self._values = {name: self._field(name) for name in self._columns if is_agent_field(name)}

    def _unused_headings(self) -> Iterator[str]:
        """A key that is left out stands for the keys inside it."""
        used, unused = set(self._columns.values()), set[str]()
        for heading in self._table.headings:
            parent = heading.rpartition(".")[0]
            if not self._sheet and (parent in used or parent in unused):
                unused.add(heading)
            elif not any(f"{each}.".startswith(f"{heading}.") for each in used):
                unused.add(heading)
                yield heading

    def _field(self, name: str) -> FormField | None:
        """None if the cell is taken as it is: JSON has its own types."""
        if self._agent.is_inferred and not self._sheet:
            return None
        if (field := self._agent.fields.get(name)) or not self._sheet:
            return field
        cells = (cell.value for cell in self._table.column(self._columns[name]))
        return FormField(tuple(name.split(".")[1:]), inferred_kind(cells))

    def _cell(self, row: Row, field: str) -> Item | None:
        return row.cells.get(self._columns[field]) if field in self._columns else None

    def _text(self, row: Row, field: str) -> str:
        cell = self._cell(row, field)
        return "" if cell is None or isinstance(cell.value, dict | list) else cell_text(cell.value)

    def conversations(self) -> list[list[Row]]:
        """Rows with the same id, in the order of their turns."""
        groups: dict[str | int, list[Row]] = {}
        key: str | int = 0
        for number, row in enumerate(self._table.rows):
            turn = self._turn(row)
            if own := self._text(row, "conversation"):
                key = own
            elif isinstance(key, int) or turn is None or turn < 2:  # a merged cell is blank in CSV
                key = number
            groups.setdefault(key, []).append(row)
        has_ids = any(isinstance(key, str) for key in groups)
        for key, rows in groups.items():
            if isinstance(key, int) and (has_ids or len(groups) < len(self._table.rows)):
                self._notes.add(rows[0].place.line, "a row without an id is a chat of its own")
        return list(map(self._in_order, groups.values()))

    def _in_order(self, rows: list[Row]) -> list[Row]:
        if None not in map(self._turn, rows):
            return sorted(rows, key=lambda row: self._turn(row) or 0)
        timed = [(time, row) for row in rows if (time := iso_time(self._text(row, "turn")))]
        if len(timed) < len(rows):
            return rows
        if timed[0][0] > timed[-1][0]:  # newest first, so rows with equal times are reversed too
            timed.reverse()
        return [row for _, row in sorted(timed, key=lambda pair: pair[0])]

    def _turn(self, row: Row) -> int | None:
        return int(text) if re.fullmatch("[0-9]{1,9}", text := self._text(row, "turn")) else None

    def chat(self, rows: list[Row]) -> Chat:
        chat = Chat(self._notes, rows[0].place.line)
        for row in rows:
            chat.place = row.place.line
            if self._is_chat and not any(self._cell(row, it) for it in ("prompt", "conversation")):
                if self._text(row, "response"):
                    raise chat.error("this row has an answer but no prompt")
                lack = "a row without a prompt" if self._sheet else "an empty chat or record"
                chat.leave_out(lack)
                continue
            self._note_unused(chat, row)
            chat.name = chat.name or self._text(row, "name").strip()
            chat.behavior = self._text(row, "behavior") or chat.behavior
            self._read_values(chat, row)
            if self._is_chat:
                self._read_turn(chat, row)
        return chat

    def _note_unused(self, chat: Chat, row: Row) -> None:
        for heading in row.cells:
            if heading in self._unused:
                named = f"the {self._table.noun} {quoted(heading)}"
                chat.leave_out(SYSTEM_PROMPT if heading == "system" and not self._sheet else named)

    def _read_turn(self, chat: Chat, row: Row) -> None:
        prompt, response = self._cell(row, "prompt"), self._cell(row, "response")
        if history := self._cell(row, "conversation"):
            read_messages(chat, find_messages(history))
        if prompt is None:
            if not chat.messages:
                chat.leave_out("a row without a prompt")
        elif "role" in self._columns:
            message = {"role": self._text(row, "role"), "content": self._words(chat, prompt)}
            read_messages(chat, [prompt._replace(value=message)])
        elif messages := find_messages(prompt):
            read_messages(chat, messages)
        elif isinstance(prompt.value, list | dict):
            found = f"{quoted(self._columns['prompt'])} is {kind_of(prompt.value)}"
            raise prompt.error(f"a prompt must be text or messages, but {found}")
        else:
            chat.place = row.place.line
            chat.add(Message(USER, (self._words(chat, prompt),)))
        last = chat.messages[-1] if prompt and chat.messages else None
        has_own_answer = last is not None and last.role == AGENT and not last.calls
        if response is not None:
            chat.place = response.line
            if has_own_answer:
                chat.leave_out("the chat's own last answer")
                chat.remove(-1)
            self._read_response(chat, response)
        elif has_own_answer and (heading := self._columns.get("response")):
            chat.note(f"{quoted(heading)} is empty, so the chat's own last answer is expected")

    def _read_response(self, chat: Chat, cell: Item) -> None:
        if not (messages := find_messages(cell)):
            if text := self._answer(chat, cell):
                chat.add(Message(AGENT, (text,)))
            return
        if cell.path[-1:] in (("choices",), ("candidates",)) and messages[1:]:
            chat.leave_out("every choice but the first")
            messages = messages[:1]
        start = len(chat.messages)
        read_messages(chat, messages)
        if (last_prompt := max(chat.prompts(), default=-1)) >= start:  # it repeats the input
            chat.remove(start, last_prompt + 1)

    def _answer(self, chat: Chat, cell: Item) -> str:
        if isinstance(cell.value, list) and isinstance(cell.value[0], str):
            if cell.value[1:]:
                chat.leave_out("every answer in a list but the first")
            cell = cell.at(0)
        text = self._words(chat, cell)
        is_promptfoo = self._columns["response"].startswith("__expected")
        if is_promptfoo and text.startswith("equals:"):
            return text.removeprefix("equals:").strip()
        if (_ANY_ASSERTION if is_promptfoo else _ASSERTION).match(text):
            chat.note('a check such as "contains:" becomes the expected behaviour, not the answer')
            chat.behavior = "\n".join(filter(None, (chat.behavior, text)))
            return ""
        return text

    def _words(self, chat: Chat, cell: Item) -> str:
        if self._sheet and self._sheet.name and not isinstance(cell.value, str):
            chat.note(_LOST_FORMAT)
        return cell_text(cell.value)

    def _read_values(self, chat: Chat, row: Row) -> None:
        for name, field in self._values.items():
            if (cell := self._cell(row, name)) is None:
                if name in self._agent.required:
                    chat.note(f"this row has no {name}, which the agent requires")
                continue
            side, *steps = name.split(".")
            path, value = field.path if field else tuple(steps), self._value(chat, name, cell)
            if side == "input":
                chat.inputs = set_at(chat.inputs, path, value)
            else:
                chat.output = set_at(chat.output, path, value)
        if not (self._is_chat or chat.inputs):
            chat.leave_out("a row without inputs")

    def _value(self, chat: Chat, name: str, cell: Item) -> Json:
        if (field := self._values[name]) is None:
            return cell.value
        if field.kind == "string" and not field.is_list:
            return self._words(chat, cell)
        has_decimal_point = self._sheet is None or self._sheet.delimiter == ","
        try:
            return typed_value(cell.value, field, has_decimal_point=has_decimal_point)
        except EvalSetError as error:
            found = f"{quoted(cell_text(cell.value))} in {quoted(self._columns[name])}"
            raise cell.error(f"{found} cannot be {name}: {error.message}") from None
