"""The tests' quick way to start `uipath` gives what the installed program gives."""

import pytest

from support import uipath_runs
from support.files import read_json


def scores(project):
    options = ("--no-report", "--output-file", "out.json")
    uipath_runs.run_uipath(project.root, "eval", "chat", project.legacy, *options)
    return {
        case["evaluationName"]: [row["result"]["score"] for row in case["evaluationRunResults"]]
        for case in read_json(project.root / "out.json")["evaluationSetResults"]
    }


@pytest.mark.slow
@pytest.mark.skipif(not uipath_runs.CAN_FORK, reason="every run starts cold")
def test_a_forked_run_reads_the_dotenv_and_scores_as_a_cold_one(project, monkeypatch):
    source = (project.root / "main.py").read_text(encoding="utf-8")
    project.script(source.replace('"Hello! I', '__import__("os").environ["WAVE"] + "! I'))
    (project.root / ".env").write_text("WAVE=Hello", encoding="utf-8")
    forked = scores(project)
    monkeypatch.setattr(uipath_runs, "CAN_FORK", False)
    assert forked == scores(project) and set(forked["Greeting"]) == {100}
