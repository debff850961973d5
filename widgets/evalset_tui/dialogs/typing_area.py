"""A text area for dialogs, which keeps every character and can complete names."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from textual.document._document import EditResult, Location
from textual.document._edit import Edit
from textual.widgets import TextArea

from evalset._base.text import visible
from evalset_tui.agent.completion import Completion

_LONGEST_WRAPPED_LINE = 5000


class TypingArea(TextArea):
    """It shows stand-ins for what a terminal would obey; `true_text` is what they stand for."""

    def __init__(self, on_typed: Callable[[], None] = lambda: None) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False
        self.true_text = ""
        self.completion: Completion | None = None
        self._on_typed = on_typed

    def show(self, text: str, names: Sequence[str] = (), *, select_all: bool = False) -> None:
        self.completion, self.suggestion, self.true_text = None, "", text
        self.load_text("")
        self.soft_wrap = max(map(len, text.split("\n"))) <= _LONGEST_WRAPPED_LINE
        self.load_text(visible(text))
        self.move_cursor(self.document.end)
        if select_all:
            self.select_all()
        self.completion = Completion(self, names) if names else None

    def edit(self, edit: Edit) -> EditResult:
        typed = edit.text.replace("\r\n", "\n").replace("\r", "\n")
        before, after = self._index(edit.top), self._index(edit.bottom)
        self.true_text = self.true_text[:before] + typed + self.true_text[after:]
        edit.text = visible(typed)
        result = super().edit(edit)
        self.history.clear()  # its undo would pass `true_text` by
        if self.completion:
            self.completion.update()
        self._on_typed()
        return result

    def action_cursor_right(self, select: bool = False) -> None:
        completion = self.completion if self.cursor_at_end_of_text and not select else None
        if not (completion and completion.accept()):
            self.suggestion = ""
            super().action_cursor_right(select)

    def _index(self, location: Location) -> int:
        return len(self.get_text_range((0, 0), location))
