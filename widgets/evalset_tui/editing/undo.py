"""Undo and redo. A field that was open stays open."""

from functools import partial

from evalset._document.compose import OpenTurn
from evalset._document.document import UndoStep
from evalset._document.fields import Field
from evalset_tui.editing import compose
from evalset_tui.editing.details_tab import name_field
from evalset_tui.editing.open_turn import composed_turn
from evalset_tui.shell.actions import FIELD, PANES, Action
from evalset_tui.shell.session import Actions, Session


def reopen(session: Session, field: Field, cursor: int | None = None) -> bool:
    """Open a field again, with its current value. False if it no longer exists."""
    if isinstance(field.write, OpenTurn):
        return False  # another message may be in its place now
    again = session.row.field() if session.row and session.row.field else None
    if field.path == ("name",) and not field.in_header:  # renaming needs no row
        again = name_field(session, session.case) if session.case and session.view else None
    if again and again.path == field.path:
        session.open_field(again, cursor=cursor)
    return session.field is not None


def _undo_or_redo(session: Session, *, back: bool) -> None:
    session.document.require_writable()
    field, selection = session.field and session.field.field, session.document.selection
    composed = session.document.selection.case if composed_turn(session) else None
    session.close_field()
    step: UndoStep | None = session.document.undo() if back else session.document.redo()
    if step is None:
        session.say(f"Nothing to {'undo' if back else 'redo'}.")
    else:
        session.say(f"{'Undid' if back else 'Redid'}: {step.title}")
    session.refresh()
    is_same_field = step is None or step.selection_before == step.selection_after
    if session.case and session.case.key == composed and compose.can_compose(session):
        compose.resume_composing(session)
    elif field and is_same_field and selection == session.document.selection:
        reopen(session, field)


ACTIONS: Actions = (
    Action(
        "undo",
        "ctrl+z",
        "Undo",
        partial(_undo_or_redo, back=True),
        PANES | FIELD,
        "Undo",
        applies=lambda session: session.document.can_undo,
        is_edit=True,
    ),
    Action(
        "redo",
        "ctrl+y",
        "Redo",
        partial(_undo_or_redo, back=False),
        PANES | FIELD,
        applies=lambda session: session.document.can_redo,
        is_edit=True,
    ),
)
