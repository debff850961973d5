"""`check` must report exactly the cases that a right agent fails on the real frameworks."""

import json
import os

import pytest

import evalset
from frameworks.projects import SETUPS
from frameworks.scripted_model import CANCEL, FIND_1042, SEARCH
from support.checks import legacy_evaluator, v1_evaluator
from support.files import read_json, v1_set, write_json

pytestmark = pytest.mark.skipif(
    not os.environ.get("EVALSET_FRAMEWORKS"), reason="set EVALSET_FRAMEWORKS=run to install them"
)
WHERE = "Where is order 1042?"
HELP_PAGE = {"name": "search_help", "output": "Returns are free for 30 days."}


def arguments(call):
    return {"args": {"toolCalls": [{"name": call[0], "args": call[1]}]}}


TOOL_CASES = {
    "Order": (WHERE, {"order": {"toolCallsOrder": ["find_order"]}}),
    "Count": (WHERE, {"count": {"toolCallsCount": {"find_order": ["=", 1]}}}),
    "Two arguments": (WHERE, arguments(FIND_1042)),
    "No argument expected": (WHERE, arguments(("find_order", {}))),
    "One string": ("Can I return it?", arguments(SEARCH)),
    "Output": ("Can I return it?", {"output": {"toolOutputs": [HELP_PAGE]}}),
    "Traced tool": ("Cancel order 1043.", arguments(CANCEL)),
}
HISTORY = [
    evalset.Message("user", WHERE),
    evalset.Message("agent", "", [evalset.ToolCall(*FIND_1042, {"status": "shipped"})]),
    evalset.Message("agent", "It has shipped."),
]


def write_set(root):
    """Write the chats with the Python API, which chooses the form that the agent takes."""
    evaluators = [
        v1_evaluator(id, f"tool-call-{id}") for id in ("order", "count", "args", "output")
    ]
    evaluators.append(v1_evaluator("contains", "contains"))
    for evaluator in evaluators:
        write_json(root / f"evaluations/evaluators/{evaluator['id']}.json", evaluator)
    ids = [evaluator["id"] for evaluator in evaluators]
    path = write_json(root / "evaluations/eval-sets/limits.json", v1_set(evaluatorRefs=ids))

    cases = evalset.load(path)
    for name, (prompt, _) in TOOL_CASES.items():
        cases.add_case(name).prompt = prompt
    chat = cases.add_case("History")
    chat.history, chat.prompt = HISTORY, "Thanks."
    cases.save()

    criteria = [each for _, each in TOOL_CASES.values()]
    criteria.append({"contains": {"searchText": "Messages from you so far: 2."}})
    value = read_json(path)
    for case, own in zip(value["evaluations"], criteria, strict=True):
        case["evaluationCriterias"] = own
    return write_json(path, value)


def foreseen_failures(cli, root):
    path = write_set(root)
    findings = json.loads(cli("check", path, "--json")[1])["findings"]
    results = json.loads(cli("run", path, "--json")[1])["cases"]
    assert [case["status"] for case in results] == ["scored"] * 8
    failed = {case["name"] for case in results if case["score"] < 100}
    assert {finding["case"] for finding in findings} == failed
    return failed


@pytest.mark.parametrize("setup", SETUPS)
def test_check_foresees_the_failures(cli, setup, real_project):
    foreseen_failures(cli, real_project)


@pytest.mark.parametrize("setup", ["agent-framework-no-arguments", "openai-agents-no-tracing"])
def test_same_answer_cannot_see_what_is_not_recorded(cli, setup, real_project):
    path = real_project / "evaluations/eval-sets/set.json"
    cli("new", path, "--with-evaluators")
    cases = evalset.load(path)
    case = cases.add_case("Call")
    case.prompt = "Can I return it?"
    call = evalset.Message("agent", "", [evalset.ToolCall(*SEARCH)])
    case.expected_response = [call, evalset.Message("agent", "Yes, within 30 days.")]
    cases.save()
    assert "unseen-calls" in cli("check", path)[1]
    assert json.loads(cli("run", path, "--json")[1])["mean"] == 0


@pytest.mark.parametrize("setup", ["openai-agents"])
def test_tracing_that_the_source_switches_off(cli, setup, real_project):
    with open(real_project / "main.py", "a", encoding="utf-8") as source:
        source.write("import agents\nagents.set_tracing_disabled(True)\n")
    assert "Order" in foreseen_failures(cli, real_project)


@pytest.mark.parametrize("setup", ["openai-agents"])
def test_exact_match_scores_an_imported_chat(cli, setup, real_project, format):
    evaluator = v1_evaluator("a", "exact-match") if format == "v1" else legacy_evaluator("a")
    write_json(real_project / "evaluations/evaluators/a.json", evaluator)
    path, table = real_project / "evaluations/eval-sets/set.json", real_project / "rows.csv"
    table.write_text("prompt,response\nHello,Hello! How can I help?\nHello,Bye.\n", "utf-8")
    cli("new", path, "--format", format)
    value = read_json(path) | {"evaluatorRefs": ["a"]}
    cli("import", table, "--into", write_json(path, value))
    assert cli("check", "--strict", path)[0] == 0
    assert [case["score"] for case in json.loads(cli("run", path, "--json")[1])["cases"]] == [
        100,
        0,
    ]
