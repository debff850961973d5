"""A text area for dialogs, which keeps every character and can complete names."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from textual.document._document import EditResult
from textual.document._edit import Edit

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
        result = super().edit(edit)
        if self.completion:
            self.completion.update()
        self._on_typed()
        return result
