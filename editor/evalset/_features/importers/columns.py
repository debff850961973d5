"""Which column of a table fills which field of a case."""

import re
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from evalset._base.dates import iso_time
from evalset._base.text import quoted
from evalset._features.importers.agent_fields import AgentFields, is_agent_field
from evalset._features.importers.answer_column import (
    note_other_answers,
    pick_answer,
    pick_reference,
    rank_answer,
)
from evalset._features.importers.column_picker import ColumnPicker, find_heading
from evalset._features.importers.headings import (
    answer_rank,
    is_actual,
    normalize,
    other_rank,
    prompt_rank,
)
from evalset._features.importers.message_lists import ROLES
from evalset._features.importers.table import Table
from evalset._json.write import write
from evalset._model.messages import AGENT, USER

CHAT_FIELDS = ("prompt", "response", "name", "behavior", "conversation")
_SPOKEN = ("content", "text", "message", "utterance")
_ID = re.compile(r"\S{1,200}|.{1,40}")


class ColumnMap(NamedTuple):
    table: Table
    columns: dict[str, str]  # each field's heading
    fields: list[str]  # all that the user can choose a column for
    problem: str  # why the table cannot be imported like this
    remarks: list[str]

    def __str__(self) -> str:
        return ", ".join(f"{field} from {quoted(it)}" for field, it in self.columns.items())


def map_columns(table: Table, agent: AgentFields, chosen: Mapping[str, str]) -> ColumnMap:
    """`chosen` has the user's choices, in which "" means no column. The rest is guessed."""
    given = {field: name and find_heading(table, name) for field, name in chosen.items()}
    is_plain = agent.is_plain or (not agent.is_chat and any(map(is_agent_field, given)))
    if is_plain and (agent.is_plain or not given.get("prompt")):
        mapper = _Mapper(table, agent.resolve(given))
        mapper.map_values(agent)
        if given or not (mapper.problem and mapper.chat_columns):
            return mapper.result([*agent.fields, "name", "behavior"])
    mapper = _Mapper(table, given)
    mapper.map_chat(agent)
    return mapper.result([*CHAT_FIELDS, *agent.fields])


class _Mapper(ColumnPicker):
    def result(self, fields: list[str]) -> ColumnMap:
        note_other_answers(self)
        fields = list(dict.fromkeys([*fields, *self.columns]))
        columns = {field: self.columns[field] for field in fields if self.columns.get(field)}
        return ColumnMap(self.table, columns, fields, self.problem, self.remarks)

    def map_chat(self, agent: AgentFields) -> None:
        table = self.table
        if not table.line and len(table.headings) == 2 and not self.columns:
            self.columns = {"prompt": "1", "response": "2"}
            self.remarks.append(
                "no heading row was found, so each row is read as a prompt and its answer"
            )
        if self._map_speakers():
            return
        self._map_prompt()
        if not self.columns.get("prompt") and not self.chat_columns.get(self.get("conversation")):
            self.refuse("prompt", f"cannot tell which {table.noun} is the prompt")
            if not (agent.is_chat or self.chat_columns):
                self.problem += f"; for other inputs, use --map input.NAME={table.noun.upper()}"
        is_answered = self.chat_columns.get(self.get("prompt"), [])[-1:] == [AGENT]
        if is_answered:
            pick_reference(self)
        else:
            pick_answer(self, "response", partial(rank_answer, self))
        self._map_others("name", "behavior")
        if not self.get("response"):
            self.take_best("behavior", lambda it: 0 if normalize(it) == "expectedoutcome" else None)
        if self.get("prompt") not in self.chat_columns:
            self._map_conversation()

    def map_values(self, agent: AgentFields) -> None:
        """For an agent that takes no messages."""
        for field in agent.inputs:
            if not self._overlaps(field):
                self.take_best(field, partial(agent.rank, field), with_nested=True)
        if (only := agent.only_input) and not any(each in self.columns for each in agent.inputs):
            self.take_best(only, prompt_rank)
        for field in agent.outputs:
            if field == agent.answer_output:
                pick_answer(self, field, partial(self._output_rank, agent))
            elif not self._overlaps(field):
                self.take_best(field, partial(agent.rank, field), with_nested=True)
        self._map_others("name", "behavior")
        missing = [field for field in agent.required if not self._overlaps(field)]
        if missing or not any(self.get(it) for it in self.columns if it.startswith("input.")):
            field = (missing or agent.inputs or ["input.NAME"])[0]
            self.refuse(field, f"the agent takes no messages, and no {self.table.noun} is {field}")

    def _overlaps(self, field: str) -> bool:
        """Has this field a column, or has one that it is in or that is in it?"""
        mapped = (f"{each}." for each in self.columns if self.columns[each])
        return any(each.startswith(f"{field}.") or field.startswith(each) for each in mapped)

    def _map_others(self, *fields: str) -> None:
        for field in fields:
            self.take_best(field, partial(self._other_rank, field))

    def _other_rank(self, field: str, heading: str) -> int | None:
        if (rank := other_rank(field, heading)) is None or heading in self.chat_columns:
            return None
        is_id = field != "conversation" or all(map(_ID.fullmatch, self.texts(heading)))
        return rank if is_id else None

    def _map_conversation(self) -> None:
        self._map_others("conversation")
        if self.get("conversation"):
            self._map_others("turn")
            if not self.get("turn"):
                self._map_time()

    def _map_time(self) -> None:
        """A log may list the newest message first."""
        self.take_best("turn", partial(other_rank, "time"))
        if (heading := self.get("turn")) and not all(map(iso_time, self.texts(heading))):
            del self.columns["turn"]
            reason = f"the times in {quoted(heading)} are not written as 2026-01-31 09:00"
            self.remarks.append(f"each chat is read from top to bottom, because {reason}")

    def _map_speakers(self) -> bool:
        """Does each row have one message, and a column that says whose it is?"""
        if self.get("response"):
            return False
        for heading in self.free():
            if other_rank("role", heading) is not None:
                roles = {ROLES.get(text.lower()) for text in self.texts(heading)}
                if {USER, AGENT} <= roles:
                    self.columns["role"] = heading
        if "role" not in self.columns:
            return False
        self.take_best("prompt", lambda it: 0 if normalize(it) in _SPOKEN else prompt_rank(it))
        self._map_conversation()
        self._map_others("name", "behavior")
        for field, what in (("prompt", "its text"), ("conversation", "the id of its conversation")):
            if not self.get(field):
                self.refuse(field, f"each row here is one message, and needs a column with {what}")
        return True

    def _map_prompt(self) -> None:
        """Messages win over text, unless they are the history before that text."""
        chats = [it for it in self.free() if USER in self.chat_columns.get(it, ())]
        texts = (it for it in self.free() if it not in chats and prompt_rank(it) is not None)
        text = self.get("prompt") or min(texts, key=lambda it: prompt_rank(it) or 0, default="")
        if history := next((it for it in chats if self._is_history(it, text)), None):
            self.columns = {"prompt": text, "conversation": history} | self.columns
        elif chats:
            self.take_best("prompt", lambda it: _chat_rank(it) if it in chats else None)
        else:
            self.take_best("prompt", prompt_rank)

    def _is_history(self, heading: str, prompt: str) -> bool:
        """Does the first chat in this column come before the prompt, rather than contain it?"""
        if heading == "messages" or prompt in self.chat_columns or answer_rank(heading) is not None:
            return False
        for cells in (row.cells for row in self.table.rows):
            if heading in cells and prompt in cells:
                return write(cells[prompt].value) not in write(cells[heading].value)
        return False

    def _output_rank(self, agent: AgentFields, heading: str) -> int | None:
        ranks = (agent.rank(agent.answer_output, heading), rank_answer(self, heading))
        return min((rank for rank in ranks if rank is not None), default=None)


def _chat_rank(heading: str) -> int:
    """Of several columns with whole chats, the input comes first and the output last."""
    if answer_rank(heading) is not None or is_actual(heading):
        return 3
    return 0 if heading == "messages" else 2 if prompt_rank(heading) is None else 1
