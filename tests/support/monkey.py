"""A user who presses anything, and pastes the worst text we know."""

import os
import random

from textual.widgets import Input

from evalset_tui.app import REGISTRY
from evalset_tui.shell.actions import EDITOR, PANES
from evalset_tui.ui.dialogs.paths import parse_path
from support.sdk import sdk_load

HOSTILE = [
    *("[/]", "[@click=app.quit]x[/]", "$x {y} %s \\", "a\r\nb\u2028c"),
    *("\x1b]52;c;eA==\x07\x1b[2J\x00", "注文 👩‍👩‍👧 é\u0301", "\ud83d"),
    *("word " * 300, "x" * 700, "", " ", "-1", "1e400", "(*"),
    *('{"a": [1.10, null]}', '{"messages": [{"contentParts": 1}]}', "[]", "null", '{"a":'),
    *("User: hi\nAgent: hello", "order", "Find_Order", "../eval-sets/support-chat-v1.json"),
]
LEAVING = {"quit", "open"}
SIZES = [(160, 45), (80, 24), (120, 30), (40, 12), (12, 4)]

_MOVES = ["up", "down", "down", "down", "enter", "enter", "tab", "home", "end", "pagedown", "right"]
_EDITS = ["backspace", "delete", "ctrl+a", "left", "space", "ctrl+x", "ctrl+v", "ctrl+w", "pageup"]
_COMMANDS = [
    action for action in REGISTRY.actions if action.id not in LEAVING and action.scopes & EDITOR
]
_KEYS = [key for action in _COMMANDS for key in action.keys.split()]
_REVIEW_KEYS = [
    key for each in REGISTRY.actions if "review" in each.scopes for key in (each.keys or "").split()
]


class Monkey:
    def __init__(self, ui, seed, sandbox):
        self.ui, self.chance, self._sandbox = ui, random.Random(seed), sandbox
        self.document, self._seen = ui.document, ui.document.state

    async def step(self):
        """One random act, after which the SDK must load what saving would write."""
        await self._act()
        if self.document.state is not self._seen:
            self._seen = self.document.state
            sdk_load("".join(self.document.chunks()))

    def assert_nothing_is_lost(self):
        assert not self.ui.app.return_code
        sdk_load(self.ui.path)
        while self.document.undo():
            pass
        assert "".join(self.document.chunks()).encode() == self.ui.original_bytes

    async def _act(self):
        ui, chance = self.ui, self.chance
        app, luck = ui.app, chance.random()
        in_panes = app.screen is ui.editor and not ui.session.field
        if luck < 0.02:
            await ui.pilot.resize_terminal(*chance.choice(SIZES))
        elif luck < 0.05:
            width, height = app.size
            await ui.pilot.click(offset=(chance.randrange(width), chance.randrange(height - 1)))
            await ui.press()
        elif luck < 0.1 and in_panes:
            offered = [
                each for each in _COMMANDS if each.scopes & PANES and each.is_available(ui.session)
            ]
            await ui.command(chance.choice(offered).title.rstrip("…")[:18])
        elif luck < 0.22 and not in_panes:
            await ui.paste(chance.choice(HOSTILE))
        elif luck < 0.28 and not in_panes:
            await ui.press("escape")
        else:
            keys = _KEYS if in_panes else _KEYS + _EDITS * 4
            if type(app.screen).__name__ == "ReviewScreen":
                keys = _REVIEW_KEYS * 4 + _KEYS
            key = chance.choice(chance.choice([_MOVES, keys]))
            await ui.press("escape" if key == "enter" and self._would_leave() else key)

    def _would_leave(self):
        """Is a path being typed that lies outside the test's folder?"""
        widget = self.ui.app.focused
        text = widget.value.strip() if isinstance(widget, Input) else ""
        return not os.path.abspath(parse_path(text)).startswith(str(self._sandbox))
