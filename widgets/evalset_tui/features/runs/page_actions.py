"""The actions of the pages that show a run."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from evalset_tui.shell.actions import Action

if TYPE_CHECKING:
    from evalset_tui.features.runs.page import RunPage


def _has_answer(page: RunPage) -> bool:
    return page.latest.selected is not None and page.latest.selected.outcome.output is not None


def _can_continue(page: RunPage) -> bool:
    return _has_answer(page) and bool(page.session.view and page.session.view.input_dialect)


def _link(
    id: str,
    keys: str | None,
    title: str,
    scopes: frozenset[str],
    hint: str,
    available: Callable[[RunPage], object] | None = None,
    **traits: Any,
) -> Action[RunPage]:
    """An action that closes its page, and leaves the work to the function that opened it."""
    return Action(id, keys, title, lambda page: page.close(id), scopes, hint, available, **traits)


SCORES, COMPARE, LOG = frozenset({"scores"}), frozenset({"compare"}), frozenset({"log"})
HISTORY = frozenset({"history"})
PAGE_ACTIONS: tuple[Action[Any], ...] = (
    _link("go_to_case", "enter", "Go to the case", SCORES | HISTORY, "Go to it", meaning="open"),
    _link("compare", None, "Compare expected and actual", SCORES, "Compare", words="answer, diff"),
    _link("scores_log", "l", "Show the log", SCORES, "Log", lambda page: page.runs.last),
    _link(
        "scores_rerun",
        "",
        "Run the failures again",
        SCORES,
        "Rerun failures",
        words="rerun, retry, failed, failing",
        is_edit=True,
    ),
    _link("scores_history", "", "Compare two past runs…", SCORES, "Past runs", words="history"),
    Action(
        "adopt_and_next",
        None,
        "Adopt the whole answer and go to the next failure",
        lambda page: page.adopt_and_next(),
        SCORES,
        "Adopt, next",
        words="accept, approve, update",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "next_failure",
        None,
        "Next failure",
        lambda page: page.go_to_failure(1),
        SCORES,
        meaning="next",
    ),
    Action(
        "previous_failure",
        None,
        "Previous failure",
        lambda page: page.go_to_failure(-1),
        SCORES,
        meaning="previous",
    ),
    Action(
        "undo",
        None,
        "Undo",
        lambda page: page.undo(),
        SCORES,
        "Undo",
        useful=lambda page: page.session.document.can_undo,
        is_edit=True,
    ),
    _link(
        "adopt",
        None,
        "Adopt the actual answer",
        COMPARE,
        "Adopt",
        _has_answer,
        words="accept, approve, update",
        is_edit=True,
        is_destructive=True,
    ),
    _link(
        "continue_case",
        None,
        "Continue from the actual answer",
        COMPARE,
        "Continue",
        _can_continue,
        words="follow-up, extend, next turn",
        is_edit=True,
    ),
    _link(
        "run_cases",
        None,
        "Run the case again",
        COMPARE,
        "Run again",
        words="test, evaluate, execute",
        is_edit=True,
    ),
    _link("scores", None, "Show the scores", COMPARE | LOG, "Scores", words="results, failures"),
    Action(
        "stop_run",
        "X",
        "Cancel the run",
        lambda page: page.runs.cancel(),
        LOG,
        "Cancel",
        lambda page: page.runs.is_running,
        words="stop, abort",
        meaning="discard",
        is_destructive=True,
    ),
    Action(
        "close_page",
        "escape q",
        "Close the page",
        lambda page: page.close(),
        SCORES | COMPARE | LOG | HISTORY,
        "Close",
        meaning="close",
    ),
)
