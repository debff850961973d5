"""Makes the ids and dates that a v1 history needs and a legacy one lacks."""

import hashlib
import time
import uuid
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple


class Stamps(NamedTuple):
    """Ids and a date for one message and its parts."""

    ids: Iterator[str]
    time: str


def now() -> str:
    """Return the time in UTC as UiPath writes it, such as "2025-01-31T09:30:00.000Z"."""
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{milliseconds:03}Z"


def new_id() -> str:
    return str(uuid.uuid4())


def fresh_stamps() -> Stamps:
    """Return random ids and the current time."""
    endless_ids = iter(new_id, None)  # This calls `new_id` for each item, and never ends.
    return Stamps(endless_ids, now())


def id_stem(case_id: str) -> str:
    """Return the first four groups of every UUID that is derived for a case."""
    digest = hashlib.sha256(case_id.lower().encode("utf-8", "surrogatepass")).hexdigest()
    return f"{digest[:8]}-{digest[8:12]}-4{digest[12:15]}-8{digest[15:18]}-"


def derived_stamps(stem: str, position: int, date: str) -> Stamps:
    """Return ids that are the same each time.

    The last group of each id is the message's position, followed by a counter for its parts.
    """
    prefix = f"{stem}{position:06x}"
    return Stamps((f"{prefix}{number:06x}" for number in count()), date)
