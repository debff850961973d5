import json

import pytest

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._features.runs.results import score_text
from evalset._features.runs.runner_output import parse_results, read_output_file
from evalset._features.runs.scoring import score_entries
from evalset._json.values import path_text, set_at, walk
from support.files import REAL, SAMPLE, STUDIO_EXPORT, needs_real, v1_case, v1_set, write_json

GREETER = REAL / "uipath-python/sdk/samples/greeter"
ROUTER = REAL / "uipath-skills/ticket-router"
REAL_RESULTS = {
    REAL / "studio-web-export/evaluation-set-web-search-output.json": STUDIO_EXPORT,
    GREETER / "output-basic.json": GREETER / "evaluations/eval-sets/basic.json",
    GREETER / "output.json": GREETER / "evaluations/eval-sets/simulated-input.json",
    ROUTER / "eval-results.json": ROUTER / "evaluations/eval-sets/smoke-test.json",
}
WITHOUT_A_SET = REAL / "uipath-python/sdk/tests/cli/trace/fixtures/sample_eval_output.json"


def row(evaluator, score, time=0.1, **keys):
    result = {"score": score, "evaluationTime": time, **keys}
    return {"evaluatorId": evaluator, "evaluatorName": evaluator, "result": result}


def entry(name, *rows, id=None):
    spans = [{"name": "root", "attributes": {"evalId": id}}]
    verbose = {"trace": {"spans": spans}, "result": {"status": "successful", "output": {}}}
    return {
        "evaluationName": name,
        "evaluationRunResults": list(rows),
        "agentExecutionOutput": verbose if id else None,
    }


def output(*entries, name="Set"):
    return {"evaluationSetName": name, "evaluationSetResults": list(entries)}


def outcomes_in(data):
    [case] = Document.from_value(v1_set(v1_case())).cases
    entries = read_output_file(parse_results(data)).entries
    return score_entries([(case, entry) for entry in entries], "v1", {})


@pytest.fixture
def results(project, cli):
    cases = [v1_case(id=id, name=name) for id, name in ("1A", "2B", "3B")]
    path = write_json(project.sets / "set.json", v1_set(*cases))

    def read(*entries):
        code, out, err = cli(
            "results", path, write_json(project.root / "out.json", output(*entries)), "--json"
        )
        cases = json.loads(out)["cases"] if out else []
        return code, [(case["id"], case["status"], case["score"]) for case in cases], err

    return read


@needs_real
def test_every_real_results_file_is_read(cli):
    found = {path for path in REAL.rglob("*.json") if b"evaluationSetResults" in path.read_bytes()}
    assert found == {*REAL_RESULTS, WITHOUT_A_SET}
    means = []
    for path, set_path in REAL_RESULTS.items():
        code, out, _ = cli("results", set_path, path, "--json")
        assert code == 0
        means.append(json.loads(out)["mean"])
    assert means == [95.5, 100, 100, 0]
    outcomes = outcomes_in(WITHOUT_A_SET.read_bytes())
    assert [each.score for each in outcomes] == [100, 0]
    assert outcomes[0].calls[0].result.value == {"temp": 15}
    code, _, err = cli("results", STUDIO_EXPORT, WITHOUT_A_SET)
    assert code == 2 and 'results of another set ("weather-eval-set")' in err
    assert (
        "semantic similarity between" in cli("results", STUDIO_EXPORT, next(iter(REAL_RESULTS)))[1]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{}", "only {}, which uipath writes when a run cannot start"),
        ("", "empty"),
        ("[]", "its top level is a list"),
        ("{'a': 1}", ":1:2:"),
        (json.dumps(output(entry("Greeting", row("a", 1))))[:-45], "cut off"),
        (json.dumps(output(entry("Greeting")))[:-2], "cut off"),
        (json.dumps(output()), "no case ran"),
        (json.dumps(output(entry("Else"), name="Other")), 'another set ("Other")'),
        (json.dumps(output(entry("Greeting"), entry("Else"))), "another set"),
        (json.dumps(output(entry("Greeting", id="other"))), "another set"),
        (json.dumps(output(1)), 'result 1 has no "evaluationName"'),
        (json.dumps(v1_set()), "it is an evaluation set"),
    ],
)
def test_a_file_that_is_no_use_is_refused_with_its_cause(cli, tmp_path, text, cause):
    (tmp_path / "out.json").write_text(text, encoding="utf-8")
    code, out, err = cli("results", SAMPLE["legacy"], tmp_path / "out.json")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err and "out.json" in err


def test_the_scale_comes_from_the_evaluators_family(results):
    assert results(entry("A", row("exact-match", 1)))[1:] == ([("1", "scored", 1)], "")
    assert results(entry("A", row("tool-call-args", 0.5)))[1:] == ([("1", "scored", 50)], "")
    for score in (0.5, 50):
        _, cases, err = results(entry("A", row("gone", score)))
        assert cases == [("1", "scored", 50)] and 'The scale of "gone" is unknown' in err


def test_repeated_rows_count_once_and_a_crash_is_no_score(results):
    scored, filler = row("tool-call-args", 1), row("tool-call-args", 0, None)
    line = row("tool-call-args_line_1", 0) | {"isLineResult": True}
    assert results(entry("A", line, scored, filler))[:2] == (0, [("1", "scored", 100)])
    assert results(entry("A", filler))[:2] == (1, [("1", "crashed", 0)])
    assert results(entry("A", row("tool-call-args", 0)))[:2] == (0, [("1", "scored", 0)])


def test_cases_that_share_a_name_are_never_merged(results):
    good, bad = row("exact-match", 100), row("exact-match", 0)
    assert results(entry("B", good), entry("B", bad))[1] == [
        ("2", "scored", 100),
        ("3", "scored", 0),
    ]
    assert results(entry("Old name", good, id="3"))[1] == [("3", "scored", 100)]
    _, cases, err = results(entry("A", good), entry("B", bad))
    assert cases == [("1", "scored", 100)] and 'no single case matches: "B"' in err
    assert 'several cases are named "B"' in results(entry("B", bad))[2]


def test_only_a_full_score_reads_100():
    assert list(map(score_text, [99.99, 100, 0.0, 66.666])) == ["99.9", "100", "0", "66.7"]


WHOLE = output(entry("A", row("a", 1, details={"x": 1}), id="1"))


REQUIRED = {"evaluationSetResults", "evaluationName", "evaluationRunResults"}


@pytest.mark.parametrize("path", [path for path, _ in walk(WHOLE)], ids=path_text)
def test_a_wrong_type_is_refused_only_where_the_structure_needs_it(path):
    is_row = path[-2:] in (("evaluationRunResults", 0), (0, "result")) and len(path) < 6
    is_needed = len(path) in (0, 2) or path[-1] in REQUIRED or is_row
    refused = []
    for value in (None, True, -1, 10**400, float("nan"), "x", [], [1], {}, {"a": []}):
        try:
            data = json.dumps(set_at(WHOLE, path, value)).encode()
            outcomes = outcomes_in(data)
        except EvalSetError:
            refused.append(value)
        else:
            assert all(each.score is None or 0 <= each.score <= 100 for each in outcomes)
    assert None in refused if is_needed else refused == []


def test_an_evaluator_that_a_failed_case_skips_is_neither_counted_nor_blamed(cli, tmp_path):
    path = write_json(tmp_path / "set.json", v1_set(v1_case(), evaluatorRefs=["a", "b", "Skipped"]))
    rows = [row("a", 100), *(row(each, 0, None) for each in ("a", "b", "Skipped"))]
    out = write_json(tmp_path / "out.json", output(entry("One", *rows, id="one")))
    [case] = json.loads(cli("results", path, out, "--json")[1])["cases"]
    assert (case["status"], case["score"], case["error"][:13]) == ("error", 50, "b: not scored")
