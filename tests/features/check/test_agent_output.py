"""Evaluators that cannot match the agent's output."""

import json

import pytest

from support.files import REAL, RESPONSE, SAMPLES, needs_real, v1_case, v1_set, write_json
from support.langgraph import GRAPH, LangGraphProject

CODE = "evaluator-mismatch"


def found(cli, path, code=CODE):
    findings = json.loads(cli("check", path, "--json")[1])["findings"]
    return [each["message"] for each in findings if each["code"] == code]


def scored_by(project, kind, case=None, **config):
    raw = {"version": "1.0", "id": "a", "evaluatorTypeId": f"uipath-{kind}"}
    write_json(project.evaluators / "a.json", raw | {"evaluatorConfig": config})
    return write_json(project.sets / "set.json", v1_set(case or v1_case(), evaluatorRefs=["a"]))


def with_output(project, *fields, **keys):
    schema = {"properties": {name: {} for name in fields}, **keys}
    entry = {"filePath": "agent", "output": schema}
    write_json(project.root / "entry-points.json", {"entryPoints": [entry]})


@pytest.fixture
def graph(tmp_path):
    return LangGraphProject(tmp_path)


@pytest.mark.parametrize("has_schema", [False, True])
@pytest.mark.parametrize(
    ("kind", "config", "is_blind"),
    [
        ("exact-match", {}, True),
        ("json-similarity", {}, True),
        ("contains", {"targetOutputKey": f"{RESPONSE}[0]"}, True),
        ("llm-judge-output-semantic-similarity", {"targetOutputKey": RESPONSE}, True),
        ("llm-judge-output-semantic-similarity", {}, False),
        ("contains", {}, False),
        ("tool-call-order", {}, False),
    ],
)
def test_which_evaluators_can_read_a_graphs_reply(cli, graph, kind, config, is_blind, has_schema):
    if has_schema:
        with_output(graph, "messages")
    assert len(found(cli, scored_by(graph, kind, **config))) == is_blind
    assert cli("check", graph.legacy, "--strict")[0] == 0


@pytest.mark.parametrize(
    "source",
    [
        f'{GRAPH}\nKEY = "{RESPONSE}"',
        "from uipath_langchain.agent.react import create_agent",
        "from uipath_langchain import agent",
        "import helper",
        "def broken(",
    ],
)
def test_a_graph_that_may_write_uipaths_reply_is_not_reported(cli, graph, source):
    graph.script(source)
    (graph.root / "helper.py").write_text(f"class Output:\n    {RESPONSE}: list", "utf-8")
    assert found(cli, scored_by(graph, "exact-match")) == []


def test_no_evaluator_can_read_a_reply_that_the_schema_lacks(cli, graph):
    with_output(graph, "summary")
    [message] = found(cli, graph.legacy)
    assert message.startswith('"Same answer" cannot match') and "has no messages" in message


@pytest.mark.parametrize(
    ("kind", "config", "expected", "cause"),
    [
        ("json-similarity", {}, {"answr": "a"}, 'has no "answr", only "answer", "score"'),
        ("exact-match", {"targetOutputKey": "text"}, {"text": "a"}, 'has no "text"'),
        ("exact-match", {}, {"answer": "a"}, 'always has "score"'),
        ("exact-match", {"targetOutputKey": "answer"}, {"answer": "a", "note": "b"}, None),
        ("json-similarity", {}, {"answer": "a"}, None),
        ("llm-judge-output-semantic-similarity", {}, {"text": "a"}, None),
    ],
)
def test_fields_are_checked_against_the_schema(cli, graph, kind, config, expected, cause):
    with_output(graph, "answer", "score", required=["score"])
    case = v1_case(inputs={"n": 1}, evaluationCriterias={"a": {"expectedOutput": expected}})
    messages = found(cli, scored_by(graph, kind, case, **config))
    assert [cause in each for each in messages] == ([True] if cause else [])


def test_the_missing_code_of_same_answer_is_an_error(cli, graph):
    (graph.evaluators / "custom/same_answer.py").unlink()
    [message] = found(cli, graph.legacy, "bad-evaluator")
    assert "its code is not in" in message


@pytest.mark.parametrize("folder", [SAMPLES, pytest.param(REAL, marks=needs_real)])
def test_working_projects_are_not_reported(cli, folder):
    assert found(cli, folder) == []
