"""The application: it shows one set at a time, and gives screens their dialogs and keys."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from textual import events
from textual.app import App
from textual.filter import LineFilter
from textual.screen import Screen

from evalset._document.document import Document
from evalset_tui.actions import BY_ID
from evalset_tui.files.set_picker import start_in_folder
from evalset_tui.screen import EditorScreen
from evalset_tui.shell.preferences import load_preferences
from evalset_tui.slices import advance
from evalset_tui.ui import clipboard
from evalset_tui.ui.prose import Notice
from evalset_tui.ui.styles import LIGHT_THEME
from evalset_tui.ui.terminal_filter import NoControlCharacters
from evalset_tui.ui.typeahead import Typeahead

Answer = TypeVar("Answer")

_SLICE = 0.002
_QUIET_AFTER_KEY = 0.25


class EvalsetApp(App[None]):
    TITLE = "evalset"
    CSS_PATH = "evalset.tcss"
    ENABLE_COMMAND_PALETTE = False  # ours lists the action table

    def __init__(
        self,
        document: Document | None,
        *,
        folder: Path | None = None,
        read_only: bool = False,
        start_in_case: bool = False,
    ) -> None:
        super().__init__()
        self.animation_level = "none"
        self.folder = folder
        self.read_only: bool = read_only
        self.editor: EditorScreen | None = None
        self.crash: Exception | None = None
        self.typeahead = Typeahead(self, self._deliver, self._show_wait)
        self._first = (document, start_in_case)
        self.register_theme(LIGHT_THEME)
        theme, self.keymap, self._settings_mistake = load_preferences(self.available_themes)
        if theme is not None:
            self.theme = theme
        self._terminal_filter = NoControlCharacters()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), self._terminal_filter]

    def on_mount(self) -> None:
        self.call_later(self._start)  # a screen that is painted during the mount is not shown

    def _start(self) -> None:
        document, start_in_case = self._first
        if document is None:
            self.run_worker(start_in_folder(self))
        else:
            self.show(document, start_in_case=start_in_case)
        self.run_worker(self.typeahead.run())

    def show(self, document: Document, *, start_in_case: bool = False) -> EditorScreen:
        """Put a set on screen in place of the one that is open."""
        previous, self.editor = self.editor, EditorScreen(document, start_in_case=start_in_case)
        if previous is None:
            self.push_screen(self.editor)
        else:
            previous.autosave.close()
            self.switch_screen(self.editor)
        if self._settings_mistake is not None:
            self.editor.say(f"Using the default settings. {self._settings_mistake}", "error")
        return self.editor

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.typeahead.put(event)
        else:
            await super().on_event(event)

    async def _deliver(self, event: events.Event) -> None:
        editor = self.editor
        is_ours = isinstance(event, events.Key) and editor is self.screen and editor.press(event)
        if not is_ours:
            await super().on_event(event)

    async def action_quit(self) -> None:
        """Reached only from a dialog. Each is cancelled first, and so is any that follows it."""
        if self.editor is None:
            self.exit()
        elif self.screen is not self.editor:
            while (dialog := self.screen) is not self.editor:
                if getattr(dialog, "holds_typing", False):  # as escape does, losing nothing
                    await dialog.run_action("cancel")
                else:
                    dialog.dismiss(None)
                await self.typeahead.settle()
                if self.screen is dialog:
                    return
            self.editor.run(BY_ID["quit"].run)

    def _show_wait(self, seconds: int | None) -> None:
        for screen in self.screen_stack:
            for notice in screen.query(Notice):
                notice.show_wait(seconds)

    def _fatal_error(self) -> None:
        """Textual would print every local variable, the whole set among them."""
        self.crash = self._exception
        self.panic()

    def action_help_quit(self) -> None:
        """Textual's reminder on ctrl+c would cover the screen; the footer says it already."""

    def copy_to_clipboard(self, text: str) -> None:
        self.copy(text)

    def copy(self, text: str) -> bool:
        """Copy by both ways. False if only the terminal could be asked, which gives no answer."""
        text = text.encode("utf-8", "replace").decode()
        super().copy_to_clipboard(text)
        return clipboard.copy(text)

    async def ask(self, dialog: Screen[Answer]) -> Answer:
        return await self.push_screen_wait(dialog)

    async def wait_for(self, work: Callable[[], Answer]) -> Answer:
        """Do slow work off the screen's thread. Keys typed meanwhile wait their turn."""
        with self.typeahead.held():
            return await asyncio.to_thread(work)

    async def in_slices(self, steps: Iterator[object]) -> None:
        """Run a long job a few milliseconds at a time, and only while nobody is typing."""
        while True:
            wait = self.typeahead.last_busy + _QUIET_AFTER_KEY - time.monotonic()
            await asyncio.sleep(max(wait, 0))
            if wait <= 0 and advance(steps, _SLICE):
                return
