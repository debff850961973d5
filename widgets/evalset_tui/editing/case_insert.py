"""Adds a case to the open set, under a name that no other case has."""

from evalset._document.case_names import distinct_name
from evalset._json.values import Json
from evalset_tui.shell.session import Session


def unused_case_name(session: Session, wanted: str) -> str:
    return distinct_name(wanted, {case.name for case in session.document.cases})


def insert_case(session: Session, title: str, value: Json) -> None:
    """Put a case below the selected one, and select it."""
    position = session.document.state.position(session.document.selection.case)
    with session.document.edit(title) as transaction:
        [key] = transaction.insert(0 if position is None else position + 1, value)
        transaction.select(key)
    session.refresh()
