"""The one table of actions. Keys, footer, palette, help and the key reference all read it."""

from __future__ import annotations

from evalset_tui.editing.branches import ACTIONS as BRANCHING
from evalset_tui.editing.cases import ACTIONS as CASES
from evalset_tui.editing.compose import ACTIONS as COMPOSING
from evalset_tui.editing.copy import ACTIONS as COPYING
from evalset_tui.editing.external_editor import ACTIONS as EXTERNAL
from evalset_tui.editing.navigation import ACTIONS as MOVING
from evalset_tui.editing.row_actions import ACTIONS as EDITING
from evalset_tui.features.bulk.marks import ACTIONS as MARKING
from evalset_tui.features.bulk.replace import ACTIONS as WHOLE_SET
from evalset_tui.features.evaluators.actions import ACTIONS as EVALUATORS
from evalset_tui.features.help import ACTIONS as HELPING
from evalset_tui.features.importer.actions import ACTIONS as IMPORTING
from evalset_tui.features.problems.actions import ACTIONS as CHECKING
from evalset_tui.features.review.actions import ACTIONS as REVIEWING
from evalset_tui.features.runs.actions import ACTIONS as RUNNING
from evalset_tui.features.view import ACTIONS as SHOWING
from evalset_tui.files.actions import ACTIONS as FILES
from evalset_tui.shell.actions import Action

GROUPS: dict[str, tuple[Action, ...]] = {
    "Editing": EDITING + EXTERNAL,
    "Cases": CASES + BRANCHING,
    "Composing": COMPOSING,
    "Many cases at once": MARKING + WHOLE_SET,
    "Running": RUNNING,
    "Evaluators": EVALUATORS,
    "Problems": CHECKING,
    "Moving about": MOVING,
    "Copying": COPYING,
    "Review": REVIEWING,
    "Files": FILES + IMPORTING,
    "View and help": SHOWING + HELPING,
}
ACTIONS = tuple(action for group in GROUPS.values() for action in group)
BY_ID = {action.id: action for action in ACTIONS}
