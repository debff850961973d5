"""Widgets for a few lines of text, which wrap in the same way as the rest of the screen."""

from rich.cells import cell_len
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from evalset._base.text import shorten
from evalset_tui.ui.styles import SIGNS
from evalset_tui.ui.wrap import fit, wrap


class Prose(Widget):
    """Wrapped text. A `Static` would treat a path or a Chinese sentence as one word."""

    DEFAULT_CSS = "Prose { height: auto; }"

    def __init__(self, text: str = "", *, sign: str = "", classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._text, self._sign = text, sign

    def update(self, text: str, sign: str = "") -> None:
        """Show another text. Its lines are indented beside the `sign`."""
        if (text, sign) != (self._text, self._sign):
            self._text, self._sign = text, sign
            self.refresh(layout=True)

    def _lines(self, width: int) -> list[str]:
        first, *rest = wrap(self._text, width - len(self._sign))
        indent = " " * len(self._sign)
        return [self._sign + first] + [indent + line for line in rest]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render(self) -> Content:
        width, height = self.size
        lines = self._lines(width)
        if len(lines) > height > 0:
            lines[height - 1 :] = [fit(lines[height - 1].rstrip() + "…", width)]
        return Content("\n".join(lines))


class ErrorText(Prose):
    """Says what is wrong with an answer. It takes no room while there is no problem."""

    def __init__(self, problem: str = "") -> None:
        super().__init__(problem, sign="✗ ")
        self.display = bool(problem)

    def show(self, problem: str) -> None:
        self.update(problem, self._sign)
        self.display = True


class Notice(Prose):
    """A message that lies over the lower edge of the panes, so that nothing moves."""

    def show(self, message: str, style: str) -> None:
        message = shorten(message, 600)
        self.update(message, SIGNS.get(style, ""))
        # Textual blanks a wide character that lies over the edge of a widget below it.
        has_wide_character = any(cell_len(character) > 1 for character in message)
        self.set_classes(f"-{style}" if has_wide_character else f"-{style} -over")
        self.display = True

    def clear(self) -> None:
        if self.display:
            self.display = False

    def on_click(self) -> None:
        self.clear()
