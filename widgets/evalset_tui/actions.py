"""The one table of actions. Keys, footer, palette, help and the key reference all read it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from evalset_tui.action import FIELD, FILTER, Action, is_printable
from evalset_tui.commands import cases, copying, editing, external, files, moving, showing

if TYPE_CHECKING:
    from evalset_tui.editor import Editor

GROUPS: dict[str, tuple[Action, ...]] = {
    "Editing": editing.ACTIONS + external.ACTIONS,
    "Cases": cases.ACTIONS,
    "Moving about": moving.ACTIONS,
    "Copying": copying.ACTIONS,
    "Files": files.ACTIONS,
    "View and help": showing.ACTIONS,
}
ACTIONS = tuple(action for group in GROUPS.values() for action in group)
BY_ID = {action.id: action for action in ACTIONS}


def keys_in(action: Action, place: str) -> list[str]:
    """The keys that run an action while the focus is in `place`."""
    if place not in action.where:
        return []
    typing = place in FIELD | FILTER
    return [key for key in action.keys.split() if not (typing and is_printable(key))]


def for_key(ui: Editor, key: str) -> Action | None:
    place = ui.place
    bound = (action for action in ACTIONS if key in action.keys and key in keys_in(action, place))
    return next((action for action in bound if action.is_available(ui)), None)


def hints(ui: Editor) -> Iterator[tuple[str, Action]]:
    """The key and action of each footer hint."""
    place = ui.place
    for action in ACTIONS:
        if action.hint and (keys := keys_in(action, place)) and action.is_available(ui):
            yield keys[0], action
