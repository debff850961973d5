"""Turning sources into cases for a set. Nothing is changed until all of them have been read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import NamedTuple

from evalset._base.errors import EvalSetError, errors_in
from evalset._base.notes import Note, Notes, Place, line_of
from evalset._base.progress import track
from evalset._document.branches import case_from, forked_case, unanswered_calls
from evalset._document.case_adapter import CaseAdapter
from evalset._document.case_names import name_from
from evalset._document.document import Document
from evalset._document.line_finder import LineFinder
from evalset._document.transaction import Transaction
from evalset._document.value_edits import write_behavior
from evalset._features.importers.chat import Chat, Source
from evalset._formats.conversion import convert_case
from evalset._json.values import JsonObject, is_blank
from evalset._json.write import write
from evalset._model.case_view import CaseView, read_case
from evalset._model.messages import USER, UnreadableError

MAX_COPIED_MB = 100


class TooManyTurnsError(EvalSetError):
    """A case for every turn would be too large. One case for each chat may still work."""


class Batch(NamedTuple):
    """The cases and notes from one source."""

    source: Source
    cases: list[JsonObject]
    notes: list[Note]


def prepare(sources: Sequence[Source], target: Document, *, each_turn: bool) -> list[Batch]:
    if each_turn:
        _check_copied_size(sources, target)
    importer = _Importer(target, each_turn)
    return [importer.batch(source) for source in sources]


def append(transaction: Transaction, batches: Sequence[Batch]) -> None:
    """Add the cases at the end, and select the first."""
    cases = [case for batch in batches for case in batch.cases]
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
        if (earlier := sum(message.role == USER for message in chat.messages) - 1) > 0:
            yield chat.start, case_from(chat.messages, "", format, context), earlier
    if (document := source.document) is not None:
        lines = LineFinder(document.state)
        for case in document.cases:
            with suppress(UnreadableError):  # importing the case reports this
                view = read_case(case.node.peek(), document.format)
                if earlier := sum(turn.message.role == USER for turn in view.history):
                    converted = convert_case(view, format, context).value
                    yield partial(lines.line, case.key, ()), converted, earlier


class _Importer:
    def __init__(self, target: Document, each_turn: bool) -> None:
        self._format, self._context = target.format, target.context
        self._adapter = CaseAdapter(target)
        self._each_turn = each_turn
        self._takes_plain_inputs = target.workspace.takes_plain_inputs(target.state.header)

    def batch(self, source: Source) -> Batch:
        notes = deepcopy(source.notes)  # a preview prepares the same source in both ways
        with errors_in(source.name):
            cases = [case for chat in source.chats for case in self._from_chat(chat, notes)]
            if source.document is not None:
                cases += self._from_set(source.document, notes)
            if not cases:
                reason = "it has no user message" if source.chats else "it has no cases or rows"
                raise EvalSetError(f"nothing to import: {reason}", line=1)
        if source.chats and self._takes_plain_inputs:
            notes.add(1, "these cases are conversations, but the project's agent takes no messages")
        return Batch(source, cases, list(notes))

    def _from_chat(self, chat: Chat, notes: Notes) -> Iterator[JsonObject]:
        messages = chat.messages
        prompts = [at for at, message in enumerate(messages) if message.role == USER]
        if not prompts:
            notes.add(chat.start, "a chat without a user message is left out")
            return
        _note_last_turn(chat, prompts[-1], notes)
        ends = [*prompts[1:], len(messages)]
        turns = list(enumerate(zip(prompts, ends, strict=True), 1))
        for number, (start, end) in track(turns if self._each_turn else turns[-1:], "making"):
            name = chat.name or name_from(messages[start].text)
            if chat.name and self._each_turn and len(turns) > 1:
                name += f" (turn {number})"
            name = self._adapter.names.take(name)
            case = case_from(messages[:end], name, self._format, self._context)
            if chat.behavior:
                case = write_behavior(read_case(case, self._format), chat.behavior)
            yield case

    def _from_set(self, document: Document, notes: Notes) -> Iterator[JsonObject]:
        lines = LineFinder(document.state)
        for case in track(document.cases, "importing"):
            value, losses = self._adapter.fit(document, case)
            for loss in losses:
                notes.add(partial(lines.line, case.key, loss.path), loss.message)
            if self._each_turn:
                try:
                    yield from self._earlier_turns(read_case(value, self._format), case.name)
                except UnreadableError as error:
                    place = partial(lines.line, case.key, ())
                    notes.add(place, f"a case is not split into turns: {error}")
            yield value

    def _earlier_turns(self, view: CaseView, name: str) -> Iterator[JsonObject]:
        prompts = [turn.number for turn in view.history if turn.message.role == USER]
        for number, position in enumerate(prompts, 1):
            own_name = self._adapter.names.take(f"{name} (turn {number})")
            yield forked_case(view, self._context, own_name, position)


def _note_last_turn(chat: Chat, prompt: int, notes: Notes) -> None:
    """Note what is lost or surprising when the message at index `prompt` is the prompt."""
    for at, (message, place) in enumerate(zip(chat.messages, chat.places, strict=True)):
        for _ in unanswered_calls([message]) if at < prompt else ():
            notes.add(place, "a tool call has no result, so the agent will see it as failed")
        for call in message.calls if at > prompt else ():
            if call.result and (call.result.is_error or not is_blank(call.result.value)):
                notes.add(place, "the result of a call in the expected response is left out")
    if prompt == len(chat.messages) - 1:
        notes.add(chat.places[prompt], "this prompt has no answer, so its case expects nothing")
    if not chat.messages[prompt].text and not chat.messages[prompt].attachments:
        notes.add(chat.places[prompt], "this prompt has no text")
