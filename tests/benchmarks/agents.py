"""Running an agent, taking turns with `uipath eval` as a whole process."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.commands import EVALSET, measure, take_turns
from benchmarks.report import row
from benchmarks.screen import PATIENCE, editor
from support.files import SAMPLES, read_json, write_json
from support.langgraph import LangGraphProject


class Agent(NamedTuple):
    name: str
    source: Path
    word: str  # in its answer, and only once in its source
    uipath: Path
    entry_point: str
    path: Path  # a set of one case

    def sdk_command(self, path):
        output = ("--output-file", self.source.with_name("out.json"))
        return [self.uipath, "eval", self.entry_point, path, "--no-report", "--verbose", *output]


@cache
def sample_agent(folder):
    """In an environment of its own: with uipath-langchain installed, uipath starts more slowly."""
    root = shutil.copytree(SAMPLES, folder / "sample")
    packages = [f"{name}=={version(name)}" for name in ("uipath", "opentelemetry-sdk")]
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable], cwd=root, check=True)
    install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", ".venv", *packages]
    subprocess.run(install, cwd=root, check=True)
    value = read_json(root / "evaluations/eval-sets/support-chat.json")
    value["evaluations"] = [case for case in value["evaluations"] if case["name"] == "Greeting"]
    path = write_json(root / "evaluations/eval-sets/one.json", value)
    return Agent(
        "sample agent", root / "main.py", "Hello!", root / ".venv/bin/uipath", "chat", path
    )


def langgraph_agent(folder):
    project, uipath = LangGraphProject(folder), Path(sys.executable).with_name("uipath")
    source = project.root / "graph.py"
    return Agent("LangGraph agent", source, "Let me look.", uipath, "agent", project.legacy)


def cpu_seconds(process):
    """The time that a process and its living children have used."""
    total = 0
    for each in (process, *process.children()):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += each.cpu_times().user
    return total


def wait_until_warm(term):
    """Until the editor and the process that it keeps waiting have nothing left to do."""
    process = psutil.Process(term.pid)
    while True:
        before = cpu_seconds(process)
        time.sleep(1)
        if abs(cpu_seconds(process) - before) <= 0.02:  # it falls when a child ends
            break
    term.screen()


def rerun(folder, rounds):
    """The agent's code is edited before each run, and the time is until the edit shows."""
    for agent in (sample_agent(folder), langgraph_agent(folder)):
        source, ours, sdk = agent.source.read_text(encoding="utf-8"), [], []
        with contextlib.chdir(agent.source.parent), editor(agent.path) as term:
            term.wait_for("PROMPT", PATIENCE)
            for number in range(rounds + 1):
                edited = source.replace(agent.word, f"Edit{number:03}")
                agent.source.write_text(edited, encoding="utf-8")
                ours.append(term.time_to("<f5>", f"Edit{number:03}", PATIENCE))
                term.settle(0.5, PATIENCE)
                wait_until_warm(term)
                sdk.append(measure(agent.sdk_command(agent.path))[0])
        agent.source.write_text(source, encoding="utf-8")
        row(f"`f5` to the answer on screen, {agent.name}", ours[1:], sdk[1:], 1 / 6)


def rescore(folder, rounds):
    """The expected answer is edited, and the time is from leaving the field until the new score."""
    agent, ours, sdk = sample_agent(folder), [], []
    with contextlib.chdir(agent.source.parent), editor(agent.path, "--case=Greeting") as term:
        term.wait_for("PROMPT", PATIENCE)
        term.time_to("<f5>", "ACTUAL  100", PATIENCE)
        term.send("<down>")
        for _ in range(rounds):
            term.settle(0.5, PATIENCE)
            term.time_to("<enter>xyz", "ACTUAL  (", PATIENCE)
            wait_until_warm(term)
            ours.append(term.time_to("<enter>", "ACTUAL  ✗", PATIENCE))
            wait_until_warm(term)
            sdk.append(measure(agent.sdk_command(agent.path))[0])
    row("Leaving an edited answer to its new score", ours, sdk, 1 / 6)


def run_command(folder, rounds):
    agent = sample_agent(folder)
    path = agent.path.with_name("support-chat.json")
    commands = {"sdk": agent.sdk_command(path), "ours": [*EVALSET, "run", path]}
    with contextlib.chdir(agent.source.parent):
        take_turns(commands, 1)  # writes our own bytecode, which an installer would
        times, _ = take_turns(commands, rounds * 2)
        row("`run`, 12 cases", times["ours"], times["sdk"], 1.2)
        with tempfile.TemporaryDirectory() as empty:
            as_in_ci = [shutil.which("env"), "PYTHONDONTWRITEBYTECODE=1", f"XDG_CACHE_HOME={empty}"]
            times, _ = take_turns({n: as_in_ci + c for n, c in commands.items()}, rounds * 2)
    what = "`run` with an empty cache and `PYTHONDONTWRITEBYTECODE`"
    row(what, times["ours"], times["sdk"], 1.2)
