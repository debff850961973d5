"""Scrolling views that draw only the visible lines, and redraw only the lines that changed."""

from collections.abc import Callable, Iterable
from typing import ClassVar, NamedTuple, Self, TypeAlias

from rich.cells import cell_len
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

FAR = 1 << 30  # a step that reaches either end of any list
# The gutter is the first cell of a line. It shows the selection without colour.
CURSOR_GUTTER: Span = ("▌", "hotkey")
EMPTY_GUTTER: Span = (" ", "plain")


class Line(NamedTuple):
    """One line of a `LineView`."""

    spans: tuple[Span, ...] = ()
    background: str = "plain"  # or "selected", "marked"


def spans_width(spans: Iterable[Span]) -> int:
    """Count the cells that these spans take on screen."""
    return sum(cell_len(text) for text, _ in spans)


# A line on screen, and whether the scrollbar's thumb is beside it.
_ScreenRow: TypeAlias = tuple[Line, bool]
_EMPTY = Line()


class LineView(ScrollView, can_focus=False):
    """A subclass says how many lines there are and what each holds, and calls `repaint`.

    The view has no border or padding. It draws its own scrollbar, because Textual's would lay out
    the whole screen again whenever the number of lines changes.
    """

    ALLOW_SELECT = False
    # The rows are cached because Textual asks for unchanged rows too.
    _known_rows: list[_ScreenRow] | None = None

    def __init__(self) -> None:
        super().__init__()
        self._drawn: dict[int, _ScreenRow] = {}
        self._strip_cache: LRUCache[_ScreenRow, Strip] = LRUCache(512)
        self._resolved: dict[tuple[str, str], Style] = {}
        self._background: Color | None = None
        self._laid_out_size = Size(0, 0)
        self._is_dragging = False

    def line_count(self) -> int:
        raise NotImplementedError

    def line(self, index: int) -> Line:
        raise NotImplementedError

    def prepare(self) -> None:
        """Get ready to give the lines that are on screen. A subclass may override this."""

    def reflow(self) -> None:
        """Adapt to a new size. A subclass may override this."""
        self.repaint()

    @property
    def columns(self) -> int:
        """The width of a line, without the scrollbar."""
        return max(self._laid_out_size.width - 1, 0)

    @property
    def height(self) -> int:
        return self._laid_out_size.height

    @property
    def top(self) -> int:
        """The index of the first line on screen."""
        return self.scroll_offset.y

    @property
    def allow_vertical_scroll(self) -> bool:
        return self.max_scroll_y > 0

    def repaint(self, only: int | None = None) -> None:
        """Draw the rows that changed. With `only`, check just that line, which is quicker."""
        self._count_lines()
        rows = self._known_rows
        if only is None or rows is None:
            rows = self._known_rows = self._screen_rows()
        elif 0 <= only - self.top < len(rows):
            y = only - self.top
            _, has_thumb = rows[y]
            rows[y] = (self.line(only), has_thumb)
        stale = []
        for y, row in enumerate(rows):
            if self._drawn.get(y) != row:
                stale.append(Region(0, y, self._laid_out_size.width, 1))
        if stale:
            super().refresh(*stale)

    def refresh(
        self, *regions: Region, repaint: bool = True, layout: bool = False, recompose: bool = False
    ) -> Self:
        self._known_rows = None
        return super().refresh(*regions, repaint=repaint, layout=layout, recompose=recompose)

    def reveal(self, lines: range, essential: int | None = None) -> None:
        """Scroll just enough to show `lines`, or the `essential` line if they do not all fit."""
        height = self.height
        if height <= 0:
            return
        if essential is None:
            essential = lines.start
        if len(lines) > height:
            margin = min(2, (height - 1) // 2)
            is_on_first_page = essential + margin < lines.start + height
            if is_on_first_page and not self.is_in_sight(essential):
                lines = range(lines.start, lines.start + height)
            else:
                lines = range(essential - margin, essential + margin + 1)
        top = min(max(self.top, lines.stop - height), lines.start)
        self.jump(top)

    def is_in_sight(self, line: int) -> bool:
        return self.top <= line < self.top + self.height

    def jump(self, top: int) -> None:
        """Scroll so that this line is the first on screen, as far as the end allows."""
        self._count_lines()
        top = max(0, min(top, self.line_count() - self.height))
        if top != self.top:
            self.scroll_to(y=top, animate=False, force=True, immediate=True)

    def turn_page(self, direction: int) -> None:
        """Scroll a page down (1) or up (-1). One line of the old page stays visible."""
        self.jump(self.top + direction * max(self.height - 1, 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        self.on_resize()  # the event comes only after the first paint at a new size
        if self._known_rows is None:
            self._known_rows = self._screen_rows()
        rows = self._known_rows
        strips = []
        for y in crop.line_range:
            row = rows[y] if y < len(rows) else (_EMPTY, False)
            self._drawn[y] = row
            strip = self._strip_cache.get(row)
            if strip is None:
                strip = self._paint_row(*row)
                self._strip_cache[row] = strip
            strips.append(strip.crop(crop.x, crop.right))
        return strips

    def _count_lines(self) -> None:
        """Tell Textual the number of lines. Only an automatic height needs a new layout."""
        size = Size(0, self.line_count())
        if size == self.virtual_size:
            return
        if self.styles.height is not None and self.styles.height.is_auto:
            self.virtual_size = size
        else:
            self.set_reactive(ScrollView.virtual_size, size)
        if self.top > self.max_scroll_y:
            self.scroll_to(y=self.max_scroll_y, animate=False, force=True, immediate=True)

    def _screen_rows(self) -> list[_ScreenRow]:
        self.prepare()
        top, count, height = self.top, self.line_count(), self.height
        thumb = range(0)
        if count > height:
            length = max(height * height // count, 1)
            start = round((height - length) * top / (count - height))
            thumb = range(start, start + length)
        rows = []
        for y in range(height):
            line = self.line(top + y) if top + y < count else _EMPTY
            rows.append((line, y in thumb))
        return rows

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
        resolved = self._resolved.get((style, background))
        if resolved is None:
            resolved = resolve_style(self, style, background)
            self._resolved[style, background] = resolved
        return resolved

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


class CursorView(LineView, can_focus=True):
    """A view in which keys and clicks move a cursor. A subclass says where the cursor is."""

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
        """Make a line that starts with the gutter."""
        if not selected:
            return Line((EMPTY_GUTTER, *spans))
        is_active = self.has_focus or not self.can_focus
        return Line((CURSOR_GUTTER, *spans), "selected" if is_active else "marked")


class ItemList(CursorView):
    """A list with one line for each item. It keeps its own cursor."""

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
