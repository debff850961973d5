"""Names for new cases. The SDK averages cases that share a name as one, so they must differ."""

from __future__ import annotations

from collections.abc import Collection
from itertools import chain, count


def distinct_name(wanted: str, taken: Collection[str]) -> str:
    candidates = chain([wanted], (f"{wanted} {number}" for number in count(2)))
    return next(name for name in candidates if name not in taken)
