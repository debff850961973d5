"""Chooses a command, and turns its errors into one line and an exit code."""

import argparse
import glob
import io
import os
import sys
from collections.abc import Sequence

from evalset._base.errors import EvalSetError, os_error_text
from evalset._base.gc_tuning import raise_gc_threshold
from evalset._base.signals import may_defer_signals
from evalset._cli.commands import COMMANDS, EDIT, command_module, make_parser, unknown_command
from evalset._cli.console import (
    FAILED,
    abandon_stdout,
    print_error,
    replace_closed_streams,
)
from evalset._cli.output import run_with_output

_INTERRUPTED = 130
_BROKEN_PIPE = 141
PATH_LISTS = ("paths", "sources")  # the arguments that may have wildcards


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    replace_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every console supports Unicode
    raise_gc_threshold()
    may_defer_signals.set()
    try:
        return _run(words)
    except EvalSetError as error:
        print_error(error)
        return FAILED
    except FileNotFoundError as error:  # any folder can be deleted while we work in it
        print_error(EvalSetError(os_error_text(error), file=error.filename))
        return FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        abandon_stdout()
        return _BROKEN_PIPE
    except Exception as error:
        if argv is not None:
            raise  # called from Python, where the traceback is wanted
        from evalset._base.crash_log import crash_error

        print_error(crash_error(error, may_write="--read-only" not in words))
        return FAILED


def _run(words: list[str]) -> int:
    name, words = _split_command(words)
    if name == "show" and len(words) == 1 and os.path.isfile(words[0]):
        words = ["--", *words]  # git passes the name as it is, even with a leading dash
    if name == "run":
        words = _join_runner_arguments(words)

    parser = make_parser(name)
    if "--" in words:
        arguments = parser.parse_args(words)
    else:
        # Intermixed parsing allows options between paths, but it ignores "--".
        arguments = parser.parse_intermixed_args(words)
    _expand_path_arguments(arguments)
    return run_with_output(command_module(name).run, arguments)


def _split_command(words: list[str]) -> tuple[str, list[str]]:
    """Return the command's name and its arguments. Without a command, the editor opens."""
    if not words:
        return EDIT, words
    first = words[0]
    if first in COMMANDS and not _opens_a_folder(words):
        return first, words[1:]
    if first.isalpha() and not os.path.lexists(first):
        raise unknown_command(first, "a command, file or folder")
    return EDIT, words


def _opens_a_folder(words: list[str]) -> bool:
    """Tell whether the first word means a folder, although it is also a command's name.

    `evalset demo` opened a folder named demo before that was a command, and it still does.
    """
    name, *options = words
    if COMMANDS[name].wins_over_folder:
        return False
    return options in ([], ["--read-only"]) and os.path.isdir(name)


def _join_runner_arguments(words: list[str]) -> list[str]:
    """Write `--runner-arg X` as one word, or argparse would read X as one of our flags."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] == "--runner-arg":
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _expand_path_arguments(arguments: argparse.Namespace) -> None:
    for name in PATH_LISTS:
        if hasattr(arguments, name):
            paths = []
            for word in getattr(arguments, name):
                paths += _expand(word)
            setattr(arguments, name, paths)


def _expand(path: str) -> list[str]:
    """Expand * and ?, which Windows shells leave to the program."""
    has_wildcard = "*" in path or "?" in path
    if not has_wildcard or os.path.lexists(path):
        return [path]
    pattern = path.replace("[", "[[]")  # Escape "[", so that it matches only itself.
    return sorted(glob.glob(pattern)) or [path]
