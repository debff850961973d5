"""`evalset run --judge-model`, with the real runner and a scripted model on loopback."""

import json
import sys
import time
from functools import partial

import pytest

from evalset._document.document import Document
from evalset._features.runs.plan import RunFilter, make_plans
from evalset._features.runs.run import Run
from support.agents import set_command
from support.files import read_json, write_settings
from support.judges import (
    BEHAVIOR,
    LEGACY_JUDGES,
    SIMULATED_TOOL,
    V1_JUDGES,
    scripted_judge,
    write_legacy_project,
    write_v1_project,
)
from support.model_server import ModelServer, failure, tool_call

MINE = ("--judge-model", "mine")
FORGIVING_TOOL = """
async def weather(city, tool=weather):
    try:
        return await tool(city)
    except Exception:
        return "unknown"
"""


@pytest.fixture
def server(model_server):
    model_server.replies = [scripted_judge]
    return model_server


@pytest.fixture
def run(cli):
    """Gives the exit code, the result of the only case, and standard error."""

    def run_case(path, *flags):
        code, out, err = cli("run", path, "--json", *flags)
        assert out, err
        return code, json.loads(out)["cases"][0], err

    return run_case


def judged(case):
    return {each["evaluator"]: (each["score"], each.get("judgeModel")) for each in case["scores"]}


def test_every_v1_judge_and_both_simulations_use_the_model(run, server, tmp_path, cold_start):
    simulation = {"mockingStrategy": SIMULATED_TOOL, "inputMockingStrategy": {"prompt": "A city."}}
    code, case, err = run(write_v1_project(tmp_path, V1_JUDGES, **simulation), *MINE)
    assert code == 0 and case["output"] == {"answer": "It is sunny in Lima."}
    assert judged(case) == dict.fromkeys(V1_JUDGES, (80, "mine"))
    assert "used mine at 127.0.0.1" in err and "6 calls" in err
    assert {request.body["model"] for request in server.requests} == {"mine"}


def test_legacy_judges_and_simulations_use_the_model_of_the_settings(run, server, tmp_path):
    write_settings('[llm]\njudge_model = "mine"')
    simulation = {"simulateTools": True, "toolsToSimulate": [{"name": "weather"}]}
    simulation |= {"simulateInput": True, "inputGenerationInstructions": "A city."}
    code, case, _ = run(write_legacy_project(tmp_path, simulationInstructions="Sun.", **simulation))
    assert code == 0 and case["output"] == {"answer": "It is sunny in Lima."}
    assert judged(case) == dict.fromkeys(LEGACY_JUDGES, (80, "mine"))
    assert any(BEHAVIOR in request.text for request in server.requests[-2:])


def test_simulation_asks_for_a_tool_call_if_the_server_refuses_its_schema(run, server, tmp_path):
    """OpenAI refuses a schema that is not an object."""
    server.replies = [failure(400), tool_call(response="sunny"), scripted_judge]
    _, case, err = run(write_v1_project(tmp_path, mockingStrategy=SIMULATED_TOOL), *MINE)
    assert case["output"] == {"answer": "It is sunny in Oslo."}
    assert "3 calls" in err and "failed" not in err


def test_a_failed_simulation_is_reported_although_the_agent_hides_it(run, server, tmp_path):
    server.replies = [failure(404), failure(404), scripted_judge]
    path = write_v1_project(tmp_path, mockingStrategy=SIMULATED_TOOL)
    with (tmp_path / "main.py").open("a") as agent:
        agent.write(FORGIVING_TOOL)
    _, case, err = run(path, *MINE)
    assert case["output"] == {"answer": "It is unknown in Oslo."}
    assert "1 request to mine failed" in err


def test_the_agents_own_calls_and_token_stay_with_uipath(run, server, tmp_path):
    keys = {"inputs": {"city": "ask the gateway"}, "mockingStrategy": SIMULATED_TOOL}
    path = write_v1_project(tmp_path, **keys)
    with ModelServer() as gateway:
        gateway.replies = ["From UiPath:"]
        (tmp_path / ".env").write_text(
            f"UIPATH_URL={gateway.url.removesuffix('/v1')}/org/tenant\n"
            "UIPATH_ACCESS_TOKEN=uipath-token\nUIPATH_LLM_SERVICE=agenthub\n"
        )
        _, case, err = run(path, *MINE)
        _, rescored, _ = run(path, *MINE, "--rescore")
    assert case["output"] == {"answer": "From UiPath: sunny"}
    assert case["score"] == rescored["score"] == 80
    [own_call] = gateway.requests
    assert own_call.text == "The agent's own call"
    assert own_call.headers["authorization"] == "Bearer uipath-token"
    assert len(server.requests) == 3 and "uipath-token" not in f"{server.requests} {case} {err}"


def test_answers_that_had_no_login_are_judged_later_without_the_agent(run, server, tmp_path):
    path = write_v1_project(tmp_path, ["meaning", "steps"])
    code, case, err = run(path)
    assert (code, case["status"]) == (1, "error") and "--judge-model NAME" in err
    (tmp_path / "main.py").write_text("raise SystemExit")
    code, case, _ = run(path, "--rescore", *MINE)
    assert code == 0 and judged(case) == {"meaning": (80, "mine"), "steps": (80, "mine")}
    assert any("Tool: weather" in request.text for request in server.requests)


@pytest.mark.parametrize("config", [{}, {"lineByLineEvaluator": True, "targetOutputKey": "answer"}])
def test_a_judge_that_fails_is_an_error(run, server, tmp_path, config):
    server.replies = [failure(401)]
    baseline = tmp_path / "baseline.json"
    path = write_v1_project(tmp_path, config=config)
    code, case, _ = run(path, *MINE, "--save-baseline", baseline)
    assert (code, case["status"], judged(case)) == (1, "error", {"meaning": (None, "mine")})
    assert "did not accept OPENAI_API_KEY" in case["error"] and not baseline.exists()


def test_a_judge_that_fails_is_never_shown_as_0(cli, run, server, tmp_path):
    path = write_v1_project(tmp_path)
    run(path, *MINE)
    server.replies = [failure(401)]
    lines = cli("run", path, *MINE)[1].splitlines()
    assert lines[1].split()[:2] == ["error", "-"]
    assert lines[2].split() == ["-", "-", "(mean)"]
    assert "mean unknown, 1 with an evaluator error" in lines[-1]


def test_scores_of_different_judges_are_not_compared(cli, run, server, tmp_path):
    path, baseline = write_v1_project(tmp_path), tmp_path / "baseline.json"
    run(path, *MINE, "--save-baseline", baseline)
    assert read_json(baseline)["sets"][0]["judgeModel"] == "mine"
    code, case, _ = run(path, *MINE, "--baseline", baseline)
    assert code == 0 and case["comparable"]

    server.replies = [partial(scripted_judge, score=50)]
    out = cli("run", path, "--judge-model", "other")[1]
    assert "(-30)" in out and "another model judged the last run" in out
    for flags in (["--judge-model", "other"], []):
        code, _, err = cli("run", path, "--baseline", baseline, *flags)
        assert code == 2 and 'it was judged by "mine"' in err


def test_retries_use_the_same_model_and_time_limit(run, server, tmp_path, monkeypatch):
    path, baseline = write_v1_project(tmp_path), tmp_path / "baseline.json"
    run(path, *MINE, "--save-baseline", baseline)
    limits = []

    def new_run(document, cases, options):
        limits.append(options.timeout)
        return Run(document, cases, options)

    monkeypatch.setattr("evalset._cli.run_sets.Run", new_run)
    scores = iter([10, 80])
    server.replies = [lambda request: scripted_judge(request, score=next(scores))]
    code, case, _ = run(path, *MINE, "--baseline", baseline, "--retries", 3, "--timeout", 600)
    assert (code, case["runs"], case["tags"]) == (0, [10, 80], ["passed on a retry"])
    assert limits == [600, 600]
    assert [request.body["model"] for request in server.requests] == ["mine"] * 3


@pytest.mark.slow
def test_waiting_for_the_judge_is_not_the_agents_time(run, server, tmp_path):
    server.replies = [lambda request: time.sleep(6) or scripted_judge(request)]
    assert run(write_v1_project(tmp_path), *MINE, "--timeout", 5)[1]["score"] == 80


def test_a_runner_that_loses_the_hook_is_refused(cli, server, tmp_path, cold_start):
    set_command(sys.executable, "-E", "-c", "from uipath._cli import cli; cli()", "eval")
    code, _, err = cli("run", write_v1_project(tmp_path), *MINE)
    assert code != 0 and "did not use your judge model" in err and not server.requests


def test_a_run_without_judges_needs_no_model(tmp_path):
    write_settings('[llm]\njudge_model = "mine"')
    [plan] = make_plans([Document.open(write_v1_project(tmp_path, judges=()))], RunFilter())
    assert plan.own_model is None


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (MINE, "no model is set up. Choose one way:\n- OpenAI"),
        (["--base-url", "http://127.0.0.1:1/v1"], "--base-url needs --judge-model"),
        ([*MINE, "--report"], "Studio Web would name the wrong model"),
    ],
)
def test_a_mistake_is_refused_before_the_run(cli, tmp_path, flags, message):
    code, _, err = cli("run", write_v1_project(tmp_path), *flags)
    assert code == 2 and message in err
