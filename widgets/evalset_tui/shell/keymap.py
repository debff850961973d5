"""Decides which key runs which action. The user's settings override the default keys."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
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
        """Build the keymap. A mistake in the settings raises `EvalSetError`."""
        self._actions = actions
        self._keys: dict[str, list[str]] = {}  # by action id
        self._scopes: dict[str, set[str]] = {}  # by action id
        for action in actions:
            if action.keys is not None:
                self._keys[action.id] = [key_name(key) for key in action.keys.split()]
            self._scopes.setdefault(action.id, set()).update(action.scopes)
        self._remapped = set(settings.keys)
        self._remap(settings)
        self._bound: dict[str, dict[str, list[Action[Any]]]] = {}  # by scope, then by key

    def actions(self, scopes: frozenset[str]) -> list[Action[Any]]:
        """Return the actions that work in any of the scopes, in the order of the table."""
        is_other_screen = scopes.isdisjoint(EDITOR | JOB)
        wanted = scopes | OTHER_SCREENS if is_other_screen else scopes
        return [action for action in self._actions if action.scopes & wanted]

    def action(self, action_id: str, scopes: frozenset[str]) -> Action[Any]:
        return next(action for action in self.actions(scopes) if action.id == action_id)

    def keys(self, action_id: str, scope: str = "") -> list[str]:
        """List an action's keys in a scope. The default scope is the editor's panes.

        A key that is a single character is left out where text is typed. It is left out in the
        panes too, unless the user's settings chose it, because people often start typing there.
        """
        keys = self._keys[action_id]
        if scope in _TYPING_SCOPES:
            return [key for key in keys if not is_printable(key)]
        scopes = {scope} if scope else self._scopes[action_id]
        if scopes & PANES and action_id not in self._remapped:
            return [key for key in keys if len(key) > 1]
        return keys

    def is_switched_off(self, action_id: str) -> bool:
        """Tell whether the user's settings took all the action's keys away."""
        return action_id in self._remapped and not self._keys[action_id]

    def key(self, action_id: str, scope: str = "") -> str:
        """Return the key to name in a message. Without a key, say how to use the palette."""
        if keys := self.keys(action_id, scope):
            return keys[0]
        title = next(action.title for action in self._actions if action.id == action_id)
        palette_keys = self.keys("palette", scope)
        palette = palette_keys[0] if palette_keys else "Commands"
        return f'{palette} "{title.rstrip("…")}"'

    def working_keys(self, action: Action[Any], scope: str, target: object) -> list[str]:
        """List the action's keys, except those that run another action now."""
        keys = self.keys(action.id, scope)
        return [key for key in keys if self.action_for(key, scope, target) in (action, None)]

    def action_for(self, key: str, scope: str, target: object) -> Action[Any] | None:
        """Return the action that a key runs now, if there is one."""
        if scope not in self._bound:
            self._bound[scope] = self._actions_by_key(scope)
        for action in self._bound[scope].get(key_name(key), ()):
            if action.is_available(target):
                return action
        return None

    def _actions_by_key(self, scope: str) -> dict[str, list[Action[Any]]]:
        actions = self.actions(frozenset({scope}))
        # A screen's own actions come before those that it shares with the editor.
        actions.sort(key=lambda action: action.keys is None)
        by_key: dict[str, list[Action[Any]]] = {}
        for action in actions:
            for key in self.keys(action.id, scope):
                by_key.setdefault(key, []).append(action)
        return by_key

    def _remap(self, settings: Settings) -> None:
        scopes = {action.id: action.scopes for action in self._actions if action.keys is not None}
        for name in settings.keys:
            if name not in scopes:
                raise settings.error(name, _unknown_action_text(name, scopes))
            self._keys[name] = _read_keys(settings, name)
        self._resolve_shared_keys(settings, scopes)

    def _resolve_shared_keys(self, settings: Settings, scopes: dict[str, frozenset[str]]) -> None:
        """Take the user's keys away from other actions. Raise if the user chose a key twice."""
        for name in settings.keys:
            for other in scopes:
                shared = set(self._keys[name]) & set(self._keys[other])
                if other == name or not shared:
                    continue
                if other not in settings.keys:
                    if self._expanded_scopes(name) & self._expanded_scopes(other):
                        self._keys[other] = [key for key in self._keys[other] if key not in shared]
                elif scopes[other] & scopes[name]:
                    message = f'"{min(shared)}" is given to both "{name}" and "{other}"'
                    raise settings.error(name, message)

    def _expanded_scopes(self, action_id: str) -> set[str]:
        """Return an action's scopes, and add the screens that `OTHER_SCREENS` stands for."""
        scopes = self._scopes[action_id]
        if scopes.isdisjoint(OTHER_SCREENS):
            return scopes
        all_scopes = set(chain.from_iterable(self._scopes.values()))
        return scopes | (all_scopes - EDITOR - JOB)


def _read_keys(settings: Settings, action_id: str) -> list[str]:
    """Return the keys that the settings give to an action. Raise if one is not a key."""
    keys = []
    for written in settings.keys[action_id]:
        key = key_name(written if len(written) == 1 else written.lower())
        if not _KEY.fullmatch(key):
            examples = "x, ctrl+t, alt+up or f6"
            raise settings.error(action_id, f'"{key}" is not a key; write it like {examples}')
        keys.append(key)
    return keys


def _unknown_action_text(name: str, action_ids: Iterable[str]) -> str:
    from difflib import get_close_matches

    text = f'there is no action "{name}"'
    if similar := get_close_matches(name, action_ids, n=1):
        text += f'; did you mean "{similar[0]}"?'
    return text
