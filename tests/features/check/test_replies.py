"""Expected messages are reshaped, and the SDK's evaluators say whether the score falls."""

import asyncio
import json

import pytest

from evalset._json.values import get_at, remove_at, set_at, walk
from support.checks import codes, legacy_evaluator, problems, project, repaired, v1_evaluator
from support.files import RESPONSE, v1_case, v1_message, v1_set, write_json
from support.sdk import sdk_evaluator

CALL = {"name": "Find", "input": {"q": None}}
ANSWER = {RESPONSE: [v1_message("assistant", toolCalls=[CALL]), v1_message("assistant", "Here")]}
FIRST, LAST = (RESPONSE, 0), (RESPONSE, 1)
PART = (*LAST, "contentParts", 0)
EMPTY_PART = v1_message("assistant", "")["contentParts"]
CERTAIN = [
    remove_at(ANSWER, (*LAST, "toolCalls")),
    remove_at(ANSWER, (*PART, "citations")),
    set_at(ANSWER, (*PART, "mimeType"), "text/plain"),
    set_at(ANSWER, (*PART, "isTranscript"), None),
    set_at(ANSWER, (*PART, "data", "uri"), None),
    set_at(ANSWER, (*LAST, "interrupts"), []),
    set_at(ANSWER, (*LAST, "createdAt"), "2026-01-01"),
    set_at(ANSWER, (*FIRST, "toolCalls", 0, "result"), None),
    set_at(ANSWER, (*FIRST, "toolCalls", 0, "toolCallId"), "t"),
    set_at(ANSWER, (*FIRST, "contentParts"), EMPTY_PART),
]
UNCERTAIN = [
    set_at(ANSWER, (*PART, "name"), "a"),
    set_at(ANSWER, (*LAST, "mood"), "calm"),
    set_at(ANSWER, (*PART, "data", "inline"), 7),
    set_at(ANSWER, (*FIRST, "toolCalls", 0, "result"), {"output": 1}),
    set_at(ANSWER, LAST, v1_message("assistant", "He", "re")),
    remove_at(ANSWER, (*FIRST, "toolCalls", 0, "input")),
]
EVALUATORS = {
    "legacy exact": legacy_evaluator("a"),
    "exact": v1_evaluator("a", "exact-match"),
    "similarity": v1_evaluator("a", "json-similarity"),
    "one text": v1_evaluator(
        "a", "exact-match", targetOutputKey=f"{RESPONSE}[1].contentParts[0].data"
    ),
}


def criteria(output):
    return {"expectedOutput": output, "expectedAgentBehavior": ""}


def set_expecting(folder, output, evaluator):
    case = v1_case(evaluationCriterias={"a": criteria(output)})
    return project(folder, v1_set(case, evaluatorRefs=["a"]), evaluator)


def score(folder, output):
    from uipath.eval.models import WorkloadExecution

    evaluator = sdk_evaluator(folder / "evaluators" / "a-file.json")
    run = WorkloadExecution(agent_input={}, workload_output=ANSWER, workload_trace=[])
    given = evaluator.evaluation_criteria_type(**criteria(output))
    return asyncio.run(evaluator.validate_and_evaluate_criteria(run, given)).score


@pytest.mark.parametrize("name", EVALUATORS)
def test_a_shape_is_reported_exactly_when_it_lowers_the_score(tmp_path, name):
    assert codes(set_expecting(tmp_path, ANSWER, EVALUATORS[name])) == []
    full, reported = score(tmp_path, ANSWER), 0
    for output in (*CERTAIN, *UNCERTAIN):
        found = codes(set_expecting(tmp_path, output, EVALUATORS[name]))
        if name == "one text" and len(get_at(output, PART[:-1])) > 1:
            continue  # its first part has another text, which is a change of content
        assert ("expected-shape" in found) == (score(tmp_path, output) < full), output
        reported += "expected-shape" in found
    assert reported >= 2


@pytest.mark.parametrize("output", CERTAIN)
def test_a_certain_fix_restores_the_agents_shape_in_every_copy(output):
    source = v1_set(v1_case(response=output[RESPONSE]))
    assert [(each.code, each.is_fixable) for each in problems(source)] == [("expected-shape", True)]
    assert json.loads(repaired(source)) == v1_set(v1_case(response=ANSWER[RESPONSE]))


@pytest.mark.parametrize("output", UNCERTAIN)
def test_a_fix_that_would_drop_content_is_not_certain(output):
    found = problems(v1_set(v1_case(response=output[RESPONSE])))
    assert [(each.code, each.is_fixable) for each in found] == [("expected-shape", False)]


def test_removing_or_nulling_any_key_of_a_message_is_reported(tmp_path):
    paths = [path for path, _ in walk(ANSWER) if path and isinstance(path[-1], str)]
    for path in (each for each in paths if each[-1] != "q"):
        for output in (remove_at(ANSWER, path), set_at(ANSWER, path, None)):
            assert codes(set_expecting(tmp_path, output, EVALUATORS["exact"])), output


def test_an_llm_judge_does_not_mind_the_shape(tmp_path):
    judge = v1_evaluator("a", "llm-judge-output-semantic-similarity", model="m")
    assert [codes(set_expecting(tmp_path, each, judge)) for each in CERTAIN] == [[]] * len(CERTAIN)


@pytest.mark.parametrize(
    ("output", "code"),
    [({}, "empty-expectation"), (json.dumps(ANSWER), "expected-shape"), (7, "expected-shape")],
)
def test_one_evaluators_copy_cannot_match(tmp_path, output, code):
    case = v1_case(evaluationCriterias={"a": criteria(output), "b": criteria(ANSWER)})
    path = project(tmp_path, v1_set(case), EVALUATORS["legacy exact"], legacy_evaluator("b"))
    assert [(each.code, each.path[1]) for each in problems(path)] == [(code, "a")]
    assert score(tmp_path, output) == 0


TOOL = {"$resourceType": "tool", "name": "Find"}
CHAT = {"type": "lowCode", "metadata": {"isConversational": True}, "resources": [TOOL]}
OTHER_KEYS = [{"messages": ANSWER[RESPONSE]}, {**ANSWER, "x": None}]


@pytest.mark.parametrize("name", ["legacy exact", "exact", "similarity"])
@pytest.mark.parametrize(
    ("output", "code"),
    [
        *((each, "expected-shape") for each in OTHER_KEYS),
        ({RESPONSE: [*ANSWER[RESPONSE], v1_message("assistant")]}, "empty-expectation"),
    ],
)
def test_what_a_chat_agent_never_writes_is_reported_if_it_costs(tmp_path, name, output, code):
    write_json(tmp_path / "agent.json", CHAT)
    assert codes(set_expecting(tmp_path, ANSWER, EVALUATORS[name])) == []
    full = score(tmp_path, ANSWER)
    found = codes(set_expecting(tmp_path, output, EVALUATORS[name]))
    assert found == ([code] if score(tmp_path, output) < full else [])


@pytest.mark.parametrize("output", OTHER_KEYS)
@pytest.mark.parametrize(
    ("fields", "expected"),
    [([], []), ([RESPONSE], ["expected-shape"]), ([RESPONSE, "messages", "x"], [])],
)
def test_a_coded_agents_output_schema_decides_on_other_keys(tmp_path, output, fields, expected):
    entry = {"filePath": "main", "output": {"properties": {key: {} for key in fields}}}
    write_json(tmp_path / "entry-points.json", {"entryPoints": [entry]})
    assert codes(set_expecting(tmp_path, output, EVALUATORS["exact"])) == expected
