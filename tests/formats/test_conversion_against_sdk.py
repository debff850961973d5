"""The SDK must load a converted set to what it loads from the original."""

import json

import pytest
from hypothesis import given

import evalset
from support.files import (
    RESPONSE,
    SAMPLE,
    agent,
    legacy_case,
    legacy_set,
    read_json,
    real_sets,
    user,
)
from support.sdk import assert_agent_can_read, sdk_load, sdk_view
from support.strategies import examples, legacy_sets

CALL = {"name": "t", "arguments": {"a": None}, "result": {"value": None}}
FILE = {"ID": "1", "FullName": "a.pdf", "MimeType": "application/pdf"}
OPTIONAL = {
    *("toolCalls", "attachments", "expectedAgentBehavior"),
    *("simulationInstructions", "toolsToSimulate"),
}


def converted(text, to):
    return evalset.loads(text).convert(to, allow_loss=True).dumps()


def comparable(value):
    """Absent and empty optional fields count alike."""
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: comparable(item) for key, item in value.items() if item or key not in OPTIONAL}


def assert_same_to_the_sdk(text):
    ours, theirs = sdk_view(converted(text, "v1")), sdk_view(text)
    if not theirs["evaluatorRefs"]:  # the one exception: we keep what the SDK loses
        for case in ours["evaluations"]:
            case["expectedOutput"] = None
    assert ours == theirs


@pytest.mark.parametrize("path", real_sets(lambda value: "version" not in value))
def test_real_legacy_sets_convert_and_come_back(path):
    text, original = path.read_text(encoding="utf-8"), read_json(path)
    assert_same_to_the_sdk(text)
    for loss in evalset.load(path).losses("v1"):
        cases = [case for case in original["evaluations"] if case["name"] == loss.case]
        del (cases[0] if cases else original)[loss.path]
    back = evalset.loads(converted(text, "v1")).convert("legacy").dumps()
    assert comparable(json.loads(back)) == comparable(original)


@pytest.mark.parametrize("path", real_sets(lambda value: value.get("version") == "1.0"))
def test_real_v1_sets_convert_to_legacy_sets_that_expect_the_same(path):
    lossy = {loss.case for loss in evalset.load(path).losses("legacy")}
    legacy = sdk_load(converted(path.read_text(encoding="utf-8"), "legacy"))
    for before, after in zip(sdk_load(path).evaluations, legacy.evaluations, strict=True):
        assert (after.id, after.inputs) == (before.id, before.inputs)
        if before.name not in lossy:
            assert after.mocking_strategy == before.mocking_strategy
            assert after.input_mocking_strategy == before.input_mocking_strategy
            for name, criteria in after.evaluation_criterias.items():
                wanted = before.evaluation_criterias[name] or {
                    "expectedOutput": before.expected_output
                }
                assert all(criteria[key] == wanted[key] for key in criteria.keys() & wanted.keys())


@examples(75)
@given(legacy_sets)
def test_generated_sets_convert_and_come_back(value):
    text = json.dumps(value)
    v1 = evalset.loads(text).convert("v1")
    assert sdk_view(v1.dumps()) == sdk_view(text)
    assert_agent_can_read(v1.dumps())
    assert comparable(json.loads(v1.convert("legacy").dumps())) == comparable(value)


@pytest.mark.parametrize(
    "case",
    [
        legacy_case([[{"text": "no role"}]], {"text": "p"}, [{"text": "r"}]),
        legacy_case([[{"text": "x", "toolCalls": []}, {"text": "y", "toolCalls": None}]]),
        legacy_case([[{"text": "x", "toolCalls": [{"name": "invalid"}]}]]),
        legacy_case([[{"text": "x", "toolCalls": [], "attachments": []}]]),
        legacy_case([[{"text": "x", "toolCalls": [CALL], "attachments": [FILE]}]]),
        legacy_case([[{"text": "x", "toolCalls": [CALL], "attachments": [FILE, FILE]}]]),
        legacy_case(
            [[agent("first"), user("u", toolCalls=[CALL])], [], [agent("", attachments=[FILE])]]
        ),
        legacy_case([[agent("", toolCalls=[{**CALL, "result": {"value": 0, "isError": "true"}}])]]),
        legacy_case([[agent("", toolCalls=[{**CALL, "result": {"value": "", "is_error": True}}])]]),
        legacy_case(response=[agent("", toolCalls=[CALL])]),
        legacy_case(inputs={"messages": [1], "x": 1}, expectedOutput={RESPONSE: [1], "y": 2}),
        legacy_case(simulateTools="yes", simulateInput=1, inputGenerationInstructions="make"),
        legacy_case(simulate_tools=True, tools_to_simulate=[{"name": "t", "x": 1}]),
        legacy_case(expected_output={"shadowed": 1}, expected_agent_behavior="snake"),
        legacy_case(
            mocking_strategy={"type": "mockito", "config": []}, evaluationCriterias={"a": None}
        ),
        legacy_case(prompt=None, conversationalInputs=None, conversationalExpectedOutput=None),
    ],
)
def test_odd_cases_convert_as_the_sdk_reads_them(case):
    assert_same_to_the_sdk(json.dumps(legacy_set(case, evaluatorConfigs=["b"])))


def test_keys_are_written_in_the_order_of_the_sdk():
    ours = sdk_view(SAMPLE["v1"])["evaluations"]
    assert repr(ours) == repr(sdk_view(SAMPLE["legacy"])["evaluations"])


def test_the_v1_sample_is_the_conversion_of_the_legacy_one():
    assert evalset.load(SAMPLE["legacy"]).convert("v1").dumps() == SAMPLE["v1"].read_text("utf-8")


def test_a_dump_of_the_sdk_converts_back_without_loss():
    dump = sdk_load(SAMPLE["legacy"]).model_dump_json(by_alias=True)
    assert sdk_view(evalset.loads(dump).convert("legacy").dumps()) == sdk_view(SAMPLE["legacy"])


def test_without_evaluators_the_expected_output_is_kept_on_the_case():
    value = legacy_set(legacy_case(expectedOutput={"n": 1}), evaluatorRefs=[])
    v1 = evalset.loads(json.dumps(value)).convert("v1")
    assert list(sdk_load(v1.dumps()).evaluations[0].expected_output) == ["n", RESPONSE]
    assert json.loads(v1.convert("legacy").dumps()) == value
