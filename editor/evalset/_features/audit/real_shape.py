"""A made-up answer as the agent's framework would return it.

The shape matters because UiPath's evaluators read the whole output. LangGraph's has the history
and every tool's result, so a search text can be found there.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from evalset._document.document import Document
from evalset._features.audit.answer import MadeUpAnswer, has_reply
from evalset._features.runs.answer import read_answer
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonObject
from evalset._json.write import write
from evalset._model import frameworks
from evalset._model.answer_reader import langchain_fields, read_reply
from evalset._model.equivalence import equal
from evalset._model.header import selected_entry_point
from evalset._model.keys import RESPONSE_KEY
from evalset._model.messages import AGENT, USER, Call, ChatMessage, Result
from evalset._model.tool_names import tool_key
from evalset._project.agent_output import AgentOutput


class ReplyShape(Enum):
    UIPATH = auto()  # this turn's messages and calls, as a case expects them
    WHOLE_CHAT = auto()  # LangChain's messages, with the history and the tools' results
    LAST_MESSAGE = auto()
    JOINED_MESSAGE = auto()  # all the texts of the turn, as one message
    RESPONSE_BLOCKS = auto()  # the last text, and the calls without results
    RESULT_TEXT = auto()

    @property
    def key(self) -> str:
        """The output field that holds the reply."""
        keys = {
            ReplyShape.UIPATH: RESPONSE_KEY,
            ReplyShape.RESPONSE_BLOCKS: "response",
            ReplyShape.RESULT_TEXT: "result",
        }
        return keys.get(self, "messages")


_SHAPE_OF_FRAMEWORK = {
    frameworks.LANGGRAPH: ReplyShape.WHOLE_CHAT,
    frameworks.PYDANTIC_AI: ReplyShape.LAST_MESSAGE,
    frameworks.GOOGLE_ADK: ReplyShape.LAST_MESSAGE,
    frameworks.AGENT_FRAMEWORK: ReplyShape.JOINED_MESSAGE,
    frameworks.LLAMAINDEX: ReplyShape.RESPONSE_BLOCKS,
    frameworks.OPENAI_AGENTS: ReplyShape.RESULT_TEXT,
}


def find_shape(document: Document, real_outputs: Iterable[Json]) -> ReplyShape:
    """Find the shape from the agent's real outputs, or else from its framework."""
    agent = document.workspace.agent()
    by_framework = ReplyShape.UIPATH
    if agent and agent.framework:
        output = AgentOutput(agent, selected_entry_point(document.state.header))
        if output.replies_as_framework:
            by_framework = _SHAPE_OF_FRAMEWORK[agent.framework]

    for real_output in real_outputs:
        key = read_reply(real_output).key
        # Three shapes use the key "messages". It means LAST_MESSAGE unless one of these applies.
        if key == "messages" and any(map(langchain_fields, real_output[key])):
            return ReplyShape.WHOLE_CHAT
        if key == "messages" and by_framework is ReplyShape.JOINED_MESSAGE:
            return by_framework
        for shape in ReplyShape:
            if shape.key == key and shape is not ReplyShape.WHOLE_CHAT:
                return shape
    return by_framework


class OutputContext(NamedTuple):
    """What the agent's output has for one case, besides the answer."""

    shape: ReplyShape
    input_messages: Sequence[ChatMessage]  # the history and the prompt
    last_calls: Sequence[Call]  # of the case's last run, with their results


def real_output(answer: MadeUpAnswer, context: OutputContext) -> JsonObject:
    """Rewrite the answer's reply in the shape that the agent returns."""
    output: JsonObject = answer.output
    if context.shape is ReplyShape.UIPATH or not has_reply(output):
        return output
    expected = read_answer(output)
    messages = expected.messages or [ChatMessage(AGENT, texts=("",))]
    if answer.calls and not any(message.calls for message in messages):
        calls = tuple(Call(call.name, call.arguments) for call in answer.calls)
        messages = [ChatMessage(AGENT, texts=("",), calls=calls), *messages]
    texts = [message.text for message in messages if message.text] or [""]

    reply: JsonObject
    match context.shape:
        case ReplyShape.WHOLE_CHAT:
            turn = [_with_results(message, answer, context) for message in messages]
            reply = {"messages": _langchain_messages([*context.input_messages, *turn])}
        case ReplyShape.LAST_MESSAGE:
            reply = _one_message(texts[-1])
        case ReplyShape.JOINED_MESSAGE:
            reply = _one_message("".join(texts))
        case ReplyShape.RESPONSE_BLOCKS:
            reply = _llamaindex_output(texts[-1], answer)
        case ReplyShape.RESULT_TEXT:
            reply = {"result": texts[-1]}
    return reply | (expected.other_output or {})


def _one_message(text: str) -> JsonObject:
    return {"messages": [{"role": "assistant", "contentParts": [{"data": {"inline": text}}]}]}


def _llamaindex_output(text: str, answer: MadeUpAnswer) -> JsonObject:
    blocks = [{"block_type": "text", "text": text}]
    calls = []
    for number, call in enumerate(answer.calls):
        calls.append(
            {"tool_name": call.name, "tool_kwargs": call.arguments, "tool_id": f"c{number}"}
        )
    return {
        "response": {"role": "assistant", "additional_kwargs": {}, "blocks": blocks},
        "current_agent_name": "Agent",
        "tool_calls": calls,
        "retry_messages": [],
    }


def _with_results(
    message: ChatMessage, answer: MadeUpAnswer, context: OutputContext
) -> ChatMessage:
    """Give each call the result from the criteria, the last run or the history, in that order."""
    known = [
        Call(call.name, call.arguments, Result(call.output)) for call in answer.calls if call.output
    ]
    known += context.last_calls
    for earlier in reversed(context.input_messages):
        known += earlier.calls
    calls = tuple(call._replace(result=_likeliest_result(call, known)) for call in message.calls)
    return message._replace(calls=calls)


def _likeliest_result(call: Call, known: Sequence[Call]) -> Result:
    """Take the result of a known call of the same tool, with the same arguments if possible."""
    same_tool = [each for each in known if tool_key(each.name) == tool_key(call.name)]
    same_arguments = [each for each in same_tool if equal(each.arguments, call.arguments)]
    for each in same_arguments + same_tool:
        if each.result:
            return each.result
    return Result("")


def _langchain_messages(messages: Sequence[ChatMessage]) -> list[JsonObject]:
    written: list[JsonObject] = []
    for message in messages:
        if message.role == USER:
            written.append({"content": [{"type": "text", "text": message.text}], "type": "human"})
            continue
        calls, results = [], []
        for number, call in enumerate(message.calls):
            id = f"c{len(written)}_{number}"
            calls.append({"name": call.name, "args": call.arguments, "id": id, "type": "tool_call"})
            if call.result:
                results.append(_langchain_result(call.name, call.result, id))
        written.append({"content": message.text, "type": "ai", "tool_calls": calls})
        written += results
    return written


def _langchain_result(tool: str, result: Result, call_id: str) -> JsonObject:
    return {
        "content": result.value if isinstance(result.value, str) else write(result.value, INLINE),
        "type": "tool",
        "name": tool,
        "tool_call_id": call_id,
        "status": "error" if result.is_error else "success",
    }
