"""Asking for a name, with completion. Any other name can be typed too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from evalset._base.text import one_line, visible
from evalset_tui.dialogs.base import Dialog
from evalset_tui.dialogs.typing_area import TypingArea


class AskName(Dialog[str]):
    DEFAULT_CSS = """
    AskName TypingArea, AskName TypingArea:focus {
        height: 1; border: none; padding: 0 1; margin-right: 1;
        background: $panel; scrollbar-size: 0 0;
    }
    AskName .names { height: 3; margin-top: 1; color: $foreground 62%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", show=False, priority=True),
        Binding("tab", "complete", show=False, priority=True),
        Binding("up", "step(-1)", show=False, priority=True),
        Binding("down", "step(1)", show=False, priority=True),
    ]

    def __init__(self, title: str, question: str, names: Sequence[str], initial: str = "") -> None:
        super().__init__(title, "enter accept · " + "tab complete · " * bool(names) + "esc cancel")
        self._question = Static(Content(visible(question)), classes="question")
        self._area = TypingArea(self._show_names)
        self._hint = Static(classes="names")
        self._hint.display = bool(names)
        self._start = (initial, names)

    def contents(self) -> ComposeResult:
        yield from (self._question, self._area, self._hint)

    def on_mount(self) -> None:
        self._area.show(*self._start, select_all=True)
        self._show_names()

    def _show_names(self) -> None:
        if completion := self._area.completion:
            self._hint.update(Content(one_line(completion.hint or "A new name.")))

    def action_step(self, step: int) -> None:
        if self._area.completion:
            self._area.completion.step(step)

    def action_complete(self) -> None:
        if self._area.completion:
            self._area.completion.accept()

    def action_accept(self) -> None:
        if name := self._area.true_text.strip().replace("\n", " "):
            self.answer(name)
