"""Starts the `uipath` command in the project's own Python. It cannot import evalset.

    python -P launcher.py PROGRAM PROJECT CACHE           runs one job
    python -P launcher.py PROGRAM PROJECT CACHE --wait    imports the SDK before the job comes

A job is a line of JSON on standard input. If the launcher cannot run it exactly as a new `uipath`
process would, it exits without creating the job's `accepted` file.
"""

import gc
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module, invalidate_caches
from importlib.machinery import SourceFileLoader
from importlib.metadata import distribution
from types import CodeType
from typing import Any, NoReturn

# The SDK imports the rest of LangGraph itself. These read no settings when they are imported.
_FRAMEWORKS = {"langgraph.json": ("langgraph.prebuilt", "langchain.agents")}
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_PACKAGE_RECORDS = (".dist-info", ".egg-info", ".pth")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def is_installed(path: str) -> bool:
    return path.startswith(_STANDARD_LIBRARY) or not _PACKAGE_FOLDERS.isdisjoint(path.split(os.sep))


class Snapshot:
    """What the imports depended on, to tell later whether they would give the same result."""

    def __init__(self, root: str) -> None:
        self.is_recording = True
        self._root = root
        self._dotenv = self._read_dotenv()
        self._folders = {folder: _names_in(folder) for folder in (root, *sys.path)}
        self._files: dict[str, object] = {}

    def add_module(self, path: str) -> None:
        if not is_installed(path):
            raise SystemExit  # the user's code must not run before the user asks
        self._files[path] = _time_and_size(path)

    def is_current(self) -> bool:
        added_or_removed: set[str] = set()
        for folder, old_names in self._folders.items():
            added_or_removed |= old_names ^ _names_in(folder)
        return (
            os.path.samefile(".", self._root)
            and self._read_dotenv() == self._dotenv
            and not any(_affects_imports(name) for name in added_or_removed)
            and all(_time_and_size(path) == recorded for path, recorded in self._files.items())
        )

    def _read_dotenv(self) -> bytes | None:
        with suppress(OSError), open(os.path.join(self._root, ".env"), "rb") as file:
            return file.read()
        return None


def _affects_imports(name: str) -> bool:
    return name.endswith(_PACKAGE_RECORDS) or name.partition(".")[0] in sys.modules


def _names_in(folder: str) -> set[str]:
    with suppress(OSError):
        return set(os.listdir(folder))
    return set()


def _time_and_size(path: str) -> object:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_mtime_ns, status.st_size
    return None


def manage_bytecode(root: str, cache: str, snapshot: Snapshot | None) -> None:
    """Use the installed bytecode, write none into the project, and use none for the user's code.

    PYTHONPYCACHEPREFIX would hide the installed bytecode. And bytecode looks fresh after an edit
    that keeps a file's size and is made within the same second.
    """
    loader: Any = SourceFileLoader
    get_code, get_data, set_data = loader.get_code, loader.get_data, loader.set_data
    project_prefix = os.path.normcase(os.path.join(root, ""))

    def moved(path: str) -> str:
        """Move the path of a bytecode file from the project to the cache. Others do not change."""
        if path.endswith(".pyc") and os.path.normcase(path).startswith(project_prefix):
            return os.path.join(cache, os.path.splitdrive(path)[1].lstrip(os.sep))
        return path

    def get_fresh_code(self: SourceFileLoader, name: str) -> CodeType:
        if snapshot and snapshot.is_recording:
            snapshot.add_module(self.path)
        if not is_installed(self.path):
            return self.source_to_code(self.get_data(self.path), self.path)
        code: CodeType = get_code(self, name)
        return code

    def get_moved_data(self: SourceFileLoader, path: str) -> bytes:
        moved_path = moved(os.fspath(path))
        if moved_path != path and os.path.exists(moved_path):
            path = moved_path
        data: bytes = get_data(self, path)
        return data

    def set_moved_data(self: SourceFileLoader, path: str, data: bytes, **options: int) -> None:
        set_data(self, moved(path), data, **options)

    loader.get_code, loader.get_data = get_fresh_code, get_moved_data
    loader.set_data = set_moved_data
    os.environ.setdefault("PYTHONPYCACHEPREFIX", cache)  # for any Python that the agent starts


def import_sdk() -> Callable[[], None]:
    """Load the `uipath` command. This reads `.env`, and puts the working folder on `sys.path`."""
    command: Any = distribution("uipath").entry_points["uipath"].load()
    command.get_command(None, "eval")  # it imports a subcommand on first use
    run: Callable[[], None] = command
    return run


def import_frameworks() -> None:
    for file, modules in _FRAMEWORKS.items():
        if os.path.exists(file):
            for module in modules:
                with suppress(ImportError):
                    import_module(module)


def refuse_job() -> NoReturn:
    os._exit(0)  # at once: the run is waiting to start in another way


def move_output_to(log_path: str) -> None:
    """Continue in the run's log, after a copy of what was printed while waiting."""
    with open(log_path, "ab") as log, open(1, "rb", closefd=False) as printed_so_far:
        printed_so_far.seek(0)
        log.write(printed_so_far.read())
        log.flush()
        for stream in (1, 2):  # standard output and standard error
            os.dup2(log.fileno(), stream)


def main() -> None:
    program, project, cache, *flags = sys.argv[1:]
    snapshot = Snapshot(project) if "--wait" in flags else None
    manage_bytecode(project, cache, snapshot)
    gc.disable()  # imports leave little garbage, and looking for it is slow
    try:
        run_command = import_sdk()
    except Exception:
        refuse_job()
    if snapshot:
        import_frameworks()
        snapshot.is_recording = False
    gc.freeze()  # this also makes the exit quick
    gc.enable()

    line = sys.stdin.buffer.readline()  # it is empty if evalset has ended, in any way
    if not line or (snapshot and not snapshot.is_current()):
        refuse_job()
    job = json.loads(line)
    if snapshot:
        invalidate_caches()
        move_output_to(job["log"])
    os.chdir(job["folder"])
    with open(job["accepted"], "xb"):
        sys.argv = [program, *job["arguments"]]
    run_command()


if __name__ == "__main__":
    main()
