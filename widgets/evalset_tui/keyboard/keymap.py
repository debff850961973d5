"""Which key runs which action: the table's keys, with the user's settings laid over them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalset._base.settings import Settings
from evalset_tui.action import FIELD, FILTER, Action, is_printable, key_name

if TYPE_CHECKING:
    from evalset_tui.editor import Editor

_KEY = re.compile(
    r"\S|((ctrl|alt|shift|super)\+)*(\w|f([1-9]|1[0-9]|2[0-4])|up|down|left|right|home|end"
    r"|pageup|pagedown|insert|delete|backspace|tab|enter|esc|space)"
)


class Keymap:
    def __init__(self, actions: Sequence[Action], settings: Settings) -> None:
        """Raises `EvalSetError` for a mistake in the settings."""
        self._actions = actions
        self._keys = {action.id: list(map(key_name, action.keys.split())) for action in actions}
        self._remap(settings)
        self._bound: dict[tuple[str, str], list[Action]] = {}
        for action in actions:
            for place in action.where:
                for key in self.keys(action.id, place):
                    self._bound.setdefault((place, key), []).append(action)

    def keys(self, action_id: str, place: str = "") -> list[str]:
        """An action's keys; where text is typed, only those that are not text."""
        typing = place in FIELD | FILTER
        return [key for key in self._keys[action_id] if not (typing and is_printable(key))]

    def action_for(self, ui: Editor, key: str) -> Action | None:
        bound = self._bound.get((ui.place, key_name(key)), ())
        return next((action for action in bound if action.is_available(ui)), None)

    def _remap(self, settings: Settings) -> None:
        by_id = {action.id: action for action in self._actions}
        for name, written in settings.keys.items():
            if name not in by_id:
                from difflib import get_close_matches

                guess = "".join(f'; did you mean "{g}"?' for g in get_close_matches(name, by_id, 1))
                raise settings.error(name, f'there is no action "{name}"{guess}')
            self._keys[name] = [key_name(key if len(key) == 1 else key.lower()) for key in written]
            for key in self._keys[name]:
                if not _KEY.fullmatch(key):
                    examples = "x, ctrl+t, alt+up or f6"
                    raise settings.error(name, f'"{key}" is not a key; write it like {examples}')
        for name in settings.keys:
            for other in self._actions:
                shared = set(self._keys[name]) & set(self._keys[other.id])
                if other.id == name or not shared or not other.where & by_id[name].where:
                    continue
                if other.id in settings.keys:
                    message = f'"{min(shared)}" is given to both "{name}" and "{other.id}"'
                    raise settings.error(name, message)
                self._keys[other.id] = [key for key in self._keys[other.id] if key not in shared]
