"""Starting a runner's process, and killing it with its children, even after we were killed."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, TypeAlias

import psutil

Process: TypeAlias = subprocess.Popen[bytes]

# It imports nothing until it is needed, so that it takes no time from the run.
_WATCHDOG = f"import sys; sys.stdin.read(); import {__name__} as m; m.clean_up(*sys.argv[1:])"
_EXIT_TIMEOUT = 5
_DETACHED = 0
if sys.platform == "win32":
    _DETACHED = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW


def start(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    output: IO[bytes],
    stdin: int = subprocess.DEVNULL,
) -> Process:
    """The program gets no terminal, so it cannot read keys or draw on the screen.

    `output` is a file and not a pipe: no thread has to read it, and no grandchild can hold it open.
    """
    return subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=stdin,
        stdout=output,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        creationflags=_DETACHED,
    )


def start_watchdog(pid: int, folder: Path) -> Process:
    """When its standard input closes, it kills `pid` and removes `folder`."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _WATCHDOG, str(pid), str(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_DETACHED,
    )


def clean_up(pid: str, folder: str) -> None:
    _kill_tree(int(pid), is_running=True)
    shutil.rmtree(folder, ignore_errors=True)


def kill(process: Process) -> None:
    _kill_tree(process.pid, is_running=process.poll() is None)
    with suppress(subprocess.TimeoutExpired):
        process.wait(_EXIT_TIMEOUT)
    if process.stdin:  # only now, since closing it is a signal to the process
        with suppress(OSError):
            process.stdin.close()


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
