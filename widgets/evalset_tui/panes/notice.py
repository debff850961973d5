"""The message below the panes."""

from __future__ import annotations

from rich.cells import cell_len

from evalset._base.text import shorten
from evalset_tui.draw.prose import Prose

_SIGNS = {"good": "✓ ", "warning": "! ", "error": "✗ "}


class Notice(Prose):
    """A message laid over the panes' lower edge, so that nothing moves."""

    _doing = ""  # the work that the last message announced
    _shows_wait = False

    def show_wait(self, seconds: int | None) -> None:
        """A running clock, so that slow work never looks like a hang. None takes it away."""
        if seconds is not None:
            doing = self._doing or "Working…"
            self.show(f"{doing} {seconds} s", "plain")
            self._doing, self._shows_wait = doing, True
        elif self._shows_wait:
            self.clear()

    def show(self, message: str, ink: str) -> None:
        self._doing, self._shows_wait = message * message.endswith("…"), False
        self.update(message := shorten(message, 600), _SIGNS.get(ink, ""))
        # Textual blanks a wide character that lies over the edge of a widget below it.
        is_wide = any(cell_len(character) > 1 for character in message)
        self.set_classes(f"-{ink}" + " -over" * (not is_wide))
        self.display = True

    def clear(self) -> None:
        self._doing, self._shows_wait = "", False
        if self.display:
            self.display = False

    def on_click(self) -> None:
        self.clear()
