"""The one exception that users see, as a line that names its place."""

from collections.abc import Iterator
from contextlib import contextmanager


class EvalSetError(Exception):
    """A job cannot be done. `str()` gives `file:line:column: message`, as far as known."""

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
        return f"{place}: {self.message}" if (place := error_location(self)) else self.message


def error_location(error: EvalSetError) -> str:
    return ":".join(str(part) for part in (error.file, error.line, error.column) if part)


def error_at(text: str, offset: int, message: str) -> EvalSetError:
    """An error placed at a character of `text`."""
    line = text.count("\n", 0, offset) + 1
    return EvalSetError(message, line=line, column=offset - text.rfind("\n", 0, offset))


def os_error_text(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


@contextmanager
def errors_in(file: str) -> Iterator[None]:
    """Put a file's name on the errors that the block raises."""
    try:
        yield
    except EvalSetError as error:
        error.file = file
        raise
