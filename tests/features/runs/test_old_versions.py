"""Runs with a `uipath` that has no `--verbose`."""

import json
import os
import sys
from pathlib import Path

import pytest

from support.agents import set_command
from support.files import write_json

OLD_ENVIRONMENT = os.environ.get("EVALSET_OLD_UIPATH")  # a virtual environment with uipath 2.8
WITHOUT_VERBOSE = """
import sys
if "--verbose" in sys.argv:
    print("Error: No such option '--verbose'.")
    sys.exit(2)
from uipath._cli import cli
cli()
"""
needs_old_uipath = pytest.mark.skipif(not OLD_ENVIRONMENT, reason="EVALSET_OLD_UIPATH is not set")


def assert_runs_and_says_what_is_missing(project, cli):
    write_json(project.root / "uipath.json", {"functions": {"chat": "main.py:main"}})
    source = (project.root / "main.py").read_text(encoding="utf-8")
    project.script(source.replace('return "Hello!', 'return 1 / 0, "Hello!'))
    code, out, err = cli("run", project.legacy, "--json")
    late, greeting, status, *_ = json.loads(out)["cases"]
    assert (round(late["score"]), status["score"], status["output"]) == (44, 100, None)
    assert (code, greeting["status"], greeting["score"]) == (1, "crashed", 0)
    assert "division by zero" in greeting["error"]
    assert "records no answers" in err and "ran as a v1 copy" in err


def test_a_command_that_refuses_verbose_runs_again_without_it(project, cli):
    set_command(sys.executable, "-c", WITHOUT_VERBOSE, "eval")
    assert_runs_and_says_what_is_missing(project, cli)


@needs_old_uipath
def test_the_real_old_version(project, cli):
    (project.root / ".venv").symlink_to(Path(OLD_ENVIRONMENT), target_is_directory=True)
    assert 'list the entry point under "functions"' in cli("run", project.legacy)[2]
    assert_runs_and_says_what_is_missing(project, cli)
