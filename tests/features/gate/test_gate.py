"""The gate from end to end, with the real `uipath eval`."""

import json
import re
import shlex
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from support.files import (
    DATE,
    agent,
    legacy_case,
    legacy_set,
    read_json,
    v1_set,
    write_json,
)
from support.langgraph import GRAPH, REPLY

HOSTILE = "</failure>]]> <b>&amp; `x` ``` | # [a](b) @all \x1b[2J\x00\uffff\n# 見出し"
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


def test_a_gate_without_retries_finds_one_regression_among_twenty(project, cli, monkeypatch):
    save = shlex.split("run evaluations --repeat 3 --save-baseline baseline.json")
    check = shlex.split("run evaluations --repeat 3 --baseline baseline.json --junit junit.xml")
    check += shlex.split("--markdown summary.md --json -o results.json")
    examine = ["results", project.legacy, "results.json"]
    monkeypatch.chdir(project.root)
    project.script(AGENT)
    for path in project.sets.iterdir():
        path.unlink()
    cases = twenty([agent("It has shipped.")])
    cases[7]["name"] = HOSTILE
    del cases[9]["conversationalExpectedOutput"]
    write_json(project.legacy, legacy_set(*cases, evaluatorRefs=["exact-match", "json-similarity"]))
    answers = {"1": ["It is lost."], "2": ["Wrong."], "4": [None]}
    write_json(project.root / "answers.json", answers)
    code, out, err = cli(*save)
    assert code == 1 and "saved 20 cases of 1 set, with 3 known failures" in err  # for the crash
    assert re.search(r"\nno expectation +- +- +- +Case 9\n", out)
    assert "1 with no expectation (not in the mean)" in out
    assert len(list(project.root.glob("*.asked"))) == 1  # one process

    answers |= {"2": ["It has shipped."], "3": ["It has shipped.", "No idea."]}
    write_json(project.root / "answers.json", answers | {"7": [f"It has {HOSTILE}."]})
    code, _, err = cli(*check)
    out = (project.root / check[-1]).read_text("utf-8")
    (project.root / check[-1]).write_text(out, "utf-16")  # as PowerShell's > would have
    [results] = json.loads(out)["sets"]
    assert code == 1 and results["mean"] > 80
    assert results["failures"] == [
        '1 case became flaky: "Case 3"',
        f'1 case regressed: "{HOSTILE}"',
    ]
    assert "1 case regressed" in err
    assert {case["id"]: case["tags"] for case in results["cases"] if case["tags"]} == {
        "1": ["known failure"],
        "2": ["fixed"],
        "3": ["flaky"],
        "4": ["known failure"],
        "7": ["regressed"],
    }
    flaky, unexpected = results["cases"][3], results["cases"][9]
    assert (flaky["flaky"], flaky["baseline"], flaky["runs"][::2]) == (True, 100, [100, 100])
    assert flaky["score"] == pytest.approx(sum(flaky["runs"]) / 3)
    assert (unexpected["grade"], unexpected["score"]) == ("no expectation", None)

    shown = HOSTILE.replace("\x1b", "␛").replace("\x00", "␀").replace("\n", "↵")
    cause = "expected: It has [-shipped-]."
    in_xml, junit = shown.replace("\uffff", "\ufffd"), junit_cases("junit.xml")
    assert len(junit) == 20 and set(failing("junit.xml")) == {in_xml, "Case 3"}
    assert f"{cause}\n  actual: It has {{+{in_xml}+}}." in junit[in_xml].findtext("failure")
    assert junit["Case 9"].find("skipped").get("message") == "no expectation"
    assert "flaky, passed 2 of 3 runs" in junit["Case 3"].find("failure").get("message")

    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    html = renderer.render((project.root / "summary.md").read_text("utf-8"))
    page = ElementTree.fromstring(f"<body>{html}</body>".replace("\uffff", "\ufffd"))
    assert {each.tag for each in page.iter()} == {"body", "h1", "h2", "h3", "code", "pre"}
    assert page.findtext("h1") == "Evaluation gate: ✗ failed"
    assert "".join(page.find("h3").itertext()) == f"✗ {in_xml}"
    assert f"{cause}\n+   actual: It has {{+{in_xml}+}}." in "".join(page.itertext())

    code, out, _ = cli(*examine)
    assert code == 1 and "(regressed, passed 0 of 3 runs" in out and "Case 1 (known failure" in out
    assert "change 0" not in out and "since the baseline" in out
    assert cause in out and "Case 3 (flaky, passed 2 of 3 runs: it dropped" in out
    assert "\x1b" not in out
    again = json.loads(cli(*examine, "--json")[1])
    assert again["mean"] == results["mean"]
    for key in results["cases"][0].keys() - {"previous", "comparable"}:
        assert [case[key] for case in again["cases"]] == [case[key] for case in results["cases"]]

    write_json(project.root / "answers.json", answers)  # one run of the flaky case passes
    code, out, err = cli("run", project.legacy, "--failed", "--baseline", "baseline.json", "--json")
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
