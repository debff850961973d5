"""What the app gives every screen and feature: dialogs, messages, jobs, keys and the clipboard."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.color import Color
from textual.filter import LineFilter
from textual.screen import Screen

from evalset._base.settings import RightPane
from evalset._base.text import visible
from evalset._document.document import Document
from evalset_tui.shell.action_screen import ActionScreen
from evalset_tui.shell.actions import FIELD, Action
from evalset_tui.shell.jobs import Jobs
from evalset_tui.shell.preferences import load_preferences, remember_setting
from evalset_tui.ui import clipboard
from evalset_tui.ui.key_names import is_ctrl_backspace, pressed
from evalset_tui.ui.styles import LIGHT_THEME
from evalset_tui.ui.textual_private.app import QuietCrashApp
from evalset_tui.ui.typeahead import Typeahead

Answer = TypeVar("Answer")
Open = TypeVar("Open")  # the session, which is defined above this module
_LONGEST_PAINT = 5.0
_EDITING_KEYS = {
    "backspace",
    "delete",
    "enter",
    "ctrl+backspace",
    "ctrl+delete",
    "ctrl+v",
    "ctrl+w",
    "ctrl+x",
}
_READ_ONLY = "This set was opened with --read-only. To change it, open it again without that flag."


class BaseApp(QuietCrashApp, Generic[Open]):
    TITLE = "evalset"
    ENABLE_COMMAND_PALETTE = False  # ours lists the action table

    def __init__(
        self, groups: Mapping[str, Sequence[Action[Any]]], folder: Path | None, read_only: bool
    ) -> None:
        """`groups` is the action table, by the headings of the help screen."""
        super().__init__()
        self.animation_level = "none"
        self.groups, self.folder, self.read_only = groups, folder, read_only
        self.session: Open | None = None
        self.register_theme(LIGHT_THEME)
        actions = [action for group in groups.values() for action in group]
        preferences = load_preferences(actions, self.available_themes)
        self.keymap, self.settings_error = preferences.keymap, preferences.error
        self.right_pane = preferences.right_pane
        if preferences.theme is not None:
            self.theme = preferences.theme
        self.typeahead = Typeahead(self, self._deliver)
        self.jobs = Jobs(self, self.typeahead, self.keymap, self.say)
        self._terminal_filter = NoControlCharacters()
        self._is_starting = True

    def show(self, document: Document) -> Open:
        """Put a set on screen in place of the one that is open."""
        raise NotImplementedError

    def use_theme(self, name: str) -> None:
        """Now, and from the next start on."""
        self.theme = name
        if not self.read_only:
            remember_setting("theme", name)

    def use_right_pane(self, pane: RightPane) -> None:
        """Choose what stays beside the conversation, now and from the next start on."""
        self.right_pane = pane
        if not self.read_only:
            remember_setting("right_pane", pane)

    def say(self, message: str, style: str = "plain") -> None:
        """Show a message until the next key. `style` may be "good", "warning" or "error"."""
        for screen in reversed(self.screen_stack):
            if isinstance(screen, ActionScreen):
                return screen.notice.show(message, style) if message else screen.notice.clear()
        return None

    async def ask(self, dialog: Screen[Answer]) -> Answer:
        return await self.push_screen_wait(dialog)

    async def painted(self) -> None:
        """Wait until the screen is laid out and painted."""
        done = asyncio.Event()
        if self.screen.call_after_refresh(done.set):
            with suppress(TimeoutError):  # a dialog that closes meanwhile never calls back
                async with asyncio.timeout(_LONGEST_PAINT):
                    await done.wait()

    async def finish_start(self) -> None:
        """Keys typed before the editor had the terminal have arrived by the first frame."""
        await self.painted()
        self._is_starting = False

    async def paint_before_keys(self) -> None:
        with self.typeahead.held():
            await self.painted()

    def copy(self, text: str) -> bool:
        """Copy in both ways. False if only the terminal could be asked, which gives no answer."""
        text = text.encode("utf-8", "replace").decode()
        super().copy_to_clipboard(text)
        return clipboard.copy(text)

    def copy_to_clipboard(self, text: str) -> None:
        self.copy(text)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), self._terminal_filter]

    def action_help_quit(self) -> None:
        """Textual's reminder on ctrl+c would cover the screen; the footer says it already."""

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.CursorPosition) and (event.x, event.y) == (1, 0):
            # Most terminals send the same bytes for shift+f3, and we never ask for the position.
            event = events.Key("shift+f3", None)
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif isinstance(event, events.Key) and (
            action := self.keymap.action_for(pressed(event), "job", self.jobs)
        ):
            action.run(self.jobs)  # ahead of the keys that wait for the job
        elif self._is_starting and isinstance(event, events.Key) and event.key == "ctrl+j":
            # A terminal that is still in line mode turns enter into a line feed.
            self.typeahead.put(events.Key("enter", "\r"))
        elif isinstance(event, events.Key) and is_ctrl_backspace(event):
            self.typeahead.put(events.Key("ctrl+backspace", None))
        else:
            self.typeahead.put(event)

    async def _deliver(self, event: events.Event) -> None:
        screen = self.screen
        is_key = (
            isinstance(event, events.Key)
            and isinstance(screen, ActionScreen)
            and screen.press(pressed(event))
        )
        if is_key:
            return
        is_in_field = isinstance(screen, ActionScreen) and screen.scope in FIELD
        if self.read_only and is_in_field and _changes_text(event):
            self.say(_READ_ONLY, "warning")
        await super().on_event(event)


def _changes_text(event: events.Event) -> bool:
    return not isinstance(event, events.Key) or event.is_printable or event.key in _EDITING_KEYS


class NoControlCharacters(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            segment if segment.text.isprintable() else segment._replace(text=visible(segment.text))
            for segment in segments
        ]
