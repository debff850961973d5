"""A one-line widget of styled, clickable spans."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.segment import Segment
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from evalset._base.styled import Span
from evalset_tui.ui.key_names import short_key
from evalset_tui.ui.line_view import spans_width
from evalset_tui.ui.styles import resolve_style


class BarItem(NamedTuple):
    spans: tuple[Span, ...]
    on_click: Callable[[], object] | None = None

    @property
    def width(self) -> int:
        return spans_width(self.spans)


def gap(width: int) -> BarItem:
    return BarItem(((" " * width, "plain"),))


def key_hint(key: str, label: str, on_click: Callable[[], object]) -> BarItem:
    """Make a button that names its key. If there is no key, it has only the label."""
    if not key:
        return BarItem(((f" {label} ", "hotkey"),), on_click)
    return BarItem(((f" {short_key(key)}", "hotkey"), (f" {label} ", "plain")), on_click)


class Bar(Widget):
    ALLOW_SELECT = False
    _items: Sequence[BarItem] = ()

    def show(self, items: Sequence[BarItem]) -> None:
        changed = [item.spans for item in items] != [item.spans for item in self._items]
        self._items = items
        if changed:
            self.refresh()

    def render_line(self, y: int) -> Strip:
        segments = []
        for item in self._items:
            for text, style in item.spans:
                segments.append(Segment(text, resolve_style(self, style)))
        return Strip(segments).adjust_cell_length(self.size.width, self.rich_style)

    def on_click(self, event: events.Click) -> None:
        x = event.x
        for item in self._items:
            if 0 <= x < item.width and item.on_click:
                item.on_click()
            x -= item.width
