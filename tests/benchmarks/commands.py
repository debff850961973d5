"""Commands as whole processes, taking turns with the SDK."""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.report import row
from benchmarks.sets import STUDIO_COPIES
from support.files import SAMPLE

EVALSET = [sys.executable, "-m", "evalset"]
SDK = [sys.executable, Path(__file__).with_name("sdk_convert.py")]
# A child's peak memory counts from its parent's at the fork, so a small process starts it.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""


def measure(command):
    """Seconds and peak MiB."""
    output = subprocess.check_output([sys.executable, "-Sc", _LAUNCHER, *map(str, command)])
    seconds, memory, status = map(float, output.split())
    if status:
        raise SystemExit(f"{command} ended with status {status:.0f}")
    return seconds, memory


def take_turns(commands, rounds):
    times, memory = defaultdict(list), defaultdict(list)
    for _ in range(rounds):
        for name, command in commands.items():
            seconds, peak = measure(command)
            times[name].append(seconds)
            memory[name].append(peak)
    return times, memory


def against_sdk(paths, rounds):
    for name in (100, 10_000, STUDIO_COPIES):
        what = f"{name:,} cases" if isinstance(name, int) else name
        if name not in paths:
            print(f"| {what} | not run: ../shared/real is absent | | | | |")
            continue
        path, out = paths[name], paths[name].with_name("out.json")
        commands = {
            "sdk": [*SDK, path, out],
            "convert": [*EVALSET, "convert", path, "--to", "v1", "-o", out],
        }
        if name == 10_000:
            commands["check"] = [*EVALSET, "check", path]
        times, memory = take_turns(commands, rounds * 2 if name == 100 else rounds)
        row(f"`convert`, {what}", times["convert"], times["sdk"], 1 / 4)
        row(f"`convert`, {what}: memory", memory["convert"], memory["sdk"], 1 / 2, unit="MiB")
        if "check" in times:
            row(f"`check`, {what}", times["check"], times["sdk"], 1 / 3)


def small_check(paths, rounds):
    """As a pre-commit hook runs it: on one everyday set, with its agent and evaluators."""
    commands = {name: [*EVALSET, name, SAMPLE["legacy"]] for name in ("check", "show")}
    times, _ = take_turns(commands, rounds * 4)
    row("`check`, 12 cases, against `show`", times["check"], times["show"], 3)


def _jobs(path):
    """Every command's words for this set, in an order that makes the files which they need."""
    v1, ours, chats, new = (path.with_suffix(f".{name}") for name in ("v1", "ours", "chats", "new"))
    ours.write_bytes(path.read_bytes().replace(b"Prompt00001", b"Changed"))
    new.unlink(missing_ok=True)
    if not chats.exists():
        with open(chats, "wb") as file:
            export = [*EVALSET, "export", path, "--as", "openai"]
            subprocess.run(export, stdout=file, stderr=subprocess.DEVNULL, check=True)
    return {
        "convert": ["convert", path, "--to", "v1", "-o", v1],
        "convert --to legacy": ["convert", v1, "--to", "legacy"],
        "check": ["check", path],
        "diff": ["diff", path, v1],
        "show": ["show", path],
        "merge": ["merge", path, ours, v1],
        "export": ["export", path, "--as", "openai"],
        "import": ["import", chats, "--into", new],
    }


def growth(paths, rounds):
    times = defaultdict(list)
    for _ in range(min(rounds, 3)):
        jobs = {size: _jobs(paths[size]) for size in (1000, 10_000)}
        for name in jobs[1000]:
            for size in jobs:
                times[name, size].append(measure([*EVALSET, *jobs[size][name]])[0])
    what = "`diff` of 1,000 cases and their migration, against `convert`"
    row(what, times["diff", 1000], times["convert", 1000], 3)
    for name in jobs[1000]:
        row(f"`{name}`, 10,000 cases against 1,000", times[name, 10_000], times[name, 1000], 12)
