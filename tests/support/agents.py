"""Copies of the sample project to run with the real `uipath eval`."""

import json
import shutil
import tempfile
import time

import psutil
import pytest

from support.files import SAMPLES, write_settings
from support.platforms import IS_WINDOWS

# One child leaves the process group, and the other outlives its parent.
HANGS = """
import os, pathlib, subprocess, sys, time
SLEEP = [sys.executable, "-c", "import time; time.sleep(300)"]
ORPHAN = f"import subprocess; print(subprocess.Popen({SLEEP}, stdout=-3, stderr=-3).pid)"

def main(input):
    child = subprocess.Popen(SLEEP, start_new_session=True)
    orphan = int(subprocess.check_output([sys.executable, "-c", ORPHAN]))
    pathlib.Path("pids.tmp").write_text(f"{os.getpid()} {child.pid} {orphan}")
    os.rename("pids.tmp", "pids")
    time.sleep(300)
"""


class Project:
    def __init__(self, folder):
        self.root, self.temporary = folder / "project", folder / "temporary"
        shutil.copytree(SAMPLES, self.root)
        self.temporary.mkdir()
        self.sets = self.root / "evaluations/eval-sets"
        self.evaluators = self.root / "evaluations/evaluators"
        self.legacy = self.sets / "support-chat.json"
        self.v1 = self.sets / "support-chat-v1.json"

    def script(self, source):
        (self.root / "main.py").write_text(source, encoding="utf-8")

    @property
    def is_hanging(self):
        return (self.root / "pids").exists()

    def assert_nothing_is_left(self, *, is_runner_waiting=False):
        pids = map(int, (self.root / "pids").read_text(encoding="utf-8").split())
        for pid in pids:
            wait_until(lambda pid=pid: is_gone(pid))
        left = list(self.temporary.iterdir())
        if is_runner_waiting and IS_WINDOWS:  # there, its output file has a name until it ends
            left = [path for path in left if path.is_dir()]
        assert left == []


def set_command(*words):
    write_settings(f"[run]\ncommand = {json.dumps(words)}\n")


def process_tree(pid):
    """On Windows, a virtual environment's python.exe only starts the real one as its child."""
    return [process := psutil.Process(pid), *process.children(recursive=True)]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def make_project(folder, monkeypatch):
    made = Project(folder)
    monkeypatch.setenv("TMPDIR", str(made.temporary))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", "")  # each test's cache folder starts empty
    for name in ("UIPATH_URL", "UIPATH_ACCESS_TOKEN", "UIPATH_PROJECT_ID"):
        monkeypatch.delenv(name, raising=False)
    return made


@pytest.fixture
def project(tmp_path, monkeypatch):
    return make_project(tmp_path, monkeypatch)
