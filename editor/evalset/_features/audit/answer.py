"""A made-up answer: an output, and the tool calls in its trace."""

from collections.abc import Sequence
from typing import NamedTuple

from evalset._features.runs.answer import read_answer
from evalset._json.values import Json, JsonObject, JsonPath, get_at, walk
from evalset._model.answer_reader import AgentCall, Reply, Trace, read_reply
from evalset._model.keys import RESPONSE_KEY, actual_key


class AnswerCall(NamedTuple):
    name: str
    arguments: JsonObject
    output: str | None = None  # what the criteria expect it to return
    id: str | None = None  # the tool's id, if the criteria use it in place of the name


class MadeUpAnswer(NamedTuple):
    """An answer in the form of the case's expected output. `real_shape` gives the agent's form."""

    output: Json
    calls: tuple[AnswerCall, ...] = ()

    def as_reply(self) -> Reply:
        """Read the answer as evalset's own evaluators would."""
        calls = tuple(AgentCall(call.name, call.arguments) for call in self.calls)
        return read_reply(self.output, Trace(calls, is_recorded=True))


def reply_output(text: str, calls: Sequence[AnswerCall] = ()) -> JsonObject:
    """Make an output with one message, in UiPath's form."""
    part = {"mimeType": "text/markdown", "data": {"inline": text}, "citations": []}
    listed = [{"name": call.name, "input": call.arguments} for call in calls]
    return {RESPONSE_KEY: [{"role": "assistant", "contentParts": [part], "toolCalls": listed}]}


def has_reply(output: Json) -> bool:
    """Tell whether the output holds UiPath's chat messages."""
    return (
        get_at(output, (RESPONSE_KEY,)) is not None and read_answer(output).raw_messages is not None
    )


def call_paths(output: Json) -> list[JsonPath]:
    """Find where the reply lists its tool calls, in order."""
    if not has_reply(output):
        return []
    paths: list[JsonPath] = []
    for number, message in enumerate(output[RESPONSE_KEY]):
        key = actual_key(message, "toolCalls")
        calls = message.get(key) or ()
        paths += [(RESPONSE_KEY, number, key, index) for index in range(len(calls))]
    return paths


class Content(NamedTuple):
    """The paths of an output's texts and values, without the roles, types and ids of messages."""

    texts: list[JsonPath]  # of the agent's messages
    fields: list[JsonPath]  # of the values outside the messages

    @property
    def paths(self) -> list[JsonPath]:
        return self.texts + self.fields


def content_of(output: Json) -> Content:
    reply = read_reply(output, plain_keys=("result",))
    texts: list[JsonPath] = []
    fields: list[JsonPath] = []
    for path, value in walk(output):
        if isinstance(value, dict | list | None) or value == "":
            continue
        if reply.key is None or path[0] in reply.fields:
            fields.append(path)
        elif reply.key == RESPONSE_KEY:
            # The path of a text is (RESPONSE_KEY, message, "contentParts", part, "data", "inline").
            if len(path) == 6 and path[-2:] == ("data", "inline"):
                texts.append(path)
        elif reply.texts and value == reply.texts[-1]:
            # A framework's own shape may hold the whole chat, so keep only the last match.
            texts = [path]
    return Content(texts, fields)


def is_within(path: JsonPath, parent: JsonPath) -> bool:
    return path[: len(parent)] == parent
