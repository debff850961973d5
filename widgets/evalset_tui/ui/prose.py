"""A few lines of text that wrap as the rest of the screen does."""

from rich.cells import cell_len
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from evalset._base.text import shorten
from evalset_tui.ui.styles import SIGNS
from evalset_tui.ui.wrap import fit, wrap


class Prose(Widget):
    """Textual's own wrapping treats a path or a Chinese sentence as one word."""

    DEFAULT_CSS = "Prose { height: auto; }"

    def __init__(self, text: str = "", *, sign: str = "", classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._text, self._sign = text, sign

    def update(self, text: str, sign: str = "") -> None:
        """The text is indented beside the `sign`."""
        if (text, sign) != (self._text, self._sign):
            self._text, self._sign = text, sign
            self.refresh(layout=True)

    def _lines(self, width: int) -> list[str]:
        first, *rest = wrap(self._text, width - len(self._sign))
        return [self._sign + first, *(" " * len(self._sign) + line for line in rest)]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render(self) -> Content:
        width, height = self.size
        lines = self._lines(width)
        if len(lines) > height > 0:
            lines[height - 1 :] = [fit(lines[height - 1].rstrip() + "…", width)]
        return Content("\n".join(lines))


class ErrorText(Prose):
    """What is wrong with an answer. It takes no room until there is something."""

    def __init__(self, problem: str = "") -> None:
        super().__init__(problem, sign="✗ ")
        self.display = bool(problem)

    def show(self, problem: str) -> None:
        self.update(problem, self._sign)
        self.display = True


class Notice(Prose):
    """A message laid over the panes' lower edge, so that nothing moves."""

    def show(self, message: str, style: str) -> None:
        self.update(message := shorten(message, 600), SIGNS.get(style, ""))
        # Textual blanks a wide character that lies over the edge of a widget below it.
        is_wide = any(cell_len(character) > 1 for character in message)
        self.set_classes(f"-{style}" + (" -over" if not is_wide else ""))
        self.display = True

    def clear(self) -> None:
        if self.display:
            self.display = False

    def on_click(self) -> None:
        self.clear()
