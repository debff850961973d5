"""The agent's actual answer, in the terms of a case: messages and other output."""

from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from evalset._document.value_edits import side_value
from evalset._json.parse import parse
from evalset._json.values import Json, JsonObject
from evalset._model.answer_reader import (
    AgentCall,
    Reply,
    ToolResult,
    Trace,
    read_reply,
    read_trace,
)
from evalset._model.case_view import CaseView, Turn, try_read_case
from evalset._model.equivalence import CASE, EXACT, equal
from evalset._model.keys import RESPONSE_KEY
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import AGENT, FORMATS, Call, ChatMessage, Result, UnreadableError
from evalset._model.stamps import fresh_stamps
from evalset._model.v1_messages import V1_MESSAGES, are_messages


class Answer(NamedTuple):
    raw_messages: list[JsonObject] | None  # as JSON; None if the output is not a conversation
    messages: list[ChatMessage]
    other_output: Json  # the output without the messages
    # The output in the framework's own shape, if a case can expect that in place of the messages.
    framework_output: Json = None

    @classmethod
    def without_messages(cls, output: Json) -> "Answer":
        return cls(raw_messages=None, messages=[], other_output=output)


class AgentRun(Protocol):
    """What one run of a case recorded."""

    @property
    def output(self) -> Json: ...

    @property
    def calls(self) -> Sequence[Call]: ...


def read_answer(output: Json, calls: Sequence[Call] = (), view: CaseView | None = None) -> Answer:
    """Convert any framework's reply to UiPath messages, which is the form that a case expects.

    `calls` are those of the trace. `view` is the case that was run. An output such as
    {"result": "Hello"} counts as a reply only if that case is a chat.
    """
    return _answer(
        output, read_reply(output, _as_trace(calls), _keys_that_are_not_replies(output, view))
    )


def read_chat_answer(run: AgentRun) -> Answer:
    """Read the answer of an agent that is known to have been sent a chat."""
    return _answer(run.output, read_reply(run.output, _as_trace(run.calls)))


def _answer(output: Json, reply: Reply) -> Answer:
    if reply.key is None:
        return Answer.without_messages(output)
    if reply.key != RESPONSE_KEY:
        answer = expected_answer(_as_messages(reply), reply.fields)
        if reply.has_every_text:
            # LangGraph's output has the whole chat, with new ids each time, so nothing matches it.
            return answer
        return answer._replace(framework_output=output)

    # UiPath's own messages stay as they are, so that an exact match with them passes.
    raw_messages = output[RESPONSE_KEY]
    if raw_messages == [] or are_messages(raw_messages):
        with suppress(UnreadableError):
            return Answer(
                raw_messages,
                [V1_MESSAGES.read(raw, "expected") for raw in raw_messages],
                reply.fields,
            )
    return Answer.without_messages(output)


def expected_answer(messages: Iterable[ChatMessage], other_output: Json) -> Answer:
    """Build the answer that a case expects, which has no tool results."""
    stamps = fresh_stamps()
    raw_messages = [V1_MESSAGES.build(message, "expected", stamps) for message in messages]
    return Answer(
        raw_messages, [V1_MESSAGES.read(raw, "expected") for raw in raw_messages], other_output
    )


def as_history(run: AgentRun) -> list[ChatMessage]:
    """Return the agent's messages, with each tool result that the run recorded."""
    reply = read_reply(run.output, _as_trace(run.calls))
    return _as_messages(reply) if reply.key else []


def recorded_reply(run: AgentRun, spans_json: str | None) -> Reply:
    """Read a run as our evaluators did. Without its spans, only the calls in them are known."""
    trace = _as_trace(run.calls) if spans_json is None else read_trace(parse(spans_json))
    return read_reply(run.output, trace)


def as_call(call: AgentCall) -> Call:
    """Convert a call of the answer reader to a call of a conversation."""
    if call.result is None:
        return Call(call.name, call.arguments)
    return Call(call.name, call.arguments, Result(call.result.value, call.result.is_error or None))


def _as_messages(reply: Reply) -> list[ChatMessage]:
    return [
        ChatMessage(AGENT, (text,), tuple(map(as_call, calls))) for text, calls in reply.messages
    ]


def _as_trace(calls: Sequence[Call]) -> Trace:
    traced = []
    for name, arguments, result in calls:
        tool_result = ToolResult(result.value, bool(result.is_error)) if result else None
        traced.append(AgentCall(name, arguments, tool_result))
    return Trace(tuple(traced))


def _keys_that_are_not_replies(output: Json, view: CaseView | None) -> Container[str]:
    """Return the output fields that the case takes as fields, and not as the agent's reply."""
    is_chat = view is not None and (view.is_conversation or view.expected)
    fields = side_value(view, "output") if view and is_chat else output
    return fields if isinstance(fields, dict) else ()


def has_same_input(view: CaseView, case_when_run: Json) -> bool:
    """Tell whether the case's history, prompt and inputs are the same as when it ran."""
    for format in FORMATS:  # the set may have been converted since
        before = try_read_case(case_when_run, format, input_form=view.input_form)
        if before is None or len(before.input_turns) != len(view.input_turns):
            continue
        has_same_chat = all(map(_is_same_turn, before.input_turns, view.input_turns))
        if has_same_chat and equal(view.inputs, before.inputs, EXACT):
            return True
    return False


def _is_same_turn(old: Turn, new: Turn) -> bool:
    """Compare all that the agent gets, such as an image, apart from ids and dates."""
    if old.message != new.message:
        return False
    if equal(old.raw, new.raw, EXACT):  # nearly always true, which avoids the slow comparison
        return True
    return equal(_as_sent(old), _as_sent(new), CASE.for_value_at("inputs"))


def _as_sent(turn: Turn) -> JsonObject:
    if turn.dialect is LEGACY_MESSAGES:
        return V1_MESSAGES.build(turn.message, turn.section, fresh_stamps())
    return turn.raw
