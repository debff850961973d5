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

from evalset._base.programs import command_line

Process: TypeAlias = subprocess.Popen[bytes]

# It imports nothing until it is needed, so that it takes no time from the run.
_WATCHDOG = f"import sys; sys.stdin.read(); import {__name__} as m; m.clean_up(*sys.argv[1:])"
_EXIT_TIMEOUT = 5
_DETACHED = _SUSPENDED = 0
if sys.platform == "win32":
    from evalset._features.runs.windows_job import Job

    _DETACHED = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    _SUSPENDED = 0x4  # until it is in its job, so that no child escapes
    _jobs: dict[Process, Job] = {}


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
    process = subprocess.Popen(
        command_line(command),
        cwd=folder,
        env=environment,
        stdin=stdin,
        stdout=output,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        creationflags=_DETACHED | _SUSPENDED,
    )
    if sys.platform == "win32":
        _jobs[process] = Job(process.pid)
        psutil.Process(process.pid).resume()
    return process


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
    if sys.platform == "win32" and (job := _jobs.pop(process, None)):
        job.kill(_EXIT_TIMEOUT)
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
