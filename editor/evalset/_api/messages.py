"""Messages as plain values, the same for both formats."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from evalset._base.errors import EvalSetError
from evalset._formats import model
from evalset._json.parse import parse
from evalset._json.repeats import repeated_keys
from evalset._json.values import Json, Number, walk

T = TypeVar("T")


@dataclass(frozen=True)
class Attachment:
    id: str
    name: str
    mime_type: str


@dataclass(frozen=True)
class ToolCall:
    """`result` and `is_error` belong to calls in the history; expected calls have neither."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    result: Any = None
    is_error: bool = False


@dataclass(frozen=True)
class Message:
    """`role` is "user" or "agent". Agents call tools; users attach files."""

    role: str
    text: str = ""
    tool_calls: Sequence[ToolCall] = ()
    attachments: Sequence[Attachment] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "tool_calls", checked_items(self.tool_calls, ToolCall))
        object.__setattr__(self, "attachments", checked_items(self.attachments, Attachment))


def to_public(message: model.Message) -> Message:
    calls = [
        ToolCall(
            call.name,
            deepcopy(call.arguments or {}),
            deepcopy(call.result.value) if call.result else None,
            bool(call.result and call.result.is_error),
        )
        for call in message.calls
    ]
    files = [Attachment(*file) for file in message.attachments]
    return Message(message.role.strip('"'), message.text, calls, files)


def from_public(message: Message, section: model.Section) -> model.Message:
    if message.role not in (model.USER, model.AGENT):
        raise EvalSetError(f'a role is "user" or "agent", not "{message.role}"')
    if message.tool_calls if message.role == model.USER else message.attachments:
        raise EvalSetError("only agent messages call tools, and only user messages attach files")
    files = tuple(
        model.Attachment(*map(checked_text, (file.id, file.name, file.mime_type)))
        for file in message.attachments
    )
    calls = tuple(_call(call, section) for call in message.tool_calls)
    return model.Message(checked_text(message.role), (checked_text(message.text),), calls, files)


def _call(call: ToolCall, section: model.Section) -> model.Call:
    if not isinstance(call.arguments, dict):
        raise EvalSetError(f'the arguments of "{call.name}" must be a dict')
    result = None
    if section == "history":
        result = model.Result(checked_json(call.result), True if call.is_error else None)
    elif call.result is not None or call.is_error:
        raise EvalSetError(f'the expected call of "{call.name}" cannot have a result')
    return model.Call(checked_text(call.name), checked_json(call.arguments), result)


def checked(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise EvalSetError(f"expected {kind.__name__}, not {type(value).__name__}")
    return value


def checked_items(values: object, kind: type[T]) -> tuple[T, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise EvalSetError(f"expected a list of {kind.__name__}, not {type(values).__name__}")
    return tuple(checked(value, kind) for value in values)


def checked_text(value: object) -> str:
    """Of a subclass, such as an enum, the text itself and not its name."""
    return str.__str__(checked(value, str))


def checked_path(path: object) -> Path:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str) or not text or "\0" in text:
        raise EvalSetError(f"not a path: {path!r}")
    return Path(text)


def checked_json(value: object) -> Json:
    """A private copy that holds only JSON."""
    try:
        keeps_spelling = any(isinstance(item, Number) for _, item in walk(value))
        text = json.dumps(value, allow_nan=keeps_spelling)
    except (TypeError, ValueError, RecursionError) as error:
        raise EvalSetError(f"not a JSON value: {error}") from None
    copy = parse(text)
    if repeats := repeated_keys(text):
        raise EvalSetError(f'not a JSON value: two keys are both "{repeats[0].path[-1]}" as text')
    return deepcopy(value) if keeps_spelling and copy == value else copy
