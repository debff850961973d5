"""The score of a whole set, against the SDK's own, and its change since the last run."""

import json
import random
import sys
from itertools import product

import pytest

from evalset._document.document import Document
from evalset._model.classification import read_metric
from evalset._model.evaluators import Evaluator
from evalset._project.cache_files import old_scores_file
from support.agents import set_command
from support.files import DATE, read_json, v1_set, write_json
from support.past_runs import load_results, record_run
from support.sdk import sdk_evaluator

# `uipath eval`, which also saves the scores that it computes for the set but only prints rounded.
RECORDING_RUNNER = """
import json, pathlib
from uipath._cli import cli
from uipath.eval.runtime import runtime

def recorded(*arguments, compute=runtime.compute_evaluator_scores):
    scores = compute(*arguments)
    pathlib.Path("sdk-scores.json").write_text(json.dumps(scores))
    return scores

runtime.compute_evaluator_scores = recorded
cli()
"""
# `uipath eval`, with an agent that fails in the given way whenever it would answer "ham".
FAILING_RUNNER = """
from uipath._cli import cli
from uipath.functions.runtime import UiPathFunctionsRuntime
from uipath.runtime import UiPathRuntimeResult

async def execute(self, input, options=None, run=UiPathFunctionsRuntime.execute):
    if input["output"]["label"] == "ham":
        {}
    return await run(self, input, options)

UiPathFunctionsRuntime.execute = execute
cli()
"""
ECHO_AGENT = """
import json
from opentelemetry import trace

def main(input):
    for name in input["tools"]:
        values = {"input.value": json.dumps({"q": name}), "output.value": name}
        attributes = {"tool.name": name, **values}
        trace.get_tracer("agent").start_span(name, attributes=attributes).end()
    return input["output"]
"""
BINARY, MULTICLASS = "binary-classification", "multiclass-classification"
CLASSES = ["Spam", "ham", "news", "unused"]
METRICS = ("precision", "recall", "f-score")


def v1_evaluator(id, kind, **config):
    header = {"version": "1.0", "id": id, "evaluatorTypeId": f"uipath-{kind}"}
    return header | {"evaluatorConfig": {"name": id, **config}}


def legacy_evaluator(id, type, **keys):
    dates = {"createdAt": DATE, "updatedAt": DATE}
    return {"id": id, "name": id, "category": 0, "type": type, **dates, **keys}


def classifiers():
    yield BINARY, {"positiveClass": "Spam"}
    yield MULTICLASS, {"classes": CLASSES}
    yield MULTICLASS, {"classes": [*CLASSES, "SPAM"], "metric_type": "f-score", "f_value": "0.5"}
    for metric in METRICS:
        yield BINARY, {"positiveClass": "Spam", "metricType": metric, "fValue": 2}
    for metric, averaging in product(METRICS, ("micro", "macro")):
        yield MULTICLASS, {"classes": CLASSES, "metricType": metric, "averaging": averaging}


def every_evaluator():
    """Each deterministic kind, with the score that the SDK gives a perfect set."""
    for by_line in (False, True):
        config = {"targetOutputKey": "text", "lineByLineEvaluator": by_line}
        for kind in ("exact-match", "json-similarity", "contains"):
            yield v1_evaluator(f"{kind} {by_line}", kind, **config), 1
        keys = {"targetOutputKey": "text", "lineByLineEvaluation": by_line}
        yield legacy_evaluator(f"legacy exact {by_line}", 1, **keys), 1 if by_line else 100
        yield legacy_evaluator(f"legacy json {by_line}", 6, **keys), 100
        csv = legacy_evaluator(f"legacy csv {by_line}", 10, targetSubOutputKey="b", **keys)
        yield csv, 1 if by_line else 100
    for kind in ("order", "args", "count", "output"):
        yield v1_evaluator(kind, f"tool-call-{kind}"), 1
    for at, (kind, config) in enumerate(classifiers()):
        yield v1_evaluator(f"class {at}", kind, targetOutputKey="label", **config), 1


def echo_case(number, labels, text, tools, ids):
    """Each evaluator reads its own keys of the criteria and ignores the others."""
    criteria = {
        "expectedOutput": {"text": "a,b\n1,2"},
        "expectedAgentBehavior": "",
        "searchText": "1,2",
        "expectedClass": labels[0],
        "toolCallsOrder": ["find", "send"],
        "toolCallsCount": {"find": ["=", 1], "send": ["=", 1]},
        "toolCalls": [{"name": name, "args": {"q": name}} for name in ("find", "send")],
        "toolOutputs": [{"name": name, "output": name} for name in ("find", "send")],
    }
    return {
        "id": f"case-{number}",
        "name": f"Case {number}",
        "inputs": {"tools": tools, "output": {"label": labels[1], "text": text}},
        "evaluationCriterias": dict.fromkeys(ids, criteria),
    }


def test_every_deterministic_evaluator_scores_the_set_as_the_sdk_does(project, cli):
    project.script(ECHO_AGENT)
    set_command(sys.executable, "-c", RECORDING_RUNNER, "eval")
    full_marks = {}
    for raw, highest in every_evaluator():
        full_marks[raw["id"]] = highest
        write_json(project.evaluators / f"{raw['id']}.json", raw)
    ids = list(full_marks)
    labels = ["spam spam", "SPAM ham", "spam news", "ham Spam", "ham ham", "ham ham", "news news"]
    texts = ["a,b\n1,2", "a,b\n1,3", "a,b\n9,2", "x,b\n1,2"]
    tools = [["find", "send"], ["find"], ["send", "find"]]
    cases = [
        echo_case(at, pair.split(), texts[at % 4], tools[at % 3], ids[:: 2 if at == 5 else 1])
        for at, pair in enumerate(labels)
    ]
    path = write_json(project.sets / "all.json", v1_set(*cases, evaluatorRefs=ids))
    code, out, err = cli("run", path, "--json")
    results = json.loads(out)
    assert ({case["error"] for case in results["cases"]}, code, err) == ({None}, 0, "")
    sdk = read_json(project.root / "sdk-scores.json")[1]
    sdk = {id: 100 * sdk[id] / full_marks[id] for id in ids}
    assert [id for id in ids if not 0 < sdk[id] < 100] == []
    assert {each["id"]: each["mean"] for each in results["evaluators"]} == pytest.approx(sdk)
    assert results["mean"] == pytest.approx(sum(sdk.values()) / len(sdk))
    first = {each["evaluator"]: each["score"] for each in results["cases"][0]["scores"]}
    assert first["legacy exact True"] == first["legacy csv True"] == 100


def test_an_agent_that_catches_no_spam_fails_the_minimum(project, cli):
    project.script(ECHO_AGENT)
    set_command(sys.executable, "-c", RECORDING_RUNNER, "eval")
    config = {"positiveClass": "spam", "metricType": "recall", "targetOutputKey": "label"}
    write_json(project.evaluators / "a.json", v1_evaluator("a", BINARY, **config))
    cases = [echo_case(at, ("ham" if at else "spam", "ham"), "", [], "a") for at in range(10)]
    path = write_json(project.sets / "spam.json", v1_set(*cases, evaluatorRefs=["a"]))
    code, out, err = cli("run", path, "--min-score", 80)
    assert read_json(project.root / "sdk-scores.json") == [0, {"a": 0}]
    assert code == 1 and "the mean, 0, is under --min-score 80" in err
    assert "a scores 0 for the set: its recall over 10 classified cases." in out


def test_each_metric_equals_the_sdks_for_random_predictions(tmp_path):
    from uipath.eval.models.models import EvaluationResultDto

    choices = random.Random(0).choices
    for kind, config in classifiers():
        path = write_json(tmp_path / "a.json", raw := v1_evaluator("a", kind, **config))
        metric, sdk = read_metric(Evaluator("a", path, raw)), sdk_evaluator(path)
        for size in range(40):
            pairs = [tuple(choices(["spam", "ham", "news"], k=2)) for _ in range(size // 4)]
            details = ({"expected": expected, "actual": actual} for expected, actual in pairs)
            rows = [EvaluationResultDto(score=0, details=each) for each in details]
            assert metric.score(pairs) == pytest.approx(sdk.reduce_scores(rows))


class History:
    """Results for a set of three cases, stored and shown as after a run."""

    def __init__(self, project, cli):
        self.project, self.cli = project, cli
        self.cases = [echo_case(at, ("spam", "spam"), "", [], "a") for at in range(3)]
        self.evaluator = v1_evaluator("a", "json-similarity")

    def _write(self, scores):
        write_json(self.project.evaluators / "a.json", self.evaluator)
        path = write_json(self.project.sets / "set.json", v1_set(*self.cases, evaluatorRefs=["a"]))
        entries = []
        for case, score in zip(self.cases, scores, strict=False):
            details = {"expected": "spam", "actual": "spam" if score else "ham"}
            row = {"evaluatorId": "a", "result": {"score": score, "details": details}}
            entry = {"evaluationName": case["name"], "evaluationRunResults": [row]}
            if score == "error":
                row["result"] = {"score": 0, "details": "Exception thrown by evaluator: no"}
            elif isinstance(score, str):  # the agent's status
                row["result"] = {"score": 0, "evaluationTime": None}
                entry["evaluationRunResults"] = [row] if score == "faulted" else []
                entry["agentExecutionOutput"] = {"result": {"status": score}}
            entries.append(entry)
        output = {"evaluationSetName": "Set", "evaluationSetResults": entries}
        return path, write_json(self.project.root / "out.json", output)

    def store(self, *scores):
        path, output = self._write(scores)
        document = Document.open(path)
        record_run(load_results(output.read_bytes(), document), document)

    def show(self, *scores, flags=()):
        return self.cli("results", *self._write(scores), *flags)

    def summary(self, *scores):
        return self.show(*scores)[1].splitlines()[-1]


@pytest.fixture
def history(project, cli):
    return History(project, cli)


def mean_row(out):
    return next(line.split() for line in out.splitlines() if line.endswith("(mean)"))


def test_the_change_says_how_many_cases_it_covers(history):
    history.store(0.1)
    out = history.show(0.6, 1, 0.8)[1]
    assert out.endswith("3 cases, mean 80, change +50 over 1 unedited case\n")
    assert mean_row(out) == ["80", "80", "(mean)"]
    history.store(0.6, 1, 0.8)
    assert history.summary(0.6, 1, 0.8).endswith("change 0 over 3 unedited cases")
    assert mean_row(history.show(0.3, 1, 0.8)[1]) == ["70", "-10", "70", "(mean)"]


def test_an_edited_case_cannot_hide_a_regression(history):
    history.store(0, 1, 1)
    history.cases[0]["inputs"] = {"easier": True}
    history.cases[1] |= {"name": "Renamed", "updatedAt": DATE}
    out = history.show(1, 0.9, 0.9)[1]
    assert out.endswith("mean 93.3, change -10 over 2 unedited cases\n")
    assert "(+100)" in out and "A change in brackets is not counted" in out
    results = json.loads(history.show(1, 0.9, 0.9, flags=["--json"])[1])
    assert (results["change"], results["compared"]) == (pytest.approx(-10), 2)
    found = [(case["previous"], case["comparable"]) for case in results["cases"]]
    assert found == [(0, False), (100, True), (100, True)]


def test_scores_from_an_edited_evaluator_are_not_compared(history):
    history.store(0, 0, 0)
    history.evaluator["description"] = "Only words"
    assert "change +100 over 3" in history.summary(1, 1, 1)
    history.evaluator["evaluatorConfig"]["targetOutputKey"] = "text"
    assert history.summary(1, 1, 1) == "3 cases, mean 100"


def test_a_custom_evaluators_code_counts_and_its_own_total_is_named(history):
    history.evaluator["evaluatorSchema"] = "file://own.py:Own"
    history.evaluator["evaluatorConfig"]["maxScore"] = 1
    (code := history.project.evaluators / "own.py").write_text("class Own: ...", "utf-8")
    history.store(0, 0, 0)
    _, out, err = history.show(1, 1, 1)
    assert "change +100 over 3" in out and err == ""
    code.write_text("class Own:\n    def reduce_scores(self, results): ...", "utf-8")
    _, out, err = history.show(1, 1, 1)
    assert out.endswith("mean 100\n") and "may differ from UiPath's score" in err


def test_the_change_in_a_classification_is_that_of_its_metric(history):
    history.evaluator = v1_evaluator("a", BINARY, positiveClass="spam", metricType="f-score")
    history.store(1, 0, 0)
    assert history.summary(1, 1, 0) == "3 cases, mean 80, change +30 over 3 unedited cases"


@pytest.mark.parametrize("failure", ["faulted", "error", "suspended"])
@pytest.mark.parametrize("kind", [BINARY, "json-similarity"])
def test_a_case_that_lacks_a_score_in_either_run_is_left_out_of_the_change(history, kind, failure):
    history.evaluator = v1_evaluator("a", kind, positiveClass="spam", metricType="recall")
    history.store(1, 0, failure)
    assert "change 0 over 2 unedited cases" in history.summary(1, 0, 1)
    history.store(1, 0, 1)
    summary = history.summary(1, failure, 1)
    assert summary.endswith("change 0 over 2 unedited cases (1 left out: not scored in both runs)")
    assert ("mean 100 (a covers only 2 of 3 cases)" in summary) == (kind == BINARY)


@pytest.mark.parametrize(
    "failure", ["raise ValueError('boom')", "return UiPathRuntimeResult(status='suspended')"]
)
def test_cases_that_stop_being_classified_are_no_gain_and_fail_the_minimum(project, cli, failure):
    config = {"positiveClass": "spam", "metricType": "recall", "targetOutputKey": "label"}
    write_json(project.evaluators / "a.json", v1_evaluator("a", BINARY, **config))
    cases = [echo_case(at, ("spam", "ham" if at else "spam"), "", [], "a") for at in range(2)]
    path = write_json(project.sets / "spam.json", v1_set(*cases, evaluatorRefs=["a"]))
    project.script(ECHO_AGENT)
    assert cli("run", path)[1].endswith("2 cases, mean 50\n")
    set_command(sys.executable, "-c", FAILING_RUNNER.format(failure), "eval")
    code, out, err = cli("run", path, "--min-score", 80)
    assert code == 1 and "could not be scored" in err
    assert "mean 100 (a covers only 1 of 2 cases)" in out and "change 0 over 1 unedited" in out


def test_runs_of_different_entry_points_are_not_compared(project, cli):
    project.script(ECHO_AGENT)
    write_json(project.root / "uipath.json", {"agents": dict.fromkeys("ab", "main.py:main")})
    write_json(project.evaluators / "a.json", v1_evaluator("a", "contains"))
    case = echo_case(0, ("", ""), "1,2", [], "a")
    path = write_json(project.sets / "set.json", v1_set(case, evaluatorRefs=["a"]))
    runs = [json.loads(cli("run", path, "--json", "--entrypoint", name)[1]) for name in "abb"]
    found = [(each["change"], each["cases"][0]["previous"]) for each in runs]
    assert found == [(None, None), (None, None), (0, 100)]


@pytest.mark.parametrize("config", ['{"agents": {"a": "m.py:a", "b": "m.py:b"}}', "{broken"])
def test_a_results_file_is_not_compared_if_its_entry_point_is_unknown(history, config):
    (history.project.root / "uipath.json").write_text(config, "utf-8")
    history.store(0, 0, 0)
    assert history.summary(1, 1, 1) == "3 cases, mean 100"


@pytest.mark.parametrize(
    "config", [{"metricType": "accuracy"}, {"fValue": "x"}, {"fValue": 1e200}, {"classes": [1]}]
)
def test_a_metric_that_cannot_be_computed_is_not_replaced_by_the_mean(history, config):
    history.evaluator = v1_evaluator("a", MULTICLASS, **{"classes": CLASSES, **config})
    code, out, err = history.show(1, 1, 1)
    assert (code, out) == (2, "") and "cannot compute" in err and "a.json" in err


@pytest.mark.parametrize(
    ("stored", "previous"),
    [
        ({"case-0#1": 40}, 40),
        ({"version": 3, "cases": {"case-0#1": {"score": 40}}}, None),
        ({"version": 2, "cases": {"case-0#1": {"score": "x"}}}, None),
        ([1], None),
    ],
)
def test_a_score_stored_in_another_format_is_never_counted_in_the_change(history, stored, previous):
    write_json(old_scores_file(history.project.sets / "set.json"), stored)
    results = json.loads(history.show(1, flags=["--json"])[1])
    assert (results["change"], results["cases"][0]["previous"]) == (None, previous)
