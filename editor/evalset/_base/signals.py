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

# Set by the command line. As a library, we leave the host program's signal handlers alone.
may_defer_signals = threading.Event()


@contextmanager
def handle_signals(
    signals: Iterable[str | int], handler: Callable[[int], None], *, unless_ignored: bool = False
) -> Iterator[None]:
    """`unless_ignored` leaves alone those that were ignored at the start, as under nohup."""
    numbers = (getattr(signal, each, 0) if isinstance(each, str) else each for each in signals)
    before = {
        number: signal.signal(number, lambda received, _: handler(received))
        for number in numbers
        if number and not (unless_ignored and signal.getsignal(number) is signal.SIG_IGN)
    }
    try:
        yield
    finally:
        for number, old in before.items():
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
        raise  # process 1 in a container survives it
    if received:
        signal.raise_signal(received[0])
