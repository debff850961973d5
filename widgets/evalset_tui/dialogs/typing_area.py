"""A text area for dialogs, which keeps every character and can complete names."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from textual.document._document import EditResult
from textual.document._edit import Edit

from evalset._base.text import visible
from evalset_tui.agent.completion import Completion
from evalset_tui.draw.true_text import TrueTextArea


class TypingArea(TrueTextArea):
    def __init__(self, on_typed: Callable[[], None]) -> None:
        super().__init__()
        self._on_typed = on_typed

    def show(self, text: str, names: Sequence[str] = (), *, select_all: bool = False) -> None:
        self.completion, self.suggestion = None, ""
        self.load_true_text(text)
        self.move_cursor(self.document.end)
        if select_all:
            self.select_all()
        self.completion = Completion(self, names) if names else None

    def edit(self, edit: Edit) -> EditResult:
        typed = edit.text.replace("\r\n", "\n").replace("\r", "\n")
        before, after = self.true_offset(edit.top), self.true_offset(edit.bottom)
        self.true_text = self.true_text[:before] + typed + self.true_text[after:]
        edit.text = visible(typed)
        result = super().edit(edit)
        self.history.clear()  # its undo would pass `true_text` by
        if self.completion:
            self.completion.update()
        self._on_typed()
        return result
