"""Finding the project's runner, and its environment. Nothing here starts a program."""

import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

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
