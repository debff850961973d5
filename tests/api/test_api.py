import enum
import json
import pickle
import subprocess
import sys

import pytest

import evalset
from evalset import Attachment, EvalSetError, LossError, Message, ToolCall
from support.driver import private_copy
from support.files import (
    RESPONSE,
    SAMPLE,
    agent,
    legacy_case,
    legacy_set,
    user,
    v1_case,
    v1_message,
    v1_set,
)
from support.sdk import assert_agent_can_read, sdk_load, transcript


def test_the_public_names():
    assert " ".join(evalset.__all__) == (
        "Attachment Case EvalSet EvalSetError Loss LossError Message ToolCall load loads"
    )


def test_importing_loads_neither_textual_nor_pydantic():
    code = "import evalset, sys; print({'textual', 'pydantic'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_reading_a_conversation(format):
    loaded = evalset.load(SAMPLE[format])
    case = loaded.case("Tracking service down")
    assert (loaded.format, len(loaded.cases)) == (format, 12)
    assert case.prompt == Message("user", "Yes, please try again.")
    assert [call.is_error for call in case.history[1].tool_calls] == [False, True]
    assert case.expected_response[0].tool_calls == (
        ToolCall("Track_Parcel", {"tracking": "PX-88213"}),
    )
    assert (case.inputs, case.expected_output) == ({}, {})
    assert loaded.case(case.id.upper()) == case


def test_writing_a_case(tmp_path, format):
    loaded = evalset.load(path := private_copy(tmp_path, SAMPLE[format]))
    case = loaded.add_case("New")
    case.history = [
        Message("user", "a", attachments=[Attachment("1", "a.pdf", "application/pdf")]),
        Message("agent", "b", [ToolCall("t", {"x": 1}, "boom", is_error=True)]),
    ]
    case.prompt = "c"
    case.expected_response = [Message("agent", "d", [ToolCall("u")])]
    case.inputs, case.expected_output, case.expected_behavior = {"i": 1}, {"o": 2}, "Be kind."
    loaded.remove_case(loaded.cases[0])
    loaded.name = "Renamed"
    loaded.save()
    assert transcript(path, -1) == [
        "user: a <a.pdf application/pdf>",
        "assistant: b t({'x': 1}) !boom",
        "user: c",
        "=>",
        "assistant: d u({})",
    ]
    assert_agent_can_read(path)
    saved = sdk_load(path)
    last = saved.evaluations[-1]
    assert (saved.name, len(saved.evaluations), last.inputs["i"]) == ("Renamed", 12, 1)
    for criteria in last.evaluation_criterias.values():
        assert (criteria["expectedOutput"]["o"], criteria["expectedAgentBehavior"]) == (
            2,
            "Be kind.",
        )


def test_assigning_what_was_read_changes_no_byte(format):
    loaded = evalset.load(SAMPLE[format])
    for case in loaded.cases:
        for name in ["name", "history", "prompt", "expected_response", "inputs", "expected_output"]:
            setattr(case, name, getattr(case, name))
    assert loaded.dumps() == SAMPLE[format].read_text("utf-8")


def test_a_new_prompt_text_keeps_the_ids():
    loaded = evalset.load(SAMPLE["v1"])
    loaded.case("Greeting").prompt = "Hey!"
    assert loaded.dumps().count('"Hey!"') == 1
    before, after = (
        json.loads(text)["evaluations"][1] for text in (SAMPLE["v1"].read_bytes(), loaded.dumps())
    )
    assert json.dumps(after["inputs"]) == json.dumps(before["inputs"]).replace("Hello!", "Hey!")


def test_values_are_copies():
    case = evalset.load(SAMPLE["legacy"]).case("Late order")
    case.history[1].tool_calls[0].arguments["orderId"] = 1
    case.inputs = given = {"list": []}
    given["list"].append(1)
    assert (case.history[1].tool_calls[0].arguments, case.inputs) == (
        {"orderId": 1042},
        {"list": []},
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("name", 1),
        ("inputs", [1]),
        ("inputs", {"x": {1}}),
        ("inputs", {"x": float("nan")}),
        ("inputs", {1: "a", "1": "b"}),
        ("inputs", {"messages": ["lost"]}),
        ("expected_output", {RESPONSE: ["lost"]}),
        ("history", "text"),
        ("history", ["text"]),
        ("history", Message("user", "x")),
        ("prompt", Message("agent", "x")),
        ("history", [Message("assistant", "x")]),
        ("history", [Message("user", "x", [ToolCall("t")])]),
        ("expected_response", [Message("agent", "x", [ToolCall("t", result=1)])]),
    ],
)
def test_what_the_sdk_would_refuse_or_drop_is_an_error(format, name, value):
    loaded = evalset.load(SAMPLE[format])
    with pytest.raises(EvalSetError):
        setattr(loaded.cases[0], name, value)
    assert loaded.dumps() == SAMPLE[format].read_text("utf-8")


def test_a_loss_needs_consent():
    loaded = evalset.loads(json.dumps(legacy_set(legacy_case([[user("a", note="x")]]))))
    with pytest.raises(LossError) as refusal:
        loaded.convert("v1")
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)
    assert refusal.value.losses == loaded.losses("v1")
    assert loaded.convert("v1", allow_loss=True).format == "v1"


@pytest.mark.parametrize(
    "call",
    [
        lambda _: evalset.load(None),
        lambda _: evalset.loads(b"{}"),
        lambda _: Message("agent", "x", ToolCall("t")),
        lambda _: Message("user", "x", attachments=["a.pdf"]),
        lambda loaded: loaded.case(1),
        lambda loaded: loaded.remove_case("Greeting"),
        lambda loaded: loaded.save("a\0b"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_our_error(call):
    with pytest.raises(EvalSetError):
        call(evalset.load(SAMPLE["legacy"]))


def test_assigning_to_a_misspelt_name_fails():
    loaded = evalset.load(SAMPLE["legacy"])
    for holder, name in ((loaded, "title"), (loaded.cases[0], "expected_behaviour")):
        with pytest.raises(AttributeError):
            setattr(holder, name, "lost")


def test_assigning_what_was_read_changes_nothing(format):
    cases = legacy_case([[user("a")]]), legacy_case(prompt=None)
    loaded = evalset.loads(json.dumps(legacy_set(*cases, evaluatorRefs=[]))).convert(format)
    before = loaded.dumps()
    loaded.description = loaded.description
    for case in loaded.cases:
        for name in ("history", "expected_response", "expected_output", "expected_behavior"):
            setattr(case, name, getattr(case, name))
    assert loaded.dumps() == before


def test_text_of_an_enum_or_with_half_an_emoji_is_saved(tmp_path):
    loaded = evalset.loads(json.dumps(legacy_set(name="cut \ud83d"), ensure_ascii=False))
    loaded.add_case(enum.Enum("Topic", {"REFUND": "refund"}, type=str).REFUND)
    loaded.save(tmp_path / "set.json")
    saved = sdk_load(tmp_path / "set.json")
    assert (saved.name, saved.evaluations[0].name) == ("cut \ud83d", "refund")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("It is <very old>.", "It is <very old>. Yes."),
        ("It is <very old>", "It is <very old>er"),
        ("<The tent> is old.", "The <The tent> is old."),
        ("It is <very old>.", "Well, it is <very old>, they say."),
        ("It is <very old>.", "It is <very much too old>."),
        ("It is <very old>.", "So it is <rather new>."),
        ("It is <very old>.", "It is <>."),
        ("It is very old<>.", "Yes. It is very old<>!"),
        ("It is <very old>.", "<>"),
        ("これは<古いテント>です", "あれも<古い赤テント>でした"),
    ],
)
def test_a_citation_stays_on_its_words(old, new):
    def citing(marked):
        start, stop = marked.index("<"), marked.index(">")
        citation = {"offset": start, "length": stop - start - 1, "sources": [{"title": "t"}]}
        text = marked.replace("<", "").replace(">", "")
        part = {"mimeType": "text/markdown", "data": {"inline": text}, "citations": [citation]}
        return text, v1_set(v1_case(response=[v1_message("assistant", part)]))

    loaded, (text, wanted) = evalset.loads(json.dumps(citing(old)[1])), citing(new)
    loaded.cases[0].expected_response = [Message("agent", text)]
    assert json.loads(loaded.dumps()) == wanted


def test_an_exchange_that_opens_with_a_greeting_is_not_regrouped():
    history = [[agent("Welcome"), user("a"), agent("b")]]
    text = json.dumps(legacy_set(legacy_case(history)))
    loaded = evalset.loads(text)
    loaded.cases[0].history = loaded.cases[0].history
    assert loaded.dumps() == text
    loaded.cases[0].prompt = "Another"
    [case] = json.loads(loaded.dumps())["evaluations"]
    assert case["conversationalInputs"]["conversationHistory"] == history
