"""Progress on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from evalset._base.progress import report_progress
from evalset._base.text import one_line

_QUIET_START = 1.0
_IN_TERMINAL = 0.1
_IN_LOG = 5.0


class Progress:
    """One line that is rewritten in a terminal; elsewhere, a new line every few seconds."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_START
        self._width = 0

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Show the progress that the block reports."""
        try:
            with report_progress(self._show):
                yield
        finally:
            self.clear()

    def _show(self, text: str) -> None:
        if (now := time.monotonic()) < self._due:
            return
        if sys.stderr.isatty():
            from shutil import get_terminal_size

            from rich.cells import set_cell_size

            self._due, self._width = now + _IN_TERMINAL, get_terminal_size().columns - 1
            sys.stderr.write("\r" + set_cell_size(one_line(text), self._width))
        else:
            self._due = now + _IN_LOG
            sys.stderr.write(one_line(text) + "\n")
        sys.stderr.flush()

    def clear(self) -> None:
        if self._width:
            sys.stderr.write(f"\r{' ' * self._width}\r")
            self._width = 0
