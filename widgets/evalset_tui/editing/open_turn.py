"""Opens a new message for typing.

The message enters the case only with its first character, so no empty message is left behind.
"""

from evalset._document.compose import OpenTurn
from evalset._model.case_view import CaseView
from evalset_tui.shell.rows import FIRST_TAB
from evalset_tui.shell.session import Session


def turn_being_typed(session: Session) -> OpenTurn | None:
    """Return the turn that is being typed. Only the open field keeps track of it."""
    if session.field is None:
        return None
    write = session.field.field.write
    # An `OpenTurn` is the `write` function of its own field.
    return write if isinstance(write, OpenTurn) else None


def composed_turn(session: Session) -> OpenTurn | None:
    """Return the open turn, if it is the last of a chat that is being composed."""
    turn = turn_being_typed(session)
    return turn if turn and turn.is_at_end else None


def shown_view(session: Session) -> CaseView | None:
    """Return the selected case, with the open turn in its place even before it has any text."""
    turn = turn_being_typed(session)
    view = session.view
    if turn and view and not turn.is_in(view):
        return turn.view
    return view


def start_typing_turn(session: Session, turn: OpenTurn) -> None:
    session.document.require_writable()
    session.select_in_case(tab=FIRST_TAB)
    session.enter("outline")
    session.open_field(turn.field, at=turn.turn.path)
