"""A dialog with a text that the page keys scroll, while the arrow keys move in a list."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from evalset_tui.ui.bar import Bar
from evalset_tui.ui.dialogs.dialog import Answer, Dialog
from evalset_tui.ui.dialogs.paragraphs import PagedText


class PagedDialog(Dialog[Answer]):
    """Subclasses put `_text` and `_buttons` among their contents."""

    DEFAULT_CSS = "PagedDialog Bar { margin-right: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]

    def __init__(self, title: str) -> None:
        super().__init__(title, "")
        self._text, self._buttons = PagedText(self._show_paging_keys), Bar()

    def _show_paging_keys(self, has_more: bool) -> None:
        self.show_keys("pgup back · pgdn read more" if has_more else "")

    def action_page(self, direction: int) -> None:
        self._text.turn_page(direction)
