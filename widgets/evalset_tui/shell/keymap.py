"""Which key runs which action: the default keys, overridden by the user's settings."""

import re
from collections.abc import Sequence
from typing import Any

from evalset._base.settings import Settings
from evalset_tui.shell.actions import EDITOR, FIELD, FILTER, FIND, JOB, OTHER_SCREENS, PANES, Action
from evalset_tui.ui.key_names import is_printable, key_name

_TYPING_SCOPES = FIELD | FILTER | FIND | {"talk"}
_KEY = re.compile(
    r"\S|((ctrl|alt|shift|super)\+)*(\w|f([1-9]|1[0-9]|2[0-4])|up|down|left|right|home|end"
    r"|pageup|pagedown|insert|delete|backspace|tab|enter|esc|space)"
)


class Keymap:
    def __init__(self, actions: Sequence[Action[Any]], settings: Settings) -> None:
        """Raises `EvalSetError` for a mistake in the settings."""
        self._actions = actions
        self._keys = {
            a.id: list(map(key_name, a.keys.split())) for a in actions if a.keys is not None
        }
        self._scopes: dict[str, set[str]] = {}
        for action in actions:
            self._scopes.setdefault(action.id, set()).update(action.scopes)
        self._remapped = set(settings.keys)
        self._remap(settings)
        self._bound: dict[str, dict[str, list[Action[Any]]]] = {}  # by scope, then by key

    def actions(self, scopes: frozenset[str]) -> list[Action[Any]]:
        """Those that work in any of the scopes, in the table's order."""
        wanted = scopes if scopes & (EDITOR | JOB) else scopes | OTHER_SCREENS
        return [action for action in self._actions if action.scopes & wanted]

    def action(self, action_id: str, scopes: frozenset[str]) -> Action[Any]:
        return next(action for action in self.actions(scopes) if action.id == action_id)

    def keys(self, action_id: str, scope: str = "") -> list[str]:
        """List an action's keys in a scope. The default scope is the editor's panes.

        People start typing on a selected row as if its field were open. So a single character
        counts in the panes only if the user's settings chose it, and never where text is typed.
        """
        keys = self._keys[action_id]
        if scope in _TYPING_SCOPES:
            return [key for key in keys if not is_printable(key)]
        places = {scope} if scope else self._scopes[action_id]
        if places & PANES and action_id not in self._remapped:
            return [key for key in keys if len(key) > 1]
        return keys

    def is_switched_off(self, action_id: str) -> bool:
        """Tell whether the user's settings took all the action's keys away."""
        return action_id in self._remapped and not self._keys[action_id]

    def key(self, action_id: str, scope: str = "") -> str:
        """The key to name in a message, or else the way through the palette."""
        if keys := self.keys(action_id, scope):
            return keys[0]
        title = next(action.title for action in self._actions if action.id == action_id)
        palette = next(iter(self.keys("palette", scope)), "Commands")
        return f'{palette} "{title.rstrip("…")}"'

    def working_keys(self, action: Action[Any], scope: str, target: object) -> list[str]:
        """List the action's keys, except those that run another action now."""
        keys = self.keys(action.id, scope)
        return [key for key in keys if self.action_for(key, scope, target) in (action, None)]

    def action_for(self, key: str, scope: str, target: object) -> Action[Any] | None:
        if scope not in self._bound:
            self._bound[scope] = {}
            # A screen's own actions come before those that it shares with the editor.
            for action in sorted(self.actions(frozenset({scope})), key=lambda a: a.keys is None):
                for each in self.keys(action.id, scope):
                    self._bound[scope].setdefault(each, []).append(action)
        bound = self._bound[scope].get(key_name(key), ())
        return next((action for action in bound if action.is_available(target)), None)

    def _remap(self, settings: Settings) -> None:
        scopes = {action.id: action.scopes for action in self._actions if action.keys is not None}
        for name, written in settings.keys.items():
            if name not in scopes:
                from difflib import get_close_matches

                close = get_close_matches(name, scopes, 1)
                guess = "".join(f'; did you mean "{each}"?' for each in close)
                raise settings.error(name, f'there is no action "{name}"{guess}')
            self._keys[name] = [key_name(key if len(key) == 1 else key.lower()) for key in written]
            for key in self._keys[name]:
                if not _KEY.fullmatch(key):
                    examples = "x, ctrl+t, alt+up or f6"
                    raise settings.error(name, f'"{key}" is not a key; write it like {examples}')
        for name in settings.keys:
            for other in scopes:
                shared = set(self._keys[name]) & set(self._keys[other])
                if other == name or not shared:
                    continue
                if other not in settings.keys:
                    if self._places(name) & self._places(other):
                        self._keys[other] = [key for key in self._keys[other] if key not in shared]
                elif scopes[other] & scopes[name]:
                    message = f'"{min(shared)}" is given to both "{name}" and "{other}"'
                    raise settings.error(name, message)

    def _places(self, action_id: str) -> set[str]:
        """An action's scopes, with the screens that `OTHER_SCREENS` stands for."""
        scopes = self._scopes[action_id]
        if scopes.isdisjoint(OTHER_SCREENS):
            return scopes
        return scopes | (set().union(*self._scopes.values()) - EDITOR - JOB)
