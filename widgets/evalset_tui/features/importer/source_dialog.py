"""Asking for a file to import, or for the text itself."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset_tui.ui import clipboard
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.dialogs.paths import PathSuggester, parse_path
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.prose import ErrorText, Prose

_QUESTION = (
    "Type a file's path, or paste the chat or the cells.\n"
    "It can be a table (CSV, .xlsx or JSON records), chat messages as JSON, a trace, "
    "turns that start with User: and Agent:, a list of prompts, or cases of another set."
)


class _PathInput(LineInput):
    def __init__(self, value: str, on_chat: Callable[[str], None]) -> None:
        super().__init__(value, suggester=PathSuggester(), select_on_focus=False)
        self._on_chat = on_chat

    def on_paste(self, event: events.Paste) -> None:
        if _is_chat(event.text):
            event.prevent_default()
            event.stop()
            self._on_chat(event.text)

    def action_paste(self) -> None:
        """Textual's own clipboard has only what was copied in this program."""
        text = clipboard.paste()
        self.post_message(events.Paste(self.app.clipboard if text is None else text))


def _is_chat(text: str) -> bool:
    text = text.strip()
    if "\n" in text or "\r" in text:
        return True
    return (text.startswith(("{", "[")) or ": " in text) and not os.path.exists(parse_path(text))


class AskSource(Dialog[Path | str]):
    """Returns a path, or pasted text."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete", show=False, priority=True)]

    def __init__(self, typed: str = "", problem: str = "") -> None:
        super().__init__("Import", "enter preview · tab complete · esc cancel", wide=True)
        self._input = _PathInput(typed, self.answer)
        self._problem = ErrorText(problem)

    def contents(self) -> ComposeResult:
        yield from (Prose(_QUESTION, classes="question"), self._input, self._problem)

    def action_complete(self) -> None:
        self._input.action_end()
        self._input.action_cursor_right()

    def on_input_submitted(self) -> None:
        if text := self._input.value.strip():
            self.answer(text if _is_chat(text) else _dropped_path(text))


def _dropped_path(text: str) -> Path:
    """Terminals put a file that is dragged in between single quotes, or escape its spaces."""
    spellings = map(parse_path, (text, text.strip("'"), text.replace("\\ ", " ")))
    return next(filter(os.path.exists, spellings), parse_path(text))
