"""A one-line widget of styled, clickable spans."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from evalset._base.styled import Span
from evalset_tui.ui.key_names import short_key
from evalset_tui.ui.styles import resolve_style


class BarItem(NamedTuple):
    spans: tuple[Span, ...]
    on_click: Callable[[], object] | None = None

    @property
    def width(self) -> int:
        return sum(cell_len(text) for text, _ in self.spans)


def gap(width: int) -> BarItem:
    return BarItem(((" " * width, "plain"),))


def key_hint(key: str, does: str, on_click: Callable[[], object]) -> BarItem:
    """Without a key, the words alone are the button."""
    if not key:
        return BarItem(((f" {does} ", "hotkey"),), on_click)
    return BarItem(((f" {short_key(key)}", "hotkey"), (f" {does} ", "plain")), on_click)


class Bar(Widget):
    ALLOW_SELECT = False
    _items: Sequence[BarItem] = ()

    def show(self, items: Sequence[BarItem]) -> None:
        changed = [item.spans for item in items] != [item.spans for item in self._items]
        self._items = items
        if changed:
            self.refresh()

    def render_line(self, y: int) -> Strip:
        segments = [
            Segment(text, resolve_style(self, style))
            for item in self._items
            for text, style in item.spans
        ]
        return Strip(segments).adjust_cell_length(self.size.width, self.rich_style)

    def on_click(self, event: events.Click) -> None:
        x = event.x
        for item in self._items:
            if 0 <= x < item.width and item.on_click:
                item.on_click()
            x -= item.width
