"""Running the app so that a signal or a crash loses nothing and leaves the terminal usable."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from textual.worker import WorkerFailed

from evalset._base.atomic_write import abandon_writes
from evalset._base.crash_log import crash_error
from evalset._base.signals import ENDING_SIGNALS, handle_signals
from evalset._base.working_folder import remember_working_folder
from evalset_tui.shell.session import Host

_GRACE = 3.0
# Mouse, focus reports, bracketed paste and the keyboard protocol off; main screen; cursor on.
_RESET = b"\x1b[?1000;1003;1006;1015;1004;2004l\x1b[<u\x1b[?1049l\x1b[?7;25h"


def run_safely(app: Host) -> int:
    """The exit code: 128 plus its number after a signal. A crash raises `EvalSetError`."""
    remember_working_folder()
    reset_terminal = _terminal_resetter()
    received: list[int] = []

    def stop(code: int) -> None:
        _silence_a_closed_terminal()
        if app.session:
            app.session.autosave.flush()
        app.call_later(app.exit)
        time.sleep(_GRACE)  # still here: the screen is stuck, or waits for $EDITOR
        if app.session:
            app.session.autosave.flush()
            for cleanup in app.session.cleanups:
                cleanup()  # nothing else will, after os._exit
        reset_terminal()
        abandon_writes()
        os._exit(code)

    def on_signal(number: int) -> None:
        received.append(128 + number)
        if len(received) == 1:
            threading.Thread(target=stop, args=received[:1], daemon=True).start()

    with handle_signals(ENDING_SIGNALS, on_signal):
        try:
            app.run()
        finally:
            if app.session:
                app.session.autosave.close()
    if received:
        return received[0]
    if (crash := app.crash) is not None:
        is_kept = app.session is not None and app.session.autosave.is_kept
        raise crash_error(
            crash.error if isinstance(crash, WorkerFailed) else crash,
            "Open the set again to restore your edits." if is_kept else "",
            may_write=not app.read_only,
        )
    return app.return_code or 0


def _silence_a_closed_terminal() -> None:
    """Writing to it would fail, and Textual would wait forever on its output queue."""
    for descriptor in (1, 2):
        if not os.isatty(descriptor):
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _terminal_resetter() -> Callable[[], None]:
    if sys.platform != "win32":
        import termios

        modes = termios.tcgetattr(0)

    def reset() -> None:
        with suppress(Exception):  # there may be no terminal left
            if sys.platform != "win32":
                termios.tcsetattr(0, termios.TCSANOW, modes)
            os.write(1, _RESET)

    return reset
