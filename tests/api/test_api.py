import json
import subprocess
import sys

import pytest

import evalset
from evalset import Attachment, EvalSetError, LossError, Message, ToolCall
from support.driver import private_copy
from support.files import SAMPLE, legacy_case, legacy_set, user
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
    assert refusal.value.losses == loaded.losses("v1")
    assert loaded.convert("v1", allow_loss=True).format == "v1"
