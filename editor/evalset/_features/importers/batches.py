"""Turning sources into cases for a set. Nothing is changed until all of them have been read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from itertools import chain
from types import MappingProxyType
from typing import NamedTuple

from evalset._base.errors import EvalSetError, errors_in
from evalset._base.notes import Note, Notes, Place, line_of
from evalset._base.progress import track
from evalset._base.text import pluralize, quoted
from evalset._document.agent_form import as_openai_can_store, reply_losses
from evalset._document.branches import case_from, forked_case
from evalset._document.case_adapter import CaseAdapter
from evalset._document.case_names import name_from
from evalset._document.document import Document
from evalset._document.line_finder import LineFinder
from evalset._document.transaction import Transaction
from evalset._document.value_edits import set_side, write_behavior
from evalset._features.importers.agent_fields import AgentFields
from evalset._features.importers.chat import Chat, Source
from evalset._features.importers.columns import ColumnMap, Columns
from evalset._features.importers.duplicates import DuplicateFinder, ImportedCase
from evalset._features.importers.guessing import map_columns
from evalset._features.importers.rows import read_rows
from evalset._features.importers.sheets import choose_sheet, sheet_table
from evalset._features.importers.table import cell_text
from evalset._formats.blank import blank_case
from evalset._formats.conversion import convert_case
from evalset._json.values import JsonObject, is_blank
from evalset._json.write import write
from evalset._model.case_facts import with_facts
from evalset._model.case_view import CaseView, read_case
from evalset._model.evaluator_kinds import KEY_FACTS_ID
from evalset._model.fact_derivation import derive_facts
from evalset._model.format_traits import SET_TRAITS
from evalset._model.frameworks import InputForm
from evalset._model.key_facts import Fact, MakeCall
from evalset._model.messages import AGENT, USER, Call, ChatMessage, UnreadableError
from evalset._model.tool_criteria import with_derived_criteria

MAX_COPIED_MB = 100
_NO_FACTS_IN_LEGACY = (
    "key facts are left out, because a legacy set has no place for them; to keep them, import "
    "into a v1 set, which `evalset convert SET --to v1 --in-place` makes of this one"
)
_FACTS_NOT_CHECKED = (
    "key facts are stored, but nothing checks them until you attach the evaluator Key facts: "
    "`evalset attach SET --evaluator key-facts`"
)


class TooManyTurnsError(EvalSetError):
    """A case for every turn would be too large. One case for each chat may still work."""


class ImportOptions(NamedTuple):
    each_turn: bool = False
    answered: bool = False  # end each chat at its last answered turn
    columns: Columns = MappingProxyType({})  # each by its heading or number
    sheet: str | None = None
    skip_duplicates: bool = False


class ImportBatch(NamedTuple):
    """The cases and notes from one source."""

    source: Source
    cases: list[JsonObject]
    notes: list[Note]
    mapping: ColumnMap | None  # of a table
    duplicates: int  # whether they are added or skipped

    @property
    def summary(self) -> str:
        sheet = self.mapping and self.mapping.table.sheet
        kind = f"the sheet {quoted(sheet.name)}" if sheet and sheet.name else self.source.kind
        return f"{pluralize(len(self.cases), 'case')} from {kind}"


def prepare(
    sources: Sequence[Source], target: Document, options: ImportOptions
) -> list[ImportBatch]:
    agent, mappings, read = AgentFields(target), [], []
    for source in sources:
        source = source._replace(notes=deepcopy(source.notes))  # a preview prepares it many times
        with errors_in(source.name):
            if mapping := _map_table(source, agent, options, source.notes):
                source = source._replace(chats=read_rows(mapping, agent, source.notes))
        mappings.append(mapping)
        read.append(source)
    if options.each_turn:
        _check_copied_size(read, target)
    importer = _Importer(target, options, agent.is_plain)
    return [importer.batch(*each) for each in zip(read, mappings, strict=True)]


def column_map(source: Source, target: Document, options: ImportOptions) -> ColumnMap | None:
    """The columns that `prepare` would use, even if it would refuse them."""
    return _map_table(source, AgentFields(target), options, Notes())


def _map_table(
    source: Source, agent: AgentFields, options: ImportOptions, notes: Notes
) -> ColumnMap | None:
    table = source.records
    if source.sheets:
        wanted = [name for name in chain(*options.columns.values()) if not name.isdecimal()]
        wanted += [agent.fields[field].label for field in agent.inputs if agent.is_plain]
        sheet = choose_sheet(source.sheets, options.sheet, wanted, notes)
        table = sheet_table(sheet, wanted, notes)
    return None if table is None else map_columns(table, agent, options.columns)


def append(transaction: Transaction, batches: Sequence[ImportBatch]) -> None:
    """Add the cases at the end, and select the first."""
    cases = [case for batch in batches for case in batch.cases]
    if cases:
        transaction.select(transaction.insert(len(transaction.state.cases), *cases)[0])


def _check_copied_size(sources: Sequence[Source], target: Document) -> None:
    """Each turn's case repeats the turns before it, so the size grows quadratically."""
    size = 0
    for source in sources:
        for place, case, copies in _whole_conversations(source, target):
            size += copies * len(write(case))
            if size > MAX_COPIED_MB << 20:
                message = (
                    f"a case for every turn could exceed the limit of {MAX_COPIED_MB} MB, because "
                    "each repeats the turns before it; import fewer turns, or one case per chat"
                )
                raise TooManyTurnsError(message, file=source.name, line=line_of(place))


def _whole_conversations(
    source: Source, target: Document
) -> Iterator[tuple[Place | int, JsonObject, int]]:
    """For each chat of several turns: its place, its last case and the number of earlier turns."""
    format, context = target.format, target.context
    for chat in source.chats:
        if (earlier := len(chat.prompts()) - 1) > 0:
            messages = [each._replace(attachments=()) for each in chat.messages]
            yield chat.start, case_from(messages, "", format, context), earlier
    if (document := source.document) is not None:
        lines = LineFinder(document.state)
        for case in document.cases:
            with suppress(UnreadableError):  # importing the case reports this
                view = read_case(case.node.peek(), document.format)
                if earlier := sum(turn.message.role == USER for turn in view.history):
                    converted = convert_case(view, format, context).value
                    yield partial(lines.line, case.key, ()), converted, earlier


class _Importer:
    def __init__(self, target: Document, options: ImportOptions, takes_plain_inputs: bool) -> None:
        self._format, self._context = target.format, target.context
        self._adapter = CaseAdapter(target)
        self._each_turn, self._answered = options.each_turn, options.answered
        self._takes_plain_inputs = takes_plain_inputs
        self._duplicates = DuplicateFinder(target, skips=options.skip_duplicates)

    def batch(self, source: Source, mapping: ColumnMap | None) -> ImportBatch:
        notes, chats = source.notes, track(source.chats, "making")
        with errors_in(source.name):
            cases = []
            for chat in chats:
                cases += [ImportedCase(case, chat.start) for case in self._from_chat(chat, notes)]
            if source.document is not None:
                cases += self._from_set(source.document, notes)
            if not cases:
                lack = "answered turn" if self._answered else "user message"
                reason = f"it has no {lack if source.chats else 'cases or rows'}"
                raise EvalSetError(f"nothing to import: {reason}", line=1)
        if self._takes_plain_inputs and any(chat.messages for chat in source.chats):
            notes.add(1, "these cases are conversations, but the project's agent takes no messages")
        kept, duplicates = self._duplicates.sift(cases, notes)
        return ImportBatch(source, kept, list(notes), mapping, duplicates)

    def _from_chat(self, chat: Chat, notes: Notes) -> Iterator[JsonObject]:
        if chat.inputs and not chat.messages:
            yield self._from_values(chat, notes)
            return
        messages, prompts = self._storable_messages(chat, notes), chat.prompts()
        spans = zip(prompts, [*prompts[1:], len(messages)], strict=False)
        turns = list(enumerate((_without_blank_answer(messages, *span) for span in spans), 1))
        answered = [
            (number, (start, end))
            for number, (start, end) in turns
            if end > start + 1 or start in chat.facts
        ]
        if not (wanted := answered if self._answered else turns):
            lack = "an answer" if turns else "a user message"
            notes.add(chat.start, f"a chat without {lack} is left out")
            return
        last_start, last_end = wanted[-1][1]
        _note_last_turn(chat, last_start, last_end, notes, has_answer=bool(answered))
        if chat.facts.keys() - {last_start} and not self._each_turn:
            notes.add(chat.start, "the facts of earlier turns are left out; --each-turn keeps them")
        for number, (start, end) in track(wanted, "making") if self._each_turn else wanted[-1:]:
            facts = chat.facts.get(start, [])
            reply = messages[start + 1 : end]
            # Criteria can hold required calls, which then need no expected response.
            if reply or not SET_TRAITS[self._format].has_criteria:
                reply = _with_required_calls(reply, facts)
            for note in reply_losses(reply, self._context.reply_field()):
                notes.add(chat.places[start], note)
            name = chat.name or name_from(messages[start].text)
            if chat.name and self._each_turn and len(turns) > 1:
                name += f" (turn {number})"
            name = self._adapter.names.take(name)
            case = case_from([*messages[: start + 1], *reply], name, self._format, self._context)
            yield self._with_facts(self._filled(case, chat), facts, chat.places[start], notes)

    def _storable_messages(self, chat: Chat, notes: Notes) -> Sequence[ChatMessage]:
        if self._context.input_form is not InputForm.OPENAI:
            return chat.messages
        messages = []
        for message, place in zip(chat.messages, chat.places, strict=True):
            stored, left_out = as_openai_can_store(message)
            messages.append(stored)
            for note in left_out:
                notes.add(place, note)
        return messages

    def _from_values(self, chat: Chat, notes: Notes) -> JsonObject:
        if not (chat.output or chat.behavior or chat.facts):
            notes.add(chat.start, "this row has no output, so its case expects nothing")
        name = chat.name or name_from(" ".join(map(cell_text, chat.inputs.values())))
        name = self._adapter.names.take(name)
        case = self._filled(blank_case(name, self._format, self._context, conversation=False), chat)
        return self._with_facts(case, chat.facts.get(0, []), chat.start, notes)

    def _filled(self, case: JsonObject, chat: Chat) -> JsonObject:
        if chat.inputs:
            case = set_side(read_case(case, self._format), "inputs", chat.inputs)
        if chat.output:
            view = read_case(case, self._format)
            reply = view.output.value  # if the agent answers in a field
            is_merged = isinstance(reply, dict) and isinstance(chat.output, dict)
            case = set_side(view, "output", reply | chat.output if is_merged else chat.output)
            case = with_derived_criteria(view.reread(case), self._context.attached)
        if chat.behavior:
            case = write_behavior(read_case(case, self._format), chat.behavior)
        return case

    def _with_facts(
        self, case: JsonObject, facts: list[Fact], place: Place | int, notes: Notes
    ) -> JsonObject:
        """Store a row's facts. They replace those of their kind that the answer implies."""
        if not facts:
            return case
        view = read_case(case, self._format)
        if not SET_TRAITS[self._format].has_criteria:
            if not (view.expected and all(isinstance(fact, MakeCall) for fact in facts)):
                notes.add(place, _NO_FACTS_IN_LEGACY)
            return case
        ids = [evaluator.id for evaluator in self._context.attached if evaluator.reads_facts]
        if not ids:
            notes.add(place, _FACTS_NOT_CHECKED)
        if not view.expected:
            case = with_derived_criteria(view, self._context.attached, _required_calls(facts))
        kinds = {fact.key for fact in facts}
        implied = [fact for fact in derive_facts(view) if fact.key not in kinds]
        return with_facts(case, facts + implied, ids[0] if ids else KEY_FACTS_ID)

    def _from_set(self, document: Document, notes: Notes) -> Iterator[ImportedCase]:
        lines = LineFinder(document.state)
        for case in track(document.cases, "importing"):
            value, losses = self._adapter.fit(document, case)
            for loss in losses:
                notes.add(partial(lines.line, case.key, loss.path), loss.message)
            place = partial(lines.line, case.key, ())
            if self._each_turn:
                try:
                    for turn in self._earlier_turns(read_case(value, self._format), case.name):
                        yield ImportedCase(turn, place)
                except UnreadableError as error:
                    notes.add(place, f"a case is not split into turns: {error}")
            yield ImportedCase(value, place)

    def _earlier_turns(self, view: CaseView, name: str) -> Iterator[JsonObject]:
        prompts = [turn.number for turn in view.history if turn.message.role == USER]
        for number, position in enumerate(prompts, 1):
            own_name = self._adapter.names.take(f"{name} (turn {number})")
            yield forked_case(view, self._context, own_name, position)


def _required_calls(facts: list[Fact]) -> list[Call]:
    return [Call(fact.name, fact.arguments) for fact in facts if isinstance(fact, MakeCall)]


def _with_required_calls(reply: Sequence[ChatMessage], facts: list[Fact]) -> Sequence[ChatMessage]:
    """Begin a reply with the calls that its row requires, so that all evaluators expect them."""
    calls = _required_calls(facts)
    if not calls or any(message.calls for message in reply):
        return reply
    return [ChatMessage(AGENT, ("",), tuple(calls)), *reply]


def _without_blank_answer(
    messages: Sequence[ChatMessage], prompt: int, end: int
) -> tuple[int, int]:
    """A log has an empty reply where the agent failed. A case must not expect that."""
    replies = messages[prompt + 1 : end]
    is_answered = any(each.text.strip() or each.calls or each.attachments for each in replies)
    return prompt, end if is_answered else prompt + 1


def _note_last_turn(chat: Chat, prompt: int, end: int, notes: Notes, *, has_answer: bool) -> None:
    """Note what is lost or surprising if the last turn is `chat.messages[prompt:end]`."""
    for at, (message, place) in enumerate(zip(chat.messages, chat.places, strict=True)):
        for _, _, result in message.calls:
            if at < prompt and result is None:
                notes.add(place, "a tool call has no result, so the agent will see it as failed")
            elif at > prompt and result and (result.is_error or not is_blank(result.value)):
                notes.add(place, "the result of a call in the expected response is left out")
    if later := [at for at in chat.prompts() if at >= end]:
        notes.add(chat.places[later[0]], "a last user message without an answer is left out")
    elif prompt == end - 1 and prompt not in chat.facts:
        expects = "only a behaviour" if chat.behavior else "nothing"
        way_out = "; --answered ends a chat at its last answered turn" if has_answer else ""
        note = f"this prompt has no answer, so its case expects {expects}{way_out}"
        notes.add(chat.places[prompt], note)
    if not chat.messages[prompt].text and not chat.messages[prompt].attachments:
        notes.add(chat.places[prompt], "this prompt has no text")
