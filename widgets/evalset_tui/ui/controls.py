"""One-line controls for dialogs. Their state and focus show without colour."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static


class TextButton(Static, can_focus=True):
    """A button that is pressed with a click or the space key."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    TextButton { margin-right: 1; }
    TextButton:focus { background: $primary 28%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "press", show=False)]

    def __init__(self, label: str, on_press: Callable[[], None]) -> None:
        super().__init__()
        self._label, self._on_press = label, on_press

    @property
    def text(self) -> str:
        return self._label

    def render(self) -> Content:
        return Content(("▌" if self.has_focus else " ") + self.text)

    def action_press(self) -> None:
        self._on_press()

    def on_click(self) -> None:
        self._on_press()


class Checkbox(TextButton):
    def __init__(self, label: str, value: bool) -> None:
        super().__init__(label, self._flip)
        self.value = value

    @property
    def text(self) -> str:
        box = "[x]" if self.value else "[ ]"
        return f"{box} {self._label}"

    def _flip(self) -> None:
        self.value = not self.value
        self.refresh()
