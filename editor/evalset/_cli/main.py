"""Choosing a command, and turning its errors into one line and an exit code."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from evalset._base.errors import EvalSetError, os_error_text
from evalset._base.gc_tuning import raise_gc_threshold
from evalset._base.signals import may_defer_signals
from evalset._cli.console import (
    FAILED,
    abandon_stdout,
    print_error,
    print_message,
    replace_closed_streams,
)

# Each is a module of this package with `configure(parser)` and `run(arguments) -> int`,
# imported only when it is used.
COMMANDS = {
    "check": "find what UiPath would refuse, drop or misread",
    "convert": "convert sets to the legacy or the v1 format",
    "diff": "show how two sets differ in meaning, in either format",
    "review": "step through the changes since a git revision",
    "show": "print a set as a transcript, also as a git textconv",
    "merge": "merge two versions of a set, as a git merge driver",
    "new": "make an empty set that suits the project around it",
    "import": "add cases from real chats, a CSV or another set",
    "export": "write a set as OpenAI chat messages or as Markdown",
    "schema": "print a format's JSON Schema, for other editors",
    "run": "run a set with uipath eval, and show its scores",
    "results": "show the scores in a file that uipath eval wrote",
}
_INTERRUPTED = 130
_BROKEN_PIPE = 141


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        print_message(f"{self.prog}: error: {message} (see {self.prog} --help)")
        raise SystemExit(FAILED)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    replace_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every console supports Unicode
    if words and words[0] in COMMANDS:
        name = words.pop(0)
        parser = Parser(f"evalset {name}", description=COMMANDS[name], allow_abbrev=False)
        if name == "show" and len(words) == 1 and os.path.isfile(words[0]):
            words.insert(0, "--")  # git passes the name as it is, even with a leading dash
    else:
        name, parser = "edit", _main_parser()
        if words and words[0].isalpha() and not os.path.lexists(words[0]):
            print_message(f"evalset: error: {_neither_command_nor_path(words[0])}")
            return FAILED
    raise_gc_threshold()
    may_defer_signals.set()
    command = import_module(f"evalset._cli.{name}")
    command.configure(parser)
    # Intermixed parsing allows options between paths, but it ignores "--".
    parse = parser.parse_args if "--" in words else parser.parse_intermixed_args
    try:
        return int(command.run(parse(words)))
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


def _neither_command_nor_path(word: str) -> str:
    from difflib import get_close_matches

    meant = get_close_matches(word.lower(), COMMANDS, 1, 0.7)
    advice = f'did you mean "{meant[0]}"?' if meant else "evalset --help lists the commands"
    return f'"{word}" is not a command, file or folder; {advice}'


def _main_parser() -> Parser:
    listing = "\n".join(f"  {name:<9} {summary}" for name, summary in COMMANDS.items())
    return Parser(
        "evalset",
        description="Edit UiPath agent evaluation sets in the terminal.",
        epilog=f"other commands (evalset COMMAND --help):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
