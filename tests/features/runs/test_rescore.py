"""Scoring the last answers again, with the real runner and no agent."""

import json

import pytest

from evalset._document.document import Document
from evalset._features.runs.answer import has_same_input
from evalset._features.runs.history import RunHistory
from evalset._model.case_view import read_case
from evalset._model.frameworks import InputForm
from evalset._project.cache_files import run_files
from support.files import DATE, SAMPLE, read_json, v1_message, v1_set, write_json
from support.langgraph import LangGraphProject
from support.openai_chats import call, says

BROKEN_AGENT = "raise SystemExit('the agent was loaded')"
NEEDS_THE_PROJECT = """
import os
from rules import WANTED
from uipath.eval.evaluators import BaseEvaluationCriteria, BaseEvaluator, BaseEvaluatorConfig
from uipath.eval.models import BooleanEvaluationResult

class Criteria(BaseEvaluationCriteria):
    about: str

class Config(BaseEvaluatorConfig[Criteria]):
    name: str = "Own"

class Own(BaseEvaluator[Criteria, Config, str]):
    @classmethod
    def get_evaluator_id(cls):
        return "Own"

    async def evaluate(self, execution, criteria):
        seen = [execution.agent_input, os.environ["SHOP"], os.path.isfile("rules.py")]
        return BooleanEvaluationResult(score=seen == WANTED, details=str(seen))
"""
ALTERNATING_AGENT = """
import os

def main(input):
    with open("calls", "a") as calls:
        calls.write("x")
    number = os.path.getsize("calls")
    return {"n": number / (number - 3)}
"""


@pytest.fixture
def run(cli):
    def run_json(path, *flags):
        code, out, err = cli("run", path, "--json", *flags)
        return code, {case["name"]: case for case in json.loads(out)["cases"]}, err

    return run_json


def scores(cases):
    return {name: (case["status"], case["scores"]) for name, case in cases.items()}


def edit_case(path, name, change):
    value = read_json(path)
    change(next(case for case in value["evaluations"] if case["name"] == name))
    write_json(path, value)


def expect(text):
    return lambda case: case["conversationalExpectedOutput"]["agentResponse"][0].update(text=text)


def one_case_set(project, criteria, **keys):
    case = {"id": "c", "name": "C", "inputs": {"n": 1}, "evaluationCriterias": criteria, **keys}
    return write_json(project.sets / "set.json", v1_set(case, evaluatorRefs=list(criteria)))


@pytest.mark.parametrize("file", ["support-chat.json", "tool-calls.json"])
def test_unchanged_cases_score_as_they_did_without_loading_the_agent(project, run, file):
    _, first, _ = run(project.sets / file)
    project.script(BROKEN_AGENT)
    for _ in range(2):
        code, again, err = run(project.sets / file, "--rescore")
        assert (code, err, scores(again)) == (0, "", scores(first))
        assert all(case["rescored"] for case in again.values())


def test_a_langgraph_agent_scores_as_it_did(tmp_path, run):
    project = LangGraphProject(tmp_path)
    _, first, _ = run(project.legacy)
    (project.root / "graph.py").write_text(BROKEN_AGENT, "utf-8")
    assert scores(run(project.legacy, "--rescore")[1]) == scores(first)


def test_a_changed_expectation_changes_the_score_and_the_answer_counts_once(project, run):
    run(project.legacy, "--case", "Greeting")
    edit_case(project.legacy, "Greeting", expect("Go away."))
    _, cases, _ = run(project.legacy, "--case", "Greeting", "--rescore")
    assert (cases["Greeting"]["grade"], cases["Greeting"]["previous"]) == ("failed", 100)
    [past] = RunHistory(project.legacy, Document.open(project.legacy).state).scores().values()
    assert [each.score for each in past] == [cases["Greeting"]["score"]]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda case: case["conversationalInputs"]["currentUserPrompt"].update(text="Yo"), "input"),
        (lambda case: case.update(simulateTools=True), "simulation"),
    ],
)
def test_a_case_whose_input_changed_is_named_and_does_not_pass(project, run, change, reason):
    before = project.legacy.read_bytes()
    run(project.legacy, "--case", "Greeting")
    edit_case(project.legacy, "Greeting", change)
    code, cases, err = run(project.legacy, "--case", "Greeting", "--rescore")
    assert (code, cases["Greeting"]["grade"], cases["Greeting"]["score"]) == (1, "not scored", None)
    assert f"its {reason} has changed" in cases["Greeting"]["error"]
    assert 'could not be scored again: "Greeting"' in err
    project.legacy.write_bytes(before)  # the answer is still there
    assert run(project.legacy, "--case", "Greeting", "--rescore")[0] == 0


def test_cases_without_an_answer_are_named_and_not_saved_as_a_baseline(project, run):
    run(project.legacy, "--case", "Greeting")
    baseline = project.root / "baseline.json"
    code, cases, err = run(project.legacy, "--rescore", "--save-baseline", baseline)
    assert [name for name, case in cases.items() if case["grade"] == "passed"] == ["Greeting"]
    assert code == 1 and "11 cases could not be scored again" in err and not baseline.exists()


def test_every_repeat_is_scored_again_and_a_crash_still_counts(project, run):
    project.script(ALTERNATING_AGENT)

    def expecting(number):
        criteria = {"expectedOutput": {"n": number}, "expectedAgentBehavior": ""}
        return one_case_set(project, {"exact-match": criteria})

    assert run(expecting(-0.5), "--repeat", 3)[1]["C"]["runs"] == [100, 0, 0]
    case = run(expecting(-2), "--rescore")[1]["C"]
    assert (case["runs"], case["status"]) == ([0, 100, 0], "crashed")


def test_a_custom_evaluator_gets_the_input_and_the_project(project, run):
    project.script("def main(input):\n    return {'n': 2}\n")
    run(one_case_set(project, {}))
    (project.root / "rules.py").write_text("WANTED = [{'n': 1}, 'open', True]", "utf-8")
    (project.root / ".env").write_text("SHOP=open", "utf-8")
    (project.evaluators / "own.py").write_text(NEEDS_THE_PROJECT, "utf-8")
    own = {"version": "1.0", "id": "own", "evaluatorTypeId": "Own", "evaluatorConfig": {}}
    write_json(project.evaluators / "own.json", own | {"evaluatorSchema": "file://own.py:Own"})
    case = run(one_case_set(project, {"own": {"about": "all"}}), "--rescore")[1]["C"]
    assert case["score"] == 100, case


@pytest.mark.parametrize("flags", [["--repeat", "2"], ["--report"]])
def test_flags_that_need_the_agent_are_refused(project, cli, flags):
    code, _, err = cli("run", project.legacy, "--rescore", *flags)
    assert code == 2 and f"leave out {flags[0]}" in err


async def edit_the_expected_answer(ui):
    await ui.select("Hello! I can help")
    await ui.press("enter", "!", "escape")


async def test_the_editor_refreshes_a_stale_score_by_itself(project, run, editor):
    run(project.legacy, "--case", "Greeting")
    project.script(BROKEN_AGENT)
    async with editor(project.legacy, case="Greeting") as ui:
        await ui.shows("ACTUAL  100")
        await edit_the_expected_answer(ui)
        await ui.shows("ACTUAL  ✗ 49")
        await ui.press("ctrl+z")
        await ui.shows("ACTUAL  100")


async def test_with_a_judge_the_editor_waits_to_be_asked(project, run, editor):
    run(project.legacy, "--case", "Greeting")
    judge = {"id": "exact-match", "name": "Judge", "category": 1, "type": 5, "model": "gpt-4.1"}
    judge |= {"prompt": "{{ExpectedOutput}} {{ActualOutput}}", "createdAt": DATE, "updatedAt": DATE}
    write_json(project.evaluators / "exact-match.json", judge)
    async with editor(project.legacy, case="Greeting") as ui:
        await ui.shows("ACTUAL  (100)")
        await edit_the_expected_answer(ui)
        assert "scoring again" not in await ui.screen()
        await ui.run("rescore")
        await ui.shows("ACTUAL  ✗ error")


def test_a_prompt_that_is_one_string_counts_as_the_same_input():
    case = {"id": "c", "name": "C", "inputs": {"messages": "Hi"}}
    view = read_case(case, "v1", input_form=InputForm.OPENAI)
    assert has_same_input(view, case)
    assert not has_same_input(view, case | {"inputs": {"messages": "Bye"}})


def image(url):
    return [says("user", [{"type": "input_image", "image_url": url}])]


def with_mime_type(mime_type):
    message = v1_message("user", "Hi")
    message["contentParts"][0]["mimeType"] = mime_type
    return [message]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"messages": image("data:,cat")}, {"messages": image("data:,dog")}),
        ({"messages": with_mime_type("text/plain")}, {"messages": with_mime_type("text/html")}),
        ({"messages": [v1_message("user", "Hi")]}, {"messages": [says("user", "Hi")]}),
        (
            {"messages": [call("a", arguments="[1]"), *image("")]},
            {"messages": [call("a", arguments="[true]"), *image("")]},
        ),
        ({"amount": 10}, {"amount": 10.0}),
    ],
)
def test_any_change_that_the_agent_can_see_is_another_input(old, new):
    view = read_case({"inputs": new}, "v1")
    assert has_same_input(view, {"inputs": new})
    assert not has_same_input(view, {"inputs": old})


def test_a_conversion_changes_no_input():
    documents = [Document.open(path) for path in SAMPLE.values()]
    for one, other in (documents, documents[::-1]):
        for case, as_run in zip(one.cases, other.cases, strict=True):
            assert has_same_input(one.read_case(case.node.value), as_run.node.value), case.name


def test_an_unreadable_last_run_is_not_passed_over_in_silence(project, run, cli):
    run(project.legacy, "--case", "Greeting")
    run_files(project.legacy)[0].with_name(f"{'9' * 20}-0.jsonl.gz").write_bytes(b"damaged")
    code, _, err = cli("run", project.legacy, "--failed")
    assert code == 2 and "cannot tell which cases failed" in err and "delete it" in err
    assert (
        "may not be the last answers" in run(project.legacy, "--case", "Greeting", "--rescore")[2]
    )
