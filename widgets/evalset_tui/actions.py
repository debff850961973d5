"""The one table of actions. Keys, footer, palette, help and the key reference all read it."""

from __future__ import annotations

from evalset_tui.action import Action
from evalset_tui.commands import (
    branching,
    cases,
    checking,
    composing,
    copying,
    editing,
    evaluators,
    external,
    files,
    helping,
    importing,
    marking,
    moving,
    reviewing,
    running,
    showing,
    whole_set,
)

GROUPS: dict[str, tuple[Action, ...]] = {
    "Editing": editing.ACTIONS + external.ACTIONS,
    "Cases": cases.ACTIONS + branching.ACTIONS,
    "Composing": composing.ACTIONS,
    "Many cases at once": marking.ACTIONS + whole_set.ACTIONS,
    "Running": running.ACTIONS,
    "Evaluators": evaluators.ACTIONS,
    "Problems": checking.ACTIONS,
    "Moving about": moving.ACTIONS,
    "Copying": copying.ACTIONS,
    "Review": reviewing.ACTIONS,
    "Files": files.ACTIONS + importing.ACTIONS,
    "View and help": showing.ACTIONS + helping.ACTIONS,
}
ACTIONS = tuple(action for group in GROUPS.values() for action in group)
BY_ID = {action.id: action for action in ACTIONS}
