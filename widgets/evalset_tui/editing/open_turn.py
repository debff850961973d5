"""Typing a message that enters the case with its first character, so none is left empty."""

from evalset._document.compose import OpenTurn
from evalset._model.case_view import CaseView
from evalset_tui.shell.rows import FIRST_TAB
from evalset_tui.shell.session import Session


def open_turn(session: Session) -> OpenTurn | None:
    """The turn that is being typed. There is no state but its open field."""
    write = session.field and session.field.field.write
    return write if isinstance(write, OpenTurn) else None


def composed_turn(session: Session) -> OpenTurn | None:
    """The open turn, if it is the last of a chat that is being composed."""
    turn = open_turn(session)
    return turn if turn and turn.is_composed else None


def shown_view(session: Session) -> CaseView | None:
    """The selected case, with the open turn in its place even before it has any text."""
    turn, view = open_turn(session), session.view
    return turn.view if turn and view and not turn.is_in(view) else view


def type_turn(session: Session, turn: OpenTurn) -> None:
    session.document.require_writable()
    session.select_in_case(tab=FIRST_TAB)
    session.enter("outline")
    session.open_field(turn.field, at=turn.turn.path)
