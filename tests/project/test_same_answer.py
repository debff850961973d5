"""The evaluator of `evalset new --with-evaluators`, judged by the real SDK and runner."""

import asyncio

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.features.runs.service import Runs
from support.driver import Do
from support.files import (
    RESPONSE,
    SAMPLES,
    agent,
    legacy_case,
    legacy_set,
    read_json,
    user,
    v1_message,
    write_json,
)
from support.langgraph import PROMPT, REPLY
from support.sdk import assert_agent_can_read, sdk_evaluator, sdk_load, transcript
from support.uipath_runs import run_uipath

SHIPPED = "Order 1042 has shipped."


def plain_scores(root, entry_point, path):
    """By case name, from `uipath eval` itself."""
    run_uipath(root, "eval", entry_point, path, "--no-report", "--output-file", "out.json")
    return {
        case["evaluationName"]: [row["result"]["score"] for row in case["evaluationRunResults"]]
        for case in read_json(root / "out.json")["evaluationSetResults"]
    }


def looking(order=1042, tool="Find Order"):
    return agent("Let me look.", toolCalls=[{"name": tool, "arguments": {"orderId": order}}])


def chat_cases(final):
    """The name of each says whether it must pass."""
    responses = {
        "right": [looking(), agent(final)],
        "right: only the last words": [agent(f" {final}\n")],
        "wrong words": [looking(), agent("We sell tents.")],
        "wrong: negated": [looking(), agent(final.replace("has", "has not"))],
        "wrong arguments": [looking(1043), agent(final)],
        "wrong tool": [looking(tool="Cancel"), agent(final)],
        "wrong: only the first words": [agent("Let me look.")],
        "wrong: from the history": [agent("Hello")],
    }
    history = [[user("Hi"), agent("Hello")]]
    return [legacy_case(history, PROMPT, each, id=n, name=n) for n, each in responses.items()]


def assert_scored_by_name(cli, root, entry_point, cases):
    """One run covers both formats, since the SDK loads the same criteria from each."""
    path = root / "evaluations/eval-sets/new.json"
    assert cli("new", path, "--with-evaluators", "--format", "legacy")[0] == 0
    write_json(path, read_json(path) | {"evaluations": cases})
    converted = path.with_name("v1.json")
    assert cli("convert", path, "--to", "v1", "-o", converted)[0] == 0
    assert "evaluator-mismatch" not in cli("check", path, converted)[1]
    criteria = [
        [c.evaluation_criterias for c in sdk_load(p).evaluations] for p in (path, converted)
    ]
    assert criteria[0] == criteria[1]
    wanted = {case["name"]: [float(case["name"].startswith("right"))] for case in cases}
    assert plain_scores(root, entry_point, path) == wanted


@pytest.mark.slow
def test_it_scores_the_sample_agent(cli, project):
    cases = chat_cases("Order 1042, the Ridge 2 tent, has shipped.")
    assert_scored_by_name(cli, project.root, "chat", cases)


def test_it_scores_a_langgraph_agent(cli, langgraph):
    assert_scored_by_name(cli, langgraph.root, "agent", chat_cases(SHIPPED))


def test_it_scores_an_agent_that_does_not_chat(cli, tmp_path):
    write_json(tmp_path / "uipath.json", {"functions": {"main": "main.py:main"}})
    source = (
        "def main(input: dict) -> dict:\n    return {'total': 3.0, 'paid': True, 'tags': ['a']}"
    )
    (tmp_path / "main.py").write_text(source, "utf-8")
    outputs = {
        "right": {"total": 3, "paid": True, "tags": ["a"]},
        "right: one field": {"total": 3},
        "wrong: close": {"total": 3.01, "paid": True},
        "wrong type": {"paid": 1},
        "wrong list": {"tags": []},
        "wrong field": {"sum": 3},
        "wrong: nothing expected": {},
    }
    cases = [legacy_case(prompt=None, expectedOutput=v, id=n, name=n) for n, v in outputs.items()]
    assert_scored_by_name(cli, tmp_path, "main", cases)


@pytest.mark.parametrize(
    ("whole", "score", "reason"),
    [
        (False, 1, "The tool calls were not compared, because the case lists none."),
        (True, 0, 'Tool calls: expected [], got [{"find": {}}]\nField "n": expected null, got 1'),
    ],
)
async def test_what_a_case_leaves_out_counts_only_on_request(langgraph, whole, score, reason):
    from uipath.eval.models import WorkloadExecution

    path = langgraph.evaluators / "same-answer.json"
    write_json(path, read_json(path) | {"evaluatorConfig": {"wholeAnswer": whole}})
    chat = [
        HumanMessage("Hi"),
        AIMessage("", tool_calls=[{"name": "find", "args": {}, "id": "a"}]),
        ToolMessage("{}", tool_call_id="a"),
        AIMessage([{"type": "reasoning"}, {"type": "text", "text": "Hel"}, "lo"]),
    ]
    output = {"messages": [each.model_dump() for each in chat], "n": 1}
    run = WorkloadExecution(agent_input={}, workload_output=output, workload_trace=[])
    criteria = {"expectedOutput": {RESPONSE: [v1_message("assistant", "Hello")]}}
    result = await sdk_evaluator(path).validate_and_evaluate_criteria(run, criteria)
    assert (result.score, result.details) == (score, reason)


async def test_a_langgraph_answer_fails_is_adopted_and_is_continued(langgraph, editor, cli):
    """From a v1 set whose evaluator cannot read the agent."""
    path = langgraph.legacy
    for file in ("exact-match.json", "json-similarity.json"):
        write_json(
            langgraph.evaluators / file, read_json(SAMPLES / "evaluations/evaluators" / file)
        )
    case = legacy_case(prompt=PROMPT, response=[agent("No idea.")])
    write_json(path, legacy_set(case, evaluatorRefs=["exact-match", "json-similarity"]))
    path = path.with_name("v1.json")
    assert cli("convert", langgraph.legacy, "--to", "v1", "-o", path)[0] == 0
    async with editor(path, case="One") as ui:
        await ui.shows("[evaluator-mismatch]")
        await ui.run("starter_evaluator")
        await ui.press("r")
        await ui.shows("Detached Exact match, JSON similarity.")
        await ui.press("ctrl+z")
        assert not ui.document.dirty
        await ui.run("redo")
        await ui.press("f5")
        async with asyncio.timeout(180):
            while ui.session.service(Runs).is_running:
                await asyncio.sleep(0.05)
        assert ui.session.service(LatestResults).selected.outcome.score == 0
        await ui.press("ctrl+u", "a", Do("continue_case"))
        await ui.type("Thanks")
        await ui.press("ctrl+s")
    assert sdk_load(path).evaluator_refs == ["same-answer"]
    call = "assistant: Let me look. Find_Order({'orderId': 1042})"
    assert transcript(path)[2:] == [call, f"assistant: {SHIPPED}"]
    assert transcript(path, 1)[1:4] == [
        call + " ={'status': 'shipped'}",
        f"assistant: {SHIPPED}",
        "user: Thanks",
    ]
    assert_agent_can_read(path)
    write_json(
        langgraph.legacy, legacy_set(legacy_case(response=REPLY), evaluatorRefs=["same-answer"])
    )
    adopted, written = (sdk_load(each).evaluations[0] for each in (path, langgraph.legacy))
    outputs = [
        each.evaluation_criterias["same-answer"]["expectedOutput"] for each in (adopted, written)
    ]
    assert outputs[0] == outputs[1]
