"""Runs the app so that a signal or a crash loses nothing and leaves the terminal usable."""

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
from evalset_tui.shell.session import SessionApp

_EXIT_TIMEOUT = 3.0  # seconds that the app gets to exit after a signal
# This turns off the mouse, focus reports, bracketed paste and the keyboard protocol. Then it
# returns to the main screen and shows the cursor.
_RESET = b"\x1b[?1000;1003;1006;1015;1004;2004l\x1b[<u\x1b[?1049l\x1b[?7;25h"


def run_safely(app: SessionApp) -> int:
    """Run the app, and return the exit code. A crash raises `EvalSetError`.

    After a signal, the exit code is 128 plus the signal's number.
    """
    remember_working_folder()
    reset_terminal = _terminal_resetter()
    signal_code: int | None = None

    def stop(code: int) -> None:
        _silence_a_closed_terminal()
        if app.session:
            app.session.autosave.flush()
        app.call_later(app.exit)
        time.sleep(_EXIT_TIMEOUT)
        # The process still runs, so the screen is stuck or waits for $EDITOR.
        if app.session:
            app.session.autosave.flush()
            for cleanup in app.session.cleanups:
                cleanup()  # os._exit skips the usual cleanup
        reset_terminal()
        abandon_writes()
        os._exit(code)

    def on_signal(number: int) -> None:
        nonlocal signal_code
        if signal_code is None:  # only the first signal counts
            signal_code = 128 + number
            threading.Thread(target=stop, args=[signal_code], daemon=True).start()

    with handle_signals(ENDING_SIGNALS, on_signal):
        try:
            app.run()
        finally:
            if app.session:
                app.session.autosave.close()
    if signal_code is not None:
        return signal_code
    crash = app.crash
    if crash is not None:
        is_kept = app.session is not None and app.session.autosave.has_recovery_file
        raise crash_error(
            crash.error if isinstance(crash, WorkerFailed) else crash,
            "Open the set again to restore your edits." if is_kept else "",
            may_write=not app.read_only,
        )
    return app.return_code or 0


def _silence_a_closed_terminal() -> None:
    """Send output nowhere if the terminal is gone.

    Writing to it would fail, and Textual would wait forever on its output queue.
    """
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
