"""The agent's actual answer, read from the output of a run."""

from collections import deque
from contextlib import suppress
from typing import NamedTuple

from evalset._features.runs.outcome import Outcome
from evalset._json.values import Json, JsonObject, get_at, without
from evalset._model.case_view import CaseView, try_read_case
from evalset._model.equivalence import equal
from evalset._model.keys import RESPONSE_KEY
from evalset._model.langchain_messages import langchain_reply
from evalset._model.messages import (
    AGENT,
    FORMATS,
    Call,
    Message,
    Result,
    UnreadableError,
)
from evalset._model.stamps import fresh_stamps
from evalset._model.tool_names import tool_key
from evalset._model.v1_messages import V1_MESSAGES, are_messages


class Answer(NamedTuple):
    raws: list[JsonObject] | None  # the messages as JSON; None if the output is not a conversation
    messages: list[Message]
    rest: Json  # the output without the messages


def read_answer(output: Json) -> Answer:
    """A LangGraph agent's reply is given as UiPath messages, which is how a case expects it."""
    key, raws = RESPONSE_KEY, get_at(output, (RESPONSE_KEY,))
    if raws is None and (reply := _langchain_reply(output)) is not None:
        stamps = fresh_stamps()
        key, raws = "messages", [V1_MESSAGES.build(each, "expected", stamps) for each in reply]
    if raws == [] or are_messages(raws):
        with suppress(UnreadableError):
            messages = [V1_MESSAGES.read(raw, "expected") for raw in raws]
            return Answer(raws, messages, without(output, key))
    return Answer(None, [], output)


def _langchain_reply(output: Json) -> list[Message] | None:
    with suppress(UnreadableError):
        return langchain_reply(output)
    return None


def as_history(outcome: Outcome) -> list[Message]:
    """The answer, with each tool result that the run recorded."""
    traced: dict[str, deque[Call]] = {}
    for call in outcome.calls:
        traced.setdefault(tool_key(call.name), deque()).append(call)

    def result_of(call: Call) -> Result | None:
        if not (calls := traced.get(tool_key(call.name))):
            return call.result
        # Parallel calls of one tool are traced in the order in which they finish.
        found = next((each for each in calls if equal(each.arguments, call.arguments)), calls[0])
        calls.remove(found)
        return call.result or found.result

    # LangChain's messages have their results. UiPath's leave them to the trace.
    messages = _langchain_reply(outcome.output) or read_answer(outcome.output).messages
    return [
        message._replace(calls=tuple(c._replace(result=result_of(c)) for c in message.calls))
        for message in messages
        if message.role == AGENT
    ]


def has_same_input(view: CaseView, as_run: Json) -> bool:
    """Are the case's history, prompt and inputs the same as when it ran?"""
    for format in FORMATS:  # the set may have been converted since
        if (before := try_read_case(as_run, format)) is None:
            continue
        messages = [[turn.message for turn in each.input_turns] for each in (view, before)]
        if messages[0] == messages[1] and equal(view.inputs, before.inputs):
            return True
    return False
