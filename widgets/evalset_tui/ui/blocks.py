"""Items of uneven height, laid out only when they are scrolled into view."""

from bisect import bisect_right
from collections.abc import Callable, Sequence, Sized
from itertools import accumulate, compress, count
from operator import is_not
from typing import Generic, TypeVar

from evalset_tui.ui.line_view import LineView

Item = TypeVar("Item")
Block = TypeVar("Block", bound=Sized)


class Blocks(Generic[Item, Block]):
    """An item that was never seen has a guessed height. When the guess is corrected, the view
    is scrolled by the difference, so that what is on screen stays still."""

    def __init__(self, view: LineView, lay_out: Callable[[Item], Block], guess: int) -> None:
        self._view, self._lay_out, self._guess = view, lay_out, guess
        self._items: Sequence[Item] = ()
        self._context: object = None
        self._blocks: list[Block | None] = []
        self._heights: list[int] = []
        self.starts = [0]  # the first line of each item, then the number of lines

    def show(self, items: Sequence[Item], context: object) -> None:
        """`context` is all that a layout depends on, besides the item's identity."""
        if len(items) != len(self._items):
            shared = min(len(items), len(self._heights))
            self._heights = self._heights[:shared] + [self._guess] * (len(items) - shared)
            self.starts = list(accumulate(self._heights, initial=0))
        if len(items) == len(self._items) and context == self._context:
            for index in compress(count(), map(is_not, items, self._items)):
                self._blocks[index] = None
        else:
            self._blocks = [None] * len(items)
        self._items, self._context = items, context

    def at(self, line: int) -> int:
        return bisect_right(self.starts, line) - 1

    def block(self, index: int) -> Block:
        if (block := self._blocks[index]) is None:
            block = self._blocks[index] = self._lay_out(self._items[index])
        return block

    def span(self, index: int) -> range:
        """The lines of an item, exact to a screen's height above it."""
        view = self._view
        first = min(self.at(view.top), len(self._items) - 1)
        above, room = index, view.height
        while above > 0 and room > 0:
            above -= 1
            room -= len(self.block(above))
        self._measure(range(above, index + 1), first)
        return range(self.starts[index], self.starts[index + 1])

    def prepare(self) -> None:
        """Lay out all that is on screen."""
        view = self._view
        while self._items and view.height > 0:
            last = min(self.at(view.top + view.height - 1), len(self._items) - 1)
            shown = range(min(self.at(view.top), last), last + 1)
            known = (index for index in shown if self._blocks[index] is not None)
            if not self._measure(shown, next(known, shown.start) if view.top else 0):
                return

    def _measure(self, indexes: range, anchor: int) -> bool:
        """Correct these heights, keeping the `anchor` where it is. True if any was wrong."""
        heights = [len(self.block(index)) for index in indexes]
        if heights == self._heights[indexes.start : indexes.stop]:
            return False
        self._heights[indexes.start : indexes.stop] = heights
        before = self.starts[anchor]
        self.starts = list(accumulate(self._heights, initial=0))
        self._view.jump(self._view.top + self.starts[anchor] - before)
        return True
