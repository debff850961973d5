"""The actions that edit the selected row, and that move from field to field."""

from functools import partial

from evalset._base.errors import EvalSetError
from evalset._document.fields import Field, checking_held_json, type_into
from evalset_tui.editing import (
    compose,
    conversation_tab,
    forms,
    message_edits,
    tool_call_flow,
    undo,
)
from evalset_tui.editing.stale_drafts import StaleDrafts
from evalset_tui.editing.undo import reporting_change
from evalset_tui.shell.actions import FIELD, OUTLINE, Action, HandlerResult
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Actions, Session


def activate(session: Session) -> HandlerResult:
    if session.row and session.row.activate:
        return session.row.activate(session)
    holds_nothing = session.row is not None and session.row.holds_nothing
    session.type_in_row(select_all=holds_nothing and not _has_draft(session))
    return None


def _accept_line(session: Session) -> None:
    if session.field:
        session.field.accept_completion()
    session.close_field()


def _next_field(session: Session, step: int) -> None:
    if step > 0 and session.field and session.field.completion:
        session.field.accept_completion()
        session.refresh()
    if step > 0 and compose.awaits_answer(session):
        compose.next_turn(session)
        return
    session.enter("outline")
    if session.cursor is None:
        return
    if step > 0:
        rows = session.rows[session.cursor + 1 :]
    else:
        rows = session.rows[: session.cursor][::-1]
    for row in rows:
        if _is_tab_stop(row):
            session.select_in_case(row.path)
            if not row.is_button:
                activate(session)
            return


def _is_tab_stop(row: Row) -> bool:
    """Return whether the row is a field, or the button of a section that is still empty."""
    if row.is_button:
        return row.is_entry
    return bool(row.field) and not row.rule


def _add(session: Session) -> HandlerResult:
    return session.row.add(session) if session.row and session.row.add else None


async def _delete(session: Session) -> None:
    assert session.row and session.row.delete
    with reporting_change(session):
        pending = session.row.delete(session)
        if pending is not None:  # the handler is async, because it asks a question
            await pending


def _move(session: Session, step: int) -> None:
    assert session.row and session.row.move
    with reporting_change(session):
        session.row.move(session, step)


def _is_on_history_call(session: Session) -> bool:
    row = session.row
    if row is None or row.turn is None or row.part is None:
        return False
    return row.turn.section == "history" and row.part.item == "call"


def _toggle_error(session: Session) -> None:
    if session.row and session.row.turn and session.row.part:
        message_edits.toggle_error(session, session.row.turn, session.row.part)


def _has_draft(session: Session) -> bool:
    if session.row is None:
        return False
    selection = session.document.selection
    return (selection.case, selection.path) in session.document.state.drafts


def _discard_draft(session: Session) -> None:
    selection = session.document.selection
    with session.document.edit("Discard draft") as transaction:
        transaction.set_draft(selection.case, selection.path or (), None)
    session.say(f"Discarded the draft. {session.key('undo')} brings it back.")


def _plain_text_field(session: Session) -> Field | None:
    """Return the current field in a form that accepts any text in its strings.

    Return None unless the field has a draft, and one of its strings held JSON.
    """
    if session.field:
        return session.field.field.as_plain_text if session.field.problem else None
    if session.row and session.row.field and _has_draft(session):
        return checking_held_json(session.row.field()).as_plain_text
    return None


def _store_as_text(session: Session) -> None:
    document = session.document
    field = _plain_text_field(session)
    assert field is not None
    problem = type_into(document, field, document.state.drafts[field.draft_key(document)])
    if problem:
        raise EvalSetError(f"The text around the string must be valid too: {problem.message}.")
    session.close_field()
    session.say(
        f"Stored as plain text, which is not valid JSON. {session.key('undo')} undoes it.",
        "warning",
    )


def _can_accept_line(session: Session) -> bool:
    """Return whether enter finishes the field. In unfinished JSON, it starts a new line."""
    opened = session.field
    return opened is not None and not (opened.is_json and opened.problem)


ACTIONS: Actions = (
    Action(
        "edit",
        "enter",
        "Edit the selected row",
        activate,
        OUTLINE,
        hint="Edit",
        available=lambda session: session.row and (session.row.field or session.row.activate),
        words="change, modify",
        meaning="open",
        is_edit=True,
    ),
    Action(
        "leave_field",
        "escape",
        "Leave the field, keeping the edit",
        compose.leave_field,
        FIELD,
        hint="Leave",
    ),
    *compose.TURN_ACTIONS,
    *forms.ACTIONS,
    Action(
        "accept_line",
        "enter",
        "Finish the field; in JSON that is not complete, start a new line",
        _accept_line,
        FIELD,
        hint="Done",
        available=_can_accept_line,
        useful=lambda session: not compose.has_next_turn(session),
    ),
    Action(
        "next_field",
        "tab",
        "Edit the next field",
        partial(_next_field, step=1),
        FIELD,
        hint="Next field",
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
        hint="Discard draft",
        available=_has_draft,
        meaning="discard",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "store_as_text",
        "",
        "Store as plain text, although it is not valid JSON",
        _store_as_text,
        OUTLINE | FIELD,
        hint="Store as plain text",
        available=_plain_text_field,
        words="draft, string",
        is_edit=True,
    ),
    Action(
        "add",
        "ctrl+l insert",
        "Add an exchange, message, attachment or value",
        _add,
        OUTLINE,
        hint="Add",
        available=lambda session: session.row and session.row.add,
        words="insert, turn, file",
        is_edit=True,
    ),
    *tool_call_flow.ACTIONS,
    Action(
        "delete",
        "delete",
        "Delete the selected row",
        _delete,
        OUTLINE,
        hint="Delete",
        available=lambda session: session.row and session.row.delete,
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
        hint="Toggle error",
        available=_is_on_history_call,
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


FEATURE = Feature("Editing", ACTIONS, tabs=[conversation_tab.TAB], services=[StaleDrafts])
