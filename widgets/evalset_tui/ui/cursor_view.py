"""A line view with one selected item, moved by keys and mouse."""

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from evalset_tui.ui.line_view import Line, LineView, Span

FAR = 1 << 30


class CursorView(LineView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "step(-1)", show=False),
        Binding("down,j", "step(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", f"step({-FAR})", show=False),
        Binding("end", f"step({FAR})", show=False),
    ]

    def action_step(self, step: int) -> None:
        raise NotImplementedError

    def action_page(self, direction: int) -> None:
        self.action_step(direction * max(1, self.size.height - 1))

    def clicked(self, line: int, twice: bool) -> None:
        raise NotImplementedError

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and self.top + offset.y < self.line_count():
            self.clicked(self.top + offset.y, event.chain > 1)

    def item_line(self, spans: tuple[Span, ...], selected: bool) -> Line:
        """A line with the one-cell gutter that marks the selection."""
        if not selected:
            return Line(((" ", "plain"), *spans))
        active = self.has_focus or not self.can_focus
        return Line((("▌", "hotkey"), *spans), "selected" if active else "marked")
