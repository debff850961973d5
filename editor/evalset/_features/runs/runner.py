"""Finding the project's `uipath` command, and keeping a process of it waiting."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from evalset._base.dotenv import read_dotenv
from evalset._base.errors import EvalSetError
from evalset._base.processes import ProcessTree
from evalset._base.programs import find_program
from evalset._base.settings import load_settings, settings_path

IN_RUNNER = Path(__file__).with_name("in_runner")

_VERBOSE_SINCE = (2, 10, 2)
_TELEMETRY_SWITCHES = ("UIPATH_TELEMETRY_ENABLED", "UIPATH_TRACING_ENABLED")
_NO_TELEMETRY = dict.fromkeys(_TELEMETRY_SWITCHES, "false")
_PROJECT_ID = "UIPATH_PROJECT_ID"
_READABLE_LOG = {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8", "COLUMNS": "1000"}
_SITE_PACKAGES = "Lib/site-packages" if sys.platform == "win32" else "lib/python*/site-packages"


class Installation(NamedTuple):
    python: Path
    version: tuple[int, ...]  # of its uipath package


class Runner(NamedTuple):
    """Everything that decides how the runner's process starts."""

    command: list[str]  # as the user would type it
    installation: Installation | None  # None if it is not known
    root: Path  # the agent's project
    environment: dict[str, str]

    @property
    def may_record_answers(self) -> bool:
        """Whether it may have `--verbose`. That is false only if it is known to be too old."""
        return self.installation is None or self.installation.version >= _VERBOSE_SINCE

    def launcher_command(self) -> list[str]:
        assert self.installation is not None
        python = [str(self.installation.python), "-P", str(IN_RUNNER / "launcher.py")]
        return [*python, self.command[0], str(self.root), _bytecode_folder()]

    def plain_environment(self) -> dict[str, str]:
        """The environment for a start without the launcher, which would manage the bytecode."""
        if self.environment.get("PYTHONDONTWRITEBYTECODE"):
            return self.environment
        return {"PYTHONPYCACHEPREFIX": _bytecode_folder(), **self.environment}

    def without_login(self) -> "Runner":
        """The same runner with no login, project id or telemetry."""
        environment = self.environment.items()
        kept = {name: value for name, value in environment if not name.startswith("UIPATH_")}
        return self._replace(environment=kept | _NO_TELEMETRY)


class WarmRunner:
    """One process that waits with the SDK imported, so that the next run starts at once.

    Give it to each `Run`, which takes the waiting process and afterwards starts the next.
    """

    def __init__(self) -> None:
        self.process: ProcessTree | None = None
        self._runner: Runner | None = None  # how it was started
        self._is_closed = False

    def prepare(self, runner: Runner) -> None:
        if self._is_closed or self.process or not runner.installation:
            return
        command = [*runner.launcher_command(), "--wait"]
        # The launcher copies this file into the log of its run.
        with suppress(OSError), tempfile.TemporaryFile() as output:
            self._runner = runner
            self.process = ProcessTree(
                command, runner.root, runner.environment, output, subprocess.PIPE
            )

    def take(self, runner: Runner) -> ProcessTree | None:
        """Hand over the waiting process, unless it was started in another way."""
        process, self.process = self.process, None
        if process is not None and runner != self._runner:
            process.close()
            return None
        return process

    def close(self) -> None:
        self._is_closed = True
        process, self.process = self.process, None
        if process is not None:
            process.close()


def find_runner(root: Path, *, report: bool = False) -> Runner:
    command = find_command(root)
    installation = None
    if not load_settings().run_command:
        installation = _find_installation(Path(command[0]))
    environment = {**os.environ, **_READABLE_LOG}
    if not report:
        environment = _NO_TELEMETRY | environment
    # Python imports our `sitecustomize.py` from there as it starts.
    search_path = [str(IN_RUNNER), environment.get("PYTHONPATH")]
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))
    return Runner(command, installation, root, environment)


def find_command(root: Path) -> list[str]:
    """Find the command line for `uipath eval`, or for its replacement in the settings."""
    venv = root / ".venv"
    folders = [str(venv / "Scripts"), str(venv / "bin"), *os.get_exec_path()]
    folders.append(os.path.dirname(sys.executable))
    settings = load_settings()
    if settings.run_command:
        name, *arguments = settings.run_command
        path = os.path.expanduser(name)
        if os.path.dirname(path):
            path = str(root / path)
        program = find_program(path, folders)
        if program is None:
            raise settings.error("command", f'there is no program "{name}" to run')
        return [program, *arguments]
    program = find_program("uipath", folders)
    if program is None:
        raise EvalSetError(
            f"uipath is neither in {venv} nor on PATH; install it (pip install uipath "
            f'"opentelemetry-sdk<1.46"), or set [run] command in {settings_path()}'
        )
    return [program, "eval"]


def check_arguments(program: str, entry_point: str, others: Sequence[str]) -> None:
    if entry_point.startswith("-") or not entry_point.isprintable():
        raise EvalSetError(f'"{entry_point}" cannot be passed as an entry point; rename it')
    for argument in others:
        if not argument.isprintable():
            raise EvalSetError(
                f'"{argument}" cannot be passed to {program}; remove control characters'
            )


def require_project_id(root: Path) -> None:
    """Raise if there is no project id. Without one, uipath reports nothing, but exits with 0."""
    if load_settings().run_command:
        return  # that command may set it; the log is checked after the run
    variables = {**os.environ, **read_dotenv(root)}
    if not variables.get(_PROJECT_ID):
        raise EvalSetError(
            f"cannot report to Studio Web: {_PROJECT_ID} is not set; "
            f"put the Studio Web project's id in {root / '.env'}, or run without reporting"
        )


def dotenv_notes(root: Path) -> list[str]:
    """Warn of values in the project's `.env` that make an unreported run contact UiPath."""
    values = read_dotenv(root)
    notes = [
        f"The project's .env sets {name}, so it is on although this run is not reported."
        for name in _TELEMETRY_SWITCHES
        if values.get(name, "false").lower() != "false"
    ]
    if values.get(_PROJECT_ID):
        notes.append(f"The project's .env sets {_PROJECT_ID}, so uipath contacts Studio Web.")
    return notes


def _find_installation(program: Path) -> Installation | None:
    """Find the Python that `program` was installed for, from the files around it."""
    scripts = program.resolve().parent
    for record in scripts.parent.glob(f"{_SITE_PACKAGES}/uipath-[0-9]*.dist-info"):
        if sys.platform == "win32":
            pythons = [scripts / "python.exe", scripts.parent / "python.exe"]
        else:  # the folder above site-packages has the program's name, such as "python3.11"
            pythons = [scripts / record.parents[1].name]
        for python in pythons:
            if os.path.isfile(python):
                version = tuple(int(number) for number in re.findall(r"\d+", record.name))
                return Installation(python, version)
    return None


def _bytecode_folder() -> str:
    return str(user_cache_path("evalset", appauthor=False) / "bytecode")
