"""Filters the list of cases by name, by text, or to a given list of cases."""

from collections.abc import Sequence

from evalset._document.state import CaseKey
from evalset_tui.shell.jobs import advance
from evalset_tui.shell.session import Session

_SEARCHED_AT_ONCE = 300  # cases
_SECONDS_AT_ONCE = 0.25


def open_filter(session: Session) -> None:
    session.enter("cases")
    session.cases.is_filter_shown = True
    session.cases.is_filter_focused = True
    session.refresh()


def set_filter(session: Session, text: str) -> None:
    """Show the cases that match. In a large set, matches by text come after those by name."""
    listed = session.cases
    cases = session.document.cases
    listed.query = text
    listed.is_searching = False
    query = text.strip()
    if not query:
        _show(session, None)
        return
    keys = listed.search.by_name(query, cases)
    steps = listed.search.by_text(query, cases, keys)
    listed.is_searching = len(cases) > _SEARCHED_AT_ONCE or not advance(steps, _SECONDS_AT_ONCE)
    _show(session, keys.copy())

    async def finish() -> None:
        await session.app.jobs.when_idle(steps)
        if listed.is_searching and listed.query == text:
            listed.is_searching = False
            _show(session, keys, keep_selection=True)

    if listed.is_searching:
        session.start("filter", finish)


def filter_to(session: Session, keys: Sequence[CaseKey], label: str) -> None:
    """Go to the list and show these cases, as if `label` had been typed."""
    session.enter("cases")
    listed = session.cases
    listed.query = label
    listed.is_filter_shown = True
    listed.is_searching = False
    _show(session, keys)


def _show(
    session: Session, keys: Sequence[CaseKey] | None, *, keep_selection: bool = False
) -> None:
    session.cases.show_only(keys)
    keeps_selection = keep_selection and session.cases.cursor is not None
    if keys and not keeps_selection:
        session.select(keys[0])
    else:
        session.refresh()
