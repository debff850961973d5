"""`check` must report exactly the cases that a right agent fails on the real frameworks."""

import json
import os

import pytest

import evalset
from frameworks.projects import SETUPS
from frameworks.scripted_model import CANCEL, FIND_1042, SEARCH
from support.checks import v1_evaluator
from support.files import read_json, v1_set, write_json

pytestmark = pytest.mark.skipif(
    not os.environ.get("EVALSET_FRAMEWORKS"), reason="set EVALSET_FRAMEWORKS=run to install them"
)
WHERE = "Where is order 1042?"


def arguments(call):
    return {"args": {"toolCalls": [{"name": call[0], "args": call[1]}]}}


TOOL_CASES = {
    "Order": (WHERE, {"order": {"toolCallsOrder": ["find_order"]}}),
    "Count": (WHERE, {"count": {"toolCallsCount": {"find_order": ["=", 1]}}}),
    "Two arguments": (WHERE, arguments(FIND_1042)),
    "No argument expected": (WHERE, arguments(("find_order", {}))),
    "One string": ("Can I return it?", arguments(SEARCH)),
    "Traced tool": ("Cancel order 1043.", arguments(CANCEL)),
}
HISTORY = [
    evalset.Message("user", WHERE),
    evalset.Message("agent", "", [evalset.ToolCall(*FIND_1042, {"status": "shipped"})]),
    evalset.Message("agent", "It has shipped."),
]


def write_set(root):
    """Write the chats with the Python API, which chooses the form that the agent takes."""
    evaluators = [v1_evaluator(id, f"tool-call-{id}") for id in ("order", "count", "args")]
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


@pytest.mark.parametrize("setup", SETUPS)
def test_check_foresees_the_failures(cli, setup, real_project):
    path = write_set(real_project)
    findings = json.loads(cli("check", path, "--json")[1])["findings"]
    results = json.loads(cli("run", path, "--json")[1])["cases"]
    assert [case["status"] for case in results] == ["scored"] * 7
    failed = {case["name"] for case in results if case["score"] < 100}
    assert {finding["case"] for finding in findings} == failed
