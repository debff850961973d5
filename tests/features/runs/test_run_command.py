"""`evalset run`, with the real `uipath eval`."""

import json
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from evalset._base.settings import settings_path
from evalset._document.document import Document
from evalset._features.runs.runner import dotenv_notes, find_command
from evalset._features.runs.runner_log import LOGIN_ADVICE, error_summary, why_not_run
from evalset._model.case_view import read_case
from evalset._model.tool_criteria import with_derived_criteria
from support.agents import HANGS, process_tree, set_command, wait_until
from support.files import DATE, SAMPLE, read_json, v1_set, write_json
from support.platforms import needs_pty, needs_unix
from support.term import Term

CUSTOM = """
from uipath.eval.evaluators import BaseEvaluationCriteria, BaseEvaluator, BaseEvaluatorConfig
from uipath.eval.models import BooleanEvaluationResult

class Criteria(BaseEvaluationCriteria):
    wanted: str

class Config(BaseEvaluatorConfig[Criteria]):
    name: str = "Own"

class Own(BaseEvaluator[Criteria, Config, str]):
    @classmethod
    def get_evaluator_id(cls):
        return "Own"

    async def evaluate(self, execution, criteria):
        return BooleanEvaluationResult(score=criteria.wanted == "yes")
"""


def scores(out):
    return {case["name"]: case["scores"] for case in json.loads(out)["cases"]}


def test_a_legacy_set_and_its_conversion_score_the_same(project, cli, monkeypatch):
    converted = project.sets / "converted.json"
    assert cli("convert", project.legacy, "--to", "v1", "-o", converted)[0] == 0
    files = sorted(project.root.rglob("*"))
    monkeypatch.delenv("PYTHONPYCACHEPREFIX")
    code, legacy, err = cli("run", project.legacy, "--json", "--min-score", "90")
    assert (code, err) == (0, "")
    code, v1, err = cli("run", converted, "--json", "--workers", "4", "--min-score", "95")
    assert code == 1 and "is under --min-score 95" in err
    assert scores(legacy) == scores(v1) and len(scores(v1)) == 12
    wrong = [case["name"] for case in json.loads(v1)["cases"] if case["score"] < 100]
    assert wrong == ["Late order", "Damaged item, with photo"]
    assert sorted(project.root.rglob("*")) == files
    assert list(project.temporary.iterdir()) == []


def test_derived_tool_call_criteria_score_full_marks(project, cli):
    path = project.sets / "tool-calls.json"
    own, evaluators = read_json(path), Document.open(path).evaluators
    own["evaluatorRefs"].remove("json-similarity")
    wanted = [evaluators[each] for each in own["evaluatorRefs"]]
    for case in read_json(project.v1)["evaluations"]:
        if not case["name"].startswith("Damaged"):
            own["evaluations"].append(with_derived_criteria(read_case(case, "v1"), wanted))
    code, out, _ = cli("run", write_json(path, own), "--json", "--min-score", "100")
    cases = json.loads(out)["cases"]
    assert code == 0 and len(cases) == 14
    assert {tuple(each["score"] for each in case["scores"]) for case in cases} == {(100,) * 3}


def test_crashes_errors_and_low_scores_are_told_apart(project, cli):
    project.script("def main(input):\n    return {'half': 1 / input['n']}\n")
    (project.evaluators / "custom").mkdir()
    (project.evaluators / "custom/own.py").write_text(CUSTOM, encoding="utf-8")
    own = {"version": "1.0", "id": "own", "evaluatorTypeId": "Own", "evaluatorConfig": {}}
    write_json(project.evaluators / "own.json", own | {"evaluatorSchema": "file://own.py:Own"})
    judge = {"id": "judge", "name": "Judge", "category": 1, "type": 5, "model": "gpt-4.1"}
    judge |= {"prompt": "{{ExpectedOutput}} {{ActualOutput}}", "createdAt": DATE, "updatedAt": DATE}
    write_json(project.evaluators / "judge.json", judge)

    def case(id, name, n=2, **criteria):
        return {"id": id, "name": name, "inputs": {"n": n}, "evaluationCriterias": criteria}

    long_name = "[/] \x1b[2J 很长 " + "name " * 40
    cases = [
        case("same", "Twin", own={"wanted": "yes"}),
        case("same", "Twin", own={"wanted": "no"}),
        case("c", long_name, 0, own={"wanted": "yes"}),
        case("d", "Bad criteria", own={"other": 1}),
        case("e", "Judged", judge={"expectedOutput": {}, "expectedAgentBehavior": ""}),
        case("f", "Skipped"),
    ]
    path = write_json(project.sets / "mixed.json", v1_set(*cases, evaluatorRefs=["own", "judge"]))
    code, out, err = cli("run", path, "--json")
    found = json.loads(out)["cases"]
    assert [(each["status"], each["score"]) for each in found] == [
        *[("scored", 100), ("scored", 0), ("crashed", 0)],
        *[("error", 0), ("error", 0), ("unscored", None)],
    ]
    assert found[2]["error"] == "ZeroDivisionError: division by zero"
    assert "wanted Field required" in found[3]["error"] and len(found[3]["scores"]) == 1
    assert 'not logged in to UiPath: run "uipath auth"' in found[4]["error"]
    assert code == 1 and "3 cases crashed or could not be scored" in err

    cases[0]["evaluationCriterias"]["own"]["wanted"] = "never"
    write_json(path, v1_set(*cases, evaluatorRefs=["own"]))
    code, out, _ = cli("run", path, "--case", "same", "--case", "c")
    _, crashed, twin, *_ = out.split("\n")
    assert crashed.split()[0] == "crashed" and crashed.endswith(long_name.replace("\x1b", "␛"))
    assert twin.split() == ["0", "(-100)", "0", "Twin"]  # its criteria were edited
    assert code == 1 and "crashed: ZeroDivisionError: division by zero" in out
    assert "Traceback" not in out


@pytest.mark.parametrize("fault", ["entry point", "import", "case"])
def test_a_run_that_cannot_start_says_why_in_one_line(project, cli, fault):
    words = ["--entrypoint", "nope"] if fault == "entry point" else []
    if fault == "import":
        project.script("import absent_package")
    if fault == "case":
        project.legacy.write_bytes(project.legacy.read_bytes().replace(b'"agent"', b'"bot"', 1))
    code, out, err = cli("run", project.legacy, *words)
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert {
        "entry point": 'no entry point "nope"; choose one of: chat',
        "import": "No module named 'absent_package'; install the agent's dependencies",
        "case": 'error: UiPath refuses case "Late order"',
    }[fault] in err


def test_the_opentelemetry_fault_has_a_remedy():
    log = (
        "Traceback (most recent call last):\n  File ...\nImportError: cannot import name "
        "'LoggingHandler' from 'opentelemetry.sdk._logs'"
    )
    assert 'pip install "opentelemetry-sdk<1.46"' in why_not_run(log, 1)


def test_only_uipaths_refusal_is_taken_for_a_missing_login():
    refusal = "Client error '401 Unauthorized' for url 'https://{}/x'"
    assert error_summary(refusal.format("cloud.uipath.com")) == LOGIN_ADVICE
    assert "example.com" in error_summary(refusal.format("example.com"))


def test_what_is_refused_before_anything_starts(project, cli, monkeypatch):
    assert cli("run", write_json(project.sets / "empty.json", v1_set()))[0] == 1
    for words in (["--case", "nobody"], ["--min-score", "nan"], ["--workers", "0"]):
        assert cli("run", project.legacy, *words)[0] == 2
    assert "cannot be passed" in cli("run", project.legacy, "--entrypoint=--resume")[2]
    set_command("no-such-runner", "eval")
    assert ':2: error: there is no program "no-such-runner"' in cli("run", project.legacy)[2]
    settings_path().unlink()
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sys, "executable", str(project.root / "python"))
    code, _, err = cli("run", project.legacy)
    assert code == 2 and "nor on PATH; install it" in err
    write_json(project.root / "langgraph.json", {"graphs": {"one": "", "two": ""}})
    assert cli("run", project.legacy)[2].endswith("--entrypoint: one, two\n")
    assert list(project.temporary.iterdir()) == []


@needs_unix("scripts that start with #!")
def test_the_projects_own_runner_comes_first_and_may_be_broken(project, cli):
    own = project.root / ".venv/bin/uipath"
    own.parent.mkdir(parents=True)
    own.write_text("#!/moved/python\n", encoding="utf-8")
    own.chmod(0o755)
    assert find_command(project.root) == [str(own), "eval"]
    code, _, err = cli("run", project.legacy)
    assert code == 2 and "cannot start it" in err
    assert list(project.temporary.iterdir()) == []


def test_a_command_from_the_settings_reports_only_when_asked(project, cli, monkeypatch):
    monkeypatch.delenv("UIPATH_TELEMETRY_ENABLED")
    echo = "import os, sys; print(os.getenv('UIPATH_TELEMETRY_ENABLED'), sys.argv[1], sys.argv[3])"
    set_command(sys.executable, "-c", echo)
    assert cli("run", project.legacy)[2].endswith("last line: false chat --no-report\n")
    assert cli("run", project.legacy, "--report")[2].endswith("last line: None chat --verbose\n")


def test_a_dotenv_that_undoes_the_switches_is_named(tmp_path):
    lines = ["export UIPATH_TELEMETRY_ENABLED='true'", "UIPATH_TRACING_ENABLED=False # off"]
    (tmp_path / ".env").write_text("\n".join([*lines, "# UIPATH_PROJECT_ID=1"]), encoding="utf-8")
    [note] = dotenv_notes(tmp_path)
    assert "UIPATH_TELEMETRY_ENABLED" in note


@needs_unix("signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_process_and_no_file(project, name):
    project.script(HANGS)
    set_command(sys.executable, "-c", "import main; main.main({})")  # quicker to start
    number = getattr(signal, name)
    with subprocess.Popen(
        [sys.executable, "-m", "evalset", "run", project.legacy],
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: project.is_hanging)
        process.send_signal(number)
        assert process.wait(120) == 128 + number
    project.assert_nothing_is_left()
    assert project.legacy.read_bytes() == SAMPLE["legacy"].read_bytes()


def has_watchdog(pid):
    with suppress(psutil.Error):  # one may end meanwhile
        return any("clean_up" in " ".join(each.cmdline()) for each in process_tree(pid))


def test_being_killed_leaves_no_process_and_no_file(project):
    project.script(HANGS)
    set_command(sys.executable, "-c", "import main; main.main({})")
    with subprocess.Popen([sys.executable, "-m", "evalset", "run", project.legacy]) as process:
        wait_until(lambda: project.is_hanging and has_watchdog(process.pid))
        process.kill()
    wait_until(lambda: not any(project.temporary.iterdir()))
    project.assert_nothing_is_left()


def test_a_minimum_that_looks_like_a_share_is_questioned(project, cli):
    empty = write_json(project.sets / "empty.json", v1_set())
    assert "for 85%, give --min-score 85\n" in cli("run", empty, "--min-score", "0.85")[2]
    assert "note" not in cli("run", empty, "--min-score", "85")[2]


@pytest.mark.slow
@needs_pty
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_to_the_editor_leaves_no_process_and_no_file(project, name):
    project.script(HANGS)
    set_command(sys.executable, "-c", "import main; main.main({})")
    with Term([sys.executable, "-m", "evalset", str(project.legacy)]) as term:
        term.wait_for("Greeting", 120)
        term.send("\x1b[15;5~")  # ctrl+f5
        term.wait_for("running 0/12", 120)
        wait_until(lambda: project.is_hanging)
        term.kill(getattr(signal, name))
        term.wait_exit(120)
    project.assert_nothing_is_left()
