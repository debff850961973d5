"""Why a case failed, when it expects nothing, and `run --json` read back."""

import json
from dataclasses import replace

import pytest

from evalset._document.document import Document
from evalset._features.gate.reports import report_to_json
from evalset._features.gate.verdicts import Minimums, SetReport, decide
from evalset._features.runs.answer import read_answer
from evalset._features.runs.explanation import PartKind, compare_answers, explain
from evalset._features.runs.results import Outcome, Results, Score, Status
from evalset._model.classification import Metric
from evalset._model.messages import Call, Result
from support import past_runs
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
from support.past_runs import entry, load_results

EMPTY = {"expectedOutput": {}}


@pytest.fixture
def scored(project):
    """Scores are out of 100, or out of 1 for the sample's v1 evaluators."""

    def score(value, output=None, scores=None, **keys):
        document = Document.open(write_json(project.sets / "set.json", value))
        scores = scores or dict.fromkeys(value["evaluatorRefs"], 100)
        return past_runs.scored(document, [(document.cases[0], entry(scores, output, **keys))])

    return score


def report_of(results, minimums=None, file="", header=None):
    return decide(SetReport(file, header or {}, results), minimums or Minimums())


def explained(project, results):
    evaluators = Document.open(project.sets / "set.json").evaluators
    return [line.text for line in explain(results.cases[0], evaluators)]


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
    assert report_of(results).failures == []
    assert bool(report_of(results, Minimums(for_case=1)).failures) == expects_nothing


def test_a_long_answer_is_cut_around_its_difference_and_a_judge_gives_its_reason(scored, project):
    padding = "word " * 2_000
    value = legacy_set(legacy_case(response=[agent(f"{padding}late {padding}")]))
    reasons = {"Judge": "It is\ntoo early.", "B": "Ok"}
    results = scored(
        value, reply(f"{padding}early {padding}"), {"Judge": 40, "B": 100}, reasons=reasons
    )
    reason, expected, actual = explained(project, results)
    assert "word [-late-] word" in expected and "word {+early+} word" in actual
    assert len(actual) < 300 and reason == "Judge 40: It is · too early."


def test_the_difference_is_from_what_the_failing_evaluator_expects(scored, project):
    value = with_criteria(
        a={"expectedOutput": {"n": 1}}, exact_match={"expectedOutput": {"n": "1"}}
    )
    results = scored(value, {"n": 1}, {"a": 100, "exact-match": 0})
    assert explained(project, results) == [
        "Exact match 0: the answer differs from the expected one",
        'expected n: [-"-]1[-"-]',
        "  actual n: 1",
    ]


@pytest.mark.parametrize(
    ("evaluator", "criteria", "expected", "actual"),
    [
        (
            "tool-call-args",
            {"toolCalls": [{"name": "Track", "args": {}}, {"name": "Find", "args": {"n": 2}}]},
            'expected call: Find  {"n": [-2-]}',
            '  actual call: Find  {"n": {+1+}}',
        ),
        (
            "tool-call-order",
            {"toolCallsOrder": ["Find", "Send"]},
            "expected order: Find, [-Send-]",
            "  actual order: Find, {+Track+}",
        ),
        (
            "tool-call-count",
            {"toolCallsCount": {"Track": ["=", 1], "Find": ["=", 2]}},
            "expected count: Find = [-2-]",
            "  actual count: Find = {+1+}",
        ),
    ],
)
def test_a_failure_leads_with_its_evaluator_and_omits_wording_that_was_not_read(
    scored, project, evaluator, criteria, expected, actual
):
    case = v1_case(evaluationCriterias={evaluator: criteria}, expectedOutput=reply("In one way"))
    value = v1_set(case, evaluatorRefs=[evaluator])
    calls = [("Find", {"n": 1}, None), ("Track", {}, None)]
    results = scored(value, reply("In another way"), {evaluator: 0}, calls=calls)
    heading, *differences = explained(project, results)
    assert heading.endswith(" 0: the tool calls do not meet its criteria")
    assert differences == [expected, actual]


def test_only_the_targeted_field_is_shown(scored, project):
    write_json(project.evaluators / "a.json", past_runs.EXACT | {"targetOutputKey": "total"})
    value = with_criteria(a={"expectedOutput": {"total": 1, "words": "Old"}})
    results = scored(value, {"total": 2, "words": "New"}, {"a": 0})
    assert explained(project, results)[1:] == ["expected total: [-1-]", "  actual total: {+2+}"]


def test_answers_that_differ_only_outside_their_text_differ():
    cited = reply("Hi")
    cited[RESPONSE][0]["contentParts"][0]["citations"] = [{"offset": 0}]
    pairs = compare_answers(read_answer(reply("Hi")), read_answer(cited))
    kinds = [(pair.kind, pair.differs) for pair in pairs]
    assert kinds == [(PartKind.TEXT, False), (PartKind.JSON, True)]


def test_run_json_is_read_back_whole_and_for_the_right_set(scored, project, cli):
    metric = Metric("recall", ("spam",), "macro", 1)
    scores = (Score("a", "A \ud800", 0, "Why", 100, metric, ("spam", "ham")),)
    calls = (Call("Find", {"n": 1}, Result({"late": True}, True)),)
    value, path = v1_set(v1_case()), project.sets / "set.json"
    [result] = scored(value, scores={"a": 0}).cases
    result = replace(result, runs=(Outcome(Status.SCORED, "", scores, reply("Hey"), calls),))
    results = Results([result], ["A note."])
    own = report_to_json(report_of(results, file="ci/eval-sets/set.json", header=value))
    copy = own | {"file": "ci/eval-sets/copy.json", "cases": []}
    data = json.dumps({"sets": [copy, own]}).encode()
    read = load_results(data, Document.open(path))
    assert (replace(read.cases[0], case=result.case), read.notes) == (result, results.notes)

    write_json(path, v1_set(v1_case([v1_message("user", "Edited")])))
    assert "were edited" in load_results(data, Document.open(path)).notes[-1]
    for damaged, cause in [
        ({"sets": [own | {"setId": "1"}, copy | {"setId": "2"}]}, "cannot find this set"),
        (own | {"version": 2}, "a newer evalset"),
        (own | {"cases": [{}]}, "damaged at cases.0"),
        (copy | {"failures": ["no runner"]}, "did not run: no runner"),
    ]:
        code, _, err = cli("results", path, write_json(project.root / "out.json", damaged))
        assert code == 2 and cause in err
