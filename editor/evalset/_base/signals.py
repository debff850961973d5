"""Handling signals for a while, on a system that has only some of them."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


@contextmanager
def handle_signals(
    names: Iterable[str], handler: Callable[[int], None], *, unless_ignored: bool = False
) -> Iterator[None]:
    """`unless_ignored` leaves alone those that were ignored at the start, as under nohup."""
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {
        number: signal.signal(number, lambda received, _: handler(received))
        for number in numbers
        if not (unless_ignored and signal.getsignal(number) is signal.SIG_IGN)
    }
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)
