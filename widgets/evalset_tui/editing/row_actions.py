"""Editing the selected row, and moving from field to field."""

from functools import partial

from evalset._model.case_view import Turn
from evalset_tui.editing import compose, conversation_tab, forms, message_edits, undo
from evalset_tui.editing.stale_drafts import StaleDrafts
from evalset_tui.shell.actions import FIELD, OUTLINE, Action, HandlerResult
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Actions, Session


def activate(session: Session) -> HandlerResult:
    if session.row and session.row.activate:
        return session.row.activate(session)
    session.type_in_row()
    return None


def _accept_line(session: Session) -> None:
    if session.field:
        session.field.accept_completion()
        session.refresh()
    if forms.has_named_a_call(session):
        _next_field(session, 1)
    else:
        session.close_field()


def _next_field(session: Session, step: int) -> None:
    if step > 0 and session.field and session.field.completion:
        session.field.accept_completion()
        session.refresh()
        if forms.open_form_for_new_call(session):
            return
    if step > 0 and compose.awaits_answer(session):
        compose.next_turn(session)
        return
    session.enter("outline")
    if session.cursor is not None:
        rows = (
            session.rows[session.cursor + 1 :] if step > 0 else session.rows[: session.cursor][::-1]
        )
        if (row := next(filter(_is_tab_stop, rows), None)) is not None:
            session.select_in_case(row.path)
            if not row.is_button:
                activate(session)


def _is_tab_stop(row: Row) -> bool:
    """A field, or the button of a section that is still empty."""
    return row.is_entry if row.is_button else bool(row.field) and not row.rule


def _add(session: Session) -> HandlerResult:
    return session.row.add(session) if session.row and session.row.add else None


def _add_call(session: Session) -> None:
    if turn := _turn_for_a_call(session):
        message_edits.add_call(session, turn, session.row.part if session.row else None)


def _turn_for_a_call(session: Session) -> Turn | None:
    """The selected turn. From a button or the rows below the chat, the last one above."""
    if session.row is None or session.row.turn:
        return session.row and session.row.turn
    above = reversed(session.rows[: session.cursor])
    return next((row.turn for row in above if row.turn), None)


def _delete(session: Session) -> HandlerResult:
    return session.row.delete(session) if session.row and session.row.delete else None


def _move(session: Session, step: int) -> None:
    if session.row and session.row.move:
        session.row.move(session, step)


def _on_history_call(session: Session) -> bool:
    row = session.row
    if row is None or row.turn is None or row.part is None:
        return False
    return row.turn.section == "history" and row.part.item == "call"


def _toggle_error(session: Session) -> None:
    if session.row and session.row.turn and session.row.part:
        message_edits.toggle_error(session, session.row.turn, session.row.part)


def _has_draft(session: Session) -> bool:
    document = session.document
    return (
        bool(session.row)
        and (document.selection.case, document.selection.path) in document.state.drafts
    )


def _discard_draft(session: Session) -> None:
    key, path, *_ = session.document.selection
    with session.document.edit("Discard draft") as transaction:
        transaction.set_draft(key, path or (), None)


ACTIONS: Actions = (
    Action(
        "edit",
        "enter",
        "Edit the selected row",
        activate,
        OUTLINE,
        "Edit",
        lambda session: session.row and (session.row.field or session.row.activate),
        words="change, modify",
        meaning="open",
        is_edit=True,
    ),
    Action(
        "leave_field", "escape", "Leave the field, keeping the edit", compose.stop, FIELD, "Leave"
    ),
    *compose.TURN_ACTIONS,
    *forms.ACTIONS,
    Action(
        "accept_line",
        "enter",
        "Finish the field; in JSON that is not complete, start a new line",
        _accept_line,
        FIELD,
        "Done",
        lambda session: session.field and not (session.field.is_json and session.field.problem),
        lambda session: not compose.has_next_turn(session),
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
        "",
        "Discard the selected draft",
        _discard_draft,
        OUTLINE,
        "Discard draft",
        _has_draft,
        meaning="discard",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "add",
        "ctrl+l insert",
        "Add an exchange, message, attachment or value",
        _add,
        OUTLINE,
        "Add",
        lambda session: session.row and session.row.add,
        words="insert, turn, file",
        is_edit=True,
    ),
    Action(
        "add_tool_call",
        "ctrl+t",
        "Add a tool call",
        _add_call,
        OUTLINE,
        "Tool call",
        _turn_for_a_call,
        words="function",
        is_edit=True,
    ),
    Action(
        "delete",
        "delete",
        "Delete the selected row",
        _delete,
        OUTLINE,
        "Delete",
        lambda session: session.row and session.row.delete,
        words="remove, detach",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "toggle_error",
        "",
        "Mark the tool result as an error, or not",
        _toggle_error,
        OUTLINE,
        "Toggle error",
        _on_history_call,
        words="failure",
        is_edit=True,
    ),
    Action(
        "move_up",
        "alt+up",
        "Move the selected row up",
        partial(_move, step=-1),
        OUTLINE,
        available=lambda session: session.row and session.row.move,
        words="reorder",
        is_edit=True,
    ),
    Action(
        "move_down",
        "alt+down",
        "Move the selected row down",
        partial(_move, step=1),
        OUTLINE,
        available=lambda session: session.row and session.row.move,
        words="reorder",
        is_edit=True,
    ),
    *undo.ACTIONS,
)


FEATURE = Feature("Editing", ACTIONS, [conversation_tab.TAB], [StaleDrafts])
