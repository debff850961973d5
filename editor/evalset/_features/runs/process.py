"""A program that can be ended together with all that it started."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

_GONE_WITHIN = 5
DETACHED = 0
if sys.platform == "win32":
    DETACHED = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW


def start(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], log: Path
) -> subprocess.Popen[bytes]:
    """It gets no terminal, so it can neither take keys nor draw on the screen."""
    # A file and not a pipe: no thread has to read it, and no grandchild can hold it open.
    with open(log, "ab") as output:
        return subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            creationflags=DETACHED,
        )


def end(process: subprocess.Popen[bytes]) -> None:
    killed = kill_tree(process.pid, is_running=process.poll() is None)
    with suppress(subprocess.TimeoutExpired):
        process.wait(_GONE_WITHIN)
    await_files(killed)


def kill_tree(pid: int, *, is_running: bool) -> list[psutil.Process]:
    """The tree finds those that left the group, and the group those whose parent has gone."""
    tree = []
    if is_running:
        with suppress(psutil.Error):
            tree = [psutil.Process(pid)]
            tree += tree[0].children(recursive=True)
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    for each in tree:
        with suppress(psutil.Error):
            each.kill()
    return tree


def await_files(killed: list[psutil.Process]) -> None:
    """Windows cannot remove the files that processes hold open until they have gone."""
    if sys.platform == "win32":
        psutil.wait_procs(killed, _GONE_WITHIN)
