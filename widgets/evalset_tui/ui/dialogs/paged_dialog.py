"""A dialog with a text that the page keys scroll, while the arrow keys move in a list."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType

from evalset_tui.ui.bar import Bar
from evalset_tui.ui.dialogs.dialog import Answer, Dialog
from evalset_tui.ui.dialogs.paragraphs import Paragraphs


class _Text(Paragraphs):
    def __init__(self, on_reflow: Callable[[], None]) -> None:
        super().__init__()
        self._on_reflow = on_reflow

    def reflow(self) -> None:
        super().reflow()
        self.call_later(self._on_reflow)


class PagedDialog(Dialog[Answer]):
    """Subclasses put `_text` and `_buttons` among their contents."""

    DEFAULT_CSS = "PagedDialog Bar { margin-right: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]

    def __init__(self, title: str) -> None:
        super().__init__(title, "")
        self._text, self._buttons = _Text(self._show_paging_keys), Bar()

    def _show_paging_keys(self) -> None:
        has_more = self._text.line_count() > self._text.height
        self.show_keys("pgup back · pgdn read more" if has_more else "")

    def action_page(self, direction: int) -> None:
        self._text.turn_page(direction)
