"""`-o FILE`, for commands that print a document.

The flag is needed because `>` writes UTF-16 in Windows PowerShell.

A command adds the flag and prints as usual. `run_with_output` sends what it printed to the file.
"""

import argparse
import os
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from pathlib import Path

from evalset._base.atomic_write import require_writable, write_atomically
from evalset._base.errors import EvalSetError
from evalset._cli.console import FOUND_PROBLEMS, OK, STDIN, CapturedOutput
from evalset._project.agent_files import is_project_source
from evalset._project.set_files import may_be_a_set


def add_output_flag(
    parser: argparse._ActionsContainer, *inputs: str, needs_dry_run: bool = False, help: str = ""
) -> None:
    """Add -o. `inputs` are the arguments that name the files which OUT must not replace."""
    what = "what --dry-run prints " if needs_dry_run else ""
    parser.add_argument(
        "-o",
        "--output",
        dest="output_file",
        metavar="OUT",
        type=Path,
        help=help or f"write {what}to the file OUT, not to standard output",
    )
    parser.set_defaults(input_arguments=inputs, output_needs_dry_run=needs_dry_run)


def run_with_output(run: Callable[[argparse.Namespace], int], arguments: argparse.Namespace) -> int:
    """Run a command, and write what it prints to OUT if -o is given.

    If the command fails before it has printed anything, OUT is not changed.
    """
    path = getattr(arguments, "output_file", None)
    if path is None or path == Path(STDIN):
        return run(arguments)
    if arguments.output_needs_dry_run and not arguments.dry_run:
        raise EvalSetError("-o saves what --dry-run prints; add --dry-run, or leave out -o")
    require_output_file(path)
    _require_not_an_input(path, _input_paths(arguments))
    with redirect_stdout(CapturedOutput()) as output:
        code = run(arguments)
    data = output.getvalue()
    if data or code in (OK, FOUND_PROBLEMS):
        write_atomically(path, [data])
    return code


def require_output_file(path: Path) -> None:
    """Refuse a file that cannot or must not be written, before any work is done for it."""
    if os.path.isdir(path):
        raise EvalSetError("it is a folder; give a file's name", file=str(path))
    if has_content(path) and is_project_source(path):
        raise EvalSetError(
            "it is part of a project, so it is kept; give another file", file=str(path)
        )
    require_writable(path)


def has_content(path: Path) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _input_paths(arguments: argparse.Namespace) -> list[str | Path]:
    paths: list[str | Path] = []
    for name in arguments.input_arguments:
        value = getattr(arguments, name)
        if isinstance(value, list):
            paths += value
        elif value:
            paths.append(value)
    return paths


def _require_not_an_input(path: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse to write over one of the inputs, or over a set in a folder that is an input."""
    if not os.path.isfile(path):
        return
    real = Path(os.path.realpath(path))
    for name in filter(os.path.exists, inputs):
        is_inside = any(os.path.samefile(name, parent) for parent in real.parents)
        is_set_in_folder = is_inside and real.suffix.lower() == ".json" and may_be_a_set(real)
        if is_set_in_folder or os.path.samefile(name, path):
            what = "the set itself" if may_be_a_set(real) else "a file that the command reads"
            raise EvalSetError(f"this is {what}; give -o another name", file=str(path))
