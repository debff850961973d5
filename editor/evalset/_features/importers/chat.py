"""A chat while it is being read, whatever its source."""

from collections.abc import Collection
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes, Place, line_of
from evalset._base.text import shorten
from evalset._document.document import Document
from evalset._json.values import Json, JsonObject, is_blank, kind_of
from evalset._model.messages import AGENT, Call, Message, Result

SYSTEM_PROMPT = "a system prompt"
THINKING = "the model's thinking"


class _Waiting(NamedTuple):
    id: Json
    message: int
    call: int


class Chat:
    def __init__(self, notes: Notes, place: Place | int, name: str = "") -> None:
        self.name = name
        self.behavior = ""
        self.messages: list[Message] = []
        self.places: list[Place | int] = []  # of each message
        self.start = self.place = place  # a reader moves `place` along
        self._notes = notes
        self._waiting: list[_Waiting] = []

    def add(self, message: Message) -> None:
        self.messages.append(message)
        self.places.append(self.place)

    def add_call(self, call_id: Json, name: Json, arguments: Json) -> None:
        """Add a call to the last message, which is the agent's."""
        message = self.messages[-1]
        assert message.role == AGENT
        self._waiting.append(_Waiting(call_id, len(self.messages) - 1, len(message.calls)))
        call = self.checked_call(name, arguments)
        self.messages[-1] = message._replace(calls=(*message.calls, call))

    def checked_call(self, name: Json, arguments: Json) -> Call:
        if not isinstance(name, str) or not name:
            raise self.error("a tool call has no name")
        if not isinstance(arguments, dict | None):
            wrong = kind_of(arguments)
            raise self.error(f'the arguments of "{shorten(name)}" must be an object, not {wrong}')
        return Call(name, arguments or {})

    def add_result(self, call_id: Json, result: Result, name: Json = None) -> None:
        """Join a result to the latest call with its id. With no id, go by the tool's name."""
        found = [
            each
            for each in self._waiting
            if each.id == call_id or (call_id is None and self._call(each).name == name)
        ]
        if not found and call_id is None and name is None and len(self._waiting) == 1:
            found = self._waiting
        if not found:
            which = (
                "it names no call" if call_id is None else f'the id is "{shorten(str(call_id))}"'
            )
            raise self.error(f"no tool call is waiting for this result: {which}")
        waiting = next(each for each in found if each.message == found[-1].message)
        self._waiting.remove(waiting)
        message = self.messages[waiting.message]
        calls = list(message.calls)
        calls[waiting.call] = calls[waiting.call]._replace(result=result)
        self.messages[waiting.message] = message._replace(calls=tuple(calls))

    def _call(self, waiting: _Waiting) -> Call:
        return self.messages[waiting.message].calls[waiting.call]

    def note(self, message: str) -> None:
        self._notes.add(self.place, message)

    def leave_out(self, what: str) -> None:
        self.note(f"{what} is left out")

    def leave_out_keys(self, holder: JsonObject, read: Collection[str]) -> None:
        for key, value in holder.items():
            if key not in read and not is_blank(value):
                self.leave_out(f'"{shorten(key)}"')

    def error(self, message: str) -> EvalSetError:
        return EvalSetError(message, line=line_of(self.place))


class Source(NamedTuple):
    name: str
    kind: str
    notes: Notes
    chats: list[Chat]
    document: Document | None = None  # if it holds cases and not chats
