"""The answer reader on unusual input. tests/frameworks gives it what real agents return."""

from types import SimpleNamespace

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    message_to_dict,
)

from evalset._features.runs.answer import as_history, read_answer
from evalset._model.messages import AGENT, Call, Message, Result
from support.files import v1_message

CALLS = [
    {"name": "find", "args": {"id": 1}, "id": "a"},
    {"name": "find", "args": {"id": 2}, "id": "b"},
]
BLOCKS = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "One "}, "is here."]
CHAT = [
    SystemMessage("Be brief."),
    HumanMessage("Hi"),
    AIMessage("", tool_calls=CALLS[:1]),
    ToolMessage("old", tool_call_id="a"),
    HumanMessage([{"type": "text", "text": "And 1 and 2?"}]),
    AIMessage("Looking.", tool_calls=CALLS),
    ToolMessage("No such order", tool_call_id="b", status="error"),
    ToolMessage([{"type": "text", "text": '{"found": true}'}], tool_call_id="a"),
    AIMessageChunk(BLOCKS),
]
LOOKUPS = (
    Call("find", {"id": 1}, Result({"found": True})),
    Call("find", {"id": 2}, Result("No such order", True)),
)
REPLY = [Message(AGENT, ("Looking.",), LOOKUPS), Message(AGENT, ("One is here.",))]


@pytest.mark.parametrize("dump", [lambda message: message.model_dump(), message_to_dict, dumpd])
def test_every_way_of_writing_them_reads_the_same(dump):
    run = SimpleNamespace(output={"messages": list(map(dump, CHAT))}, calls=())
    assert as_history(run) == REPLY


def test_the_answer_is_what_follows_the_last_human_message():
    output = {"messages": [message.model_dump() for message in CHAT], "mood": "calm"}
    answer = read_answer(output)
    calls = [{"name": "find", "input": {"id": 1}}, {"name": "find", "input": {"id": 2}}]
    assert answer.raws == [
        v1_message("assistant", "Looking.", toolCalls=calls),
        v1_message("assistant", "One is here."),
    ]
    assert answer.rest == {"mood": "calm"}


@pytest.mark.parametrize(
    "messages",
    [
        [],
        ["Hi"],
        [{"type": "email", "content": "Hi"}],
        [{"type": "ai", "content": 3}],
        [{"type": "ai", "content": "", "tool_calls": ["find"]}],
        [{"type": "ai", "content": "Hi"}, None],
    ],
)
def test_other_output_is_left_as_it_is(messages):
    assert read_answer({"messages": messages}) == (None, [], {"messages": messages})
