"""The frame of the run's screens: a dialog that fills the terminal."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from textual import events

from evalset_tui.shell.actions import key_name
from evalset_tui.ui.dialogs.dialog import Dialog

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


class Page(Dialog[str]):
    """It answers with the id of the action to run next."""

    DEFAULT_CSS = """
    Page > Container {
        padding-left: 1;
        background: $background;
        border: round $primary;
        border-title-color: $text-primary;
        border-title-style: bold;
        border-subtitle-color: $foreground 70%;
    }
    Page .state { padding: 0 1; margin-right: 1; background: $panel; }
    """

    def __init__(self, ui: EditorScreen, title: str, keys: str, offers: Mapping[str, str]) -> None:
        """`offers` names the editor's actions whose keys work here too."""
        bound = {action: ui.host.keymap.keys(action) for action in offers}
        hints = [f"{bound[action][0]} {name}" for action, name in offers.items() if bound[action]]
        super().__init__(title, " · ".join([keys, *hints, "esc close"]))
        self._offers = {key: action for action, keys in bound.items() for key in keys}
        self.remove_class("dialog")
        self._frame.remove_class("frame")

    def on_key(self, event: events.Key) -> None:
        if action := self._offers.get(key_name(event.key)):
            event.stop()
            self.answer(action)
        elif event.key == "q":
            self.answer(None)
