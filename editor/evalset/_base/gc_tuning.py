"""Garbage collector settings for a program with many long-lived containers."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def raise_gc_threshold() -> None:
    """Collect rarely. By default, Python walks the whole set and all modules again and again."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    gc.enable()


@contextmanager
def pause_gc(seconds: float) -> Iterator[None]:
    """Turn the garbage collector off for the first seconds.

    Start-up creates almost no garbage, so collecting would only delay the first frame.
    """
    from threading import Timer

    gc.disable()
    timer = Timer(seconds, raise_gc_threshold)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        gc.enable()
