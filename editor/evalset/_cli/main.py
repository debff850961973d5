"""Choosing a command, and turning its errors into one line and an exit code."""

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
_NEWER_COMMANDS = ("adopt", "apply", "audit", "completion", "demo", "generate", "guide", "help")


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
    if words and words[0] in COMMANDS and not _opens_a_folder(words):
        name, *words = words
    elif words and words[0].isalpha() and not os.path.lexists(words[0]):
        raise unknown_command(words[0], "a command, file or folder")
    else:
        name = EDIT
    if name == "show" and len(words) == 1 and os.path.isfile(words[0]):
        words = ["--", *words]  # git passes the name as it is, even with a leading dash
    while name == "run" and "--runner-arg" in words[:-1]:
        at = words.index("--runner-arg")  # argparse would take its value for a flag of ours
        words[at : at + 2] = ["=".join(words[at : at + 2])]
    parser = make_parser(name)
    # Intermixed parsing allows options between paths, but it ignores "--".
    parse = parser.parse_args if "--" in words else parser.parse_intermixed_args
    arguments = parse(words)
    for paths in vars(arguments).keys() & {"paths", "sources"}:
        setattr(arguments, paths, [p for word in getattr(arguments, paths) for p in _expand(word)])
    return run_with_output(command_module(name).run, arguments)


def _opens_a_folder(words: list[str]) -> bool:
    """`evalset demo` opened a folder of that name before there was such a command."""
    is_alone = words[1:] in ([], ["--read-only"])
    return is_alone and words[0] in _NEWER_COMMANDS and os.path.isdir(words[0])


def _expand(path: str) -> list[str]:
    """Windows shells leave * and ? to the program."""
    if os.path.lexists(path) or not {"*", "?"} & set(path):
        return [path]
    return sorted(glob.glob(path.replace("[", "[[]"))) or [path]
