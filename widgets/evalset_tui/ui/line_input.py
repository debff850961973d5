"""A box for one line of text."""

import re
from typing import Any, ClassVar

from textual import events
from textual.binding import BindingType
from textual.widgets import Input
from textual.widgets.input import Selection

from evalset_tui.ui.text_keys import text_bindings, word_at

_KEYS = {
    "ctrl+a": "select_all",
    "ctrl+home": "home",
    "ctrl+end": "end",
    "ctrl+shift+home": "home(True)",
    "ctrl+shift+end": "end(True)",
    "ctrl+backspace": "delete_left_word",
    "alt+backspace": "delete_left_word",
    "ctrl+delete": "delete_right_word",
}


class LineInput(Input, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = text_bindings(Input.BINDINGS, _KEYS)

    def __init__(self, value: str = "", **options: Any) -> None:
        super().__init__(value, compact=True, **options)
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        """Join the pasted lines. An `Input` would keep only the first."""
        text = "\n".join(event.text.splitlines()).strip("\n")
        event.text = re.sub(r"\s*\n\s*", " ", text)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if event.chain == 2:
            self.selection = Selection(*word_at(self.value, self.cursor_position))
        elif event.chain > 2:
            self.select_all()
