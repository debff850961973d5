"""Start a program, and kill it with all that it started, even if evalset itself is killed."""

import os
import shutil
import signal
import subprocess
import sys
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from evalset._base.programs import command_line

# The watchdog imports nothing until it is needed, so that it takes no time from the program.
_WATCHDOG = f"import sys; sys.stdin.read(); import {__name__} as m; m.clean_up(*sys.argv[1:])"
_EXIT_TIMEOUT = 5
_DETACHED = _SUSPENDED = 0
if sys.platform == "win32":
    from evalset._base.windows_job import WindowsJob

    _DETACHED = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    _SUSPENDED = 0x4  # the program waits until it is in its job, so all its children are too


class ProcessTree:
    """A program and its descendants. It has no terminal, so it cannot read keys or draw."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        output: IO[bytes],
        stdin: int = subprocess.DEVNULL,
    ) -> None:
        """Start the program. `output` is a file, because a pipe would need a thread to read it."""
        # Descendants inherit this variable, which identifies them after their parent has gone.
        self._marker = f"EVALSET_PROCESS_{uuid.uuid4().hex.upper()}"
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._is_killed = False
        self._known_descendants: set[psutil.Process] = set()
        self._process = spawn(command, folder, {**environment, self._marker: "1"}, output, stdin)
        self.pid = self._process.pid
        if sys.platform == "win32":
            self._job = WindowsJob(self.pid)
            psutil.Process(self.pid).resume()

    def exit_code(self) -> int | None:
        """Return the program's exit code, or None while it is running."""
        return self._process.poll()

    def remember_descendants(self) -> None:
        """Record the current descendants, so that `kill` can find them later.

        It could not otherwise find one that has its own session and environment, such as an MCP
        server. On Windows, the job object holds every descendant.
        """
        if sys.platform != "win32" and self.exit_code() is None:
            self._known_descendants.update(_with_descendants(self.pid))

    def send(self, data: bytes) -> None:
        """Write to the program's standard input, and then close that input."""
        assert self._process.stdin is not None
        with suppress(OSError), self._process.stdin:  # it may have ended
            self._process.stdin.write(data)

    def guard(self, folder: Path) -> None:
        """Start a watchdog, which kills the tree and removes `folder` if evalset is killed."""
        with suppress(OSError):  # the program works without it
            self._watchdog = subprocess.Popen(
                [sys.executable, "-P", "-c", _WATCHDOG, str(self.pid), self._marker, str(folder)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=_DETACHED,
            )

    def kill(self) -> None:
        """Kill whatever is left of the tree. The watchdog stays until `close`."""
        if self._is_killed:
            return
        self._is_killed = True
        if sys.platform == "win32":
            self._job.kill(_EXIT_TIMEOUT)
        _kill_tree(self.pid, self._marker, is_running=self.exit_code() is None)
        for process in self._known_descendants:
            if process.is_running():  # false if its id now belongs to another process
                _kill_all(_with_descendants(process.pid))
        _wait_for_exit(self._process)

    def close(self) -> None:
        self.kill()
        watchdog, self._watchdog = self._watchdog, None
        if watchdog is not None:
            _kill_all(_with_descendants(watchdog.pid))
            _wait_for_exit(watchdog)


def spawn(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    output: IO[bytes],
    stdin: int,
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command_line(command),
        cwd=folder,
        env=environment,
        stdin=stdin,
        stdout=output,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        creationflags=_DETACHED | _SUSPENDED,
    )


def clean_up(pid: str, marker: str, folder: str) -> None:
    """Kill the tree and remove its folder. The watchdog calls this when its input closes."""
    _kill_tree(int(pid), marker, is_running=True)
    shutil.rmtree(folder, ignore_errors=True)


def _kill_tree(pid: int, marker: str, *, is_running: bool) -> None:
    # Once a process has ended, its id may belong to an unrelated process.
    processes = _with_descendants(pid) if is_running else []
    if sys.platform != "win32":  # on Windows, the job object holds every descendant
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        processes += _marked_processes(marker)
    _kill_all(processes)


def _with_descendants(pid: int) -> list[psutil.Process]:
    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return []


def _marked_processes(marker: str) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if marker in process.environ():
                found.append(process)
    return found


def _kill_all(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    if sys.platform == "win32":  # Windows cannot remove their open files until they have exited
        psutil.wait_procs(processes, _EXIT_TIMEOUT)


def _wait_for_exit(process: subprocess.Popen[bytes]) -> None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_EXIT_TIMEOUT)
    if process.stdin:  # close it last, because the watchdog acts when its input closes
        with suppress(OSError):
            process.stdin.close()
