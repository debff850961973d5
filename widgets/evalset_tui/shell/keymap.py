"""Which key runs which action: the table's keys, with the user's settings laid over them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalset._base.settings import Settings
from evalset_tui.features.review.keys import KEYS as REVIEW_KEYS
from evalset_tui.shell.actions import FIELD, FILTER, Action, is_printable, key_name

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen

_KEY = re.compile(
    r"\S|((ctrl|alt|shift|super)\+)*(\w|f([1-9]|1[0-9]|2[0-4])|up|down|left|right|home|end"
    r"|pageup|pagedown|insert|delete|backspace|tab|enter|esc|space)"
)


class Keymap:
    def __init__(self, actions: Sequence[Action], settings: Settings) -> None:
        """Raises `EvalSetError` for a mistake in the settings."""
        self._keys = {action.id: list(map(key_name, action.keys.split())) for action in actions}
        self._places = {action.id: action.where for action in actions}
        for each in REVIEW_KEYS:
            self._places[each.id] = self._places.get(each.id, frozenset()) | {"review"}
            if each.keys is not None:
                self._keys[each.id] = list(map(key_name, each.keys.split()))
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

    def first(self, action_id: str) -> str:
        """The key to name in a message outside the editor, where there is no palette."""
        return next(iter(self._keys[action_id]), f"{action_id} (no key)")

    def action_for(self, ui: EditorScreen, key: str) -> Action | None:
        bound = self._bound.get((ui.place, key_name(key)), ())
        return next((action for action in bound if action.is_available(ui)), None)

    def _remap(self, settings: Settings) -> None:
        places = self._places
        for name, written in settings.keys.items():
            if name not in places:
                from difflib import get_close_matches

                close = get_close_matches(name, places, 1)
                guess = "".join(f'; did you mean "{each}"?' for each in close)
                raise settings.error(name, f'there is no action "{name}"{guess}')
            self._keys[name] = [key_name(key if len(key) == 1 else key.lower()) for key in written]
            for key in self._keys[name]:
                if not _KEY.fullmatch(key):
                    examples = "x, ctrl+t, alt+up or f6"
                    raise settings.error(name, f'"{key}" is not a key; write it like {examples}')
        for name in settings.keys:
            for other in places:
                shared = set(self._keys[name]) & set(self._keys[other])
                if other == name or not shared or not places[other] & places[name]:
                    continue
                if other in settings.keys:
                    message = f'"{min(shared)}" is given to both "{name}" and "{other}"'
                    raise settings.error(name, message)
                self._keys[other] = [key for key in self._keys[other] if key not in shared]
