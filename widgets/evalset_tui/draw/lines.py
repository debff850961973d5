"""A scrolling view that draws only visible lines, and redraws only those that changed."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from evalset_tui.draw.inks import ink_style

Span: TypeAlias = tuple[str, str]  # text that is safe to show, and the name of its ink


class Line(NamedTuple):
    spans: tuple[Span, ...] = ()
    background: str = "plain"  # or "selected", "marked"


class LineView(ScrollView, can_focus=False):
    """Subclasses say how many lines there are and what each holds, then call `repaint`."""

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._drawn: dict[int, Line] = {}
        self._inks: dict[tuple[str, str], Style] = {}

    def line_count(self) -> int:
        raise NotImplementedError

    def line(self, index: int) -> Line:
        raise NotImplementedError

    def reflow(self) -> None:
        """Called when the size changes."""
        self.repaint()

    @property
    def columns(self) -> int:
        return self.scrollable_content_region.width

    @property
    def top(self) -> int:
        return self.scroll_offset.y

    def repaint(self) -> None:
        size = self.scrollable_content_region.size
        if (count := self.line_count()) != self.virtual_size.height:
            self.virtual_size = Size(0, count)
        top = self.top
        stale = [
            Region(0, y, size.width, 1)
            for y in range(size.height)
            if self._drawn.get(y) != (self.line(top + y) if top + y < count else Line())
        ]
        if stale:
            self.refresh(*stale)

    def reveal(self, lines: range, essential: int | None = None) -> None:
        """Scroll as little as shows `lines`; if they do not fit, at least the `essential` one."""
        height = self.scrollable_content_region.height
        if height <= 0:
            return
        self.virtual_size = Size(0, self.line_count())
        essential = lines.start if essential is None else essential
        if len(lines) > height:
            margin = min(2, (height - 1) // 2)
            from_start = essential + margin < lines.start + height
            if not self.top <= essential < self.top + height and from_start:
                lines = range(lines.start, lines.start + height)
            else:
                lines = range(essential - margin, essential + margin + 1)
        top = min(max(self.top, lines.stop - height), lines.start)
        self.jump(top)

    def jump(self, top: int) -> None:
        top = max(0, min(top, self.line_count() - self.scrollable_content_region.height))
        if top != self.top:
            self.scroll_to(y=top, animate=False, force=True, immediate=True)

    def render_line(self, y: int) -> Strip:
        index = self.top + y
        self._drawn[y] = line = self.line(index) if index < self.line_count() else Line()
        segments = [Segment(text, self._ink(ink, line.background)) for text, ink in line.spans]
        return Strip(segments).adjust_cell_length(self.columns, self._ink("plain", line.background))

    def _ink(self, ink: str, background: str) -> Style:
        if (style := self._inks.get((ink, background))) is None:
            style = self._inks[ink, background] = ink_style(self, ink, background)
        return style

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._inks.clear()

    def on_resize(self) -> None:
        self.reflow()

    def on_focus(self) -> None:
        self.repaint()

    def on_blur(self) -> None:
        self.repaint()
