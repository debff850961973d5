"""Agents that hang, take the runner down or leave processes behind, with the real runner."""

import json
import runpy
import sys
import xml.etree.ElementTree as ElementTree
from types import SimpleNamespace

import pytest

from evalset._features.runs import run as run_module
from evalset._features.runs.runner import IN_RUNNER, Runner
from support.agents import is_gone, set_command, wait_until
from support.files import v1_set, write_json
from support.platforms import needs_unix

AGENT = """
import asyncio, os, subprocess, sys, threading, time

async def main(input):
    with open("calls", "a") as calls:
        print(input["act"], file=calls)
    if input["act"] == "block":
        time.sleep(300)
    elif input["act"] == "wait":
        await asyncio.sleep(300)
    elif input["act"] == "slow":
        await asyncio.sleep(0.3)
    elif input["act"] == "die":
        os._exit(7)
    elif input["act"] == "thread":
        threading.Thread(target=time.sleep, args=[300]).start()
    elif input["act"] == "daemon":
        sleep = [sys.executable, "-c", "import time; time.sleep(300)"]
        with open("pid", "w") as file:
            print(subprocess.Popen(sleep, start_new_session=True).pid, file=file)
    elif input["act"] == "server":
        with open("pid", "w") as file:
            server = subprocess.Popen(["/bin/sleep", "300"], start_new_session=True, env={})
            print(server.pid, file=file)
        await asyncio.sleep(1.5)
    return {"done": True}
"""
TIMEOUT = 3


@pytest.fixture
def run(project, cli):
    project.script(AGENT)

    def run_acts(acts, *flags):
        criteria = {"json-similarity": {"expectedOutput": {"done": True}}}
        cases = [
            {"id": f"c{at}", "name": act, "inputs": {"act": act}, "evaluationCriterias": criteria}
            for at, act in enumerate(acts.split())
        ]
        value = v1_set(*cases, evaluatorRefs=["json-similarity"])
        for case in cases:
            case["evaluationCriterias"]["json-similarity"]["expectedAgentBehavior"] = ""
        code, out, err = cli("run", write_json(project.sets / "set.json", value), "--json", *flags)
        return code, json.loads(out) if out else err

    return run_acts


def statuses(results):
    return [case["status"] for case in results["cases"]]


def calls(project):
    return (project.root / "calls").read_text("utf-8").split()


@pytest.mark.parametrize("act", ["block", "wait"])
def test_a_hanging_case_crashes_and_the_others_run_once(run, project, act):
    junit = project.root / "junit.xml"
    code, results = run(f"first {act} last", "--timeout", TIMEOUT, "--junit", junit)
    assert (code, statuses(results)) == (1, ["scored", "crashed", "scored"])
    assert results["cases"][1]["error"] == f"timed out after {TIMEOUT} s (--timeout)"
    assert results["mean"] == pytest.approx(200 / 3)
    assert calls(project) == ["first", act, "last"]
    assert ElementTree.parse(junit).getroot().get("failures") == "1"


@pytest.mark.slow
def test_a_case_that_blocks_other_workers_is_the_only_one_blamed(run):
    _, results = run("slow block last", "--timeout", TIMEOUT, "--workers", 2)
    assert statuses(results) == ["scored", "crashed", "scored"]


@pytest.mark.slow
@pytest.mark.usefixtures("cold_start")
def test_the_timeout_works_with_a_command_from_the_settings(run, project):
    set_command(sys.executable, "-c", "from uipath._cli import cli; cli()", "eval")
    _, results = run("first block", "--timeout", TIMEOUT)
    assert statuses(results) == ["scored", "crashed"] and calls(project) == ["first", "block"]


def test_an_agent_that_hangs_on_import_fails_the_run(run, project, monkeypatch):
    project.script("import time; time.sleep(300)")
    monkeypatch.setattr(run_module, "STARTUP_SECONDS", 0)
    code, error = run("first", "--timeout", 0.5)
    assert code == 1 and "made no progress for 0.5 s" in error


def test_a_case_that_takes_the_runner_down_loses_no_other_result(run, project):
    code, results = run("first die last")
    assert (code, statuses(results)) == (1, ["scored", "crashed", "scored"])
    assert results["cases"][1]["error"] == "the runner exited with code 7 during this case"
    assert calls(project) == ["first", "die", "last"]


def test_a_runner_that_has_written_its_results_need_not_exit(run):
    code, results = run("thread")
    assert (code, statuses(results)) == (0, ["scored"])


@needs_unix("sessions")
@pytest.mark.parametrize("act", ["daemon", "server"])
def test_a_child_in_its_own_session_ends_with_a_normal_run(run, project, act):
    assert run(act)[0] == 0
    pid = int((project.root / "pid").read_text("utf-8"))
    wait_until(lambda: is_gone(pid))


@pytest.mark.usefixtures("cold_start")
def test_an_sdk_that_the_launcher_cannot_load_runs_as_plain_uipath(run, tmp_path, monkeypatch):
    record = tmp_path / "packages/uipath-9.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: uipath\nVersion: 9.0\n", "utf-8")
    (record / "entry_points.txt").write_text("[console_scripts]\nuipath = moved:cli\n", "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(record.parent))
    plain_starts = []
    monkeypatch.setattr(
        Runner, "plain_environment", lambda self: plain_starts.append(1) or self.environment
    )
    code, results = run("first")
    assert (code, statuses(results), plain_starts) == (0, ["scored"], [1])


def test_an_sdk_whose_methods_have_another_form_is_left_alone():
    class Runtime:
        def _execute_eval(self):
            return "ran"

        async def run_evaluator(self): ...

    record_cases = runpy.run_path(str(IN_RUNNER / "sitecustomize.py"))["record_cases"]
    record_cases(SimpleNamespace(UiPathEvalRuntime=Runtime))
    assert Runtime()._execute_eval() == "ran"


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf", "soon"])
def test_a_timeout_must_be_a_positive_number(run, seconds):
    code, error = run("first", f"--timeout={seconds}")
    assert code == 2 and "number of seconds" in error
