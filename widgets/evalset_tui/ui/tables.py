"""Lays out small tables with rich, and draws them in the theme's named styles.

Give a table its cells as `Text`, because rich reads a plain string as markup.
"""

from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.theme import Theme

from evalset_tui.ui.dialogs.paragraphs import StoredLines
from evalset_tui.ui.line_view import Line
from evalset_tui.ui.styles import STYLES

# Rich only carries each style's name. The view that draws the line chooses the colours.
_NAMED_STYLES = Theme({name: Style(meta={"name": name}) for name in STYLES})
_CONSOLE = Console(theme=_NAMED_STYLES, markup=False, emoji=False, highlight=False)


def rich_lines(content: RenderableType, width: int) -> list[Line]:
    """Lay out a table, or other rich content, as lines of this width."""
    options = _CONSOLE.options.update_width(max(width, 1))
    lines = []
    for segments in _CONSOLE.render_lines(content, options, pad=False):
        spans = tuple((segment.text, _style_name(segment)) for segment in segments)
        lines.append(Line(spans))
    return lines


def _style_name(segment: Segment) -> str:
    if segment.style is None:
        return "plain"
    return str(segment.style.meta.get("name", "plain"))


class TableView(StoredLines):
    """A view that scrolls through rich content, such as tables under headings."""

    def __init__(self, content: RenderableType) -> None:
        super().__init__()
        self._content = content
        self._lines_width = 0

    def show(self, content: RenderableType) -> None:
        self._content = content
        self._lines_width = 0
        self.reflow()
        self.jump(0)

    def reflow(self) -> None:
        if self.columns > 0 and self.columns != self._lines_width:
            self._lines_width = self.columns
            self._lines = rich_lines(self._content, self.columns)
        self.repaint()
