"""Starting a program, and killing it together with its child processes.

Run as a script, this module is the watchdog that cleans up if evalset itself is killed.
"""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

_EXIT_TIMEOUT = 5
_DETACHED = 0
if sys.platform == "win32":
    _DETACHED = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW


def start(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], log: Path
) -> subprocess.Popen[bytes]:
    """The program gets no terminal, so it cannot read keys or draw on the screen."""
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
            creationflags=_DETACHED,
        )


def start_watchdog(pid: int, folder: Path) -> subprocess.Popen[bytes]:
    """When its standard input closes, it kills `pid` and removes `folder`."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(pid), str(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_DETACHED,
    )


def kill(process: subprocess.Popen[bytes]) -> None:
    _kill_tree(process.pid, is_running=process.poll() is None)
    with suppress(subprocess.TimeoutExpired):
        process.wait(_EXIT_TIMEOUT)


def _kill_tree(pid: int, *, is_running: bool) -> None:
    """The tree includes children that left the process group, and the group includes orphans."""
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
    if sys.platform == "win32":  # it cannot remove their open files until they have exited
        psutil.wait_procs(tree, _EXIT_TIMEOUT)


if __name__ == "__main__":
    sys.stdin.buffer.read()
    _kill_tree(int(sys.argv[1]), is_running=True)
    shutil.rmtree(sys.argv[2], ignore_errors=True)
