"""Adding, naming, ordering and finding cases."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._document.case_names import NEW_CASE, distinct_name
from evalset._formats.blank import blank_case, duplicate_case
from evalset._json.values import Json
from evalset_tui.editing.compose import can_compose, compose_on
from evalset_tui.editing.details_tab import name_field
from evalset_tui.editing.forms import fill_in_new_case
from evalset_tui.features.bulk.marks import delete_chosen
from evalset_tui.shell.actions import CASES, FILTER, PANES, Action, has_case
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


def free_name(ui: EditorScreen, wanted: str) -> str:
    return distinct_name(wanted, {case.name for case in ui.document.cases})


def insert_case(ui: EditorScreen, title: str, value: Json) -> None:
    """Put a case below the selected one, and select it."""
    position = ui.document.state.position(ui.document.selection.case)
    with ui.edit(title) as transaction:
        [key] = transaction.insert(0 if position is None else position + 1, value)
        transaction.select(key)
    ui.redraw()


def type_first_field(ui: EditorScreen) -> None:
    """Go into the selected case, and start typing: a conversation is composed."""
    ui.select(ui.document.selection.case, tab="conversation")
    ui.panes.enter("outline")
    if can_compose(ui):
        compose_on(ui)
    else:
        ui.type_in_row()


async def _new_case(ui: EditorScreen) -> None:
    ui.require_writable()
    conversation = ui.view.is_conversation if ui.view else None
    if conversation is None:
        kinds = [Option("A conversation", True, "c"), Option("Inputs and an output", False, "i")]
        if ui.document.workspace.takes_plain_inputs(ui.document.state.header):
            kinds.reverse()
        if (conversation := await ui.host.ask(Choose("New case", kinds))) is None:
            return
    if name := await ui.host.ask(Ask("New case", "Its name", free_name(ui, NEW_CASE))):
        document = ui.document
        name = free_name(ui, name)
        value = blank_case(name, document.format, document.context, conversation=conversation)
        insert_case(ui, "Add case", value)
        type_first_field(ui)
        if not conversation:
            await fill_in_new_case(ui)


def _is_object(ui: EditorScreen) -> bool:
    return ui.case is not None and isinstance(ui.case.node.value, dict)


def _rename(ui: EditorScreen) -> None:
    assert ui.case is not None
    ui.require_writable()
    ui.field.open(name_field(ui, ui.case))


def _duplicate(ui: EditorScreen) -> None:
    assert ui.case is not None
    name = free_name(ui, f"{ui.case.name} (copy)")
    insert_case(ui, "Duplicate case", duplicate_case(ui.case.node.value, name))


def _move(ui: EditorScreen, step: int) -> None:
    assert ui.case is not None
    if ui.cases.lines.matches is not None:
        raise EvalSetError(f"Clear the filter ({ui.key('clear_filter')}) to reorder cases.")
    target = (ui.document.state.position(ui.case.key) or 0) + step
    if 0 <= target < len(ui.document.cases):
        with ui.edit("Move case") as transaction:
            transaction.move(ui.case.key, target)


def _clear_filter(ui: EditorScreen) -> None:
    ui.cases.clear_filter()


def _accept_filter(ui: EditorScreen) -> None:
    if ui.cases.lines.matches is None:
        ui.cases.clear_filter()
    ui.panes.enter("cases")


ACTIONS = (
    Action(
        "open_case",
        "enter",
        "Go into the selected case",
        lambda ui: ui.panes.enter("outline"),
        CASES,
        "Open",
        has_case,
    ),
    Action(
        "filter",
        "slash ctrl+f",
        "Filter cases by name or text",
        lambda ui: ui.cases.open_filter(),
        PANES,
        "Filter",
        lambda ui: ui.document.cases,
    ),
    Action(
        "accept_filter",
        "enter tab",
        "Keep the filter and go to the list",
        _accept_filter,
        FILTER,
        "Keep",
    ),
    Action(
        "clear_filter",
        "escape",
        "Clear the filter",
        _clear_filter,
        FILTER | CASES,
        "Clear filter",
        lambda ui: ui.cases.filter.display,
    ),
    Action("new_case", "n", "New case", _new_case, PANES, "New case"),
    Action("rename_case", "r f2", "Rename the case", _rename, PANES, "Rename", _is_object),
    Action("duplicate_case", "c", "Duplicate the case", _duplicate, CASES, "Duplicate", _is_object),
    Action(
        "delete_case",
        "d delete",
        "Delete the case, or the marked ones",
        delete_chosen,
        CASES,
        "Delete",
        has_case,
    ),
    Action(
        "move_case_up",
        "alt+up K",
        "Move the case up",
        partial(_move, step=-1),
        CASES,
        available=has_case,
    ),
    Action(
        "move_case_down",
        "alt+down J",
        "Move the case down",
        partial(_move, step=1),
        CASES,
        available=has_case,
    ),
)
