"""Recompute only the items that an edit replaced."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, count
from operator import is_not
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def replaced_positions(old: Iterable[object], new: Iterable[object]) -> Iterator[int]:
    """Yield each position at which `old` and `new` do not have the very same object."""
    return compress(count(), map(is_not, old, new))  # much faster than a loop


class Memo:
    """Remembers the last run of each named computation.

    Edits copy only what they change, so an item that is the same object has the same result.
    """

    def __init__(self) -> None:
        # For each name, this holds the context, the items and the results of the last run.
        self._runs: dict[object, tuple[object, Sequence[Any], list[Any]]] = {}

    def copy(self) -> Memo:
        copy = Memo()
        copy._runs = self._runs.copy()
        return copy

    def each(
        self,
        name: object,
        items: Sequence[Item],
        compute: Callable[[int, Item], Result],
        context: object = None,
    ) -> list[Result]:
        """Return `compute(index, item)` for every item. A different `context` clears the cache."""
        results = None
        last_run = self._runs.get(name)
        if last_run is not None:
            last_context, last_items, last_results = last_run
            if len(last_items) == len(items) and last_context == context:
                results = last_results.copy()
                for index in replaced_positions(last_items, items):
                    results[index] = compute(index, items[index])
        if results is None:
            results = list(map(compute, count(), items))
        self._runs[name] = (context, items, results)
        return results
