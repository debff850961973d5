"""Undo and redo, and the message that says which change can be undone."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from evalset._document.compose import OpenTurn
from evalset._document.fields import Field
from evalset_tui.editing import compose
from evalset_tui.editing.details_tab import name_field
from evalset_tui.editing.open_turn import composed_turn
from evalset_tui.shell.actions import FIELD, PANES, Action
from evalset_tui.shell.session import Actions, Session


def reopen(session: Session, field: Field, cursor: int | None = None) -> bool:
    """Open a field again, with its current value. Return False if it no longer exists."""
    if isinstance(field.write, OpenTurn):
        return False  # another message may be in its place now
    current = session.row.field() if session.row and session.row.field else None
    if field.path == ("name",) and not field.in_header:  # renaming needs no row
        current = name_field(session, session.case) if session.case and session.view else None
    if current and current.path == field.path:
        session.open_field(current, cursor=cursor)
    return session.field is not None


def _undo_or_redo(session: Session, *, is_undo: bool) -> None:
    """Undo or redo one step. A field that was open stays open."""
    document = session.document
    document.require_writable()
    field = session.field.field if session.field else None
    selection = document.selection
    composed_case = selection.case if composed_turn(session) else None
    session.close_field()
    if is_undo:
        step = document.undo()
        session.say("Nothing to undo." if step is None else f"Undid: {step.title}")
    else:
        step = document.redo()
        session.say("Nothing to redo." if step is None else f"Redid: {step.title}")
    session.refresh()

    is_same_field = step is None or step.selection_before == step.selection_after
    if session.case and session.case.key == composed_case and compose.can_compose(session):
        compose.resume_composing(session)
    elif field and is_same_field and selection == document.selection:
        reopen(session, field)


@contextmanager
def reporting_change(session: Session) -> Iterator[None]:
    """Say what the `with` block changed, and how to undo it.

    If the block shows its own message, the undo key is added to that message.
    """
    earlier = session.document.last_step
    session.say("")
    yield
    step = session.document.last_step
    if step is None or step is earlier:
        return
    report, style = session.last_notice
    done = f"Done: {step.title[0].lower()}{step.title[1:]}."
    if len(step.after.drafts) < len(step.before.drafts):
        report, style = f"{done} Its draft was removed too.", "warning"
    session.say(f"{report or done} {session.key('undo')} undoes it.", style)


ACTIONS: Actions = (
    Action(
        "undo",
        "ctrl+z",
        "Undo",
        partial(_undo_or_redo, is_undo=True),
        PANES | FIELD,
        hint="Undo",
        applies=lambda session: session.document.can_undo,
        is_edit=True,
    ),
    Action(
        "redo",
        "ctrl+y",
        "Redo",
        partial(_undo_or_redo, is_undo=False),
        PANES | FIELD,
        applies=lambda session: session.document.can_redo,
        is_edit=True,
    ),
)
