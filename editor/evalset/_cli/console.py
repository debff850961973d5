"""Standard input, output and error, as every command uses them."""

import errno
import io
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from evalset._base.errors import EvalSetError, error_location, errors_in, os_error_text
from evalset._base.files import read_bytes, read_stream
from evalset._base.styled import StyledLine
from evalset._base.text import escape_unsafe, one_line
from evalset._cli.progress import hide_progress
from evalset._document.document import Document
from evalset._json.values import Json, with_finite_numbers
from evalset._json.write import write

OK = 0
FOUND_PROBLEMS = 1
FAILED = 2
STDIN = "-"
STDIN_NAME = "<stdin>"  # in messages


class CapturedOutput(io.TextIOWrapper):
    """Replaces standard output, and collects what a command prints, so that -o can save it."""

    def __init__(self) -> None:
        self._data = io.BytesIO()
        super().__init__(self._data, "utf-8", write_through=True)

    def getvalue(self) -> bytes:
        return self._data.getvalue()


def replace_closed_streams() -> None:
    """Open the null device in place of each closed stream.

    A closed stream is None in Python, and `print` would then send messages to standard output.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115


def print_message(message: str) -> None:
    """Print one line for the user, on standard error."""
    with hide_progress():
        print(one_line(message), file=sys.stderr)


def print_error(error: EvalSetError) -> None:
    text = f"{error_location(error) or 'evalset'}: error: {error.message}"
    lines = text.split("\n") if error.is_multiline else [text]
    for line in lines:
        print_message(line)


def emit(chunks: Iterable[str]) -> None:
    """Write text to standard output as UTF-8, and leave its line ends as they are."""
    try:
        with hide_progress():
            sys.stdout.flush()
            encoded = (chunk.encode("utf-8", "backslashreplace") for chunk in chunks)
            sys.stdout.buffer.writelines(encoded)
            sys.stdout.buffer.flush()
    except OSError as error:
        if error.errno in (errno.EPIPE, errno.EINVAL):  # Windows gives EINVAL for a closed pipe.
            raise BrokenPipeError from None
        abandon_stdout()
        raise EvalSetError(f"cannot write it: {os_error_text(error)}", file="<stdout>") from None


def abandon_stdout() -> None:
    """Send standard output to the null device, so that Python's flush at exit does not fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def emit_json(chunks: Iterable[str]) -> None:
    """Write JSON text. For a terminal, escape the characters that it would act on."""
    emit(map(escape_unsafe, chunks) if sys.stdout.isatty() else chunks)


def print_json(value: Json) -> None:
    """Print a report. NaN and infinity are written as null, because JSON cannot store them."""
    emit_json([write(with_finite_numbers(value)), "\n"])


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    is_forced = bool(os.environ.get("FORCE_COLOR")) and not isinstance(sys.stdout, CapturedOutput)
    return sys.stdout.isatty() or is_forced


def emit_styled(lines: Iterable[StyledLine]) -> None:
    """Print lines to standard output, in colour if it is wanted. Styles have rich's names."""
    if not wants_colour():
        emit("".join(text for text, _ in line) + "\n" for line in lines)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)  # it also supports old Windows consoles
    with hide_progress():
        for line in lines:
            console.print(Text.assemble(*line))


def input_name(name: str) -> str:
    """Return the name that messages use for a file argument."""
    return STDIN_NAME if name == STDIN else name


def read_input(name: str) -> bytes:
    """Read a file, or standard input."""
    if name != STDIN:
        return read_bytes(Path(name))
    with errors_in(STDIN_NAME):
        return read_stream(sys.stdin.buffer)


def open_set(name: str) -> Document:
    """Open the set that is in a file, or on standard input."""
    if name == STDIN:
        return Document.from_bytes(read_input(name), STDIN_NAME)
    return Document.open(Path(name))
