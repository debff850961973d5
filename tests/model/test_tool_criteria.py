from pathlib import Path

import pytest

from evalset._json.values import set_at
from evalset._model.agent import Tool
from evalset._model.case_view import read_case
from evalset._model.evaluators import Evaluator
from evalset._model.tool_criteria import find_drifts, with_derived_criteria
from support.checks import v1_evaluator
from support.files import v1_case, v1_message


def evaluator(name, kind, **config):
    return Evaluator(name, Path(name), v1_evaluator(name, f"tool-call-{kind}", **config))


EVALUATORS = {kind: evaluator(kind, kind) for kind in ("order", "args", "count")}
EVALUATORS["subset"] = evaluator("subset", "args", subset=True)
CALLS = [{"name": "Web Search", "input": {"q": "a", "n": 1}}, {"name": "Mail", "input": None}]
CASE = v1_case(response=[v1_message("assistant", toolCalls=CALLS)])
DERIVED = with_derived_criteria(read_case(CASE, "v1"), EVALUATORS.values())
SEARCH, MAIL = {"name": "Web_Search", "args": {"q": "a", "n": 1}}, {"name": "Mail", "args": {}}


def test_criteria_follow_the_expected_response():
    criteria = DERIVED["evaluationCriterias"]
    assert criteria["order"] == {"toolCallsOrder": ["Web_Search", "Mail"]}
    assert criteria["args"] == {"toolCalls": [SEARCH, MAIL]}
    assert criteria["count"] == {"toolCallsCount": {"Web_Search": ["=", 1], "Mail": ["=", 1]}}
    assert not list(find_drifts(read_case(DERIVED, "v1"), EVALUATORS))


@pytest.mark.parametrize(
    ("name", "criteria", "words"),
    [
        ("order", {"toolCallsOrder": ["Web Search", "mail-id"]}, None),
        ("order", {"tool_calls_order": ["Mail", "Web_Search"]}, "list Mail, Web_Search"),
        ("order", {"toolCallsOrder": 3}, "wrong form"),
        ("order", None, None),
        ("count", {"toolCallsCount": {"Web Search": [">=", 1], "Mail": ["<", 2]}}, None),
        ("count", {"toolCallsCount": {"Web_Search": ["=", 2]}}, "calls it 1 time"),
        ("count", {"toolCallsCount": {"Web_Search": ["=", 1]}}, "leave out a call of Mail"),
        ("count", {"toolCallsCount": {"Mail": [[], "1"]}}, "not an operator"),
        ("args", {"toolCalls": [MAIL, SEARCH]}, None),
        ("args", {"toolCalls": [SEARCH | {"args": {"q": "a"}}, MAIL]}, "differ"),
        ("subset", {"toolCalls": [SEARCH | {"args": {"q": "a"}}, MAIL]}, None),
        ("args", {"toolCalls": [SEARCH, MAIL, MAIL]}, "lacks"),
        ("args", {"toolCalls": [SEARCH]}, "leave out"),
    ],
)
def test_drift(name, criteria, words):
    case = set_at(DERIVED, ("evaluationCriterias", name), criteria)
    tools = [Tool("Mail", "Mail", "tool", id="mail-id")]
    found = list(find_drifts(read_case(case, "v1"), EVALUATORS, tools))
    assert [words in drift.message for drift in found] == ([True] if words else [])
    for drift in found:
        mended = set_at(case, drift.path, drift.derived)
        assert not list(find_drifts(read_case(mended, "v1"), EVALUATORS))
