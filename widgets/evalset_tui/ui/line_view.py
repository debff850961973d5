"""A scrolling view that draws only visible lines, and redraws only those that changed."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple, Self

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.color import Color
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from evalset._base.styled import Span
from evalset_tui.ui.styles import resolve_style


class Line(NamedTuple):
    spans: tuple[Span, ...] = ()
    background: str = "plain"  # or "selected", "marked"


_EMPTY = Line()


class LineView(ScrollView, can_focus=False):
    """Subclasses say how many lines there are and what each holds, then call `repaint`.

    It has no border or padding, and draws its own scrollbar: Textual's would lay out the whole
    screen again whenever the number of lines changes.
    """

    ALLOW_SELECT = False
    _known_rows: list[tuple[Line, bool]] | None = None  # Textual asks for unchanged rows too

    def __init__(self) -> None:
        super().__init__()
        self._drawn: dict[int, tuple[Line, bool]] = {}
        self._strip_cache: LRUCache[tuple[Line, bool], Strip] = LRUCache(512)
        self._resolved: dict[tuple[str, str], Style] = {}
        self._background: Color | None = None
        self._laid_out_size = Size(0, 0)
        self._is_dragging = False

    def line_count(self) -> int:
        raise NotImplementedError

    def line(self, index: int) -> Line:
        raise NotImplementedError

    def prepare(self) -> None:
        """Called before lines are asked for."""

    def reflow(self) -> None:
        """Called when the size changes."""
        self.repaint()

    @property
    def columns(self) -> int:
        return max(self._laid_out_size.width - 1, 0)

    @property
    def height(self) -> int:
        return self._laid_out_size.height

    @property
    def top(self) -> int:
        return self.scroll_offset.y

    @property
    def allow_vertical_scroll(self) -> bool:
        return self.max_scroll_y > 0

    def repaint(self, only: int | None = None) -> None:
        """Draw the rows that changed. `only` is the only line that may have changed."""
        self._count_lines()
        rows = self._known_rows
        if only is None or rows is None:
            rows = self._known_rows = self._screen_rows()
        elif 0 <= (y := only - self.top) < len(rows):
            rows[y] = (self.line(only), rows[y][1])
        width = self._laid_out_size.width
        stale = [Region(0, y, width, 1) for y, row in enumerate(rows) if self._drawn.get(y) != row]
        if stale:
            super().refresh(*stale)

    def refresh(
        self, *regions: Region, repaint: bool = True, layout: bool = False, recompose: bool = False
    ) -> Self:
        self._known_rows = None
        return super().refresh(*regions, repaint=repaint, layout=layout, recompose=recompose)

    def reveal(self, lines: range, essential: int | None = None) -> None:
        """Scroll just enough to show `lines`, or the `essential` one if they do not fit."""
        height = self.height
        if height <= 0:
            return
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
        self._count_lines()
        top = max(0, min(top, self.line_count() - self.height))
        if top != self.top:
            self.scroll_to(y=top, animate=False, force=True, immediate=True)

    def turn_page(self, direction: int) -> None:
        """Scroll a page down (1) or up (-1). One line stays in sight."""
        self.jump(self.top + direction * max(self.height - 1, 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        self.on_resize()  # the event comes only after the first paint at a new size
        if (rows := self._known_rows) is None:
            rows = self._known_rows = self._screen_rows()
        strips = []
        for y in crop.line_range:
            self._drawn[y] = row = rows[y] if y < len(rows) else (_EMPTY, False)
            if (strip := self._strip_cache.get(row)) is None:
                strip = self._strip_cache[row] = self._paint_row(*row)
            strips.append(strip.crop(crop.x, crop.right))
        return strips

    def _count_lines(self) -> None:
        size = Size(0, self.line_count())
        if size == self.virtual_size:
            return
        if self.styles.height is not None and self.styles.height.is_auto:
            self.virtual_size = size
        else:
            self.set_reactive(ScrollView.virtual_size, size)
        if self.top > self.max_scroll_y:
            self.scroll_to(y=self.max_scroll_y, animate=False, force=True, immediate=True)

    def _screen_rows(self) -> list[tuple[Line, bool]]:
        """For each row: its line, and whether the scrollbar's thumb is beside it."""
        self.prepare()
        top, count, height = self.top, self.line_count(), self.height
        thumb = range(0)
        if count > height:
            length = max(height * height // count, 1)
            start = round((height - length) * top / (count - height))
            thumb = range(start, start + length)
        return [
            (self.line(top + y) if top + y < count else _EMPTY, y in thumb) for y in range(height)
        ]

    def _paint_row(self, line: Line, has_thumb: bool) -> Strip:
        spans = [
            Segment(text, self._resolve(style, line.background))
            for text, style in line.spans
            if text
        ]
        padding = self._resolve("plain", line.background)
        segments = Segment.adjust_line_length(spans, self.columns, padding)
        segments.append(Segment("▐" if has_thumb else " ", self._resolve("faint", "plain")))
        if self._background is None:
            self._background = self.background_colors[1]
        for line_filter in self.get_line_filters():
            segments = line_filter.apply(segments, self._background)
        return Strip(segments, self.columns + 1)

    def _resolve(self, style: str, background: str) -> Style:
        if (found := self._resolved.get((style, background))) is None:
            found = self._resolved[style, background] = resolve_style(self, style, background)
        return found

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._background = None
        self._resolved.clear()
        self._strip_cache.clear()

    def on_resize(self) -> None:
        if self._laid_out_size != self.size:
            self._laid_out_size = self.size
            self._strip_cache.clear()
            self._known_rows = None
            self.reflow()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.x == self.columns and self.allow_vertical_scroll:
            self._is_dragging = True
            self.capture_mouse()
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._is_dragging:
            self.jump(round(self.max_scroll_y * event.y / max(self.height - 1, 1)))

    def on_mouse_up(self) -> None:
        if self._is_dragging:
            self._is_dragging = False
            self.release_mouse()
            self.suppress_click()

    def on_focus(self) -> None:
        self.repaint()

    def on_blur(self) -> None:
        self.repaint()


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


class ItemList(CursorView):
    def __init__(self, on_move: Callable[[], None]) -> None:
        super().__init__()
        self.cursor = 0
        self._on_move = on_move

    def action_step(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, self.line_count() - 1))
        self.reveal(range(self.cursor, self.cursor + 1))
        self.repaint()
        self._on_move()

    def clicked(self, line: int, twice: bool) -> None:
        self.action_step(line - self.cursor)
