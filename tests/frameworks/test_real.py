"""Each command on the real frameworks. docs/contributing.md says how to run these tests."""

import os
import subprocess

import pytest

from evalset._model.answer_reader import read_reply, read_trace
from frameworks import recordings
from frameworks.projects import SETUPS
from frameworks.scripted_model import SCRIPT
from support.files import v1_message, v1_set, write_json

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
