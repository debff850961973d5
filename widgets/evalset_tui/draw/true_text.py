"""What the editor's field and the dialogs' text areas have in common."""

from __future__ import annotations

from textual.document._document import Location
from textual.widgets import TextArea

from evalset._base.errors import EvalSetError
from evalset._base.text import visible
from evalset_tui.agent.completion import Completion

LONGEST_WRAPPED_LINE = 5000  # wrapping a longer one takes too long for each key


class TrueTextArea(TextArea):
    """Shows a safe stand-in for each character that TextArea would change or the terminal obey.

    The true text is kept beside it, character for character. Subclasses edit the two in step.
    """

    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False
        self.true_text = ""
        self.completion: Completion | None = None

    def load_true_text(self, text: str) -> None:
        self.true_text = text
        self.load_text("")  # or a change of `soft_wrap` would wrap the old text
        self.soft_wrap = max(map(len, text.split("\n"))) <= LONGEST_WRAPPED_LINE
        self.load_text(visible(text))

    def true_offset(self, location: Location) -> int:
        row, column = location
        return sum(map(len, self.document.lines[:row])) + row + column

    def action_cursor_right(self, select: bool = False) -> None:
        at_end = self.cursor_at_end_of_text and not select
        if not (at_end and self.completion and self.completion.accept()):
            self.suggestion = ""
            super().action_cursor_right(select)


def problem_text(error: EvalSetError) -> str:
    """What is wrong with typed text, and where in it."""
    place = f"line {error.line}, column {error.column}: " if error.column else ""
    return place + error.message.removeprefix("invalid JSON: ")
