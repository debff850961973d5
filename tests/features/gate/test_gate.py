"""The gate from end to end, with the real `uipath eval`."""

import io
import json
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from evalset._cli.main import main
from support.agents import make_project
from support.files import (
    DATE,
    agent,
    legacy_case,
    legacy_set,
    read_json,
    v1_set,
    write_json,
)
from support.homes import use_private_home
from support.langgraph import GRAPH, REPLY

HOSTILE = "</failure>]]> <b>&amp; `x` ``` | # [a](b) @all \x1b[2J\x00\uffff\n# 見出し"
HOSTILE_AS_SHOWN = HOSTILE.replace("\x1b", "␛").replace("\x00", "␀").replace("\n", "↵")
HOSTILE_IN_XML = HOSTILE_AS_SHOWN.replace("\uffff", "\ufffd")
CAUSE = "expected: It has [-shipped-]."
# It answers from a file. A list of answers is given in turn, and a null is a crash.
AGENT = """
import json, os, pathlib

ANSWERS = json.loads(pathlib.Path("answers.json").read_text())

def main(input):
    prompt = input["messages"][-1]["contentParts"][0]["data"]["inline"]
    with open(f"{os.getpid()}.asked", "a+") as log:
        log.seek(0)
        turn = log.read().split().count(prompt)
        print(prompt, file=log)
    answers = ANSWERS.get(prompt, ["It has shipped."])
    part = {"mimeType": "text/markdown", "citations": []}
    part["data"] = {"inline": answers[turn % len(answers)] + ""}
    reply = {"role": "assistant", "contentParts": [part], "toolCalls": []}
    return {"uipath__agent_response_messages": [reply]}
"""
ORDER_ID = """
import os

def order_id(prompt):
    if prompt == "3" and not os.path.exists("asked"):
        os.mkdir("asked")
        return 3
    return 7 if prompt == "7" else 1042
"""


def twenty(response):
    return [legacy_case(None, f"{n}", response, id=f"{n}", name=f"Case {n}") for n in range(20)]


def junit_cases(path):
    return {case.get("name"): case for case in ElementTree.parse(path).iter("testcase")}


def failing(path):
    return [name for name, case in junit_cases(path).items() if case.find("failure") is not None]


def run_command(*words):
    """Like the `cli` fixture, which a fixture of module scope cannot use."""
    out = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True)
    err = io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = main([str(word) for word in words])
    return code, out.buffer.getvalue().decode(), err.getvalue()


def write_twenty_cases(project):
    project.script(AGENT)
    for path in project.sets.iterdir():
        path.unlink()
    cases = twenty([agent("It has shipped.")])
    cases[7]["name"] = HOSTILE
    del cases[9]["conversationalExpectedOutput"]
    write_json(project.legacy, legacy_set(*cases, evaluatorRefs=["exact-match", "json-similarity"]))


def run_gate_steps(project):
    """Save a baseline, break case 7, run the gate, read its results, and rerun what failed."""
    steps = SimpleNamespace(root=project.root)
    answers_file, results_file = project.root / "answers.json", project.root / "results.json"

    answers = {"1": ["It is lost."], "2": ["Wrong."], "4": [None]}
    write_json(answers_file, answers)
    save = shlex.split("run evaluations --repeat 3 --save-baseline baseline.json")
    steps.save = run_command(*save)
    steps.processes_to_save = len(list(project.root.glob("*.asked")))

    answers |= {"2": ["It has shipped."], "3": ["It has shipped.", "No idea."]}
    write_json(answers_file, answers | {"7": [f"It has {HOSTILE}."]})
    check = shlex.split("run evaluations --repeat 3 --baseline baseline.json --junit junit.xml")
    check += shlex.split("--markdown summary.md --json -o results.json")
    steps.check = run_command(*check)
    written = results_file.read_text("utf-8")
    [steps.results] = json.loads(written)["sets"]

    results_file.write_text(written, "utf-16")  # as PowerShell's > would have
    steps.read_as_text = run_command("results", project.legacy, "results.json")
    steps.read_as_json = run_command("results", project.legacy, "results.json", "--json")

    write_json(answers_file, answers)  # one run of the flaky case passes
    rerun = shlex.split("--failed --baseline baseline.json --json")
    steps.rerun = run_command("run", project.legacy, *rerun)
    return steps


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    """What each step of a gate without retries gave. The runs are slow, so tests share them."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        use_private_home(tmp_path_factory.mktemp("home"), monkeypatch)
        project = make_project(tmp_path_factory.mktemp("gate"), monkeypatch)
        monkeypatch.chdir(project.root)
        write_twenty_cases(project)
        return run_gate_steps(project)


def test_a_baseline_is_saved_with_its_known_failures(gate):
    code, _, err = gate.save
    assert code == 1 and "saved 20 cases of 1 set, with 3 known failures" in err  # for the crash


def test_all_cases_and_repeats_run_in_one_process(gate):
    assert gate.processes_to_save == 1


def test_a_case_with_no_expectation_has_no_score(gate):
    _, out, _ = gate.save
    assert re.search(r"\nno expectation +- +- +- +Case 9\n", out)
    assert "1 with no expectation (not in the mean)" in out
    unexpected = gate.results["cases"][9]
    assert (unexpected["grade"], unexpected["score"]) == ("no expectation", None)


def test_a_gate_without_retries_finds_one_regression_among_twenty(gate):
    code, _, err = gate.check
    results = gate.results
    assert code == 1 and results["mean"] > 80
    assert results["failures"] == [
        '1 case became flaky: "Case 3"',
        f'1 case regressed: "{HOSTILE}"',
    ]
    assert "1 case regressed" in err


def test_cases_are_tagged_with_how_they_compare_to_the_baseline(gate):
    results = gate.results
    assert {case["id"]: case["tags"] for case in results["cases"] if case["tags"]} == {
        "1": ["known failure"],
        "2": ["fixed"],
        "3": ["flaky"],
        "4": ["known failure"],
        "7": ["regressed"],
    }


def test_a_flaky_case_lists_its_runs_and_scores_their_mean(gate):
    flaky = gate.results["cases"][3]
    assert (flaky["flaky"], flaky["baseline"], flaky["runs"][::2]) == (True, 100, [100, 100])
    assert flaky["score"] == pytest.approx(sum(flaky["runs"]) / 3)


def test_the_junit_file_says_why_each_case_failed_or_was_skipped(gate):
    path = gate.root / "junit.xml"
    junit = junit_cases(path)
    assert len(junit) == 20 and set(failing(path)) == {HOSTILE_IN_XML, "Case 3"}
    failure = junit[HOSTILE_IN_XML].findtext("failure")
    assert f"{CAUSE}\n  actual: It has {{+{HOSTILE_IN_XML}+}}." in failure
    assert junit["Case 9"].find("skipped").get("message") == "no expectation"
    assert "flaky, passed 2 of 3 runs" in junit["Case 3"].find("failure").get("message")


def test_the_markdown_summary_shows_hostile_text_as_text(gate):
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    html = renderer.render((gate.root / "summary.md").read_text("utf-8"))
    page = ElementTree.fromstring(f"<body>{html}</body>".replace("\uffff", "\ufffd"))
    assert {each.tag for each in page.iter()} == {"body", "h1", "h2", "h3", "code", "pre"}
    assert page.findtext("h1") == "Evaluation gate: ✗ failed"
    assert "".join(page.find("h3").itertext()) == f"✗ {HOSTILE_IN_XML}"
    assert f"{CAUSE}\n+   actual: It has {{+{HOSTILE_IN_XML}+}}." in "".join(page.itertext())


def test_the_results_command_explains_the_verdicts_of_the_gate(gate):
    code, out, _ = gate.read_as_text
    assert code == 1 and "(regressed, passed 0 of 3 runs" in out and "Case 1 (known failure" in out
    assert "change 0" not in out and "since the baseline" in out
    assert CAUSE in out and "Case 3 (flaky, passed 2 of 3 runs: it dropped" in out
    assert "\x1b" not in out


def test_the_results_command_gives_the_same_json_as_the_gate(gate):
    results, again = gate.results, json.loads(gate.read_as_json[1])
    assert again["mean"] == results["mean"]
    for key in results["cases"][0].keys() - {"previous", "comparable"}:
        assert [case[key] for case in again["cases"]] == [case[key] for case in results["cases"]]


def test_only_the_failed_cases_run_again_and_known_failures_pass(gate):
    code, out, err = gate.rerun
    assert [case["id"] for case in json.loads(out)["cases"]] == ["1", "3", "4", "7"]
    assert (code, err) == (0, "Only 4 of 20 cases ran.\n")


@pytest.mark.slow
def test_a_langgraph_agent_that_calls_its_tool_wrongly_fails_the_gate(langgraph, cli):
    cases = twenty(REPLY)
    cases[1] = legacy_case(None, "1", [agent("It is lost.")], id="1", name="Case 1")
    cases[2] = legacy_case(None, "2", REPLY[-1:], id="2", name="Case 2")
    write_json(langgraph.legacy, read_json(langgraph.legacy) | {"evaluations": cases})
    baseline, junit = langgraph.root / "baseline.json", langgraph.root / "junit.xml"
    assert cli("run", langgraph.legacy, "--save-baseline", baseline)[0] == 0
    langgraph.script(ORDER_ID + GRAPH.replace('Id": 1042', 'Id": order_id(messages[-1].text)'))
    words = ("--baseline", baseline, "--repeat", 2, "--junit", junit)
    code, out, err = cli("run", langgraph.legacy, *words)
    assert code == 1 and err.endswith('1 case regressed: "Case 7"\n')
    assert set(failing(junit)) == {"Case 3", "Case 7"}
    assert 'tool calls were not checked in "Case 2", where' in err
    assert (
        "✗ Case 7 (regressed, passed 0 of 2 runs: it dropped by 100, from 100 to 0)\n"
        "  Same answer 0: the answer differs from the expected one\n"
        '  expected call: Find_Order  {"orderId": [-1042-]}\n'
        '    actual call: Find_Order  {"orderId": {+7+}}\n'
    ) in out
    assert "✗ Case 3 (flaky, passed 1 of 2 runs: it dropped by 50" in out
    assert "! Case 1 (known failure" in out


def test_a_legacy_evaluator_does_not_pass_a_field_that_is_missing(project, cli):
    project.script("def main(input):\n    return input['answer']\n")
    for name in ("exact-match", "json-similarity"):
        path = project.evaluators / f"{name}.json"
        write_json(path, read_json(path) | {"targetOutputKey": "tax.due"})
    right = {"tax": {"due": 40}}
    sides = {"Right": (right, right), "Dropped": ({"tax": {}}, right), "Typo": (right, {"tux": 1})}
    cases = [
        legacy_case(prompt=None, id=id, name=id, inputs={"answer": answer}, expectedOutput=expected)
        for id, (answer, expected) in sides.items()
    ]
    write_json(project.legacy, legacy_set(*cases, evaluatorRefs=["exact-match", "json-similarity"]))
    code, out, err = cli("run", project.legacy, "--min-case-score", 50, "--json")
    good, dropped, typo = json.loads(out)["cases"]
    assert (code, good["score"], dropped["score"], typo["grade"]) == (1, 100, 0, "no expectation")
    assert 'The answer has no "tax.due"' in dropped["scores"][0]["reason"]
    assert err.count('checks nothing in "Typo": it compares "tax.due"') == 2


def test_several_sets_run_without_judges_and_one_that_cannot_start_fails(project, cli):
    judge = {"id": "judge", "category": 1, "type": 5, "model": "same-as-agent", "prompt": ""}
    write_json(project.evaluators / "judge.json", judge | {"createdAt": DATE, "updatedAt": DATE})
    chat = read_json(project.v1)
    chat["evaluatorConfigs"] = ["judge", {"ref": "json-similarity", "weight": 2}]
    for case in chat["evaluations"]:
        case["evaluationCriterias"]["judge"] = case["evaluationCriterias"]["exact-match"]
    write_json(project.v1, chat)
    write_json(project.legacy, legacy_set(legacy_case(), evaluatorRefs=["absent"]))
    write_json(project.sets / "tool-calls.json", legacy_set(legacy_case(), evaluatorRefs=["judge"]))
    write_json(project.sets / "unused.json", v1_set())
    junit, trace, baseline = (project.root / "new folder" / name for name in ("j", "t", "b"))
    words = ["--no-judges", "--min-case-score", 85, "--junit", junit, "--save-baseline", baseline]
    words += ["--runner-arg", "--trace-file", "--runner-arg", trace, "--json"]
    code, out, err = cli("run", project.sets, project.v1, *words)
    chat, broken, judged, empty = json.loads(out)["sets"]
    assert code == 1 and [each["id"] for each in chat["evaluators"]] == ["json-similarity"]
    assert failing(junit) == ["Damaged item, with photo"]  # "Late order" scores 88
    assert "no evaluator file has the id 'absent'" in broken["failures"][0]
    assert junit_cases(junit)["One"].find("error").get("message") == broken["failures"][0]
    assert judged["notes"] == ["Not run: all its evaluators are left out."]
    assert empty["notes"] == ["Not run: the set has no cases."]
    assert "Evaluators left out: judge." in err and "2 of 4 sets failed" in err
    assert trace.exists() and not baseline.exists() and "not saved" in err
