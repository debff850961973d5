"""The project's runner: its command line, its Python and its environment."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from evalset._base.dotenv import read_dotenv
from evalset._base.errors import EvalSetError
from evalset._base.programs import find_program
from evalset._base.settings import load_settings, settings_path

_TELEMETRY_SWITCHES = ("UIPATH_TELEMETRY_ENABLED", "UIPATH_TRACING_ENABLED")
_PROJECT_ID = "UIPATH_PROJECT_ID"
_READABLE_LOG = {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8", "COLUMNS": "1000"}
_SITE_PACKAGES = "Lib/site-packages" if sys.platform == "win32" else "lib/python*/site-packages"


class Runner(NamedTuple):
    """Everything that decides how the runner's process starts."""

    command: list[str]  # as the user would type it
    launcher: list[str]  # goes before `command`; empty if the runner's Python is unknown
    version: tuple[int, ...] | None  # of the uipath package
    root: Path
    environment: dict[str, str]


def find_runner(root: Path, *, report: bool = False) -> Runner:
    command = find_command(root)
    cache = str(user_cache_path("evalset", appauthor=False) / "bytecode")
    defaults = {} if report else dict.fromkeys(_TELEMETRY_SWITCHES, "false")
    launcher, version = [], None
    if not load_settings().run_command and (installed := _installation(Path(command[0]))):
        python, version = installed
        launcher = [str(python), "-P", str(Path(__file__).with_name("launcher.py")), cache]
    elif not os.environ.get("PYTHONDONTWRITEBYTECODE"):
        defaults["PYTHONPYCACHEPREFIX"] = cache  # keeps bytecode out of the user's project
    environment = {**defaults, **os.environ, **_READABLE_LOG}
    if sys.platform == "win32" and not launcher:
        folders = (str(Path(__file__).with_name("windows_site")), os.environ.get("PYTHONPATH"))
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    return Runner(command, launcher, version, root, environment)


def isolated(runner: Runner) -> Runner:
    """The same runner, to start in another folder, with no login, project id or telemetry."""
    kept = {key: text for key, text in runner.environment.items() if not key.startswith("UIPATH_")}
    switches = dict.fromkeys(_TELEMETRY_SWITCHES, "false")
    project = {"EVALSET_PROJECT": str(runner.root)}  # the launcher keeps bytecode out of it
    return runner._replace(environment=kept | switches | project)


def _installation(program: Path) -> tuple[Path, tuple[int, ...]] | None:
    """The Python that `program` was installed for, and the version of its uipath package."""
    scripts = program.resolve().parent
    for record in scripts.parent.glob(f"{_SITE_PACKAGES}/uipath-[0-9]*.dist-info"):
        pythons = [scripts / record.parents[1].name]
        if sys.platform == "win32":
            pythons = [folder / "python.exe" for folder in (scripts, scripts.parent)]
        for python in filter(os.path.isfile, pythons):
            return python, tuple(map(int, re.findall(r"\d+", record.name)))
    return None


def find_command(root: Path) -> list[str]:
    """The command line for `uipath eval`, or for its replacement in the settings."""
    venv = [str(root / ".venv" / name) for name in ("Scripts", "bin")]
    folders = [*venv, *os.get_exec_path(), os.path.dirname(sys.executable)]
    if command := load_settings().run_command:
        name = os.path.expanduser(command[0])
        if program := find_program(str(root / name) if os.path.dirname(name) else name, folders):
            return [program, *command[1:]]
        raise load_settings().error("command", f'there is no program "{command[0]}" to run')
    if program := find_program("uipath", folders):
        return [program, "eval"]
    raise EvalSetError(
        f"uipath is neither in {root / '.venv'} nor on PATH; install it "
        f'(pip install uipath "opentelemetry-sdk<1.46"), or set [run] command in {settings_path()}'
    )


def check_arguments(program: str, entry_point: str, others: Sequence[str]) -> None:
    if entry_point.startswith("-") or not entry_point.isprintable():
        raise EvalSetError(f'"{entry_point}" cannot be passed as an entry point; rename it')
    for argument in others:
        if not argument.isprintable():
            raise EvalSetError(
                f'"{argument}" cannot be passed to {program}; remove control characters'
            )


def require_project_id(root: Path) -> None:
    """Without one, uipath runs every case, reports nothing and exits 0."""
    if load_settings().run_command:
        return  # that command may set it; the log is checked after the run
    if not {**os.environ, **read_dotenv(root)}.get(_PROJECT_ID):
        raise EvalSetError(
            f"cannot report to Studio Web: {_PROJECT_ID} is not set; "
            f"put the Studio Web project's id in {root / '.env'}, or run without reporting"
        )


def dotenv_notes(root: Path) -> list[str]:
    values = read_dotenv(root)
    notes = [
        f"The project's .env sets {name}, so it is on although this run is not reported."
        for name in _TELEMETRY_SWITCHES
        if values.get(name, "false").lower() != "false"
    ]
    if values.get(_PROJECT_ID):
        notes.append(f"The project's .env sets {_PROJECT_ID}, so uipath contacts Studio Web.")
    return notes
