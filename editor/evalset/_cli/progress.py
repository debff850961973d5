"""Progress on standard error, for work that takes more than a moment."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle

from evalset._base.progress import report_progress
from evalset._base.text import one_line

_QUIET_SECONDS = 1.0  # before any progress is shown
_SECONDS_PER_FRAME = 0.1
_SECONDS_PER_LOG_LINE = 5.0
_FRAMES = "|/-\\"  # every Windows console font has these


class _Spinner:
    """The terminal's last line. A thread redraws it, so it moves even while the work waits."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.text = ""
        self._width = 0

    def set_text(self, text: str) -> None:
        self.text = text

    def animate(self, started: float, stopped: threading.Event) -> None:
        if stopped.wait(_QUIET_SECONDS):
            return
        from shutil import get_terminal_size

        from rich.cells import set_cell_size

        for frame in cycle(_FRAMES):
            with self.lock:
                if self.text:
                    minutes, seconds = divmod(int(time.monotonic() - started), 60)
                    line = f"{frame} {minutes}:{seconds:02} {one_line(self.text)}"
                    self._width = get_terminal_size().columns - 1
                    self._draw(set_cell_size(line, self._width))
            if stopped.wait(_SECONDS_PER_FRAME):
                return

    def erase(self) -> None:
        if self._width:
            self._draw(" " * self._width + "\r")
        self.text, self._width = "", 0

    def _draw(self, line: str) -> None:
        with suppress(OSError):  # the terminal may have been closed
            print("\r" + line, end="", file=sys.stderr, flush=True)


_spinner = _Spinner()


@contextmanager
def show_progress(*, in_logs: bool = False) -> Iterator[None]:
    """Show what the block reports through `evalset._base.progress`.

    A terminal gets a spinner and the elapsed time. If standard error is not a terminal, nothing is
    shown, or with `in_logs`, a new line every few seconds.
    """
    if sys.stderr.isatty():
        with _spinning():
            yield
    else:
        with report_progress(_ProgressLog().write if in_logs else None):
            yield


@contextmanager
def hide_progress() -> Iterator[None]:
    """Erase the spinner while the block prints. The spinner returns with the next report."""
    with _spinner.lock:
        _spinner.erase()
        yield
        _spinner.erase()  # the block itself may have reported


@contextmanager
def _spinning() -> Iterator[None]:
    stopped = threading.Event()
    thread = threading.Thread(
        target=_spinner.animate, args=(time.monotonic(), stopped), daemon=True
    )
    thread.start()
    try:
        with report_progress(_spinner.set_text):
            yield
    finally:
        stopped.set()
        thread.join()
        _spinner.erase()


class _ProgressLog:
    def __init__(self) -> None:
        self._next_line_time = time.monotonic() + _QUIET_SECONDS

    def write(self, text: str) -> None:
        now = time.monotonic()
        if now >= self._next_line_time:
            self._next_line_time = now + _SECONDS_PER_LOG_LINE
            print(one_line(text), file=sys.stderr, flush=True)
