"""Temporary signal handlers. Each operating system has only some of the signals."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

_HARMLESS = "SIGCHLD SIGCONT SIGINFO SIGPIPE SIGTSTP SIGTTIN SIGTTOU SIGURG SIGWINCH SIGXFSZ"
_UNCATCHABLE = "SIGKILL SIGSTOP SIGBUS SIGFPE SIGILL SIGSEGV"  # a handled fault repeats forever
ENDING_SIGNALS = signal.valid_signals() - {
    getattr(signal, name, None) for name in f"{_HARMLESS} {_UNCATCHABLE}".split()
}

# The command line sets this. As a library, we leave the host program's signal handlers alone.
may_defer_signals = threading.Event()


@contextmanager
def handle_signals(
    signals: Iterable[str | int], handler: Callable[[int], None], *, unless_ignored: bool = False
) -> Iterator[None]:
    """Call `handler` for these signals during the block. Names that this system lacks are skipped.

    With `unless_ignored`, a signal that is being ignored, as under nohup, stays ignored.
    """
    old_handlers = {}
    for wanted in signals:
        number = getattr(signal, wanted, 0) if isinstance(wanted, str) else wanted
        if not number:
            continue
        if unless_ignored and signal.getsignal(number) is signal.SIG_IGN:
            continue
        old_handlers[number] = signal.signal(number, lambda received, _: handler(received))
    try:
        yield
    finally:
        for number, old in old_handlers.items():
            signal.signal(number, old)


@contextmanager
def defer_signals() -> Iterator[Callable[[], None]]:
    """Delay a signal that would end the process until the block has cleaned up.

    The block calls the yielded function wherever it can safely stop. It raises after a signal.
    """
    received: list[int] = []

    def stop_if_signalled() -> None:
        if received:
            raise KeyboardInterrupt

    fatal = []
    if may_defer_signals.is_set() and threading.current_thread() is threading.main_thread():
        defaults = (signal.SIG_DFL, signal.default_int_handler)
        fatal = [number for number in ENDING_SIGNALS if signal.getsignal(number) in defaults]
    try:
        with handle_signals(fatal, received.append):
            yield stop_if_signalled
    except KeyboardInterrupt:
        if not received:
            raise
        signal.raise_signal(received[0])
        raise  # this is reached in process 1 of a container, which the signal does not end
    if received:
        signal.raise_signal(received[0])
