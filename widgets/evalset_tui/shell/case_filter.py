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
    case_list = session.cases
    cases = session.document.cases
    case_list.query = text
    case_list.is_searching = False
    query = text.strip()
    if not query:
        _show(session, keys=None)
        return
    keys = case_list.search.by_name(query, cases)
    steps = case_list.search.by_text(query, cases, keys)  # Each step adds its matches to `keys`.
    case_list.is_searching = len(cases) > _SEARCHED_AT_ONCE or not advance(steps, _SECONDS_AT_ONCE)
    _show(session, keys.copy())

    async def finish() -> None:
        await session.app.jobs.when_idle(steps)
        if case_list.is_searching and case_list.query == text:
            case_list.is_searching = False
            _show(session, keys, keep_selection=True)

    if case_list.is_searching:
        session.start("filter", finish)


def filter_to(session: Session, keys: Sequence[CaseKey], label: str) -> None:
    """Go to the list and show these cases, as if `label` had been typed."""
    session.enter("cases")
    case_list = session.cases
    case_list.query = label
    case_list.is_filter_shown = True
    case_list.is_searching = False
    _show(session, keys)


def _show(
    session: Session, keys: Sequence[CaseKey] | None, *, keep_selection: bool = False
) -> None:
    session.cases.show_only(keys)
    is_selection_listed = session.cases.cursor is not None
    if keys and not (keep_selection and is_selection_listed):
        session.select(keys[0])
    else:
        session.refresh()
