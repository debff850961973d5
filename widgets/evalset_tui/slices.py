"""Long jobs, done a little at a time."""

from __future__ import annotations

import time
from collections.abc import Iterator


def advance(steps: Iterator[object], seconds: float) -> bool:
    """Take steps for about that long. True if there are none left."""
    deadline = time.monotonic() + seconds
    return all(time.monotonic() < deadline for _ in steps)
