"""Recompute only the items that an edit replaced."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import compress, count
from operator import is_not
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Memo:
    """Remembers the last run of each named computation.

    Edits copy only what they change, so an item that is the same object has the same result.
    """

    def __init__(self) -> None:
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
        """`compute(index, item)` for every item. A different `context` clears the cache."""
        last = self._runs.get(name)
        if last is not None and len(last[1]) == len(items) and last[0] == context:
            results = last[2].copy()
            for index in compress(count(), map(is_not, items, last[1])):
                results[index] = compute(index, items[index])
        else:
            results = list(map(compute, count(), items))
        self._runs[name] = (context, items, results)
        return results
