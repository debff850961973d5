"""Keeps the editor's palette short. Some actions are left out, and some share an entry.

Any other action has an entry of its own. Every action keeps its name in the settings.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from evalset_tui.shell.actions import Action

# These only move the focus or the selection, which keys and clicks do better.
UNLISTED = frozenset(
    """
    palette edit open_case clear_filter back next_pane previous_pane next_tab previous_tab
    next_case previous_case find_next find_previous next_failure previous_failure next_problem
    show_other_side show_inputs show_expected fold mark
    """.split()  # noqa: SIM905 (a list would take a line for each)
)

# Each of these actions opens its own menu. The actions beside it get no entry in the palette.
OWN_MENUS = {
    "copy": "copy_text copy_case copy_messages copy_expected",
    "marked_menu": "copy_cases move_cases mark_all unmark_all",
    "theme": "dark_theme light_theme",
}

# The palette opens these menus. Each has a title and the ids of its actions.
MENUS = {
    "Edit in a form, in $EDITOR or in Details…": "form inputs_form output_form external_field"
    " external_case details_tab",
    "Move up or down…": "move_up move_down move_case_up move_case_down",
    "Continue or fork this chat…": "compose_on continue_case continue_from_answer fork_case",
    "Filter the list…": "filter filter_failures filter_no_expectation",
    "More ways to run…": "run_failures rescore judge_model entry_point run_and_report",
    "Results and past runs…": "compare run_log compare_runs open_results adopt_and_next",
    "Evaluators…": "evaluators_tab attach_evaluator create_evaluator starter_evaluator"
    " derive_criteria read_evaluators",
    "Problems…": "problems previous_problem fix fix_all check_again",
    "Review…": "review review_git review_saved review_conversion",
    "Change the preview…": "preview_format exact_text toggle_ids fold_preview",
}


class PaletteEntry(NamedTuple):
    """One line of the palette. It has an `action`, a menu of `members`, or both."""

    title: str
    action: Action[Any] | None
    members: tuple[Action[Any], ...] = ()

    @property
    def actions(self) -> tuple[Action[Any], ...]:
        return (self.action, *self.members) if self.action else self.members


def own_entry(action: Action[Any]) -> PaletteEntry:
    return PaletteEntry(action.title, action)


def editor_entries(commands: Sequence[Action[Any]]) -> list[PaletteEntry]:
    """Group the editor's commands into entries. A menu is listed where its first command is."""
    by_id = {action.id: action for action in commands}

    def offered(ids: str) -> tuple[Action[Any], ...]:
        return tuple(by_id[action_id] for action_id in ids.split() if action_id in by_id)

    menus = [PaletteEntry(title, action=None, members=offered(ids)) for title, ids in MENUS.items()]
    for action_id, ids in OWN_MENUS.items():
        if action := by_id.get(action_id):
            menus.append(PaletteEntry(action.title, action, offered(ids)))
    menu_of = {}
    for menu in menus:
        if len(menu.actions) > 1:  # a menu with one action would only add a key press
            menu_of.update(dict.fromkeys(menu.actions, menu))

    listed = [action for action in commands if action.id not in UNLISTED]
    entries = [menu_of.get(action) or own_entry(action) for action in listed]
    return list(dict.fromkeys(entries))  # Each menu is listed only once.
