"""Guess the columns that the user did not choose. If a heading is unclear, ask the user."""

import re
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from evalset._base.text import quoted, quoted_list
from evalset._features.importers import headings
from evalset._features.importers.agent_fields import AgentFields, is_agent_field
from evalset._features.importers.columns import (
    ColumnMap,
    Columns,
    describe_headings,
    find_heading,
    map_option,
)
from evalset._features.importers.fact_cells import PHRASE_METHOD
from evalset._features.importers.fields import CASE_FIELDS, ColumnField
from evalset._features.importers.grouping import turn_number
from evalset._features.importers.headings import AnswerRank, answer_rank, field_rank, prompt_rank
from evalset._features.importers.message_lists import first_chat, role_named, role_of
from evalset._features.importers.table import MAX_LISTED, Table
from evalset._json.write import write
from evalset._model.messages import AGENT, USER

Ranking: TypeAlias = Callable[[str], int | None]

_CHAT_ID = re.compile(r"\S{1,200}|.{1,40}")
_CITATION = re.compile(r"(https?://|www\.)\S+|\S+\.(pdf|docx?|md|html?|txt)\b.*", re.IGNORECASE)
_YES_OR_NO = {"true", "false", "yes", "no", "y", "n", "0", "1"}
_FAILED = re.compile(r"fail(ed)?|incorrect|wrong|thumbs.?down|👎", re.IGNORECASE)
# These mean a failure only under a heading such as "Grade".
_LOW_GRADE = re.compile(r"false|no?|bad|poor|down|0([.,]0+)?|-1|falsch|nein", re.IGNORECASE)
_HIGHEST_FIRST_TURN = 10  # some people count 10, 20, 30


def map_columns(table: Table, agent: AgentFields, chosen: Columns) -> ColumnMap:
    """Complete the user's choices with guesses."""
    given = {}
    for field, names in chosen.items():
        given[field] = [find_heading(table, name) for name in names]
    maps_agent_fields = any(map(is_agent_field, given)) and not given.get(ColumnField.PROMPT)
    if agent.takes_plain_inputs or (maps_agent_fields and not agent.is_chat):
        guesser = _Guesser(table, agent.resolve(given), [*agent.fields, *CASE_FIELDS])
        guesser.guess_values(agent)
        # A table of chats that does not fit the agent's inputs is still imported, with a note.
        falls_back_to_chats = not given and guesser.map.problem and guesser.chat_columns
        if not falls_back_to_chats:
            return guesser.map
    guesser = _Guesser(table, given, [*ColumnField, *agent.fields])
    guesser.guess_chats(agent)
    prompt = guesser.map.heading(ColumnField.PROMPT)
    is_chosen_by_number = any(map(str.isdecimal, chosen.get(ColumnField.PROMPT, [])))
    if table.sheet and table.heading_line and is_chosen_by_number and headings.is_unknown(prompt):
        remark = f"{quoted(prompt)} is read as a heading; if it is a prompt, add a heading above it"
        guesser.map.remarks.append(remark)
    return guesser.map


class _Guesser:
    """Fills a `ColumnMap` field by field. A column that one field takes is no longer free."""

    def __init__(self, table: Table, given: dict[str, list[str]], fields: list[str]) -> None:
        self.table = table
        all_fields = list(dict.fromkeys([*fields, *given]))
        self.map = ColumnMap(table, columns=dict(given), fields=all_fields, remarks=[])
        self.chat_columns = _chat_columns(table)
        self._given = given
        self._object_columns = {
            heading for heading in table.headings if _has_objects(table, heading)
        }
        self._object_columns -= self.chat_columns.keys()

    def guess_values(self, agent: AgentFields) -> None:
        """Guess the columns for an agent that takes no messages."""
        for field in agent.inputs:
            if not self._is_covered(field):
                self._take_best(field, partial(agent.rank, field), with_objects=True)
        if agent.prompt_input and not self.map.columns.keys() & agent.inputs:
            self._take_best(agent.prompt_input, prompt_rank)
        for field in agent.outputs:
            if field != agent.answer_output and not self._is_covered(field):
                self._take_best(field, partial(agent.rank, field), with_objects=True)
        self._guess(ColumnField.NAME, ColumnField.BEHAVIOR)
        self._guess_facts()
        if agent.answer_output:
            self._guess_answer(agent.answer_output, partial(self._output_rank, agent))
        missing = [field for field in agent.required if not self._is_covered(field)]
        if missing or not self._is_covered("input"):
            candidates = missing or agent.inputs
            field = candidates[0] if candidates else "input.NAME"
            self._ask(field, f"the agent takes no messages, and no {self.table.noun} is {field}")

    def guess_chats(self, agent: AgentFields) -> None:
        self._guess_facts()
        self._guess_role()
        if self.map.heading(ColumnField.ROLE) or self.map.heading(ColumnField.TEXT):
            self._guess_text()
        else:
            self._guess_without_headings()
            self._guess_prompt()
            self._guess_later_turns()
            self._require_prompt(agent)
            self._guess_response()
            self._guess(ColumnField.METHOD)
        if self.map.heading(ColumnField.PROMPT) not in self.chat_columns:
            self._guess_grouping()
        self._guess(ColumnField.NAME, ColumnField.BEHAVIOR)
        if not self.map.heading(ColumnField.RESPONSE):
            outcomes = [
                heading
                for heading in self._free()
                if headings.normalize(heading) == "expectedoutcome"
            ]
            self._take(ColumnField.BEHAVIOR, outcomes)

    def _guess_facts(self) -> None:
        for field in (ColumnField.SAY, ColumnField.NOT_SAY):
            self.map.columns.setdefault(field, self._matching_columns(field))
        self._guess(ColumnField.TOOL)
        if self.map.heading(ColumnField.TOOL):
            self._guess(ColumnField.ARGUMENTS)

    # A row for each message

    def _guess_role(self) -> None:
        """Find the column that says who speaks, if each row is one message."""
        if ColumnField.ROLE in self._given or self.map.heading(ColumnField.RESPONSE):
            return
        has_ids = self._has_column_for(ColumnField.CONVERSATION)
        has_texts = self._has_message_texts()
        has_answers = any(answer_rank(heading) is not None for heading in self._free())
        if has_answers and not (has_ids and has_texts):
            return  # each row is a whole exchange, so a role column only says who asks
        for heading in self._free():
            names = set(self.table.texts(heading))
            roles = set(map(role_named, names))
            has_both_sides = {USER, AGENT} <= roles
            is_log = has_texts and not has_answers and len(names) > 1
            if field_rank(ColumnField.ROLE, heading) is not None:
                if has_both_sides or (is_log and (has_ids or AGENT in roles)):
                    self._take(ColumnField.ROLE, [heading])
            elif has_both_sides and (
                not self.table.heading_line or ColumnField.TEXT in self._given
            ):
                self._take(ColumnField.ROLE, [heading])
            elif has_both_sides and is_log and not self._matching_columns(ColumnField.ROLE):
                option = map_option(self.table, ColumnField.ROLE, heading)
                advice = f"{option} reads each row as a message, and --map role= as a prompt"
                self._ask(ColumnField.ROLE, f"{quoted(heading)} may say who speaks", advice)

    def _has_column_for(self, field: str) -> bool:
        return bool(self.map.heading(field) or self._matching_columns(field))

    def _has_message_texts(self) -> bool:
        """Tell whether a column may have the words of both sides."""
        if self._has_column_for(ColumnField.TEXT):
            return True
        # The column that the user chose as the prompt may have the agent's words too.
        return any(
            field_rank(ColumnField.TEXT, heading) is not None or prompt_rank(heading) is None
            for heading in self.map.headings(ColumnField.PROMPT)
        )

    def _guess_text(self) -> None:
        columns = self.map.columns
        # Earlier releases called this field "prompt".
        if columns.get(ColumnField.PROMPT) and ColumnField.TEXT not in columns:
            columns[ColumnField.TEXT] = columns.pop(ColumnField.PROMPT)
        self._guess(ColumnField.TEXT)
        self._take_best(ColumnField.TEXT, prompt_rank)
        if len(self.table.headings) == 2 and not self._matching_columns(ColumnField.CONVERSATION):
            self._take(ColumnField.TEXT, self._free())
        for field in (ColumnField.ROLE, ColumnField.TEXT):
            if not self.map.heading(field):
                self._ask(field, f"each row here is one message, and needs its {field}")
        for field in (ColumnField.PROMPT, ColumnField.RESPONSE):
            if self.map.heading(field):
                advice = f"choose role and text, or else prompt and response, but not {field} too"
                self._ask(field, "a row is either one message or a whole exchange", advice)

    # A row for each exchange

    def _guess_without_headings(self) -> None:
        if self.table.heading_line or self._given:
            return
        # Without a heading row, the columns are named by their numbers.
        if len(self.table.headings) == 2:
            self.map.columns = {ColumnField.PROMPT: ["1"], ColumnField.RESPONSE: ["2"]}
            self._remark("no heading row was found, so each row is read as a prompt and its answer")
        elif len(self.table.headings) == 1:
            lines = self.table.texts("1")
            questions = [line for line in lines if "?" in line or "？" in line]
            if len(questions) * 2 > len(lines):
                self.map.columns = {ColumnField.PROMPT: ["1"]}
                self._remark("no heading row was found, so each line is read as a prompt")

    def _guess_prompt(self) -> None:
        """Choose the prompt's column. Messages win over text, unless they are its history."""
        chats, others = [], []
        for heading in self._free():
            if USER in self.chat_columns.get(heading, ()):
                chats.append(heading)
            elif not headings.is_follow_up(heading):
                others.append(heading)
        texts = self.map.headings(ColumnField.PROMPT) or _best(others, prompt_rank)
        histories = [chat for chat in chats if texts and self._is_history(chat, texts[0])]
        if histories:
            self._take(ColumnField.CONVERSATION, histories[:1])
            self._take(ColumnField.PROMPT, texts[:1])
        else:
            self._take(ColumnField.PROMPT, _best(chats, _chat_rank) or texts)

    def _is_history(self, heading: str, prompt: str) -> bool:
        """Does the first chat in this column come before the prompt, rather than contain it?"""
        if heading == "messages" or prompt in self.chat_columns or answer_rank(heading) is not None:
            return False
        for row in self.table.rows:
            if heading in row.cells and prompt in row.cells:
                return write(row.cells[prompt].value) not in write(row.cells[heading].value)
        return False

    def _guess_later_turns(self) -> None:
        """Take "Follow-up" columns as later turns.

        "Question 2" is only suggested, because it may be another wording of the same question.
        """
        # The stem of "Question 2" is "question". A heading that names no turn has no stem.
        stems = {heading: headings.without_turn(heading) for heading in self._free()}
        later_prompts = [heading for heading in stems if prompt_rank(stems[heading]) is not None]
        if not later_prompts or ColumnField.PROMPT in self._given:
            return
        first_answers = _best([heading for heading in stems if not stems[heading]], answer_rank)
        later_answers = [heading for heading in stems if answer_rank(stems[heading]) is not None]
        prompts = self.map.headings(ColumnField.PROMPT) + later_prompts
        answers = self.map.columns.get(ColumnField.RESPONSE, first_answers + later_answers)
        are_follow_ups = all(map(headings.is_follow_up, later_prompts))
        if not (are_follow_ups and self.map.heading(ColumnField.PROMPT)):
            self._suggest_turns(prompts, answers)
            return
        self.map.columns[ColumnField.PROMPT] = prompts
        ranks = [answer_rank(stems.get(heading) or heading) or 0 for heading in answers]
        are_clear = all(rank <= AnswerRank.PLAIN for rank in ranks)
        if later_answers and len(first_answers) <= 1 and are_clear:
            self.map.columns[ColumnField.RESPONSE] = answers

    def _suggest_turns(self, prompts: list[str], answers: list[str]) -> None:
        options = [map_option(self.table, ColumnField.PROMPT, heading) for heading in prompts]
        options += [map_option(self.table, ColumnField.RESPONSE, heading) for heading in answers]
        reason = f"{quoted_list(prompts)} may be the turns of a chat"
        advice = f"to read them so, use {' '.join(options)}"
        if self.map.heading(ColumnField.PROMPT):
            self._remark(f"{reason}; {advice}")
        else:
            self._ask(ColumnField.PROMPT, reason, advice)

    def _require_prompt(self, agent: AgentFields) -> None:
        has_history = self.map.heading(ColumnField.CONVERSATION) in self.chat_columns
        if self.map.heading(ColumnField.PROMPT) or has_history:
            return
        advice = f"choose one with {map_option(self.table, ColumnField.PROMPT)}"
        if len(self.table.headings) == 1 and not self.table.heading_line:
            advice = "if each line is a prompt, use --map prompt=1; in a chat, start each turn with"
            advice += ' "User:" or "Agent:"'
        elif not self.chat_columns:
            role = map_option(self.table, ColumnField.ROLE)
            text = map_option(self.table, ColumnField.TEXT)
            advice += f", or if each row is one message, use {role} {text}"
            if not self.table.sheet:
                advice += ", or give OpenAI, Anthropic, Gemini, LangChain or UiPath messages"
            if not agent.is_chat:
                advice += f"; for other inputs, use {map_option(self.table, 'input.NAME')}"
        self._ask(ColumnField.PROMPT, f"cannot tell which {self.table.noun} is the prompt", advice)

    # The wanted answer, and not what the agent said

    def _guess_response(self) -> None:
        if ColumnField.RESPONSE in self.map.columns:
            return
        roles = self.chat_columns.get(self.map.heading(ColumnField.PROMPT), [])
        if not roles or roles[-1] != AGENT:
            self._guess_answer(ColumnField.RESPONSE, self._rank_with_cells)
            return
        # These chats end with their own answer, which only a clearly named reference replaces.
        best = _best(self._free(), answer_rank)
        rank = answer_rank(best[0]) if best else None
        if rank is not None and rank <= AnswerRank.REFERENCE:
            self._take(ColumnField.RESPONSE, best)
            return
        if rank == AnswerRank.PERHAPS_REFERENCE:
            option = map_option(self.table, ColumnField.RESPONSE, best[0])
            self._remark(f"each chat's own last answer is expected; {option} expects that instead")
        self._mention_other_answers(ColumnField.RESPONSE, "each chat's own last answer")

    def _guess_answer(self, field: str, ranking: Ranking) -> None:
        if field in self.map.columns:
            return
        candidates = _best(self._free(), ranking)
        if not candidates:
            if self._unknown_text_columns() and not self.map.heading(ColumnField.SAY):
                option = map_option(self.table, field)
                self._remark(f"no heading names the expected answer; {option} chooses it")
            return
        best = candidates[0]
        rank = ranking(best) or 0
        if rank > AnswerRank.REFERENCE:
            candidates = [
                heading
                for heading in self._free()
                if heading in candidates or self._may_be_better(heading, rank)
            ]
        is_general = rank > AnswerRank.PERHAPS_REFERENCE
        doubt = self._doubt(best, rank) if is_general and len(candidates) == 1 else ""
        if doubt:
            option = map_option(self.table, field, best)
            self._ask(field, doubt, f"{option} expects it, and --map {field}= expects nothing")
            return
        self._take(field, candidates)
        # Beside a column "User", a column "Bot" is only the other side of the chat.
        is_beside_user = headings.is_user(self.map.heading(ColumnField.PROMPT))
        if rank == AnswerRank.AGENTS_OWN or (rank == AnswerRank.SPEAKER and not is_beside_user):
            self._remark(f"{quoted(best)} may be what the agent said, and is expected")
        if is_general:
            self._mention_other_answers(field, quoted(best))

    def _rank_with_cells(self, heading: str) -> int | None:
        """Rank a column of answers by its heading and by what its cells hold."""
        rank = answer_rank(heading)
        roles = self.chat_columns.get(heading, [])
        if rank is None and AGENT in roles and USER not in roles:
            return None if headings.is_unwanted(heading) else AnswerRank.PLAIN
        if rank == AnswerRank.PERHAPS_REFERENCE and AnswerRank.PLAIN in self._answer_ranks():
            texts = [text.lower() for text in self.table.texts(heading)]
            is_verdict = headings.normalize(heading) == "correct" and set(texts) <= _YES_OR_NO
            if is_verdict or all(map(_CITATION.fullmatch, texts)):
                return None
        return rank

    def _output_rank(self, agent: AgentFields, heading: str) -> int | None:
        ranks = (agent.rank(agent.answer_output, heading), self._rank_with_cells(heading))
        return min((rank for rank in ranks if rank is not None), default=None)

    def _may_be_better(self, heading: str, best_rank: int) -> bool:
        """Might this column have the wanted answer, although another one ranks better?"""
        if best_rank == AnswerRank.PERHAPS_REFERENCE:
            names = headings.names_of(heading)
            return bool(names) and names[-1] == "answer"
        is_unclear = answer_rank(heading) == AnswerRank.UNCLEAR
        return (is_unclear or headings.is_correction(heading)) and bool(self.table.texts(heading))

    def _doubt(self, heading: str, rank: int) -> str:
        """Say why the only column of answers may have wrong ones, or return ""."""
        if rank == AnswerRank.UNCLEAR:
            return f"cannot tell if {quoted(heading)} is the right answer"
        if self._has_agents_answers(besides=heading):
            return ""
        for other in self._free():
            if other == heading:
                continue
            texts = self.table.texts(other)
            is_low = headings.is_grade(other) and any(map(_LOW_GRADE.fullmatch, texts))
            if is_low or any(map(_FAILED.fullmatch, texts)):
                return f"{quoted(heading)} may be what the agent said: {quoted(other)} has failures"
        return ""

    def _mention_other_answers(self, field: str, taken: str) -> None:
        """Remark that the wanted answer may be under an unknown heading."""
        others = self._unknown_text_columns()
        if others and not self._has_agents_answers():
            names = quoted(others[0]) if len(others) == 1 else f"one of {quoted_list(others)}"
            self._remark(
                f"{taken} is taken as the right answer; if it is only what the agent said, and "
                f"{names} has the right one, use {map_option(self.table, field)}"
            )

    def _answer_ranks(self) -> set[int | None]:
        return set(map(answer_rank, self._free()))

    def _has_agents_answers(self, besides: str = "") -> bool:
        """Tell whether a free column has what the agent really said."""
        others = [heading for heading in self._free() if heading != besides]
        ranks = map(answer_rank, others)
        return AnswerRank.AGENTS_OWN in ranks or any(map(headings.is_unwanted, others))

    def _unknown_text_columns(self) -> list[str]:
        """Find the unknown columns with text. In a sheet, any cell counts as text."""
        found = []
        for heading in filter(headings.is_unknown, self._free()):
            cells = self.table.column(heading)
            if any(self.table.sheet or isinstance(cell.value, str) for cell in cells):
                found.append(heading)
        return found

    # Which rows form a chat

    def _guess_grouping(self) -> None:
        self._guess(ColumnField.CONVERSATION)
        is_grouped = self.map.heading(ColumnField.CONVERSATION) or self.map.rows_are_messages
        if is_grouped:
            self._guess(ColumnField.ORDER)
        if ColumnField.CONVERSATION in self.map.columns or ColumnField.ORDER in self._given:
            return
        advice = f"choose it with {map_option(self.table, ColumnField.CONVERSATION)}"
        if self.map.rows_are_messages and self._free() and not self.map.rows_after_gaps:
            advice += ", or use --map conversation= if there is none"
            self._ask(
                ColumnField.CONVERSATION, "each row is one message, and needs its chat's id", advice
            )
        for heading in filter(headings.is_turn, self._free()):
            turns = self.table.texts(heading)
            if 1 < len(set(turns)) < len(turns):
                option = map_option(self.table, ColumnField.ORDER, heading)
                advice += f", or use {option} to start a chat where the numbers start again"
                reason = f"{quoted(heading)} numbers the turns, but no heading names the chat's id"
                self._ask(ColumnField.CONVERSATION, reason, advice)

    # Giving columns to fields

    def _free(self, *, with_objects: bool = False) -> list[str]:
        """List the columns without a field. By default, list an object's keys but not itself."""
        taken = self.map.used_headings()
        if not with_objects:
            taken |= self._object_columns
        return [heading for heading in self.table.headings if heading not in taken]

    def _is_covered(self, field: str) -> bool:
        """Tell whether this field, a field inside it or a field around it has a column."""
        for other in self.map.columns:
            is_inside_or_same = f"{other}.".startswith(f"{field}.")
            is_around = field.startswith(f"{other}.")
            if self.map.heading(other) and (is_inside_or_same or is_around):
                return True
        return False

    def _matching_columns(self, field: str) -> list[str]:
        """Find the free columns whose heading names the field best, if their cells suit it."""
        named = [heading for heading in self._free() if field_rank(field, heading) is not None]
        suitable = [heading for heading in named if self._suits(field, heading)]
        return _best(suitable, partial(field_rank, field))

    def _suits(self, field: str, heading: str) -> bool:
        if heading in self.chat_columns:
            return False
        texts = self.table.texts(heading)
        if field == ColumnField.CONVERSATION:
            return all(map(_CHAT_ID.fullmatch, texts))
        if field == ColumnField.METHOD:
            return any(map(PHRASE_METHOD.fullmatch, texts))
        if field == ColumnField.ORDER and headings.is_counter(heading):
            # "Order" may also be a shop's order number, such as 1042.
            numbers = [number for number in map(turn_number, texts) if number is not None]
            return bool(numbers) and min(numbers) <= _HIGHEST_FIRST_TURN
        return True

    def _guess(self, *fields: str) -> None:
        for field in fields:
            candidates = self._matching_columns(field)
            if field in (ColumnField.NAME, ColumnField.ORDER):
                candidates = candidates[:1]  # for these, take the first instead of asking
            self._take(field, candidates)

    def _take_best(self, field: str, ranking: Ranking, *, with_objects: bool = False) -> None:
        self._take(field, _best(self._free(with_objects=with_objects), ranking))

    def _take(self, field: str, candidates: list[str]) -> None:
        """If the field is still undecided, give it its only candidate, or ask among several."""
        if field in self.map.columns:
            return
        if len(candidates) == 1:
            self.map.columns[field] = candidates
        elif candidates:
            self._ask(field, f"any of {quoted_list(candidates, MAX_LISTED)} could be the {field}")

    def _ask(self, field: str, reason: str, advice: str = "") -> None:
        """Refuse the table until the user chooses. Only the first question is shown."""
        advice = advice or f"choose one with {map_option(self.table, field)}"
        if not self.map.problem:
            self.map.problem = f"{reason}; {describe_headings(self.table)}; {advice}"

    def _remark(self, message: str) -> None:
        self.map.remarks.append(message)


def _best(candidates: list[str], ranking: Ranking) -> list[str]:
    """Find the headings that share the best rank."""
    ranks = {heading: ranking(heading) for heading in candidates}
    known = [rank for rank in ranks.values() if rank is not None]
    if not known:
        return []
    best = min(known)
    return [heading for heading, rank in ranks.items() if rank == best]


def _chat_columns(table: Table) -> dict[str, list[str | None]]:
    """Find the columns that hold messages, each with the roles in its first chat."""
    found = {}
    for heading in table.headings:
        messages = [message.value for message in first_chat(table.column(heading))]
        if messages:
            found[heading] = [role_of(message) for message in messages if isinstance(message, dict)]
    return found


def _has_objects(table: Table, heading: str) -> bool:
    return any(isinstance(cell.value, dict) for cell in table.column(heading))


def _chat_rank(heading: str) -> int:
    """Rank a column of whole chats as the prompt. An input is best, and an output is worst."""
    is_output = answer_rank(heading) is not None or headings.is_unwanted(heading)
    if is_output:
        return 3
    if heading == "messages":
        return 0
    if prompt_rank(heading) is not None:
        return 1
    return 2
