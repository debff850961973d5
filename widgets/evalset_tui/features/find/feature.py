"""Registers the find box. Its code loads when it is first opened."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset_tui.shell.actions import EDITOR, FIND, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Session, has_case

if TYPE_CHECKING:
    from evalset_tui.features.find.finder import Finder


def _finder(session: Session) -> Finder:
    from evalset_tui.features.find.finder import Finder

    return session.service(Finder)


def _find(session: Session, query: str | None = None) -> None:
    """Open the find box. The box itself calls this with a `query` after each key."""
    if query is None:
        _finder(session).open()
    else:
        _finder(session).set_query(query)


def _next(session: Session) -> None:
    _finder(session).step(1)


def _previous(session: Session) -> None:
    _finder(session).step(-1)


def _close(session: Session) -> None:
    _finder(session).close()


ACTIONS: Actions = (
    Action(
        "find",
        "ctrl+f",
        "Find text in any case",
        _find,
        scopes=EDITOR,
        hint="Find",
        available=has_case,
        words="search, go to a case",
    ),
    Action("find_next", "f3", "Find the next match", _next, scopes=EDITOR, available=has_case),
    Action(
        "find_previous",
        "shift+f3",
        "Find the previous match",
        _previous,
        scopes=EDITOR,
        available=has_case,
    ),
    Action("find_down", "enter down", "Go to the next match", _next, scopes=FIND, hint="Next"),
    Action(
        "find_up",
        "up shift+enter",
        "Go to the previous match",
        _previous,
        scopes=FIND,
        hint="Previous",
    ),
    Action("close_find", "escape", "Close the find box", _close, scopes=FIND, hint="Close"),
)
FEATURE = Feature("Finding", ACTIONS)
