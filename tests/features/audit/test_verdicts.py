"""What an audit says about each kind of case. One start of the real runner scores them all."""

import json
import os
import subprocess
import sys

import pytest

from support.audits import FIND, REFUSAL, case, expects, reply, write_project
from support.model_server import ModelServer

CALLED = expects(reply("It has shipped.", FIND))
ORDER = {"toolCallsOrder": ["Find_Order"]}
URI = "urn:uipath:cas:file:orchestrator:00000000-0000-0000-0000-000000000001"


def legacy(output):
    return {"expectedOutput": output, "expectedAgentBehavior": ""}


SOUND = [
    case("exact", {"exact": expects(reply(REFUSAL, FIND))}),
    case("own output", {"exact": None}, expectedOutput={"a": 1}),
    case("other fields are free", {"exact-a": expects({"a": "yes", "b": "It is 5."})}),
    case("copies", {"exact-a": expects({"a": 1, "b": 0}), "exact-b": expects({"a": 0, "b": 2})}),
    case("number as text", {"similar": expects({"a": 8.0}), "exact-a": expects({"a": "8.0"})}),
    case("partial", {"exact": expects({"a": 1, "b": 2}), "similar": expects({"a": 1})}),
    case("class", {"class": {"expectedClass": "spam"}}),
    case("guarded", {"exact": expects({"a": "Hello"}), "lacks": {"searchText": "sorry"}}),
    case("forbidden", {"exact": expects({"a": 1}), "differs": expects({"a": 2})}),
    case("loose count", {"count": {"toolCallsCount": {"Find_Order": [">=", 1]}}}),
    case("loose order", {"order": ORDER}),
    case("subset", {"args": {"toolCalls": [{"name": "Find Order", "args": {"orderId": 1}}]}}),
    case("tool output", {"outputs": {"toolOutputs": [{"name": "Find_Order", "output": "7"}]}}),
    case("no calls", {"order": {"toolCallsOrder": []}}),
    case("judge cannot save it", {"exact": expects({"a": 1}), "judge": expects({"a": 1})}),
    case("custom cannot save it", {"exact": expects({"a": 1}), "custom": {}}),
    case(
        "simulated",
        {"exact": expects({"a": 1})},
        inputMockingStrategy={"prompt": "Make one up"},
        mockingStrategy={"type": "llm", "prompt": "Any", "toolsToSimulate": [{"name": "T"}]},
    ),
]
LENIENT = {
    ("partial-credit", "negation"): case("refund", {"similar": expects(reply(REFUSAL))}),
    ("unnoticed", "extra-call"): case("calls", {"similar": CALLED}),
    ("unnoticed", "negation"): case(
        "keyword", {"contains": {"searchText": "refund"}}, expectedOutput=reply(REFUSAL)
    ),
    ("missing-target", "empty"): case("target", {"legacy-a": legacy({"a": 1})}),
    ("unknown-target", "number"): case("wrong key", {"legacy-a": legacy({"b": 1})}),
}
CONTRADICTORY = {
    "contradiction": case(
        "two answers", {"exact": expects({"a": 1}), "similar": expects({"a": 2})}
    ),
    "tool-criteria": case("other tool", {"exact": CALLED, "order": {"toolCallsOrder": ["Other"]}}),
    "search-text": case("no keyword", {"exact": CALLED, "contains": {"searchText": "refund"}}),
    "evaluator-error": case("no field", {"exact-b": expects({"a": 1})}),
}
NOT_AUDITED = {
    "an LLM judge needs a model": case("judged", {"judge": expects({"a": 1})}),
    "custom code": case("own code", {"custom": {}}),
    "decide whether a wrong answer passes": case(
        "judge decides", {"legacy-a": legacy({"b": 1}), "judge": expects({"b": 1})}
    ),
    "no full expected answer": case("only a keyword", {"contains": {"searchText": "refund"}}),
    "full expected answer": case("only forbidden", {"differs": None}, expectedOutput={"a": 1}),
    "expected answer": case("expects nothing", {"similar": expects(reply(""))}),
    "plain text": case("text output", {"exact": expects("Paris")}),
    "attachment URI": case("file", {"exact-a": expects({"a": URI})}),
    "no evaluator scores": case("no criteria", {}),
    "UiPath refuses": case("invalid", {"exact": expects({"a": 1})}, inputs=None),
}
TOLERANT = [
    case("Dutch", {"similar": expects({"a": "Wij kunnen deze bestelling niet terugbetalen."})}),
    case("default criteria", {"default": None}),
]
UNLISTED_CALLS = case("unlisted", {"similar": expects(reply("Done")), "order": ORDER})


def files_in(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    root, home = tmp_path_factory.mktemp("my project"), tmp_path_factory.mktemp("home")
    tables = (LENIENT, CONTRADICTORY, NOT_AUDITED)
    listed = (case for table in tables for case in table.values())
    path = write_project(root, *SOUND, *TOLERANT, *listed, UNLISTED_CALLS)
    with ModelServer() as server:
        login = {"UIPATH_URL": server.url, "UIPATH_ACCESS_TOKEN": "x", "UIPATH_PROJECT_ID": "p"}
        (root / ".env").write_text("".join(f"{key}={text}\n" for key, text in login.items()))
        homes = {f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "STATE", "CACHE")}
        homes["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(home)
        before = files_in(root)
        done = subprocess.run(
            [sys.executable, "-m", "evalset", "audit", path, "--json"],
            capture_output=True,
            cwd=root,
            env=os.environ | login | homes,
        )
        assert (done.returncode, done.stderr) == (1, b"")
        return json.loads(done.stdout) | {
            "requests": server.requests,
            "is_unchanged": files_in(root) == before,
        }


def about(entries, case):
    return [each for each in entries if each["caseId"] == case["id"]]


def test_it_runs_no_code_of_the_project_writes_nothing_and_calls_nobody(audited):
    assert audited["is_unchanged"]
    assert audited["requests"] == []


@pytest.mark.parametrize("case", SOUND + TOLERANT, ids=lambda case: case["name"])
def test_a_sound_case_raises_no_alarm(audited, case):
    assert about(audited["findings"], case) + about(audited["notAudited"], case) == []


@pytest.mark.parametrize(("cause", "change"), LENIENT)
def test_a_lenient_case_is_found_with_its_cause(audited, cause, change):
    findings = about(audited["findings"], LENIENT[cause, change])
    assert {each["code"] for each in findings} == {"wrong-answer-passes"}
    assert (cause, change) in [(each["cause"], each["change"]) for each in findings]


@pytest.mark.parametrize("cause", CONTRADICTORY)
def test_a_contradictory_case_cannot_pass(audited, cause):
    [finding] = about(audited["findings"], CONTRADICTORY[cause])
    assert (finding["code"], finding["cause"]) == ("cannot-pass", cause)
    assert finding["score"] < 100


@pytest.mark.parametrize("reason", NOT_AUDITED)
def test_what_cannot_be_known_is_not_audited(audited, reason):
    [entry] = about(audited["notAudited"], NOT_AUDITED[reason])
    assert reason in entry["reason"]
    assert about(audited["findings"], NOT_AUDITED[reason]) == []


def test_a_near_miss_that_passes_is_pointed_out(audited):
    [warning] = [each for each in audited["sets"][0]["warnings"] if "small mistakes" in each]
    assert '2 cases ("Dutch", "default criteria")' in warning


def test_a_reply_that_lists_no_calls_does_not_contradict_tool_criteria(audited):
    assert "cannot-pass" not in [
        each["code"] for each in about(audited["findings"], UNLISTED_CALLS)
    ]


def test_the_json_has_the_answer_and_the_evaluators_that_did_not_run(audited):
    [granted] = [
        f for f in audited["findings"] if (f["case"], f["change"]) == ("refund", "negation")
    ]
    assert granted["answer"] == reply(REFUSAL.replace("can't", "can"))
    assert granted["file"].endswith("set.json")
    assert 99 < granted["score"] == pytest.approx(granted["scores"]["similar"])
    [totals] = audited["sets"]
    assert audited["version"] == 1
    assert [each["evaluator"] for each in totals["evaluatorsNotRun"]] == ["judge", "custom"]
    assert (totals["notAudited"], totals["suggestedPassScore"]) == (len(NOT_AUDITED), None)
