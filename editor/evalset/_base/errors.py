"""The exception that users see: one line with a location and a message."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


class EvalSetError(Exception):
    """A job cannot be done. `str()` gives the known parts of `file:line:column: message`."""

    is_multiline = False  # True if the line breaks are our own layout, not the user's text

    def __init__(
        self,
        message: str,
        *,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.line = line
        self.column = column

    def __str__(self) -> str:
        place = error_location(self)
        return f"{place}: {self.message}" if place else self.message


def error_location(error: EvalSetError) -> str:
    return ":".join(str(part) for part in (error.file, error.line, error.column) if part)


def error_at(text: str, offset: int, message: str) -> EvalSetError:
    """Make an error with the line and column of `offset` in `text`."""
    line = text.count("\n", 0, offset) + 1
    line_start = text.rfind("\n", 0, offset) + 1
    return EvalSetError(message, line=line, column=offset - line_start + 1)


def os_error_text(error: OSError) -> str:
    if isinstance(error, FileNotFoundError) and not os.path.isabs(str(error.filename)):
        try:
            os.getcwd()
        except FileNotFoundError:
            return "the working folder was deleted; use cd to enter it again, or give a full path"
    return (error.strerror or str(error)).lower()


@contextmanager
def os_errors(action: str, file: object) -> Iterator[None]:
    """Turn an `OSError` into "FILE: cannot ACTION: reason"."""
    try:
        yield
    except OSError as error:
        raise EvalSetError(f"cannot {action}: {os_error_text(error)}", file=str(file)) from None


@contextmanager
def errors_in(file: str) -> Iterator[None]:
    """Add a file's name to the errors that the block raises."""
    try:
        yield
    except EvalSetError as error:
        error.file = file
        raise
