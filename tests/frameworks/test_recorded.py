"""The answer reader and Same answer, on what the real frameworks returned and traced."""

import pytest

from evalset._features.evaluators.starter import create_starter
from evalset._features.runs.adoption import adopt
from evalset._features.runs.answer import as_call, read_answer
from evalset._model.answer_reader import UNSEEN_ARGUMENTS, UNSEEN_CALLS, read_reply, read_trace
from evalset._model.case_view import read_case
from evalset._project.workspace import Workspace
from frameworks import recordings
from frameworks.projects import BY_NAME
from frameworks.scripted_model import CANCEL, FIND_1042, FIND_1043, SCRIPT, SEARCH
from support.files import RESPONSE, read_json, v1_case, v1_message, write_json
from support.sdk import sdk_evaluator

every_framework = pytest.mark.parametrize("setup", BY_NAME)
WHERE, SHIPPED = "Where is order 1042?", "Order 1042 has shipped."


def says(text, *calls):
    listed = [{"name": name, "input": arguments} for name, arguments in calls]
    return v1_message("assistant", text, toolCalls=listed)


@pytest.fixture(scope="module")
def same_answer(tmp_path_factory):
    """Score a recorded run with the evaluator file that evalset writes, loaded by the SDK."""
    path = tmp_path_factory.mktemp("project") / "evaluations/eval-sets/set.json"
    usual = create_starter(Workspace(path))[0].path
    strict = usual.with_name("strict.json")
    write_json(strict, read_json(usual) | {"evaluatorConfig": {"wholeAnswer": True}})
    evaluators = {False: sdk_evaluator(usual), True: sdk_evaluator(strict)}

    async def score(setup, prompt, expected, whole=False):
        if isinstance(expected, list):
            expected = {RESPONSE: expected}
        execution = recordings.as_execution(recordings.load(setup)[prompt])
        criteria = {"expectedOutput": expected}
        return await evaluators[whole].validate_and_evaluate_criteria(execution, criteria)

    return score


@every_framework
def test_each_call_is_read_once_with_its_arguments(setup):
    for prompt, run in recordings.load(setup).items():
        reply = read_reply(run["output"], read_trace(run["spans"]))
        made = [call for step in SCRIPT[prompt] for call in step.calls]
        assert sorted(repr(call[:2]) for call in reply.calls) == sorted(map(repr, made))
        assert reply.texts[-1].endswith(SCRIPT[prompt][-1].text)
        assert reply.shows_calls and reply.fields == {}


@every_framework
def test_a_result_is_what_the_tool_returned(setup):
    run = recordings.load(setup)["Compare my orders."]
    calls = read_reply(run["output"], read_trace(run["spans"])).calls
    results = {call.arguments["order_id"]: call.result.value for call in calls}
    assert results == {1042: {"status": "shipped"}, 1043: {"status": "packed"}}


@every_framework
async def test_a_right_answer_passes(same_answer, setup):
    for prompt, steps in SCRIPT.items():
        everything = [says(step.text, *step.calls) for step in steps]
        assert (await same_answer(setup, prompt, everything)).score == 1
        assert (await same_answer(setup, prompt, everything, whole=True)).score == 1
        assert (await same_answer(setup, prompt, everything[-1:])).score == 1
    assert (await same_answer(setup, WHERE, [says(SHIPPED, FIND_1042)])).score == 1
    apart = [says("Let me look."), says("", FIND_1042), says(SHIPPED)]
    assert (await same_answer(setup, WHERE, apart)).score == 1


@every_framework
@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        (WHERE, [says("Order 1042 has not shipped.")]),
        (WHERE, [says("has shipped.")]),
        (WHERE, [says("Let me look.")]),
        (WHERE, [says(WHERE)]),
        (WHERE, [says("Sorry."), says(SHIPPED)]),
        (WHERE, [says("", FIND_1043), says(SHIPPED)]),
        (WHERE, [says("", SEARCH), says(SHIPPED)]),
        ("Hello", [says("How can I help?")]),
        ("Hello", [says("", SEARCH)]),
        ("Can I return it?", [says("Returns are free for 30 days.")]),
        ("Can I return it?", [says("", ("search_help", {"query": "refunds"}))]),
        ("Look twice.", [says("", FIND_1042)]),
        ("Cancel order 1043.", [says("", CANCEL, CANCEL)]),
    ],
)
async def test_a_wrong_answer_fails(same_answer, setup, prompt, expected):
    result = await same_answer(setup, prompt, expected)
    assert result.score == 0 and ": expected " in result.details


@every_framework
async def test_an_adopted_answer_passes(same_answer, setup):
    for prompt, run in recordings.load(setup).items():
        view = read_case(v1_case(), "v1")
        calls = [as_call(call) for call in read_trace(run["spans"]).calls]
        adopted = adopt(view, read_answer(run["output"], calls, view), {}).case
        expected = adopted["evaluationCriterias"]["a"]["expectedOutput"]
        assert list(expected) == [RESPONSE]
        assert (await same_answer(setup, prompt, expected, whole=True)).score == 1


async def test_traced_calls_of_one_message_may_end_in_any_order(same_answer):
    prompt = "Compare my orders."
    together = [[says("", FIND_1042, FIND_1043)], [says("", FIND_1043, FIND_1042)]]
    apart = [[says("", FIND_1042), says("", FIND_1043)], [says("", FIND_1043), says("", FIND_1042)]]
    scores = [(await same_answer("pydantic-ai", prompt, each)).score for each in together + apart]
    assert scores[:2] == [1, 1] and sorted(scores[2:]) == [0, 1]


async def test_a_text_that_the_framework_drops_is_named_as_not_compared(same_answer):
    result = await same_answer("pydantic-ai", WHERE, [says("Wait.", FIND_1042), says(SHIPPED)])
    assert result.score == 1 and "Only the last text was compared" in result.details


async def test_calls_that_cannot_be_seen_never_pass(same_answer):
    setup = "openai-agents-no-tracing"
    expecting_a_call = await same_answer(setup, WHERE, [says(SHIPPED, FIND_1042)])
    expecting_none = await same_answer(setup, WHERE, [says(SHIPPED)], whole=True)
    for result in (expecting_a_call, expecting_none):
        assert (result.score, result.details) == (0, UNSEEN_CALLS)
    assert (await same_answer(setup, WHERE, [says(SHIPPED)])).score == 1


async def test_arguments_that_cannot_be_seen_never_pass(same_answer):
    result = await same_answer("agent-framework-no-arguments", WHERE, [says(SHIPPED, FIND_1042)])
    assert result.score == 0 and UNSEEN_ARGUMENTS in result.details


@pytest.mark.parametrize("setup", ["openai-agents", "pydantic-ai"])
async def test_a_case_may_expect_the_output_as_it_is_written(same_answer, setup):
    runs = recordings.load(setup)
    result = await same_answer(setup, WHERE, runs[WHERE]["output"], whole=True)
    assert (result.score, result.details) == (1, None)
    assert (await same_answer(setup, WHERE, runs["Hello"]["output"])).score == 0
