"""A made-up answer: an output, and the tool calls in its trace."""

from typing import NamedTuple

from evalset._features.runs.answer import read_answer
from evalset._json.values import Json, JsonObject, JsonPath, get_at
from evalset._model.keys import RESPONSE_KEY, actual_key


class ToolCall(NamedTuple):
    name: str
    arguments: JsonObject
    output: str | None = None
    id: str | None = None  # the tool's id, if the criteria use it in place of the name


class Answer(NamedTuple):
    output: Json
    calls: tuple[ToolCall, ...] = ()


def has_reply(output: Json) -> bool:
    """Does the output hold UiPath's chat messages?"""
    return get_at(output, (RESPONSE_KEY,)) is not None and read_answer(output).raws is not None


def call_paths(output: Json) -> list[JsonPath]:
    """Where the reply lists its tool calls, in order."""
    paths: list[JsonPath] = []
    for number, message in enumerate(output[RESPONSE_KEY] if has_reply(output) else ()):
        key = actual_key(message, "toolCalls")
        paths += [(RESPONSE_KEY, number, key, at) for at in range(len(message.get(key) or ()))]
    return paths


def is_within(path: JsonPath, parent: JsonPath) -> bool:
    return path[: len(parent)] == parent
