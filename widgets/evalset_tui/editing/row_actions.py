"""Editing the selected row, and undo."""

from __future__ import annotations

from collections.abc import Awaitable
from functools import partial
from typing import TYPE_CHECKING

from evalset._document.document import Step
from evalset._document.fields import Field
from evalset._model.case_view import Turn
from evalset_tui.editing import compose, forms, message_edits
from evalset_tui.editing.details_tab import name_field
from evalset_tui.shell.actions import FIELD, OUTLINE, PANES, Action
from evalset_tui.shell.rows import Row

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


def activate(ui: EditorScreen) -> Awaitable[None] | None:
    if ui.row and ui.row.activate:
        return ui.row.activate(ui)
    ui.type_in_row()
    return None


def reopen(ui: EditorScreen, field: Field) -> bool:
    """Go on typing in a field, with the value that it has now. False if it is gone."""
    again = ui.row.field() if ui.row and ui.row.field else None
    if field.path == ("name",) and not field.in_header:  # renaming needs no row
        again = name_field(ui, ui.case) if ui.case and ui.view else None
    if again and again.path == field.path:
        ui.field.open(again)
    return ui.field.is_open


def _accept_line(ui: EditorScreen) -> None:
    if ui.field.completion:
        ui.field.completion.accept()
    if forms.has_named_a_call(ui):
        _next_field(ui, 1)
    else:
        ui.field.close()


def _next_field(ui: EditorScreen, step: int) -> None:
    if step > 0 and ui.field.completion:
        ui.field.completion.accept()
        if forms.lead_to_form(ui):
            return
    if step > 0 and compose.awaits_answer(ui):
        ui.run(compose.next_turn)
        return
    outline = ui.outline
    ui.panes.enter("outline")
    if outline.cursor is not None:
        rows = (
            outline.rows[outline.cursor + 1 :] if step > 0 else outline.rows[: outline.cursor][::-1]
        )
        if (row := next(filter(_is_tab_stop, rows), None)) is not None:
            ui.select(ui.document.selection.case, row.path)
            if not row.is_button:
                activate(ui)


def _is_tab_stop(row: Row) -> bool:
    """A field, or the button of a section that is still empty."""
    return row.is_entry if row.is_button else bool(row.field) and not row.rule


def _add(ui: EditorScreen) -> Awaitable[None] | None:
    return ui.row.add(ui) if ui.row and ui.row.add else None


def _add_call(ui: EditorScreen) -> None:
    if turn := _turn_for_a_call(ui):
        message_edits.add_call(ui, turn, ui.row.part if ui.row else None)


def _turn_for_a_call(ui: EditorScreen) -> Turn | None:
    """The selected turn. From a button or the rows below the chat, the last one above."""
    if ui.row is None or ui.row.turn:
        return ui.row and ui.row.turn
    above = reversed(ui.outline.rows[: ui.outline.cursor])
    return next((row.turn for row in above if row.turn), None)


def _delete(ui: EditorScreen) -> Awaitable[None] | None:
    return ui.row.delete(ui) if ui.row and ui.row.delete else None


def _move(ui: EditorScreen, step: int) -> None:
    if ui.row and ui.row.move:
        ui.row.move(ui, step)


def _on_history_call(ui: EditorScreen) -> bool:
    row = ui.row
    if row is None or row.turn is None or row.part is None:
        return False
    return row.turn.section == "history" and row.part.item == "call"


def _toggle_error(ui: EditorScreen) -> None:
    if ui.row and ui.row.turn and ui.row.part:
        message_edits.toggle_error(ui, ui.row.turn, ui.row.part)


def _has_draft(ui: EditorScreen) -> bool:
    document = ui.document
    return (
        bool(ui.row) and (document.selection.case, document.selection.path) in document.state.drafts
    )


def _discard_draft(ui: EditorScreen) -> None:
    key, path, *_ = ui.document.selection
    with ui.edit("Discard draft") as transaction:
        transaction.set_draft(key, path or (), None)


def _travel(ui: EditorScreen, *, back: bool) -> None:
    ui.require_writable()
    field, selection = ui.field.field, ui.document.selection
    composed = ui.document.selection.case if compose.open_turn(ui) else None
    ui.field.close()
    step: Step | None = ui.document.undo() if back else ui.document.redo()
    if step is None:
        ui.say(f"Nothing to {'undo' if back else 'redo'}.")
    else:
        ui.say(f"{'Undid' if back else 'Redid'}: {step.title}")
    ui.redraw()
    is_same_field = step is None or step.selection_before == step.selection_after
    if ui.case and ui.case.key == composed and compose.can_compose(ui):
        compose.compose_on(ui)
    elif field and is_same_field and selection == ui.document.selection:
        reopen(ui, field)


ACTIONS = (
    Action(
        "edit",
        "enter",
        "Edit the selected row",
        activate,
        OUTLINE,
        "Edit",
        lambda ui: ui.row and (ui.row.field or ui.row.activate),
    ),
    Action(
        "leave_field", "escape", "Leave the field, keeping the edit", compose.stop, FIELD, "Done"
    ),
    *compose.TURN_ACTIONS,
    *forms.ACTIONS,
    Action(
        "accept_line",
        "enter",
        "Leave a one-line field",
        _accept_line,
        FIELD,
        available=lambda ui: ui.field.is_one_line,
    ),
    Action(
        "next_field",
        "tab",
        "Edit the next field",
        partial(_next_field, step=1),
        FIELD,
        "Next field",
    ),
    Action(
        "previous_field",
        "shift+tab",
        "Edit the previous field",
        partial(_next_field, step=-1),
        FIELD,
    ),
    Action(
        "discard_draft",
        "X",
        "Discard the selected draft",
        _discard_draft,
        OUTLINE,
        "Discard draft",
        _has_draft,
    ),
    Action(
        "add",
        "a",
        "Add an exchange, message, attachment or value",
        _add,
        OUTLINE,
        "Add",
        lambda ui: ui.row and ui.row.add,
    ),
    Action(
        "add_tool_call",
        "t",
        "Add a tool call",
        _add_call,
        OUTLINE,
        "Tool call",
        _turn_for_a_call,
    ),
    Action(
        "delete",
        "d delete",
        "Delete the selected row",
        _delete,
        OUTLINE,
        "Delete",
        lambda ui: ui.row and ui.row.delete,
    ),
    Action(
        "toggle_error",
        "x",
        "Mark the tool result as an error, or not",
        _toggle_error,
        OUTLINE,
        "Error",
        _on_history_call,
    ),
    Action(
        "move_up",
        "alt+up K",
        "Move the selected row up",
        partial(_move, step=-1),
        OUTLINE,
        available=lambda ui: ui.row and ui.row.move,
    ),
    Action(
        "move_down",
        "alt+down J",
        "Move the selected row down",
        partial(_move, step=1),
        OUTLINE,
        available=lambda ui: ui.row and ui.row.move,
    ),
    Action("undo", "ctrl+z u", "Undo", partial(_travel, back=True), PANES | FIELD, "Undo"),
    Action("redo", "ctrl+y U", "Redo", partial(_travel, back=False), PANES | FIELD),
)
