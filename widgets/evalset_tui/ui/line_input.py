"""A box for one line of text."""

import re
from typing import Any

from textual import events
from textual.widgets import Input


class LineInput(Input):
    def __init__(self, value: str = "", **options: Any) -> None:
        super().__init__(value, compact=True, **options)
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        """An Input would keep only the first line."""
        event.text = re.sub(r"\s*\n\s*", " ", "\n".join(event.text.splitlines()).strip("\n"))
