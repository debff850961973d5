"""Each command on the real frameworks. docs/contributing.md says how to run these tests."""

import asyncio
import json
import os
import re
import subprocess

import pytest

from evalset._model.answer_reader import read_reply, read_trace
from evalset_tui.features.runs.service import Runs
from evalset_tui.features.talk.service import Talk
from frameworks import recordings
from frameworks.projects import BY_NAME, SETUPS
from frameworks.scripted_model import FIND_1042, FIND_1043, SCRIPT, SEARCH
from support.checks import codes, v1_evaluator
from support.files import read_json, v1_message, v1_set, write_json

MODE = os.environ.get("EVALSET_FRAMEWORKS")
pytestmark = pytest.mark.skipif(not MODE, reason="set EVALSET_FRAMEWORKS=run to install them")


def plain_eval(setup, root, path):
    """Run UiPath's own command, and return its results file."""
    options = ["--no-report", "--verbose", "--output-file", "out.json"]
    subprocess.run([SETUPS[setup].uipath, "eval", "agent", path, *options], cwd=root, check=True)
    return root / "out.json"


def said_and_called(run):
    reply = read_reply(run["output"], read_trace(run["spans"]))
    return reply.texts, sorted(map(repr, reply.calls)), reply.shows_calls


@pytest.mark.parametrize("setup", SETUPS)
def test_the_recording_is_what_the_framework_does(setup, real_project):
    cases = []
    for prompt in SCRIPT:
        message = v1_message("user", prompt)
        if setup.startswith("openai-agents"):
            message = {"role": "user", "content": prompt}
        inputs = {"messages": [message]}
        cases.append({"id": prompt, "name": prompt, "inputs": inputs, "evaluationCriterias": {}})
    (real_project / "evaluations/evaluators").mkdir(parents=True)
    path = real_project / "evaluations/eval-sets/all.json"
    write_json(path, v1_set(*cases, evaluatorRefs=[]))

    recording = recordings.from_results(plain_eval(setup, real_project, path))

    if MODE == "record":
        recordings.save(setup, recording)
    for prompt, recorded in recordings.load(setup).items():
        assert said_and_called(recording[prompt]) == said_and_called(recorded)


WHERE, SHIPPED = "Where is order 1042?", "Order 1042 has shipped."


def chat(prompt, text, tool, arguments):
    call = {"id": "1", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [
        {"role": "user", "content": prompt},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "assistant", "content": text},
    ]


CHATS = {
    "Right": chat(WHERE, SHIPPED, *FIND_1042),
    "Right search": chat("Can I return it?", "Yes, within 30 days.", *SEARCH),
    "Wrong words": chat(WHERE, "Order 1042 is lost.", *FIND_1042),
    "Wrong call": chat(WHERE, SHIPPED, *FIND_1043),
}
SCORES = {"Right": 100, "Right search": 100, "Wrong words": 0, "Wrong call": 0}


@pytest.fixture
def chat_set(setup, real_project, cli):
    """A new set with `CHATS`, in a project that `uipath init` has described."""
    project = '[project]\nname = "shop"\nversion = "0.1.0"\ndescription = "A shop"\n'
    (real_project / "pyproject.toml").write_text(project, encoding="utf-8")
    subprocess.run([SETUPS[setup].uipath, "init"], cwd=real_project, check=True)
    path = real_project / "evaluations/eval-sets/chats.json"
    assert cli("new", path, "--with-evaluators")[0] == 0
    source = real_project.with_name("chats.jsonl")
    lines = [json.dumps({"messages": messages}) for messages in CHATS.values()]
    source.write_text("\n".join(lines), encoding="utf-8")
    assert cli("import", source, "--into", path)[0] == 0
    value = read_json(path)
    for case, name in zip(value["evaluations"], CHATS, strict=True):
        case["name"] = name
    return write_json(path, value)


def run_scores(cli, path, *options):
    _, out, err = cli("run", path, "--json", *options)
    assert out, err
    return {case["name"]: case["score"] for case in json.loads(out)["cases"]}


@pytest.mark.parametrize("setup", BY_NAME)
def test_the_command_line_gives_the_right_verdicts(setup, real_project, chat_set, cli):
    assert codes(chat_set) == []
    assert run_scores(cli, chat_set) == SCORES
    for case in read_json(plain_eval(setup, real_project, chat_set))["evaluationSetResults"]:
        [row] = case["evaluationRunResults"]
        assert row["result"]["score"] * 100 == SCORES[case["evaluationName"]]
    assert "Sound for fixed wording only. Audited 4 of 4 cases." in cli("audit", chat_set)[1]


@pytest.mark.parametrize("setup", SETUPS)
def test_scoring_again_gives_the_scores_of_the_run(setup, chat_set, cli, monkeypatch):
    """UiPath's tool-call evaluators misread some traces, and must do the same again."""
    name, arguments = FIND_1042
    criteria = {
        "order": {"toolCallsOrder": [name]},
        "count": {"toolCallsCount": {name: ["=", 1]}},
        "args": {"toolCalls": [{"name": name, "args": arguments}]},
    }
    value = read_json(chat_set)
    for id in criteria:
        write_json(
            chat_set.parents[1] / f"evaluators/{id}.json", v1_evaluator(id, f"tool-call-{id}")
        )
        value["evaluatorRefs"].append(id)
    for case in value["evaluations"]:
        case["evaluationCriterias"] |= criteria
    write_json(chat_set, value)

    scores = run_scores(cli, chat_set)
    monkeypatch.delenv("SCRIPTED_MODEL_URL")  # the agent can no longer start

    assert run_scores(cli, chat_set, "--rescore") == scores
    assert len(scores) == len(CHATS) and None not in scores.values()


async def wait_while(is_busy):
    async with asyncio.timeout(300):
        while is_busy():
            await asyncio.sleep(0.05)


@pytest.mark.parametrize("setup", BY_NAME)
async def test_the_editor_runs_adopts_and_talks(setup, chat_set, editor, cli):
    async with editor(chat_set, case="Right") as ui:
        await ui.press("f5")
        await wait_while(lambda: ui.session.service(Runs).is_running)
        await ui.shows("Last run: 100")

    async with editor(chat_set, case="Wrong call") as ui:
        await ui.press("f5")
        await wait_while(lambda: ui.session.service(Runs).is_running)
        await ui.shows("Last run: 0")
        actual = (await ui.screen()).partition("ACTUAL")[2]
        assert re.search(rf"Agent +.*{SHIPPED}", actual) and "⚙ find_order" in actual
        await ui.run("adopt")
        await ui.press("a")
        await ui.shows("Adopted the answer")

        await ui.run("talk")
        for prompt in ("Cancel order 1043.", "How many?"):
            await ui.type(prompt + "\n")
            await wait_while(lambda: ui.session.service(Talk).waiting_for)
        await ui.press("enter", "ctrl+s")

    recorded = {"Wrong call": 100, "Cancel order 1043.": 100, "How many?": 100}
    assert run_scores(cli, chat_set) == SCORES | recorded
    assert codes(chat_set) == []
    seen = 2 if setup in ("langchain", "openai-agents") else 1
    assert f"Messages from you so far: {seen}." in chat_set.read_text(encoding="utf-8")
