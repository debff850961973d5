"""The base class of the app. It provides dialogs, messages, jobs, keys and the clipboard."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from rich.segment import Segment
from textual import events
from textual.color import Color
from textual.filter import LineFilter
from textual.screen import Screen

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError
from evalset._base.settings import RightPane, Settings, load_settings, settings_path
from evalset._base.text import visible
from evalset._document.document import Document
from evalset_tui.shell.action_screen import ActionScreen
from evalset_tui.shell.actions import FIELD, Action
from evalset_tui.shell.jobs import Jobs
from evalset_tui.shell.keymap import Keymap
from evalset_tui.ui import clipboard
from evalset_tui.ui.key_names import is_ctrl_backspace, pressed
from evalset_tui.ui.styles import LIGHT_THEME
from evalset_tui.ui.textual_private.app import QuietCrashApp
from evalset_tui.ui.typeahead import Typeahead

Answer = TypeVar("Answer")
SessionType = TypeVar("SessionType")  # `Session` cannot be imported here, as it imports this module
_LONGEST_PAINT = 5.0  # seconds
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


class BaseApp(QuietCrashApp, Generic[SessionType]):
    TITLE = "evalset"
    ENABLE_COMMAND_PALETTE = False  # evalset has its own palette

    def __init__(
        self, groups: Mapping[str, Sequence[Action[Any]]], folder: Path | None, read_only: bool
    ) -> None:
        """Set up the app. `groups` holds all actions, under the headings of the help screen."""
        super().__init__()
        self.animation_level = "none"
        self.groups = groups
        self.folder = folder
        self.read_only = read_only
        self.session: SessionType | None = None
        self.register_theme(LIGHT_THEME)
        actions = list(chain.from_iterable(groups.values()))
        preferences = load_preferences(actions, self.available_themes)
        self.keymap = preferences.keymap
        self.settings_error = preferences.error
        self.right_pane = preferences.right_pane
        if preferences.theme is not None:
            self.theme = preferences.theme
        self.typeahead = Typeahead(self, self._deliver)
        self.jobs = Jobs(self, self.typeahead, self.keymap, self.say)
        self._terminal_filter = NoControlCharacters()
        self._is_starting = True

    def show(self, document: Document) -> SessionType:
        """Put a set on screen in place of the one that is open."""
        raise NotImplementedError

    def use_theme(self, name: str) -> None:
        """Switch to a theme, and remember it for the next start."""
        self.theme = name
        if not self.read_only:
            remember_setting("theme", name)

    def use_right_pane(self, pane: RightPane) -> None:
        """Choose which pane stays beside the conversation, and remember it for the next start."""
        self.right_pane = pane
        if not self.read_only:
            remember_setting("right_pane", pane)

    def say(self, message: str, style: str = "plain") -> None:
        """Show a message until the next key. `style` may be "good", "warning" or "error"."""
        for screen in reversed(self.screen_stack):
            if isinstance(screen, ActionScreen):
                if message:
                    screen.notice.show(message, style)
                else:
                    screen.notice.clear()
                return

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
        """Wait for the first frame. By then, all keys typed during the start have arrived."""
        await self.painted()
        self._is_starting = False

    async def paint_before_keys(self) -> None:
        """Paint the screen before any more keys are handled."""
        with self.typeahead.held():
            await self.painted()

    def copy(self, text: str) -> bool:
        """Copy text through both the terminal and the system's clipboard.

        Return False if the system's clipboard failed. A terminal never reports whether it copied.
        """
        text = text.encode("utf-8", "replace").decode()  # replaces lone surrogates
        super().copy_to_clipboard(text)
        return clipboard.copy(text)

    def copy_to_clipboard(self, text: str) -> None:
        self.copy(text)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), self._terminal_filter]

    def action_help_quit(self) -> None:
        """Hide Textual's reminder on ctrl+c. It covers the screen, and the footer has the key."""

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.CursorPosition) and (event.x, event.y) == (1, 0):
            # Most terminals send the same bytes for shift+f3, and we never ask for the position.
            event = events.Key("shift+f3", None)
        if isinstance(event, events.Key) and not event.is_forwarded:
            self._receive_key(event)
        elif isinstance(event, events.Paste) and not event.is_forwarded:
            self.typeahead.put(event)
        else:
            await super().on_event(event)

    def _receive_key(self, event: events.Key) -> None:
        """Queue a key. A key that cancels a job acts at once, because the queue waits for jobs."""
        job_action = self.keymap.action_for(pressed(event), "job", self.jobs)
        if job_action:
            job_action.run(self.jobs)
        elif self._is_starting and event.key == "ctrl+j":
            # A terminal that is still in line mode turns enter into a line feed.
            self.typeahead.put(events.Key("enter", "\r"))
        elif is_ctrl_backspace(event):
            self.typeahead.put(events.Key("ctrl+backspace", None))
        else:
            self.typeahead.put(event)

    async def _deliver(self, event: events.Event) -> None:
        """Run a queued key's action. Without one, pass the key or paste to the focused widget."""
        screen = self.screen
        if isinstance(screen, ActionScreen):
            if isinstance(event, events.Key) and screen.press(pressed(event)):
                return
            if self.read_only and screen.scope in FIELD and _changes_text(event):
                self.say(_READ_ONLY, "warning")
        await super().on_event(event)


def _changes_text(event: events.Event) -> bool:
    return not isinstance(event, events.Key) or event.is_printable or event.key in _EDITING_KEYS


class NoControlCharacters(LineFilter):
    """Makes control characters visible, so that no text can send commands to the terminal."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            segment if segment.text.isprintable() else segment._replace(text=visible(segment.text))
            for segment in segments
        ]


class Preferences(NamedTuple):
    """The settings for the look of the screen and for the keys."""

    theme: str | None
    right_pane: RightPane
    keymap: Keymap
    error: EvalSetError | None  # After a mistake in the settings, the defaults are used.


def load_preferences(actions: Sequence[Action[Any]], themes: Collection[str]) -> Preferences:
    try:
        settings = load_settings()
        if settings.theme is not None and settings.theme not in themes:
            known = ", ".join(sorted(themes))
            raise settings.error("theme", f'there is no theme "{settings.theme}"; try {known}')
        return Preferences(
            settings.theme, settings.right_pane, Keymap(actions, settings), error=None
        )
    except EvalSetError as error:
        return Preferences(
            theme=None, right_pane="preview", keymap=Keymap(actions, Settings()), error=error
        )


def remember_setting(name: str, value: str) -> None:
    """Change one setting in the settings file, and keep the file's comments."""
    import tomlkit

    document = tomlkit.parse(load_settings().text)
    path = settings_path()
    document[name] = value
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EvalSetError(f"cannot make its folder: {error.strerror}", file=str(path)) from None
    write_atomically(path, [tomlkit.dumps(document).encode()])
