"""Report an internal error in one line. The traceback goes to a file, without local variables."""

import traceback
from contextlib import suppress

from platformdirs import user_state_path

from evalset._base.errors import EvalSetError
from evalset._base.text import shorten


def crash_error(error: BaseException, advice: str = "", *, may_write: bool = True) -> EvalSetError:
    summary = f"internal error ({type(error).__name__}: {shorten(str(error), 120)})."
    log_hint = ""
    if isinstance(error, MemoryError):
        summary = "there is not enough memory; split the file, or allow more memory."
    elif may_write:
        log = user_state_path("evalset", appauthor=False) / "last-crash.txt"
        with suppress(OSError):
            log.parent.mkdir(parents=True, exist_ok=True)
            log.touch(0o600)
            log.write_text("".join(traceback.format_exception(error)), "utf-8", "backslashreplace")
            log_hint = f"Details for a bug report: {log}"
    return EvalSetError(" ".join(filter(None, [summary, advice, log_hint])))
