"""A chat while it is being read, whatever its source."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes, Place, line_of
from evalset._base.text import quoted, shorten
from evalset._document.document import Document
from evalset._features.importers.table import Sheet, Table
from evalset._json.values import Json, JsonObject, is_blank, kind_of
from evalset._model.key_facts import Fact
from evalset._model.messages import AGENT, USER, Call, ChatMessage, Result

SYSTEM_PROMPT = "a system prompt"
THINKING = "the model's thinking"


class _PendingCall(NamedTuple):
    """A tool call that has no result yet."""

    id: Json
    message_index: int
    call_index: int
    name: str


class Chat:
    def __init__(self, notes: Notes, place: Place | int, name: str = "") -> None:
        self.name = name
        self.behavior = ""
        self.inputs: JsonObject = {}  # a row for an agent that takes no messages has only these
        self.output: JsonObject = {}
        self.facts: dict[int, list[Fact]] = {}  # by the position of their prompt
        self.messages: list[ChatMessage] = []
        self.places: list[Place | int] = []  # where each message is in the source
        self.role_errors: list[EvalSetError] = []
        self.start = self.place = place  # the importer updates `place` as it reads
        self._notes = notes
        self._pending: list[_PendingCall] = []

    def add(self, message: ChatMessage) -> None:
        self.messages.append(message)
        self.places.append(self.place)

    def add_call(self, call_id: Json, name: Json, arguments: Json) -> None:
        """Add a call to the last message, which is the agent's."""
        message = self.messages[-1]
        assert message.role == AGENT
        call = self.checked_call(name, arguments)
        position = len(self.messages) - 1
        self._pending.append(_PendingCall(call_id, position, len(message.calls), name))
        self.messages[-1] = message._replace(calls=(*message.calls, call))

    def checked_call(self, name: Json, arguments: Json, result: Result | None = None) -> Call:
        if not isinstance(name, str) or not name:
            raise self.error("a tool call has no name")
        if not isinstance(arguments, dict | None):
            wrong = kind_of(arguments)
            raise self.error(f'the arguments of "{shorten(name)}" must be an object, not {wrong}')
        return Call(name, arguments or {}, result)

    def add_result(self, call_id: Json, result: Result, name: Json = None) -> None:
        """Join a result to the latest call with its id. Without an id, match the tool's name."""
        matches = self._matching_calls(call_id, name)
        if not matches:
            self.leave_out("a result that no tool call is waiting for")
            return
        # The calls of one message get their results in order.
        latest = matches[-1].message_index
        pending = next(call for call in matches if call.message_index == latest)
        self._pending.remove(pending)
        message = self.messages[latest]
        calls = list(message.calls)
        calls[pending.call_index] = calls[pending.call_index]._replace(result=result)
        self.messages[latest] = message._replace(calls=tuple(calls))

    def _matching_calls(self, call_id: Json, name: Json) -> list[_PendingCall]:
        """List the pending calls to which a result with this id and name could belong."""
        same_id = [call for call in self._pending if call.id == call_id]
        same_name = [call for call in self._pending if call.name == name]
        if call_id is not None:
            return same_id or [call for call in same_name if call.id is None]
        if name is None and len(self._pending) == 1:
            return self._pending
        return same_name or same_id

    def remove(self, start: int, end: int | None = None) -> None:
        """Remove a range of messages. All pending calls are forgotten."""
        del self.messages[start:end], self.places[start:end]
        self._pending.clear()

    def prompts(self) -> list[int]:
        """Return the positions of the user's messages."""
        return [at for at, message in enumerate(self.messages) if message.role == USER]

    def add_facts(self, facts: list[Fact]) -> None:
        """Require these facts in the answer to the latest prompt."""
        if facts:
            self.facts.setdefault(max(self.prompts(), default=0), []).extend(facts)

    def note(self, message: str) -> None:
        self._notes.add(self.place, message)

    def leave_out(self, what: str) -> None:
        self.note(f"{what} is left out")

    def leave_out_keys(self, holder: JsonObject, read: Collection[str]) -> None:
        """Add a note for each key that has a value and was not read."""
        for key, value in holder.items():
            if key not in read and not is_blank(value):
                self.leave_out(quoted(key))

    def error(self, message: str) -> EvalSetError:
        return EvalSetError(message, line=line_of(self.place))


def check_roles(chats: Sequence[Chat]) -> None:
    """Raise the error for an unknown role if no chat has a user's message."""
    errors = [error for chat in chats for error in chat.role_errors]
    if errors and not any(chat.prompts() for chat in chats):
        raise errors[0]


class Source(NamedTuple):
    """A file or text that was read. It has either chats, a set, records or sheets."""

    name: str
    kind: str
    notes: Notes
    chats: Sequence[Chat] = ()
    document: Document | None = None
    records: Table | None = None
    sheets: Sequence[Sheet] = ()  # a CSV file is one sheet
    code_page: str = ""  # empty if the text is Unicode

    @property
    def is_table(self) -> bool:
        return bool(self.sheets or self.records)
