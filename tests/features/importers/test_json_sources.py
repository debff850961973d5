"""Importing OpenAI, Anthropic and UiPath messages."""

import json

import pytest

from evalset import EvalSetError
from evalset._document.document import Document
from evalset._features.importers.batches import ImportOptions, prepare
from evalset._features.importers.sources import read_source
from support.chats import CHATS, HELLO, HI, block, call, say
from support.files import legacy_set, v1_message, v1_set
from support.sdk import assert_agent_can_read


def test_openai(imported):
    cases, notes = imported((CHATS / "openai.jsonl").read_bytes())
    assert cases == [
        [
            "user: Where is order 1042?",
            """assistant: Find_Order({'orderId': 1042}) ={"status": "shipped"}""",
            "assistant: It has shipped.",
            "user: Can I still cancel it?",
            "=>",
            "assistant: No, but you can return it within 30 days.",
        ],
        ["user: Is this the Névé tent?", "=>", "assistant: Yes, that is the Névé 2."],
    ]
    assert notes == ["1: a system prompt is left out", "2: an image is left out"]


def test_results_join_their_calls_by_id(imported):
    [case], _ = imported(
        [
            say("developer", "Be brief"),
            say("user", "Go"),
            say("assistant", None, tool_calls=[call("1", "a"), call("2", "b", "")]),
            say("tool", [block("text", text="B")], tool_call_id="2"),
            say("tool", "A", tool_call_id="1"),
            say("assistant", None, tool_calls=[call("1", "again")]),
            say("tool", "C", tool_call_id="1"),
            say("assistant", None, function_call={"name": "old", "arguments": '{"n": 1}'}),
            say("function", "D", name="old"),
            say("user", "More"),
            say("assistant", None, refusal="No"),
        ]
    )
    assert case[1:] == [
        "assistant: a({}) =A b({}) =B",
        "assistant: again({}) =C",
        "assistant: old({'n': 1}) =D",
        *("user: More", "=>", "assistant: No"),
    ]


def test_anthropic(imported):
    [case], notes = imported((CHATS / "anthropic.json").read_bytes())
    assert case[:3] == [
        "user: Where is order 1042?",
        "assistant: Let me look. Find_Order({'orderId': 1042}) !timed out",
        "assistant: I cannot reach the order system just now.",
    ]
    assert notes == ["1: a system prompt is left out", "5: the model's thinking is left out"]


def test_anthropic_blocks_keep_their_order(imported):
    answer = [
        block("server_tool_use", id="s", name="web_search", input={}),
        block("web_search_tool_result", tool_use_id="s", content=[{"url": "u"}]),
        block("text", text="It is "),
        block("text", text="sunny.", citations=[{"url": "u"}]),
        block("tool_use", id="t", name="f", input={}),
    ]
    result = block("tool_result", tool_use_id="t", content=[block("text", text="ok")])
    [case], notes = imported(
        [say("user", "Go"), say("assistant", answer), say("user", [result, "And?"])]
    )
    assert case[1:] == [
        "assistant: web_search({}) =[{'url': 'u'}]",
        "assistant: It is sunny. f({}) =ok",
        *("user: And?", "=>"),
    ]
    assert '"citations" is left out' in notes[0] and "expects nothing" in notes[1]


def test_uipath(imported):
    [case], notes = imported((CHATS / "uipath-messages.json").read_bytes())
    assert (case[1], notes) == (
        "assistant: It has shipped. Find_Order({'orderId': 1042}) ={'status': 'shipped'}",
        [],
    )


def test_uipath_files_are_kept_and_inline_images_are_not_text(imported):
    uri = "urn:uipath:cas:file:orchestrator:7"
    file = {"mimeType": "application/pdf", "name": "a.pdf", "data": {"uri": uri}}
    image = {"mimeType": "image/png", "data": {"inline": "AAAA"}}
    messages = [v1_message("user", "Hi", file, image), v1_message("assistant", "Hello")]
    [case], [note] = imported({"exchanges": [{"messages": messages}]})
    assert case[0] == "user: Hi <a.pdf application/pdf>" and "image/png" in note


def test_items_of_the_responses_api(imported):
    def called(id, name):
        return block("function_call", call_id=id, name=name, arguments='{"n": 1}')

    [case], notes = imported(
        [
            say("user", [block("input_text", text="Go")], type="message"),
            block("reasoning", summary=[]),
            *(called("1", "a"), called("2", "b")),
            block("function_call_output", call_id="2", output="B"),
            block("function_call_output", call_id="1", output=[block("input_text", text="A")]),
            block("custom_tool_call", call_id="3", name="c", input="ls"),
            block("custom_tool_call_output", call_id="3", output="C"),
            block("web_search_call", status="completed"),
            say("user", "More"),
            say("assistant", [block("output_text", text="Wait")], status="completed"),
            called("4", "d"),
        ]
    )
    assert case[1:] == [
        "assistant: a({'n': 1}) =A b({'n': 1}) =B",
        "assistant: c({'input': 'ls'}) =C",
        *("user: More", "=>", "assistant: Wait d({'n': 1})"),
    ]
    assert len(notes) == 3 and "thinking" in notes[0] and "web_search_call" in notes[2]


def damaged(value):
    """Every copy of `value` in which one thing has another type."""
    yield from (None, 7, "x", [], {}, [7], {"x": 7})
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        for other in damaged(value[key]):
            (copy := value.copy())[key] = other
            yield copy


@pytest.mark.parametrize("name", ["openai.jsonl", "anthropic.json", "uipath-messages.json"])
def test_a_wrong_type_anywhere_is_refused_or_gives_a_valid_case(name, format):
    sample, _ = json.JSONDecoder().raw_decode((CHATS / name).read_text(encoding="utf-8"))
    make, cases = legacy_set if format == "legacy" else v1_set, []
    target = Document.from_value(make())
    for value in damaged(sample):
        try:
            cases += prepare(
                [read_source(json.dumps(value), "x")], target, ImportOptions(each_turn=True)
            )[0].cases
        except EvalSetError as error:
            assert error.line
    assert len(cases) > 50
    assert_agent_can_read(json.dumps(make(*cases)))


@pytest.mark.parametrize("arguments", ['{"id": ', "[1]"])
def test_arguments_that_the_model_got_wrong_are_kept_as_text(imported, arguments):
    [case], [note] = imported([HI[0], say("assistant", "", tool_calls=[call("1", "f", arguments)])])
    assert case[-1] == f"assistant: f({ {'input': arguments} })" and "not a JSON object" in note


def test_a_chat_with_an_id_and_inputs_is_no_case(imported):
    assert imported({"id": "x", "inputs": {}, "messages": HI})[0] == HELLO
