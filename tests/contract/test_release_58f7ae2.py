"""What release 58f7ae2 stored and printed about runs must keep working.

That release wrote the files in fixtures/58f7ae2; only the paths in tracebacks were shortened. The
project's agent passes one case, fails one, crashes on one, and passes one every other time. These
tests use the command line and the editor alone, so that they outlive any private module.
"""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from platformdirs import user_cache_path, user_config_path, user_state_path

from support.files import SAMPLE, read_json, write_json
from support.json_fields import fields

FIXTURES = Path(__file__).parent / "fixtures" / "58f7ae2"
SET = "evaluations/eval-sets/shop.json"
SCORES = {"Passing": 100, "Failing": 0, "Flaky": 50, "Crashing": 0}
RUN_FIELDS = """
    version file setId setName mean change compared failures notes removed
    evaluators[].id evaluators[].name evaluators[].mean evaluators[].metric evaluators[].scale
    cases[].id cases[].name cases[].status cases[].grade cases[].score cases[].runs cases[].flaky
    cases[].baseline cases[].tags cases[].failure cases[].previous cases[].comparable
    cases[].error cases[].fullError cases[].output cases[].calls cases[].passScore
    cases[].entryPoint cases[].fingerprint
    cases[].scores[].evaluator cases[].scores[].name cases[].scores[].score cases[].scores[].reason
    cases[].repeats[].status cases[].repeats[].error cases[].repeats[].fullError
    cases[].repeats[].scores[].evaluator cases[].repeats[].scores[].name
    cases[].repeats[].scores[].score cases[].repeats[].scores[].reason
"""
CALL_FIELDS = (
    "cases[].calls[].name cases[].calls[].arguments cases[].calls[].result cases[].calls[].isError"
)
AUDIT_FIELDS = """
    version findings[].file findings[].case findings[].caseId findings[].code findings[].answer
    findings[].toolCalls findings[].change findings[].score findings[].scores findings[].cause
    findings[].remedy notAudited[].file notAudited[].case notAudited[].caseId notAudited[].reason
    sets[].file sets[].verdict sets[].passScore sets[].suggestedPassScore sets[].audited
    sets[].notAudited sets[].wrongAnswers sets[].caught sets[].undecided sets[].warnings
    sets[].evaluatorsNotRun[].evaluator sets[].evaluatorsNotRun[].reason
    sets[].evaluatorsNotRun[].cases
"""


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A copy of the released project, which is also the working folder."""
    root = shutil.copytree(FIXTURES / "project", tmp_path / "shop")
    monkeypatch.chdir(root)
    return root


def install_history(shop):
    name = hashlib.sha256(os.fsencode(os.path.realpath(shop / SET))).hexdigest()[:32]
    cache = user_cache_path("evalset", appauthor=False)
    shutil.copytree(FIXTURES / "history", cache / "runs" / name)


def install(name, folder):
    folder.mkdir(parents=True)
    shutil.copy(FIXTURES / name, folder)


def by_case(report, field):
    return {case["name"]: case[field] for case in report["cases"]}


def missing(released, report):
    return set(released.split()) - fields(report)


def test_an_unchanged_agent_passes_against_a_baseline_of_version_1(cli, shop):
    words = ("--repeat", 2, "--baseline", "baseline.json", "--json")
    code, out, _ = cli("run", "evaluations", *words)
    (report,) = json.loads(out)["sets"]
    assert code == 0
    assert not missing(RUN_FIELDS, report)
    assert by_case(report, "baseline") == SCORES
    assert by_case(report, "tags") == {
        "Passing": [],
        "Failing": ["known failure"],
        "Flaky": ["flaky"],
        "Crashing": ["known failure"],
    }


def test_a_regression_fails_against_a_baseline_of_version_1(cli, shop):
    source = (shop / "main.py").read_text("utf-8")
    (shop / "main.py").write_text(source.replace("Hello.", "Go away."), "utf-8")
    code, out, _ = cli("run", SET, "--case", "Passing", "--baseline", "baseline.json", "--json")
    assert code == 1
    assert by_case(json.loads(out), "tags") == {"Passing": ["regressed"]}


def test_a_results_file_keeps_its_verdicts(cli, shop):
    code, out, _ = cli("results", SET, "results.json", "--json")
    report, released = json.loads(out), read_json(shop / "results.json")
    assert code == 0
    assert not missing(RUN_FIELDS, report)
    assert report["mean"] == 37.5
    for field in ("status", "grade", "score", "runs", "baseline", "tags", "error", "output"):
        assert by_case(report, field) == by_case(released, field)


def test_a_results_file_keeps_its_tool_calls(cli, shop):
    released = read_json(shop / "results.json")
    call = {"name": "find", "arguments": {"id": 7}, "result": "found", "isError": False}
    released["cases"][0]["calls"] = [call]
    write_json(shop / "results.json", released)
    report = json.loads(cli("results", SET, "results.json", "--json")[1])
    assert not missing(CALL_FIELDS, report)
    assert by_case(report, "calls")["Passing"] == [call]


def test_the_history_gives_the_failures_and_their_previous_scores(cli, shop):
    install_history(shop)
    code, out, _ = cli("run", SET, "--failed", "--json")
    report = json.loads(out)
    assert code == 1
    assert by_case(report, "previous") == {"Failing": 0, "Flaky": 50, "Crashing": 0}
    assert by_case(report, "comparable")["Failing"]


async def test_the_editor_shows_the_last_results_of_the_history(editor, shop):
    install_history(shop)
    async with editor(shop / SET, case="Failing") as ui:
        await ui.shows("3 failing")
        await ui.shows("At ten.")
        assert "stale" not in await ui.screen()


def test_same_answer_is_still_known(cli, shop):
    assert cli("check", "--strict", SET)[0] == 0
    code, out, _ = cli("audit", SET, "--case", "Passing", "--json")
    (audited,) = json.loads(out)["sets"]
    assert (code, audited["verdict"], audited["evaluatorsNotRun"]) == (0, "sound", [])


def test_the_fields_of_an_audit(cli, shop):
    for name, kind, config in (
        ("similar", "uipath-json-similarity", {}),
        ("judge", "uipath-llm-judge-output-semantic-similarity", {"model": "m"}),
    ):
        evaluator = {"version": "1.0", "id": name, "description": "", "evaluatorTypeId": kind}
        evaluator["evaluatorConfig"] = {"name": name, **config}
        write_json(shop / f"evaluations/evaluators/{name}.json", evaluator)
    value = read_json(shop / SET)
    value["evaluatorRefs"] = ["similar", "judge"]
    first, second, third = value["evaluations"] = value["evaluations"][:3]
    for case, names in ((first, ["similar"]), (second, ["judge"]), (third, ["similar", "judge"])):
        expected = case["evaluationCriterias"]["same-answer"]
        case["evaluationCriterias"] = dict.fromkeys(names, expected)
    write_json(shop / SET, value)
    code, out, _ = cli("audit", SET, "--pass-score", 30, "--json")
    assert code == 1
    assert not missing(AUDIT_FIELDS, json.loads(out))


async def test_settings_with_every_action_name(editor):
    install("settings.toml", user_config_path("evalset", appauthor=False))
    async with editor(SAMPLE["legacy"]) as ui:
        assert ui.app.theme == "textual-light"
        assert "default settings" not in await ui.screen()
        await ui.press("f10", "f11")
    assert len(ui.saved["evaluations"]) == 11


def test_settings_with_every_check_code(cli, tmp_path):
    faulty = write_json(tmp_path / "set.json", {"id": 1, "evaluations": [{}]})
    install("settings.toml", user_config_path("evalset", appauthor=False))
    assert cli("check", "--strict", faulty)[0] == 0


def test_settings_name_the_model(cli, shop, monkeypatch):
    monkeypatch.setenv("LOCAL_MODEL_KEY", "key")
    install("settings.toml", user_config_path("evalset", appauthor=False))
    code, out, err = cli("generate", SET, "--dry-run")
    assert code == 0
    assert "http://127.0.0.1:8080/v1" in out + err
    assert "local-model" in out + err


async def test_recent_commands(editor):
    install("recent-commands.json", user_state_path("evalset", appauthor=False))
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("ctrl+p")
        assert re.search("Recent.*\n.*Duplicate", await ui.screen())
