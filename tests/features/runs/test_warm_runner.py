"""The process that waits with the real SDK imported, and the launcher that it runs."""

import os
import py_compile
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from evalset._document.document import Document
from evalset._features.runs.in_runner.launcher import Snapshot
from evalset._features.runs.run import Run, RunOptions, StartMethod
from evalset._features.runs.runner import WarmRunner, find_runner
from support.agents import is_gone, process_tree, set_command, wait_until
from support.files import read_json, write_json


@pytest.fixture
def warm():
    runner = WarmRunner()
    yield runner
    runner.close()


def run(project, warm):
    """Whether a waiting process did the work, and the outcomes without their timed traces."""
    document = Document.open(project.legacy)
    with Run(document, document.cases, RunOptions("chat"), warm) as running:
        wait_until(running.poll)
        outcomes = [each.outcome._replace(trace=None) for each in running.results().cases]
        return running.method is StartMethod.WARM, outcomes


def is_importing(pid):
    with suppress(psutil.Error, OSError):  # on Windows, its console may still be starting
        launchers = (each for each in process_tree(pid) if "-P" in each.cmdline())
        return any(each.memory_info().rss > 40e6 for each in launchers)


def replace_in(path, old, new):
    """An edit that bytecode cannot notice: the file keeps its time, and its size if it can."""
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.slow
@pytest.mark.usefixtures("cold_start")
def test_it_scores_as_a_cold_run_and_sees_every_edit(project, warm):
    agent = project.root / "main.py"
    replace_in(agent, b'"Hello! I', b'__import__("os").getenv("WAVE", "") + "Hello! I')
    py_compile.compile(agent)
    files = sorted(project.root.rglob("*"))
    was_warm, cold = run(project, warm)
    assert not was_warm and {outcome.verdict for outcome in cold} == {"100", "39.8", "43.9"}
    assert run(project, warm) == (True, cold)

    replace_in(agent, b"Hello! I", b"Howdy! I")
    evaluator = project.evaluators / "exact-match.json"
    write_json(evaluator, read_json(evaluator) | {"name": "Renamed", "type": 6})
    was_warm, (_, greeting, *_) = run(project, warm)
    assert was_warm and "Howdy! I" in str(greeting.output)
    assert 0 < greeting.scores[0].value == greeting.scores[1].value < 100
    assert sorted(project.root.rglob("*")) == files

    wait_until(lambda: is_importing(warm.process.pid))
    (project.root / ".env").write_text("WAVE=Ahoy", encoding="utf-8")
    was_warm, (_, greeting, *_) = run(project, warm)
    assert not was_warm and "AhoyHowdy! I" in str(greeting.output)

    waiting = warm.process
    warm.close()
    assert is_gone(waiting.pid) and list(project.temporary.iterdir()) == []


@pytest.mark.slow
@pytest.mark.usefixtures("cold_start")
def test_the_users_code_does_not_run_early_and_a_dead_process_is_replaced(project, warm):
    shadow = project.root / "langgraph.py"  # the SDK imports a library of this name
    shadow.write_text("open('ran', 'w')", encoding="utf-8")
    warm.prepare(find_runner(project.root))
    wait_until(lambda: warm.process.exit_code() is not None)
    assert not (project.root / "ran").exists()
    shadow.unlink()
    was_warm, outcomes = run(project, warm)
    assert not was_warm and outcomes[1].score == 100


@pytest.mark.parametrize(
    ("file", "matters"),
    [
        ("site-packages/new-1.0.dist-info", True),
        ("site-packages/library.py", True),
        (".env", True),
        ("json.py", True),
        ("my_tools.py", False),
        (".main.py.swp", False),
    ],
)
def test_which_changes_outdate_the_imports(tmp_path, monkeypatch, file, matters):
    (packages := tmp_path / "site-packages").mkdir()
    (packages / "library.py").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(packages)
    snapshot = Snapshot(str(tmp_path))
    snapshot.add_module(str(packages / "library.py"))
    assert snapshot.is_current()
    (tmp_path / file).write_text("changed = 1", encoding="utf-8")
    assert snapshot.is_current() != matters


def test_a_command_from_the_settings_is_not_kept_waiting(project, warm):
    set_command("uipath", "eval")
    warm.prepare(find_runner(project.root))
    assert warm.process is None


def test_a_waiting_process_is_not_used_with_another_environment(project, warm, monkeypatch):
    warm.prepare(find_runner(project.root))
    waiting = warm.process
    monkeypatch.setenv("WAVE", "Ahoy")
    assert warm.take(find_runner(project.root)) is None
    assert is_gone(waiting.pid)


@pytest.mark.slow
def test_it_ends_when_its_owner_is_killed(project):
    owner = f"""
import pathlib, time
from evalset._features.runs import runner
kept = runner.WarmRunner()
kept.prepare(runner.find_runner(pathlib.Path({str(project.root)!r})))
print(kept.process.pid, flush=True)
time.sleep(300)
"""
    with subprocess.Popen([sys.executable, "-c", owner], stdout=subprocess.PIPE) as process:
        pid = int(process.stdout.readline())
        process.kill()
    wait_until(lambda: is_gone(pid))
    assert list(project.temporary.iterdir()) == []


def test_bytecode_of_the_projects_packages_is_used_and_never_written_there(tmp_path):
    packages, cache = tmp_path / "project/.venv/site-packages", tmp_path / "cache"
    packages.mkdir(parents=True)
    for name in ("compiled", "fresh"):
        (packages / f"{name}.py").write_text("word = 'old'", encoding="utf-8")
    py_compile.compile(packages / "compiled.py")
    replace_in(packages / "compiled.py", b"old", b"new")  # shows that the bytecode is read
    files = sorted(packages.rglob("*"))
    script = """
import os, sys
from evalset._features.runs.in_runner.launcher import manage_bytecode
manage_bytecode(os.getcwd(), sys.argv[1], None)
sys.path.append(sys.argv[2])
sys.dont_write_bytecode = False
import compiled, fresh
print(compiled.word, fresh.word)
"""
    for _ in range(2):
        command = [sys.executable, "-c", script, cache, packages]
        assert subprocess.check_output(command, cwd=tmp_path / "project").split() == [b"old"] * 2
        replace_in(packages / "fresh.py", b"old", b"new")
    assert sorted(packages.rglob("*")) == files
