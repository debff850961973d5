"""Messages as plain values, the same for both formats."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from evalset._api.arguments import checked_items, checked_json, checked_text
from evalset._base.errors import EvalSetError
from evalset._model import messages


@dataclass(frozen=True)
class Attachment:
    id: str
    name: str
    mime_type: str


@dataclass(frozen=True)
class ToolCall:
    """A call of a tool. Only calls in the history have a `result` and `is_error`."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    result: Any = None
    is_error: bool = False


@dataclass(frozen=True)
class Message:
    """A message whose `role` is "user" or "agent". Agents call tools, and users attach files."""

    role: str
    text: str = ""
    tool_calls: Sequence[ToolCall] = ()
    attachments: Sequence[Attachment] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "tool_calls", checked_items(self.tool_calls, ToolCall))
        object.__setattr__(self, "attachments", checked_items(self.attachments, Attachment))


def to_public(message: messages.ChatMessage) -> Message:
    calls = [_call_to_public(call) for call in message.calls]
    files = [Attachment(*file) for file in message.attachments]
    role = message.role.strip('"')  # The model keeps other roles in quotes, as in '"system"'.
    return Message(role, message.text, calls, files)


def from_public(message: Message, section: messages.Section) -> messages.ChatMessage:
    if message.role not in (messages.USER, messages.AGENT):
        raise EvalSetError(f'a role is "user" or "agent", not "{message.role}"')
    misplaced = message.tool_calls if message.role == messages.USER else message.attachments
    if misplaced:
        raise EvalSetError("only agent messages call tools, and only user messages attach files")
    files = tuple(
        messages.AttachedFile(*map(checked_text, (file.id, file.name, file.mime_type)))
        for file in message.attachments
    )
    calls = tuple(_call_from_public(call, section) for call in message.tool_calls)
    return messages.ChatMessage(
        checked_text(message.role), (checked_text(message.text),), calls, files
    )


def _call_to_public(call: messages.Call) -> ToolCall:
    arguments = deepcopy(call.arguments or {})
    if call.result is None:
        return ToolCall(call.name, arguments)
    return ToolCall(call.name, arguments, deepcopy(call.result.value), bool(call.result.is_error))


def _call_from_public(call: ToolCall, section: messages.Section) -> messages.Call:
    if not isinstance(call.arguments, dict):
        raise EvalSetError(f'the arguments of "{call.name}" must be a dict')
    result = None
    if section == "history":
        is_error = True if call.is_error else None  # None means that the flag is not set.
        result = messages.Result(checked_json(call.result), is_error)
    elif call.result is not None or call.is_error:
        raise EvalSetError(f'the expected call of "{call.name}" cannot have a result')
    return messages.Call(checked_text(call.name), checked_json(call.arguments), result)
