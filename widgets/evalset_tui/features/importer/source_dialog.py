"""Asks for a file to import, or for the text itself."""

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
    def __init__(self, value: str, on_content: Callable[[str], None]) -> None:
        super().__init__(value, suggester=PathSuggester(), select_on_focus=False)
        self._on_content = on_content

    def on_paste(self, event: events.Paste) -> None:
        if _is_content(event.text):
            event.prevent_default()
            event.stop()
            self._on_content(event.text)

    def action_paste(self) -> None:
        """Paste from the system's clipboard. Textual's has only what was copied in this app."""
        text = clipboard.paste()
        self.post_message(events.Paste(self.app.clipboard if text is None else text))


def _is_content(text: str) -> bool:
    """Return whether the text is something to import, and not the path of a file."""
    text = text.strip()
    if "\n" in text or "\r" in text:
        return True
    looks_like_content = text.startswith(("{", "[")) or ": " in text
    return looks_like_content and not os.path.exists(parse_path(text))


class AskSource(Dialog[Path | str]):
    """Answers with a path, or with the text that was pasted."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete", show=False, priority=True)]

    def __init__(self, initial: str = "", problem: str = "") -> None:
        super().__init__("Import", "enter preview · tab complete · esc cancel", wide=True)
        self._input = _PathInput(initial, self.answer)
        self._problem = ErrorText(problem)

    def contents(self) -> ComposeResult:
        yield from (Prose(_QUESTION, classes="question"), self._input, self._problem)

    def action_complete(self) -> None:
        self._input.action_end()
        self._input.action_cursor_right()  # at the end of the text, this accepts the suggestion

    def on_input_submitted(self) -> None:
        if text := self._input.value.strip():
            self.answer(text if _is_content(text) else _parse_entered_path(text))


def _parse_entered_path(text: str) -> Path:
    """Read a path. For a dragged file, terminals add single quotes or escape its spaces."""
    for spelling in (text, text.strip("'"), text.replace("\\ ", " ")):
        path = parse_path(spelling)
        if os.path.exists(path):
            return path
    return parse_path(text)
