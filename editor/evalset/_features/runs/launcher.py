"""The `uipath` command, as a script for the project's own Python. It cannot import evalset.

    python -P launcher.py CACHE PROGRAM ARGUMENT...    runs at once
    python -P launcher.py CACHE PROGRAM                imports the SDK, and waits for one job

A job is a line of JSON on standard input. A waiting launcher that cannot run it exactly as a new
process would exits without creating the job's `accepted` file.
"""

import gc
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module, invalidate_caches
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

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
        self._files[path] = _stamp(path)

    def is_current(self) -> bool:
        added_or_removed = [old ^ _names_in(folder) for folder, old in self._folders.items()]
        return (
            os.path.samefile(".", self._root)
            and self._read_dotenv() == self._dotenv
            and not any(_affects_imports(name) for names in added_or_removed for name in names)
            and all(_stamp(path) == stamp for path, stamp in self._files.items())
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


def _stamp(path: str) -> object:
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
    inside = os.path.normcase(os.path.join(root, ""))

    def moved(path: str) -> str:
        if path.endswith(".pyc") and os.path.normcase(path).startswith(inside):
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
        other = moved(os.fspath(path))
        data: bytes = get_data(self, other if other != path and os.path.exists(other) else path)
        return data

    def set_moved_data(self: SourceFileLoader, path: str, data: bytes, **options: int) -> None:
        set_data(self, moved(path), data, **options)

    loader.get_code, loader.get_data = get_fresh_code, get_moved_data
    loader.set_data = set_moved_data
    os.environ.setdefault("PYTHONPYCACHEPREFIX", cache)  # for any Python that the agent starts


def keep_lines_whole() -> None:
    """On Windows, rich takes a log file for an old console, and flushes after every styled word.

    The SDK ends the line at each flush, so no line of its log could be read.
    """
    vars(import_module("rich.console"))["detect_legacy_windows"] = lambda: False


def import_sdk() -> Callable[[], None]:
    """This reads the project's `.env`, and puts the working folder on `sys.path`."""
    cli: Any = import_module("uipath._cli").cli
    cli.get_command(None, "eval")
    run: Callable[[], None] = cli
    return run


def import_frameworks() -> None:
    for file, modules in _FRAMEWORKS.items():
        for module in modules if os.path.exists(file) else ():
            with suppress(ImportError):
                import_module(module)


def wait_for_job(snapshot: Snapshot) -> list[str]:
    """The job's arguments. Standard input closes when the editor ends, however it ends."""
    snapshot.is_recording = False
    line = sys.stdin.buffer.readline()
    if not line or not snapshot.is_current():
        os._exit(0)  # at once: a run may be waiting to start in another process
    job = json.loads(line)
    invalidate_caches()
    with open(job["log"], "ab") as log, open(1, "rb", closefd=False) as printed_so_far:
        printed_so_far.seek(0)
        log.write(printed_so_far.read())
        log.flush()
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    with open(job["accepted"], "xb"):
        return list(job["arguments"])


def main() -> None:
    cache, *sys.argv = sys.argv[1:]
    root = os.getcwd()
    snapshot = None if sys.argv[1:] else Snapshot(root)
    manage_bytecode(os.environ.get("EVALSET_PROJECT", root), cache, snapshot)
    gc.disable()  # imports leave little garbage, and looking for it is slow
    if sys.platform == "win32":
        keep_lines_whole()
    cli = import_sdk()
    if snapshot:
        import_frameworks()
    gc.freeze()  # this also makes the exit quick
    gc.enable()
    if snapshot:
        sys.argv += wait_for_job(snapshot)
    cli()


if __name__ == "__main__":
    main()
