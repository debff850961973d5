"""Which column of a table fills which field of a case."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._features.importers.agent_fields import AgentFields, is_agent_field
from evalset._features.importers.headings import (
    Answer,
    answer_rank,
    is_actual,
    names_of,
    normalize,
    other_rank,
    prompt_rank,
)
from evalset._features.importers.message_lists import ROLES, find_messages, role_of
from evalset._features.importers.table import Table, cell_text, quoted
from evalset._json.write import write
from evalset._model.messages import AGENT, USER

CHAT_FIELDS = ("prompt", "response", "name", "behavior", "conversation")
_SPOKEN = ("content", "text", "message", "utterance")
_NO_ANSWER = re.compile(r"(https?://|www\.)\S+|\S+\.(pdf|docx?|md|html?|txt)\b.*", re.IGNORECASE)
_ID = re.compile(r"\S{1,200}|.{1,40}")
_VERDICTS = {"true", "false", "yes", "no", "y", "n", "0", "1"}


class ColumnMap(NamedTuple):
    table: Table
    columns: dict[str, str]  # each field's heading
    fields: list[str]  # all that the user can choose a column for
    problem: str  # why the table cannot be imported like this
    remarks: list[str]

    def __str__(self) -> str:
        return ", ".join(f"{field} from {quoted([it])}" for field, it in self.columns.items())


def map_columns(table: Table, agent: AgentFields, chosen: Mapping[str, str]) -> ColumnMap:
    """`chosen` has the user's choices, in which "" means no column. The rest is guessed."""
    given = {field: name and _find_heading(table, name) for field, name in chosen.items()}
    is_plain = agent.is_plain or (not agent.is_chat and any(map(is_agent_field, given)))
    if is_plain and (agent.is_plain or not given.get("prompt")):
        mapper = _Mapper(table, agent.resolve(given))
        mapper.map_values(agent)
        if given or not (mapper.problem and mapper.chat_columns):
            return mapper.result([*agent.fields, "name", "behavior"])
    mapper = _Mapper(table, given)
    mapper.map_chat()
    return mapper.result([*CHAT_FIELDS, *agent.fields])


def _find_heading(table: Table, name: str) -> str:
    """A column by its heading, however that is spelt, or by its number."""
    if name in table.headings:
        return name
    similar = [each for each in table.headings if normalize(each) == normalize(name) != ""]
    if len(similar) == 1:
        return similar[0]
    if numbered := {str(at): each for at, each in enumerate(table.headings, 1)}.get(name):
        return numbered
    message = f"there is no {table.noun} {quoted([name])}; {_found(table)}"
    raise EvalSetError(message, line=table.line or 1)


def _found(table: Table) -> str:
    if not table.line:
        return f"there is no heading row, so the columns are named {quoted(table.headings)}"
    return f"{'the heading row has' if table.sheet else 'the keys are'} {quoted(table.headings)}"


class _Mapper:
    def __init__(self, table: Table, given: dict[str, str]) -> None:
        self.table, self.columns = table, dict(given)
        self.problem, self.remarks = "", list[str]()
        # For each column with messages, the roles in its first chat.
        self.chat_columns: dict[str, list[str | None]] = {}
        self._nested: set[str] = set()
        for heading, cell in (each for row in table.rows for each in row.cells.items()):
            if heading not in self.chat_columns and (messages := find_messages(cell)):
                raws = (each.value for each in messages if isinstance(each.value, dict))
                self.chat_columns[heading] = list(map(role_of, raws))
            elif isinstance(cell.value, dict):
                self._nested.add(heading)
        self._nested -= self.chat_columns.keys()

    def result(self, fields: list[str]) -> ColumnMap:
        fields = list(dict.fromkeys([*fields, *self.columns]))
        columns = {field: self.columns[field] for field in fields if self.columns.get(field)}
        return ColumnMap(self.table, columns, fields, self.problem, self.remarks)

    def map_chat(self) -> None:
        table = self.table
        if not table.line and len(table.headings) == 2 and not self.columns:
            self.columns = {"prompt": "1", "response": "2"}
            self.remarks.append(
                "no heading row was found, so each row is read as a prompt and its answer"
            )
        if self._map_speakers():
            return
        self._map_prompt()
        if not self.columns.get("prompt") and not self.chat_columns.get(self._get("conversation")):
            self._refuse("prompt", f"cannot tell which {table.noun} is the prompt")
        is_answered = self.chat_columns.get(self._get("prompt"), [])[-1:] == [AGENT]
        if is_answered:
            self._remark_on_reference()
        else:
            self._map_answer("response", self._answer_rank)
        self._map_others("name", "behavior")
        if not self._get("response"):
            self._take_best(
                "behavior", lambda it: 0 if normalize(it) == "expectedoutcome" else None
            )
        if self._get("prompt") not in self.chat_columns:
            self._map_conversation()

    def map_values(self, agent: AgentFields) -> None:
        """For an agent that takes no messages."""
        for field in agent.inputs:
            if not self._overlaps(field):
                self._take_best(field, partial(agent.rank, field), with_nested=True)
        if (only := agent.only_input) and not any(each in self.columns for each in agent.inputs):
            self._take_best(only, prompt_rank)
        for field in agent.outputs:
            if field == agent.answer_output:
                self._map_answer(field, partial(self._output_rank, agent))
            elif not self._overlaps(field):
                self._take_best(field, partial(agent.rank, field), with_nested=True)
        self._map_others("name", "behavior")
        missing = [field for field in agent.required if not self._overlaps(field)]
        if missing or not any(self._get(it) for it in self.columns if it.startswith("input.")):
            field = (missing or agent.inputs or ["input.NAME"])[0]
            self._refuse(field, f"the agent takes no messages, and no {self.table.noun} is {field}")

    def _get(self, field: str) -> str:
        return self.columns.get(field, "")

    def _overlaps(self, field: str) -> bool:
        """Has this field a column, or has one that it is in or that is in it?"""
        mapped = (f"{each}." for each in self.columns if self.columns[each])
        return any(each.startswith(f"{field}.") or field.startswith(each) for each in mapped)

    def _free(self, *, with_nested: bool = False) -> list[str]:
        taken = set(self.columns.values()) | (set() if with_nested else self._nested)
        return [heading for heading in self.table.headings if heading not in taken]

    def _take_best(
        self, field: str, rank: Callable[[str], int | None], *, with_nested: bool = False
    ) -> None:
        ranks = {it: n for it in self._free(with_nested=with_nested) if (n := rank(it)) is not None}
        if ranks and field not in self.columns:
            best = min(ranks.values())
            self._take(field, [heading for heading in ranks if ranks[heading] == best])

    def _take(self, field: str, candidates: list[str]) -> None:
        if len(candidates) == 1 or field in ("name", "turn"):
            self.columns[field] = candidates[0]
        else:
            self._refuse(field, f"any of {quoted(candidates)} could be the {field}")

    def _refuse(self, field: str, reason: str) -> None:
        way_out = f"choose one with --map {field}={self.table.noun.upper()}"
        if not (self.table.sheet or self.chat_columns) and field == "prompt":
            way_out += ", or give OpenAI, Anthropic, Gemini, LangChain or UiPath messages"
        self.problem = self.problem or f"{reason}; {_found(self.table)}; {way_out}"

    def _map_others(self, *fields: str) -> None:
        for field in fields:
            self._take_best(field, partial(self._other_rank, field))

    def _other_rank(self, field: str, heading: str) -> int | None:
        if (rank := other_rank(field, heading)) is None or heading in self.chat_columns:
            return None
        is_id = field != "conversation" or all(map(_ID.fullmatch, self._texts(heading)))
        return rank if is_id else None

    def _map_conversation(self) -> None:
        self._map_others("conversation")
        if self._get("conversation"):
            self._map_others("turn")

    def _map_speakers(self) -> bool:
        """Does each row have one message, and a column that says whose it is?"""
        for heading in self._free() if not self._get("response") else ():
            if other_rank("role", heading) is not None:
                roles = {ROLES.get(text.lower()) for text in self._texts(heading)}
                if {USER, AGENT} <= roles:
                    self.columns["role"] = heading
        if "role" not in self.columns:
            return False
        self._take_best("prompt", lambda it: 0 if normalize(it) in _SPOKEN else prompt_rank(it))
        self._map_conversation()
        self._map_others("name", "behavior")
        for field, what in (("prompt", "its text"), ("conversation", "the id of its conversation")):
            if not self._get(field):
                self._refuse(field, f"each row here is one message, and needs a column with {what}")
        return True

    def _map_prompt(self) -> None:
        """Messages win over text, unless they are the history before that text."""
        chats = [it for it in self._free() if USER in self.chat_columns.get(it, ())]
        texts = (it for it in self._free() if it not in chats and prompt_rank(it) is not None)
        text = self._get("prompt") or min(texts, key=lambda it: prompt_rank(it) or 0, default="")
        if history := next((it for it in chats if self._is_history(it, text)), None):
            self.columns = {"prompt": text, "conversation": history} | self.columns
        elif chats:
            self._take_best("prompt", lambda it: _chat_rank(it) if it in chats else None)
        else:
            self._take_best("prompt", prompt_rank)

    def _is_history(self, heading: str, prompt: str) -> bool:
        """Does the first chat in this column come before the prompt, rather than contain it?"""
        if heading == "messages" or prompt in self.chat_columns or answer_rank(heading) is not None:
            return False
        for cells in (row.cells for row in self.table.rows):
            if heading in cells and prompt in cells:
                return write(cells[prompt].value) not in write(cells[heading].value)
        return False

    def _answer_rank(self, heading: str) -> int | None:
        rank, roles = answer_rank(heading), self.chat_columns.get(heading, ())
        if rank is None and roles and USER not in roles and not is_actual(heading):
            return Answer.PLAIN if AGENT in roles else None
        if rank == Answer.PERHAPS_REFERENCE and self._is_no_answer(heading):
            return None
        return rank

    def _output_rank(self, agent: AgentFields, heading: str) -> int | None:
        ranks = (agent.rank(agent.answer_output, heading), self._answer_rank(heading))
        return min((rank for rank in ranks if rank is not None), default=None)

    def _is_no_answer(self, heading: str) -> bool:
        """Beside an answer, "reference" may cite a source and "correct" may be a verdict."""
        has_rival = any(answer_rank(each) == Answer.PLAIN for each in self._free())
        texts = list(self._texts(heading))
        is_verdict = normalize(heading) == "correct" and {it.lower() for it in texts} <= _VERDICTS
        return has_rival and (is_verdict or all(map(_NO_ANSWER.fullmatch, texts)))

    def _texts(self, heading: str) -> Iterable[str]:
        return (cell_text(cell.value) for cell in self.table.column(heading))

    def _map_answer(self, field: str, rank: Callable[[str], int | None]) -> None:
        if field in self.columns:
            return
        self._take_best(field, rank)
        taken = self._get(field)
        rivals = [it for it in self._free() if names_of(it)[-1:] == ["answer"]]
        if taken and rivals and rank(taken) == Answer.PERHAPS_REFERENCE:
            self._take(field, [*rivals, self.columns.pop(field)])
        elif taken and rank(taken) == Answer.AGENTS_OWN:
            self.remarks.append(f"{quoted([taken])} may be what the agent said, and is expected")

    def _remark_on_reference(self) -> None:
        references = (it for it in self._free() if (answer_rank(it) or 0) < Answer.PLAIN)
        for heading in references if "response" not in self.columns else ():
            if answer_rank(heading) is not None:
                way_out = f"--map response={heading} expects that {self.table.noun} instead"
                self.remarks.append(f"each chat's own last answer is expected; {way_out}")


def _chat_rank(heading: str) -> int:
    """Of several columns with whole chats, the input comes first and the output last."""
    if answer_rank(heading) is not None or is_actual(heading):
        return 3
    return 0 if heading == "messages" else 2 if prompt_rank(heading) is None else 1
