import json

import pytest

import evalset
from evalset._formats.conversion import convert_case
from evalset._model.case_view import read_case
from support.checks import codes
from support.files import (
    RESPONSE,
    agent,
    legacy_case,
    legacy_set,
    user,
    v1_case,
    v1_message,
    v1_set,
    write_json,
)
from support.sdk import sdk_accepts, sdk_load, sdk_view

HISTORY = "conversationalInputs.conversationHistory"
CUT = "half an emoji \ud83d"
OUTPUT = {"expectedOutput": {"n": 1}}
LLM = {"type": "llm", "prompt": "p", "toolsToSimulate": []}
CITED = {"mimeType": "text/markdown", "data": {"inline": "x"}, "citations": [{"offset": 0}]}


def criteria(a, b=OUTPUT, **keys):
    return v1_case(evaluationCriterias={"a": a, "b": b}, **keys)


def lost_paths(value, to):
    loaded = evalset.loads(json.dumps(value, indent=2))
    sdk_load(loaded.convert(to, allow_loss=True).dumps())
    return [loss.path for loss in loaded.losses(to)]


@pytest.mark.parametrize(
    ("case", "paths"),
    [
        (legacy_case([[user("a"), agent("b"), user("c")]]), [f"{HISTORY}[0][2]"]),
        (legacy_case([[user("a")], [agent("b")]]), [f"{HISTORY}[1][0]"]),
        (legacy_case([[]]), [f"{HISTORY}[0]"]),
        (legacy_case([[agent("greeting first")]]), []),
        (legacy_case([[user("a", note="x")]]), [f"{HISTORY}[0][0].note"]),
        (
            legacy_case(
                response=[agent("", toolCalls=[{"name": "t", "arguments": {}, "result": {}}])]
            ),
            ["conversationalExpectedOutput.agentResponse[0].toolCalls[0].result"],
        ),
        (legacy_case(mockingStrategy=LLM), ["mockingStrategy"]),
        (legacy_case(inputs={"messages": ["dead"]}), ["inputs.messages"]),
        (legacy_case(simulateTools=False, simulationInstructions="off", source="manual"), []),
    ],
)
def test_losses_to_v1(case, paths):
    assert lost_paths(legacy_set(case), "v1") == paths


@pytest.mark.parametrize(
    ("case", "paths"),
    [
        (v1_case(), []),
        (v1_case([v1_message("user", "a", interrupts=[], spanId=None, messageId="m")]), []),
        (v1_case(mockingStrategy={"type": "mockito", "behaviors": []}), ["mockingStrategy"]),
        (v1_case(mockingStrategy={**LLM, "model": {"model": "m"}}), ["mockingStrategy.model"]),
        (v1_case(inputMockingStrategy={"prompt": ""}), ["inputMockingStrategy"]),
        (v1_case(simulateTools=True), ["simulateTools"]),
        (v1_case(toolsToSimulate=["bare"], createdAt=5), ["toolsToSimulate", "createdAt"]),
        (v1_case(conversationalInputs={"x": 1}), ["conversationalInputs"]),
        (v1_case([v1_message("user", "a", "b")]), ["inputs.messages[0].contentParts"]),
        (
            v1_case(response=[v1_message("assistant", CITED)]),
            [f"evaluationCriterias.a.expectedOutput.{RESPONSE}[0].contentParts[0].citations"],
        ),
        (
            v1_case([v1_message("assistant", toolCalls=[{"name": "t"}]), v1_message("user", "a")]),
            ["inputs.messages[0].toolCalls[0]"],
        ),
        (criteria({"expectedOutput": {"n": True}}), ["evaluationCriterias.b.expectedOutput"]),
        (criteria({"expectedOutput": "text"}), ["evaluationCriterias.a.expectedOutput"]),
        (criteria({"searchText": "x"}), ["evaluationCriterias.a"]),
        (criteria({**OUTPUT, "expected_output": {"n": 2}}), ["evaluationCriterias.a"]),
        (criteria({**OUTPUT, "expected_output": {"n": 1}}), []),
        (
            v1_case([{**v1_message("user", "a"), "content_parts": [CITED]}]),
            ["inputs.messages[0].content_parts"],
        ),
        (v1_case(**{CUT: 1}), [CUT]),
        (criteria(None), ["evaluationCriterias.a"]),
        (criteria(None, None, **OUTPUT), []),
        (criteria({"expectedAgentBehavior": "be kind"}), []),
        (
            criteria({"expectedAgentBehavior": "be kind"}, expectedAgentBehavior="be brief"),
            ["expectedAgentBehavior"],
        ),
        (v1_case(evaluationCriterias={"a": OUTPUT}), ["evaluationCriterias.b"]),
        (v1_case(evaluationCriterias=dict.fromkeys("abc", OUTPUT)), ["evaluationCriterias.c"]),
    ],
)
def test_losses_to_legacy(case, paths):
    assert lost_paths(v1_set(case), "legacy") == paths


def test_losses_in_the_header():
    assert lost_paths(legacy_set(evaluatorConfigs=["a"]), "v1") == ["evaluatorConfigs"]
    weighted = v1_set(evaluatorConfigs=["a", {"ref": "b", "weight": 2}], batchSize="many")
    assert lost_paths(weighted, "legacy") == ["evaluatorConfigs[1]", "batchSize"]


def test_a_default_is_lost_when_the_evaluator_does_not_take_the_cases_output(tmp_path):
    contains = {"version": "1.0", "id": "a", "evaluatorTypeId": "uipath-contains"}
    write_json(tmp_path / "evaluators" / "a.json", contains)
    path = write_json(tmp_path / "sets" / "s.json", v1_set(criteria(None, None, **OUTPUT)))
    assert [loss.path for loss in evalset.load(path).losses("legacy")] == ["evaluationCriterias.a"]


@pytest.mark.parametrize(
    "messages",
    [
        [v1_message("system", "rules"), v1_message("user", "a")],
        [v1_message("user", "a"), v1_message("assistant", "no prompt follows")],
        [{"role": "user", "content": "another library's shape"}],
    ],
)
def test_messages_that_legacy_cannot_spell_pass_through(messages):
    text = json.dumps(v1_set(v1_case(messages)))
    legacy = sdk_view(evalset.loads(text).convert("legacy").dumps())
    assert legacy["evaluations"][0]["inputs"] == {"messages": messages}


def test_a_loss_names_its_case_and_line():
    text = json.dumps(
        legacy_set(legacy_case(), legacy_case([[user("a", note="x")]], name="Two")), indent=2
    )
    [loss] = evalset.loads(text).losses("v1")
    assert loss.case == "Two"
    assert text.split("\n")[loss.line - 1].strip() == '"note": "x"'


def test_a_repeated_key_is_a_loss():
    text = json.dumps(legacy_set(legacy_case())).replace('"text": "Hi"', '"text": "a", "text": "b"')
    assert [loss.path for loss in evalset.loads(text).losses("v1")] == [
        "conversationalInputs.currentUserPrompt.text"
    ]


def test_conversion_keeps_numbers_and_half_an_emoji():
    text = json.dumps(legacy_set(legacy_case(prompt="cut \ud83d", inputs={"n": 1}))).replace(
        ": 1}", ": 1.10}"
    )
    v1 = evalset.loads(text).convert("v1").dumps()
    assert '"n": 1.10' in v1
    assert '"cut \\ud83d"' in v1


def test_a_key_that_v1_would_refuse_is_a_loss():
    assert lost_paths(legacy_set(legacy_case(), **{CUT: 1}), "v1") == [CUT]


@pytest.mark.parametrize(
    ("value", "to"),
    [
        (legacy_set(legacy_case(**{CUT: 1})), "v1"),
        (v1_set(v1_case(), **{CUT: 1}), "legacy"),
        (v1_set(v1_case(mockingStrategy={**LLM, CUT: 1})), "legacy"),
        (v1_set(v1_case(inputMockingStrategy={"prompt": "p", CUT: 1})), "legacy"),
    ],
)
def test_a_key_with_half_a_character_is_refused_where_the_sdk_refuses_it(value, to):
    assert not sdk_accepts(json.dumps(value))
    assert "refused" in codes(value, "error")
    with pytest.raises(evalset.EvalSetError, match="half a character"):
        evalset.loads(json.dumps(value)).convert(to, allow_loss=True)


def test_a_malformed_copy_of_the_response_converts_while_another_copy_is_shown():
    malformed = {RESPONSE: [{"role": "assistant", "contentParts": 3}]}
    readable = {RESPONSE: [v1_message("assistant", "Hi")]}
    case = criteria({"expectedOutput": malformed}, {"expectedOutput": readable})
    context = evalset.loads(json.dumps(v1_set(case, evaluatorRefs=["a", "b"])))._document.context
    converted = convert_case(read_case(case, "v1", "b"), "legacy", context)
    assert converted.value["expectedOutput"] == malformed
