"""The project's runner: finding it, starting it, and killing it with its child processes."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
from platformdirs import user_cache_path

from evalset._base.errors import EvalSetError
from evalset._base.settings import load_settings, settings_path

_TELEMETRY_SWITCHES = ("UIPATH_TELEMETRY_ENABLED", "UIPATH_TRACING_ENABLED")
_PROJECT_ID = "UIPATH_PROJECT_ID"
_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^\s"'#]*)""", re.M)


def find_command(root: Path) -> list[str]:
    """The command line for `uipath eval`, or for its replacement in the settings."""
    venv = [root / ".venv" / "Scripts", root / ".venv" / "bin"]
    if command := load_settings().run_command:
        name = os.path.expanduser(command[0])
        if program := _which(str(root / name) if os.path.dirname(name) else name, venv):
            return [program, *command[1:]]
        raise load_settings().error("command", f'there is no program "{command[0]}" to run')
    if program := _which("uipath", venv):
        return [program, "eval"]
    raise EvalSetError(
        f"uipath is neither in {root / '.venv'} nor on PATH; install it "
        f'(pip install uipath "opentelemetry-sdk<1.46"), or set [run] command in {settings_path()}'
    )


def _which(name: str, first: list[Path]) -> str | None:
    folders = [*map(str, first), *os.get_exec_path(), os.path.dirname(sys.executable)]
    # With a folder in the name, Windows does not try the working folder first.
    extensions = (".exe", ".cmd", ".bat", "") if sys.platform == "win32" else ("",)
    for folder in filter(None, folders):
        for extension in extensions:
            if found := shutil.which(os.path.abspath(os.path.join(folder, name + extension))):
                return found
    return None


def environment(report: bool) -> dict[str, str]:
    defaults = {} if report else dict.fromkeys(_TELEMETRY_SWITCHES, "false")
    # uipath starts slowly without cached bytecode. Keep that cache out of the user's project.
    defaults["PYTHONPYCACHEPREFIX"] = str(user_cache_path("evalset", appauthor=False) / "bytecode")
    readable_log = {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8", "COLUMNS": "1000"}
    return {**defaults, **os.environ, **readable_log}


def require_project_id(root: Path) -> None:
    """Without one, uipath runs every case, reports nothing and exits 0."""
    if load_settings().run_command:
        return  # that command may set it; the log is checked after the run
    if not {**os.environ, **_dotenv(root)}.get(_PROJECT_ID):
        raise EvalSetError(
            f"cannot report to Studio Web: {_PROJECT_ID} is not set; "
            f"put the Studio Web project's id in {root / '.env'}, or run without reporting"
        )


def dotenv_notes(root: Path) -> list[str]:
    values = _dotenv(root)
    notes = [
        f"The project's .env sets {name}, so it is on although this run is not reported."
        for name in _TELEMETRY_SWITCHES
        if values.get(name, "false").lower() != "false"
    ]
    if values.get(_PROJECT_ID):
        notes.append(f"The project's .env sets {_PROJECT_ID}, so uipath contacts Studio Web.")
    return notes


def _dotenv(root: Path) -> dict[str, str]:
    """uipath lets these values override the environment that it is given."""
    with suppress(OSError):
        return dict(_ASSIGNMENT.findall((root / ".env").read_text("utf-8-sig", "replace")))
    return {}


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
