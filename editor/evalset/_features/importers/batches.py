"""Turn sources into cases for a set. Nothing is changed until all of them have been read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from itertools import chain, pairwise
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
    mapping: ColumnMap | None  # None unless the source is a table
    duplicates: int  # counts both added and skipped ones

    @property
    def summary(self) -> str:
        sheet = self.mapping.table.sheet if self.mapping else None
        kind = f"the sheet {quoted(sheet.name)}" if sheet and sheet.name else self.source.kind
        return f"{pluralize(len(self.cases), 'case')} from {kind}"


def prepare(
    sources: Sequence[Source], target: Document, options: ImportOptions
) -> list[ImportBatch]:
    """Make the cases of each source, without adding them to the set."""
    agent = AgentFields(target)
    read_sources = []
    mappings = []
    for source in sources:
        # A preview prepares the same source many times, so its own notes must not change.
        source = source._replace(notes=deepcopy(source.notes))
        with errors_in(source.name):
            mapping = _map_table(source, agent, options, source.notes)
            if mapping:
                source = source._replace(chats=read_rows(mapping, agent, source.notes))
        read_sources.append(source)
        mappings.append(mapping)
    if options.each_turn:
        _check_copied_size(read_sources, target)
    importer = _Importer(target, options, agent.takes_plain_inputs)
    pairs = zip(read_sources, mappings, strict=True)
    return [importer.batch(source, mapping) for source, mapping in pairs]


def column_map(source: Source, target: Document, options: ImportOptions) -> ColumnMap | None:
    """Return the columns that `prepare` would use, even if it would refuse them."""
    return _map_table(source, AgentFields(target), options, Notes())


def _map_table(
    source: Source, agent: AgentFields, options: ImportOptions, notes: Notes
) -> ColumnMap | None:
    table = source.records
    if source.sheets:
        wanted = [name for name in chain(*options.columns.values()) if not name.isdecimal()]
        if agent.takes_plain_inputs:
            wanted += [agent.fields[field].label for field in agent.inputs]
        sheet = choose_sheet(source.sheets, options.sheet, wanted, notes)
        table = sheet_table(sheet, wanted, notes)
    return None if table is None else map_columns(table, agent, options.columns)


def append(transaction: Transaction, batches: Sequence[ImportBatch]) -> None:
    """Add the cases at the end, and select the first."""
    cases = [case for batch in batches for case in batch.cases]
    if cases:
        keys = transaction.insert(len(transaction.state.cases), *cases)
        transaction.select(keys[0])


def _check_copied_size(sources: Sequence[Source], target: Document) -> None:
    """Each turn's case repeats the turns before it, so the size grows quadratically."""
    size = 0
    for source in sources:
        for place, case, copies in _whole_conversations(source, target):
            size += copies * len(write(case))
            if size > MAX_COPIED_MB * 2**20:
                message = (
                    f"a case for every turn could exceed the limit of {MAX_COPIED_MB} MB, because "
                    "each repeats the turns before it; import fewer turns, or one case per chat"
                )
                raise TooManyTurnsError(message, file=source.name, line=line_of(place))


def _whole_conversations(
    source: Source, target: Document
) -> Iterator[tuple[Place | int, JsonObject, int]]:
    """Yield the place, the last case and the number of earlier turns of each chat with any."""
    format, context = target.format, target.context
    for chat in source.chats:
        earlier_turns = len(chat.prompts()) - 1
        if earlier_turns > 0:
            messages = [message._replace(attachments=()) for message in chat.messages]
            yield chat.start, case_from(messages, "", format, context), earlier_turns
    document = source.document
    if document is None:
        return
    lines = LineFinder(document.state)
    for case in document.cases:
        with suppress(UnreadableError):  # importing the case reports this
            view = read_case(case.node.peek(), document.format)
            earlier_turns = sum(turn.message.role == USER for turn in view.history)
            if earlier_turns:
                converted = convert_case(view, format, context).value
                yield partial(lines.line, case.key, ()), converted, earlier_turns


class _ChatTurn(NamedTuple):
    """A prompt and its reply, as positions in a chat's messages."""

    number: int  # counted from 1
    prompt: int  # the position of the user's message
    end: int  # just after the reply

    @property
    def has_reply(self) -> bool:
        return self.end > self.prompt + 1


class _Importer:
    def __init__(self, target: Document, options: ImportOptions, takes_plain_inputs: bool) -> None:
        self._format = target.format
        self._traits = target.traits
        self._context = target.context
        self._adapter = CaseAdapter(target)
        self._each_turn = options.each_turn
        self._only_answered = options.answered
        self._takes_plain_inputs = takes_plain_inputs
        self._duplicates = DuplicateFinder(target, skip_duplicates=options.skip_duplicates)

    def batch(self, source: Source, mapping: ColumnMap | None) -> ImportBatch:
        notes = source.notes
        with errors_in(source.name):
            cases = []
            for chat in track(source.chats, "making"):
                cases += [ImportedCase(case, chat.start) for case in self._from_chat(chat, notes)]
            if source.document is not None:
                cases += self._from_set(source.document, notes)
            if not cases:
                missing = "cases or rows"
                if source.chats:
                    missing = "answered turn" if self._only_answered else "user message"
                raise EvalSetError(f"nothing to import: it has no {missing}", line=1)
        if self._takes_plain_inputs and any(chat.messages for chat in source.chats):
            notes.add(1, "these cases are conversations, but the project's agent takes no messages")
        kept, duplicates = self._duplicates.filter_cases(cases, notes)
        return ImportBatch(source, kept, list(notes), mapping, duplicates)

    def _from_chat(self, chat: Chat, notes: Notes) -> Iterator[JsonObject]:
        if chat.inputs and not chat.messages:
            yield self._from_values(chat, notes)
            return
        messages = self._storable_messages(chat, notes)
        turns = _turns(messages, chat.prompts())
        answered = [turn for turn in turns if turn.has_reply or turn.prompt in chat.facts]
        wanted = answered if self._only_answered else turns
        if not wanted:
            missing = "an answer" if turns else "a user message"
            notes.add(chat.start, f"a chat without {missing} is left out")
            return
        last = wanted[-1]
        _note_last_turn(chat, last, notes, has_answer=bool(answered))
        if not self._each_turn:
            if chat.facts.keys() - {last.prompt}:
                note = "the facts of earlier turns are left out; --each-turn keeps them"
                notes.add(chat.start, note)
            yield self._from_turn(chat, messages, last, chat.name, notes)
            return
        for turn in track(wanted, "making"):
            name = chat.name
            if name and len(turns) > 1:
                name += f" (turn {turn.number})"
            yield self._from_turn(chat, messages, turn, name, notes)

    def _from_turn(
        self, chat: Chat, messages: Sequence[ChatMessage], turn: _ChatTurn, name: str, notes: Notes
    ) -> JsonObject:
        """Make a case that ends with this turn. Without a name, it is named after its prompt."""
        place = chat.places[turn.prompt]
        facts = chat.facts.get(turn.prompt, [])
        inputs = messages[: turn.prompt + 1]
        reply = messages[turn.prompt + 1 : turn.end]
        # Required calls go into the reply. If there is none, criteria can hold them instead.
        if reply or not self._traits.has_criteria:
            reply = _with_required_calls(reply, facts)
        for note in reply_losses(reply, self._context.reply_field()):
            notes.add(place, note)
        name = self._adapter.names.take(name or name_from(messages[turn.prompt].text))
        case = case_from([*inputs, *reply], name, self._format, self._context)
        return self._with_facts(self._with_row_values(case, chat), facts, place, notes)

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
        case = blank_case(name, self._format, self._context, conversation=False)
        case = self._with_row_values(case, chat)
        facts = chat.facts.get(0, [])  # without a prompt, the facts are at position 0
        return self._with_facts(case, facts, chat.start, notes)

    def _with_row_values(self, case: JsonObject, chat: Chat) -> JsonObject:
        """Write the inputs, output and behaviour that a table gave beside the messages."""
        if chat.inputs:
            case = set_side(read_case(case, self._format), "inputs", chat.inputs)
        if chat.output:
            view = read_case(case, self._format)
            reply = view.output.value  # if the agent answers in a field
            output = chat.output
            if isinstance(reply, dict) and isinstance(output, dict):
                output = reply | output
            case = set_side(view, "output", output)
            case = with_derived_criteria(view.reread(case), self._context.attached)
        if chat.behavior:
            case = write_behavior(read_case(case, self._format), chat.behavior)
        return case

    def _with_facts(
        self, case: JsonObject, facts: list[Fact], place: Place | int, notes: Notes
    ) -> JsonObject:
        """Store a row's facts, and derive the kinds that the row lacks from the answer."""
        if not facts:
            return case
        view = read_case(case, self._format)
        if not self._traits.has_criteria:
            # Required calls are kept in the expected response.
            are_all_kept = view.expected and all(isinstance(fact, MakeCall) for fact in facts)
            if not are_all_kept:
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
    return [ChatMessage(AGENT, texts=("",), calls=tuple(calls)), *reply]


def _turns(messages: Sequence[ChatMessage], prompts: list[int]) -> list[_ChatTurn]:
    turns = []
    for number, (prompt, end) in enumerate(pairwise([*prompts, len(messages)]), 1):
        # A log has an empty reply where the agent failed. A case must not expect that.
        if not any(map(_has_content, messages[prompt + 1 : end])):
            end = prompt + 1
        turns.append(_ChatTurn(number, prompt, end))
    return turns


def _has_content(message: ChatMessage) -> bool:
    return bool(message.text.strip() or message.calls or message.attachments)


def _note_last_turn(chat: Chat, turn: _ChatTurn, notes: Notes, *, has_answer: bool) -> None:
    """Note what is lost or surprising if a case ends with this turn."""
    for at, (message, place) in enumerate(zip(chat.messages, chat.places, strict=True)):
        for call in message.calls:
            result = call.result
            if at < turn.prompt and result is None:
                notes.add(place, "a tool call has no result, so the agent will see it as failed")
            elif at > turn.prompt and result and (result.is_error or not is_blank(result.value)):
                notes.add(place, "the result of a call in the expected response is left out")
    prompt, prompt_place = chat.messages[turn.prompt], chat.places[turn.prompt]
    later_prompts = [at for at in chat.prompts() if at >= turn.end]
    if later_prompts:
        note = "a last user message without an answer is left out"
        notes.add(chat.places[later_prompts[0]], note)
    elif not turn.has_reply and turn.prompt not in chat.facts:
        expects = "only a behaviour" if chat.behavior else "nothing"
        hint = "; --answered ends a chat at its last answered turn" if has_answer else ""
        notes.add(prompt_place, f"this prompt has no answer, so its case expects {expects}{hint}")
    if not prompt.text and not prompt.attachments:
        notes.add(prompt_place, "this prompt has no text")
