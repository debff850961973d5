"""Lays out items of uneven height, but only when they are scrolled into view."""

from bisect import bisect_right
from collections.abc import Callable, Sequence, Sized
from itertools import accumulate
from typing import Generic, TypeVar

from evalset._base.memo import replaced_positions
from evalset_tui.ui.line_view import LineView

Item = TypeVar("Item")
Block = TypeVar("Block", bound=Sized)


class Blocks(Generic[Item, Block]):
    """Keeps the block of lines for each item of a `LineView`, and knows where each starts.

    An item that was never seen has a guessed height. When the guess is corrected, the view is
    scrolled by the difference, so that what is on screen stays still.
    """

    def __init__(self, view: LineView, lay_out: Callable[[Item], Block], guess: int) -> None:
        self._view = view
        self._lay_out = lay_out
        self._guessed_height = guess
        self._items: Sequence[Item] = ()
        self._context: object = None
        self._blocks: list[Block | None] = []
        self._heights: list[int] = []
        self.starts = [0]  # the first line of each item, then the number of lines

    def show(self, items: Sequence[Item], context: object) -> None:
        """Show these items. A block is kept while its item and the `context` stay the same."""
        has_same_length = len(items) == len(self._items)
        if not has_same_length:
            kept_heights = self._heights[: len(items)]
            new_count = len(items) - len(kept_heights)
            self._heights = kept_heights + [self._guessed_height] * new_count
            self.starts = list(accumulate(self._heights, initial=0))
        if has_same_length and context == self._context:
            for index in replaced_positions(self._items, items):
                self._blocks[index] = None
        else:
            self._blocks = [None] * len(items)
        self._items, self._context = items, context

    def at(self, line: int) -> int:
        """Return the index of the item that has this line."""
        return bisect_right(self.starts, line) - 1

    def block(self, index: int) -> Block:
        block = self._blocks[index]
        if block is None:
            block = self._lay_out(self._items[index])
            self._blocks[index] = block
        return block

    def span(self, index: int) -> range:
        """Return the lines of an item, after measuring it and a screen's height above it."""
        top_item = min(self.at(self._view.top), len(self._items) - 1)
        first, room = index, self._view.height
        while first > 0 and room > 0:
            first -= 1
            room -= len(self.block(first))
        self._measure(range(first, index + 1), anchor=top_item)
        return range(self.starts[index], self.starts[index + 1])

    def prepare(self) -> None:
        """Lay out every item that is on screen."""
        view = self._view
        # A corrected height can bring more items on screen, so repeat until none is wrong.
        while self._items and view.height > 0:
            last = min(self.at(view.top + view.height - 1), len(self._items) - 1)
            shown = range(min(self.at(view.top), last), last + 1)
            if not self._measure(shown, self._anchor_among(shown)):
                return

    def _anchor_among(self, shown: range) -> int:
        """Choose the item that must not move: the first one that is laid out already."""
        if self._view.top == 0:
            return 0
        for index in shown:
            if self._blocks[index] is not None:
                return index
        return shown.start

    def _measure(self, indexes: range, anchor: int) -> bool:
        """Correct these heights without moving the `anchor`. Return True if any was wrong."""
        heights = [len(self.block(index)) for index in indexes]
        if heights == self._heights[indexes.start : indexes.stop]:
            return False
        self._heights[indexes.start : indexes.stop] = heights
        before = self.starts[anchor]
        self.starts = list(accumulate(self._heights, initial=0))
        self._view.jump(self._view.top + self.starts[anchor] - before)
        return True
