"""Progress of long work. The work calls `track` or `report`, and whoever started it listens.

A listener may raise to stop the work, which is how the editor cancels a job.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


@contextmanager
def report_progress(listener: Callable[[str], None] | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress_in(file: str) -> Iterator[None]:
    """Add a file's name to the progress that the block reports."""
    outer = _listener.get()
    listener = None if outer is None else lambda text: outer(f"{text} in {file}")
    with report_progress(listener):
        yield


def report(text: str) -> None:
    """Say what the work is doing now. For a loop over cases, use `track`."""
    if listener := _listener.get():
        listener(text)


def track(cases: Collection[T], activity: str) -> Iterator[T]:
    """Yield the cases, reporting a text such as "converting case 3 of 12" before each."""
    listener = _listener.get()
    for number, case in enumerate(cases, 1):
        if listener:
            listener(f"{activity} case {number:,} of {len(cases):,}")
        yield case
