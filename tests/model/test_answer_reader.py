"""The answer reader on unusual input. tests/frameworks gives it what real agents return."""

import ast
import inspect
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.load import dumpd
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    message_to_dict,
)

from evalset._features.runs.answer import Answer, as_history, read_answer
from evalset._model import answer_reader
from evalset._model.answer_reader import AgentCall, ToolResult, read_reply, read_trace
from evalset._model.case_view import read_case
from evalset._model.messages import AGENT, Call, ChatMessage, Result
from support.files import RESPONSE, v1_case, v1_message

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
REPLY = [ChatMessage(AGENT, ("Looking.",), LOOKUPS), ChatMessage(AGENT, ("One is here.",))]


@pytest.mark.parametrize("dump", [lambda message: message.model_dump(), message_to_dict, dumpd])
def test_every_way_of_writing_them_reads_the_same(dump):
    run = SimpleNamespace(output={"messages": list(map(dump, CHAT))}, calls=())
    assert as_history(run) == REPLY


def test_the_answer_is_what_follows_the_last_human_message():
    output = {"messages": [message.model_dump() for message in CHAT], "mood": "calm"}
    answer = read_answer(output)
    calls = [{"name": "find", "input": {"id": 1}}, {"name": "find", "input": {"id": 2}}]
    assert answer.raw_messages == [
        v1_message("assistant", "Looking.", toolCalls=calls),
        v1_message("assistant", "One is here."),
    ]
    assert answer.other_output == {"mood": "calm"}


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
    assert read_answer({"messages": messages}) == Answer(None, [], {"messages": messages})


def test_the_reader_imports_only_the_standard_library():
    imported = set()
    for node in ast.walk(ast.parse(inspect.getsource(answer_reader))):
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module.partition(".")[0])
    assert imported and imported <= sys.stdlib_module_names


@pytest.mark.parametrize(
    "output", [{"result": "Hi"}, {"messages": [v1_message("assistant", "Hi")]}]
)
def test_a_field_is_a_reply_only_in_a_chat_case_that_does_not_expect_the_field(output):
    as_field = {"a": {"expectedOutput": output}}
    chat = read_case(v1_case(), "v1")
    plain = read_case(v1_case(inputs={"n": 1}, evaluationCriterias={}), "v1")
    chat_with_field = read_case(v1_case(evaluationCriterias=as_field), "v1")
    assert read_answer(output, (), chat).messages == [ChatMessage(AGENT, ("Hi",))]
    for view in (plain, chat_with_field, None):
        assert read_answer(output, (), view) == Answer(None, [], output)


def test_uipath_messages_before_the_prompt_are_history():
    roles_and_texts = [("assistant", "Old"), ("user", "Hi"), ("assistant", "New")]
    output = {"messages": [v1_message(*each) for each in roles_and_texts]}
    assert read_reply(output).texts == ["New"]


def tool_span(name="find", arguments="{}", **attributes):
    attributes |= {"tool.name": name, "input.value": arguments}
    return {"name": name, "parent_name": "agent", "attributes": attributes}


def test_a_call_that_two_tracers_record_is_one_call():
    span = tool_span(**{"gen_ai.tool.call.id": "call_0"})
    model = {"name": "chat", "attributes": {"openinference.span.kind": "LLM"}}
    assert len(read_trace([span, span]).calls) == 1
    assert len(read_trace([span, model, span]).calls) == 2


def test_spans_that_are_not_calls_are_left_out():
    spans = [tool_span("(merged tools)"), tool_span(**{"tool.synthesized": True}), None, {}]
    assert read_trace(spans) == ((), False)


def test_an_argument_named_kwargs_is_kept_outside_llamaindex():
    [call] = read_trace([tool_span(arguments='{"kwargs": {"a": 1}}')]).calls
    assert call == AgentCall("find", {"kwargs": {"a": 1}})


def test_arguments_in_python_notation_and_a_failed_call_are_read():
    [call] = read_trace([tool_span(arguments="{'a': True}") | {"status": "error"}]).calls
    assert call == AgentCall("find", {"a": True}, ToolResult(None, is_error=True))


KEYS = st.sampled_from(
    f"""{RESPONSE} messages response result blocks text tool_calls toolCalls tool_name name type
    role content contentParts data inline attributes tool.name input.value output.value""".split()
)
ANYTHING = st.recursive(
    st.sampled_from([None, 1, "", "ai", "human", "tool", "user", "text", "{", "NaN"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(ANYTHING, st.lists(ANYTHING, max_size=3))
def test_any_output_gives_texts_or_stays_whole(output, spans):
    reply = read_reply(output, read_trace(spans))
    assert all(isinstance(text, str) for text in reply.texts)
    if reply.key is None:
        assert reply.fields in (output, {"output": output})
