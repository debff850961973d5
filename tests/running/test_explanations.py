"""Why a case failed, when it expects nothing, and `run --json` read back."""

import json

import pytest

from evalset._document.document import Document
from evalset._features.runs.explanation import compare_answers, explain
from evalset._features.runs.gate import Gate, judge
from evalset._features.runs.outcome import Outcome, Score
from evalset._features.runs.results_json import report_to_json
from evalset._features.runs.results_reader import load_results
from evalset._features.runs.snapshot import EvaluatorSnapshot
from evalset._model.classification import Metric
from evalset._model.messages import Call, Result
from support.files import (
    RESPONSE,
    agent,
    legacy_case,
    legacy_set,
    v1_case,
    v1_message,
    v1_set,
    write_json,
)

EMPTY = {"expectedOutput": {}}


@pytest.fixture
def scored(project):
    def score(value, output=None, calls=(), scores=None):
        document = Document.open(write_json(project.sets / "set.json", value))
        scores = scores or [Score(id, id, 100, "", True) for id in value["evaluatorRefs"]]
        outcome = Outcome("One", "one", "scored", "", tuple(scores), output, calls)
        snapshot = EvaluatorSnapshot(document.workspace, document.state.format)
        return snapshot.results([(document.cases[0], outcome)], "chat", [])

    return score


def with_criteria(**criteria):
    criteria = {id.replace("_", "-"): each for id, each in criteria.items()}
    return v1_set(v1_case(evaluationCriterias=criteria), evaluatorRefs=list(criteria))


def reply(text):
    return {RESPONSE: [v1_message("assistant", text)]}


@pytest.mark.parametrize(
    ("value", "expects_nothing"),
    [
        (legacy_set(legacy_case(prompt=None), evaluatorRefs=["json-similarity"]), True),
        (legacy_set(legacy_case(response=[agent(" ")]), evaluatorRefs=["json-similarity"]), True),
        (legacy_set(legacy_case(prompt=None, expectedAgentBehavior="Greets")), False),
        (legacy_set(legacy_case(prompt=None, expectedOutput={"n": 0})), False),
        (with_criteria(json_similarity=EMPTY | {"expectedAgentBehavior": "Unread"}), True),
        (with_criteria(json_similarity={"expectedOutput": {RESPONSE: []}}), True),
        (with_criteria(json_similarity=EMPTY, tool_call_order={"toolCallsOrder": []}), True),
        (with_criteria(json_similarity=EMPTY, tool_call_order={"toolCallsOrder": ["a"]}), False),
        (with_criteria(tool_call_order={"toolCallsOrder": []}), False),
        (with_criteria(json_similarity=EMPTY, custom_rule={}), False),
    ],
)
def test_a_case_that_expects_nothing_has_no_score(scored, value, expects_nothing):
    results = scored(value)
    expected = ("no expectation", None) if expects_nothing else ("passed", 100)
    assert (results.cases[0].grade, results.mean) == expected
    assert judge("", {}, results, Gate()).failures == []
    assert bool(judge("", {}, results, Gate(min_case_score=1)).failures) == expects_nothing


def test_a_long_answer_is_cut_around_its_difference_and_a_judge_gives_its_reason(scored):
    padding = "word " * 2_000
    case = legacy_case(response=[agent(f"{padding}late {padding}")])
    scores = [Score("a", "Judge", 40, "It is\ntoo early.", True), Score("b", "B", 100, "Ok", True)]
    [result] = scored(legacy_set(case), reply(f"{padding}early {padding}"), scores=scores).cases
    expected, actual, reason = (line.text for line in explain(result))
    assert "word [-late-] word" in expected and "word {+early+} word" in actual
    assert len(actual) < 300 and reason == "Judge 40: It is · too early."


def test_the_difference_is_from_what_the_failing_evaluator_expects(scored):
    value = with_criteria(a={"expectedOutput": {"n": 1}}, b={"expectedOutput": {"n": "1"}})
    scores = [Score("a", "A", 100, "", True), Score("b", "B", 0, "expected: {'n': '1'}", True)]
    lines = [line.text for line in explain(scored(value, {"n": 1}, scores=scores).cases[0])]
    assert lines == ['expected n: [-"-]1[-"-]', "  actual n: 1", "B: 0"]


def test_answers_that_differ_only_outside_their_text_differ():
    cited = reply("Hi")
    cited[RESPONSE][0]["contentParts"][0]["citations"] = [{"offset": 0}]
    assert [(pair.kind, pair.differs) for pair in compare_answers(reply("Hi"), cited)] == [
        ("text", False),
        ("json", True),
    ]


def test_run_json_is_read_back_whole_and_for_the_right_set(scored, project, cli):
    metric = Metric("recall", ("spam",), "macro", 1)
    scores = [Score("a", "A \ud800", 0, "Why", False, metric, ("spam", "ham"))]
    calls = (Call("Find", {"n": 1}, Result({"late": True}, True)),)
    value, path = v1_set(v1_case()), project.sets / "set.json"
    results = scored(value, reply("Hey"), calls, scores)
    own = report_to_json(judge("ci/eval-sets/set.json", value, results, Gate()))
    copy = own | {"file": "ci/eval-sets/copy.json", "cases": []}
    data = json.dumps({"sets": [copy, own]}).encode()
    read = load_results(data, "", Document.open(path))
    assert (read.cases[0][1:], read.notes) == (results.cases[0][1:], results.notes)

    write_json(path, v1_set(v1_case([v1_message("user", "Edited")])))
    assert "were edited" in load_results(data, "", Document.open(path)).notes[-1]
    for damaged, cause in [
        ({"sets": [own | {"setId": "1"}, copy | {"setId": "2"}]}, "cannot find this set"),
        (own | {"version": 2}, "a newer evalset"),
        (own | {"cases": [{}]}, "damaged at cases.0"),
        (copy | {"failures": ["no runner"]}, "did not run: no runner"),
    ]:
        code, _, err = cli("results", path, write_json(project.root / "out.json", damaged))
        assert code == 2 and cause in err
