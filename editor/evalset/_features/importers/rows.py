"""Read the rows of a table as chats, once its columns are mapped."""

import re
from itertools import chain

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._base.progress import track
from evalset._base.text import quoted, quoted_list, short_list
from evalset._document.form_fields import FormField
from evalset._features.importers.agent_fields import AgentFields, is_agent_field
from evalset._features.importers.cells import converted_cell, inferred_kind
from evalset._features.importers.chat import SYSTEM_PROMPT, Chat, check_roles
from evalset._features.importers.columns import ColumnMap, map_option
from evalset._features.importers.fact_cells import has_phrases_as_response, read_row_facts
from evalset._features.importers.fields import ColumnField
from evalset._features.importers.grouping import group_rows
from evalset._features.importers.items import SourceItem
from evalset._features.importers.message_lists import find_messages, role_named
from evalset._features.importers.messages import read_messages
from evalset._features.importers.table import CELL_ERRORS, MAX_LISTED, TableRow, cell_text
from evalset._json.values import Json, kind_of, set_at
from evalset._model.messages import AGENT, USER, ChatMessage

# Assertions of the tool promptfoo. In its column "__expected", any word before a colon is one.
_ASSERTION = re.compile(
    r"(not-)?(i?contains(-\w+)?|llm-rubric|regex|starts-with|javascript|python|factuality|"
    r"similar(\([\d.]+\))?|model-graded-\w+):|(not-)?(is|contains)-(json|sql|xml|html)\b"
)
_ANY_ASSERTION = re.compile(r"[a-z][a-z0-9-]*(\([\d.]+\))?:|(not-)?is-[a-z-]+$")
_LOST_FORMAT = "a number or a date is read without its cell's format, such as leading zeros or %"


def read_rows(mapping: ColumnMap, agent: AgentFields, notes: Notes) -> list[Chat]:
    line = mapping.table.heading_line or 1
    if mapping.problem:
        raise EvalSetError(mapping.problem, line=line)
    _refuse_cell_errors(mapping)
    _refuse_empty_prompts(mapping)
    for remark in mapping.remarks:
        notes.add(line, remark)
    reader = _RowReader(mapping, agent, notes)
    chats = [reader.chat(rows) for rows in track(group_rows(mapping, notes), "reading")]
    check_roles(chats)
    return [chat for chat in chats if chat.messages or chat.inputs]


def _refuse_empty_prompts(mapping: ColumnMap) -> None:
    table = mapping.table
    field = ColumnField.TEXT if mapping.heading(ColumnField.TEXT) else ColumnField.PROMPT
    heading = mapping.heading(field)
    if table.sheet and table.rows and heading and not table.texts(heading):
        advice = f"choose another column with {map_option(table, field)}"
        line = table.rows[0].item.find_line()
        raise EvalSetError(f"{quoted(heading)} has no prompt; {advice}", line=line)


def _refuse_cell_errors(mapping: ColumnMap) -> None:
    if mapping.table.sheet is None:
        return
    lines = set()
    for heading in mapping.used_headings():
        for cell in mapping.table.column(heading):
            if isinstance(cell.value, str) and cell.value in CELL_ERRORS:
                lines.add(cell.find_line())
    if lines:
        rows = "rows " if len(lines) > 1 else "row "
        rows += short_list(map(str, sorted(lines)), MAX_LISTED)
        cause = "a cell has an error such as #REF!, or a formula whose value was never saved"
        advice = "open the file in Excel, correct or empty such cells, and save it"
        raise EvalSetError(f"in {rows}, {cause}; {advice}", line=min(lines))


def _speakers(mapping: ColumnMap, notes: Notes) -> dict[str, str]:
    """Map each name in the role column to its role.

    If only one of the user and the agent has a known name, unknown names get the other role.
    """
    heading = mapping.heading(ColumnField.ROLE)
    roles = {name: role_named(name) or name for name in mapping.table.texts(heading)}
    unknown = [name for name in roles if role_named(name) is None]
    missing = [side for side in (USER, AGENT) if side not in roles.values()]
    if not unknown or not missing:
        return roles
    line = mapping.table.heading_line or 1
    if len(missing) > 1:
        reason = f"cannot tell who is the agent among {quoted_list(unknown)} in {quoted(heading)}"
        advice = 'replace its name with "agent", or use --map role= if every row is a prompt'
        raise EvalSetError(f"{reason}; {advice}", line=line)
    notes.add(line, f"the {missing[0]} is taken to be {quoted_list(unknown)}")
    return roles | dict.fromkeys(unknown, missing[0])


def _turn_columns(mapping: ColumnMap) -> list[tuple[ColumnField, str]]:
    """List the prompts and responses of a row as they are spoken: in pairs, or left to right."""
    prompts = [(ColumnField.PROMPT, heading) for heading in mapping.headings(ColumnField.PROMPT)]
    responses = [
        (ColumnField.RESPONSE, heading) for heading in mapping.headings(ColumnField.RESPONSE)
    ]
    if len(prompts) <= 1 or not responses:
        return prompts + responses
    if len(prompts) == len(responses):
        return list(chain.from_iterable(zip(prompts, responses, strict=True)))
    return sorted(prompts + responses, key=lambda column: mapping.table.headings.index(column[1]))


def _unused_headings(mapping: ColumnMap) -> set[str]:
    """Find the columns to note as left out. If a whole object is unused, list only its key."""
    headings = set(mapping.table.headings)
    used = mapping.used_headings()
    if mapping.table.sheet:
        return headings - used
    parents = set(map(_parent_key, used))
    partly_used = parents | set(map(_parent_key, parents))
    whole = headings - partly_used  # each is used whole or left out whole
    return {heading for heading in whole - used if _parent_key(heading) not in whole}


def _parent_key(heading: str) -> str:
    return heading.rpartition(".")[0]


def _ends_with_answer(chat: Chat) -> bool:
    if not chat.messages:
        return False
    last = chat.messages[-1]
    return last.role == AGENT and not last.calls


class _RowReader:
    def __init__(self, mapping: ColumnMap, agent: AgentFields, notes: Notes) -> None:
        self._map = mapping
        self._agent = agent
        self._notes = notes
        self._sheet = mapping.table.sheet
        self._is_chat = ColumnField.PROMPT in mapping.fields
        self._unused = _unused_headings(mapping)
        self._speakers = _speakers(mapping, notes)
        self._turn_columns = _turn_columns(mapping)
        names = [name for name in mapping.fields if is_agent_field(name) and mapping.heading(name)]
        for name in names:
            if len(mapping.headings(name)) > 1:
                raise EvalSetError(f"--map names {name} twice, but it takes one column")
        self._value_fields = {name: self._form_field(name) for name in names}

    def chat(self, rows: list[TableRow]) -> Chat:
        chat = Chat(self._notes, rows[0].item.place)
        for row in rows:
            chat.place = row.item.place
            if self._is_chat and not self._has_message(row):
                what = "a row without a prompt" if self._sheet else "an empty chat or record"
                chat.leave_out(what)
                continue
            self._note_unused(chat, row)
            chat.name = chat.name or self._map.text(row, ColumnField.NAME).strip()
            self._read_behavior(chat, row)
            self._read_values(chat, row)
            if self._map.heading(ColumnField.ROLE):
                self._read_message(chat, row)
            elif self._is_chat:
                self._read_exchange(chat, row)
            chat.add_facts(read_row_facts(self._map, row, chat))
        return chat

    def _has_message(self, row: TableRow) -> bool:
        has_turn = any(heading in row.cells for _, heading in self._turn_columns)
        return has_turn or bool(self._map.cell(row, ColumnField.TEXT) or self._history(row))

    def _history(self, row: TableRow) -> list[SourceItem]:
        """Return the earlier messages, if the conversation's column has them and not an id."""
        cell = self._map.cell(row, ColumnField.CONVERSATION)
        return find_messages(cell) if cell else []

    def _note_unused(self, chat: Chat, row: TableRow) -> None:
        for heading in row.cells:
            if heading not in self._unused:
                continue
            if heading == "system" and not self._sheet:
                chat.leave_out(SYSTEM_PROMPT)
            else:
                chat.leave_out(f"the {self._map.table.noun} {quoted(heading)}")

    def _read_behavior(self, chat: Chat, row: TableRow) -> None:
        behavior = self._map.text(row, ColumnField.BEHAVIOR)
        if behavior and chat.behavior not in ("", behavior):
            chat.note("this row's expected behaviour replaces an earlier one of its chat")
        chat.behavior = behavior or chat.behavior

    def _read_message(self, chat: Chat, row: TableRow) -> None:
        name = self._map.text(row, ColumnField.ROLE)
        cell = self._map.cell(row, ColumnField.TEXT)
        if not name:
            heading = quoted(self._map.heading(ColumnField.ROLE))
            raise chat.error(f"this row does not say who speaks; write user or agent in {heading}")
        if cell:
            message = {"role": self._speakers[name], "content": self._text_of(chat, cell)}
            read_messages(chat, [cell._replace(value=message)])

    def _read_exchange(self, chat: Chat, row: TableRow) -> None:
        read_messages(chat, self._history(row))
        has_own_answer = False  # a prompt's cell may hold a chat that ends with an answer
        for field, heading in self._turn_columns:
            cell = row.cells.get(heading)
            if field is ColumnField.PROMPT:
                if cell:
                    self._read_prompt(chat, heading, cell)
                    has_own_answer = _ends_with_answer(chat)
            elif has_phrases_as_response(self._map, row):
                continue  # they are read as key facts
            elif cell:
                chat.place = cell.place
                if has_own_answer:
                    chat.leave_out("the chat's own last answer")
                    chat.remove(start=-1)
                    has_own_answer = False
                self._read_response(chat, heading, cell)
            elif has_own_answer:
                chat.note(f"{quoted(heading)} is empty, so the chat's own last answer is expected")

    def _read_prompt(self, chat: Chat, heading: str, cell: SourceItem) -> None:
        messages = find_messages(cell)
        if messages:
            read_messages(chat, messages)
        elif isinstance(cell.value, list | dict):
            found = f"{quoted(heading)} is {kind_of(cell.value)}"
            raise cell.error(f"a prompt must be text or messages, but {found}")
        else:
            chat.place = cell.place
            chat.add(ChatMessage(USER, (self._text_of(chat, cell),)))

    def _read_response(self, chat: Chat, heading: str, cell: SourceItem) -> None:
        messages = find_messages(cell)
        if not messages:
            self._read_answer_text(chat, heading, cell)
            return
        key = cell.path[-1] if cell.path else ""
        if key in ("choices", "candidates") and len(messages) > 1:
            chat.leave_out("every choice but the first")
            messages = messages[:1]
        start = len(chat.messages)
        read_messages(chat, messages)
        last_prompt = max(chat.prompts(), default=-1)
        repeats_input = start > 0 and last_prompt >= start
        if repeats_input:
            chat.remove(start, last_prompt + 1)

    def _read_answer_text(self, chat: Chat, heading: str, cell: SourceItem) -> None:
        is_grouped = self._map.rows_are_messages or self._map.heading(ColumnField.CONVERSATION)
        if not chat.messages and not is_grouped:
            option = map_option(self._map.table, ColumnField.CONVERSATION)
            advice = f"write its prompt, or join it to a chat with a column of ids and {option}"
            raise chat.error(f"this row has an answer but no prompt; {advice}")
        if isinstance(cell.value, list) and isinstance(cell.value[0], str):
            if len(cell.value) > 1:
                chat.leave_out("every answer in a list but the first")
            cell = cell.at(0)
        text = self._text_of(chat, cell)
        is_promptfoo = heading.startswith("__expected")
        assertion = _ANY_ASSERTION if is_promptfoo else _ASSERTION
        if is_promptfoo and text.startswith("equals:"):
            text = text.removeprefix("equals:").strip()
        elif assertion.match(text):
            chat.note('a check such as "contains:" becomes the expected behaviour, not the answer')
            chat.behavior = "\n".join(filter(None, (chat.behavior, text)))
            return
        if text:
            chat.add(ChatMessage(AGENT, (text,)))

    def _text_of(self, chat: Chat, cell: SourceItem) -> str:
        is_workbook = self._sheet and self._sheet.name
        if is_workbook and not isinstance(cell.value, str):
            chat.note(_LOST_FORMAT)
        return cell_text(cell.value)

    def _form_field(self, name: str) -> FormField | None:
        """Return the field that gives cells their type, or None if JSON keeps its own types."""
        field = self._agent.fields.get(name)
        if not self._sheet:
            return None if self._agent.is_inferred else field
        kind = inferred_kind(self._map.table.texts(self._map.heading(name)))
        return field or FormField(tuple(name.split(".")[1:]), kind)

    def _read_values(self, chat: Chat, row: TableRow) -> None:
        for name, field in self._value_fields.items():
            cell = self._map.cell(row, name)
            if cell is None:
                if name in self._agent.required:
                    chat.note(f"this row has no {name}, which the agent requires")
                continue
            side, *steps = name.split(".")
            if field:
                path, value = field.path, self._convert_cell(chat, name, field, cell)
            else:
                path, value = tuple(steps), cell.value
            if side == "input":
                chat.inputs = set_at(chat.inputs, path, value)
            else:
                chat.output = set_at(chat.output, path, value)
        if not (self._is_chat or chat.inputs):
            chat.leave_out("a row without inputs")

    def _convert_cell(self, chat: Chat, name: str, field: FormField, cell: SourceItem) -> Json:
        if field.kind == "string" and not field.is_list:
            return self._text_of(chat, cell)
        # Where the decimal mark is a comma, CSV files use another delimiter.
        has_decimal_point = self._sheet is None or self._sheet.delimiter == ","
        try:
            return converted_cell(cell.value, field, has_decimal_point=has_decimal_point)
        except EvalSetError as error:
            found = f"{quoted(cell_text(cell.value))} in {quoted(self._map.heading(name))}"
            raise cell.error(f"{found} cannot be {name}: {error.message}") from None
