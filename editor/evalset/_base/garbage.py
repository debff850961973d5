"""Python's collector, tuned for a program that holds many long-lived containers."""

from __future__ import annotations

import gc


def collect_rarely() -> None:
    """By default it would walk the whole set and every imported module again and again."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
