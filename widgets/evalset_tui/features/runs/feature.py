"""The actions for running cases and using their results, in the editor and on the pages."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from evalset_tui.features.runs import commands, judge_model, triage
from evalset_tui.features.runs.display import ResultDisplay
from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.features.runs.rescoring import AutomaticRescoring
from evalset_tui.features.runs.service import Runs
from evalset_tui.shell.actions import EDITOR, Action, HandlerResult
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Handler, Session, has_case

if TYPE_CHECKING:
    from evalset_tui.features.runs.page import RunPage

PageHandler: TypeAlias = Callable[[Any], HandlerResult]  # it is given the open page


def _has_results(session: Session) -> bool:
    return bool(session.service(LatestResults).entries)


def _has_result(session: Session) -> bool:
    return session.service(LatestResults).selected is not None


def _can_adopt(session: Session) -> bool:
    latest = session.service(LatestResults)
    status = latest.selected_status
    result = latest.selected
    return bool(status and status.needs_attention and result and result.outcome.output)


def _is_stale(session: Session) -> bool:
    status = session.service(LatestResults).selected_status
    return bool(status and status.stale_reason)


def _count_needing_attention(session: Session) -> int:
    counts = session.service(LatestResults).counts()
    no_result = counts[""]
    return counts.total() - no_result - counts["passed"] - counts["stale"]


def _can_adopt_and_go_on(session: Session) -> bool:
    return _can_adopt(session) and _count_needing_attention(session) > 1


ACTIONS: Actions = (
    Action(
        "run_cases",
        "f5",
        "Run the selected or marked cases",
        lambda session: commands.run(session, session.chosen_cases),
        scopes=EDITOR,
        hint="Run",
        applies=has_case,
        words="test, evaluate, execute",
        is_edit=True,
    ),
    Action(
        "run_all",
        "ctrl+f5",
        "Run every case",
        lambda session: commands.run(session, session.document.cases),
        applies=has_case,
        words="run all, test all, evaluate all",
        is_edit=True,
    ),
    Action(
        "run_and_report",
        "",
        "Run every case, and report to Studio Web",
        lambda session: commands.run(session, session.document.cases, report=True),
        applies=has_case,
        words="upload, publish, report, studio web",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "cancel_run",
        "",
        "Cancel the run",
        lambda session: session.service(Runs).cancel(),
        available=lambda session: session.service(Runs).is_running,
        words="stop, abort",
        is_destructive=True,
    ),
    Action(
        "run_log",
        "",
        "Show the run's log",
        commands.show_log,
        available=lambda session: session.service(Runs).last,
        words="output, console",
    ),
    Action(
        "entry_point",
        "",
        "Choose the entry point to run…",
        commands.change_entry_point,
        words="entrypoint, main",
    ),
    Action("open_results", "", "Open a results file…", commands.open_results, words="load, scores"),
    Action(
        "scores",
        "f6 s",
        "Scores, or the log during a run",
        commands.show_scores,
        hint="Scores",
        applies=lambda session: _has_results(session) or session.service(Runs).last,
        words="results, failures",
    ),
    Action(
        "compare",
        "=",
        "Compare expected and actual",
        commands.compare,
        hint="Compare",
        applies=_has_result,
        words="answer, diff",
    ),
    Action(
        "adopt",
        "ctrl+u",
        "Adopt the answer as expected, for the selected or marked cases",
        triage.adopt_chosen,
        hint="Adopt",
        useful=_can_adopt,
        applies=_has_results,
        words="accept, approve, update",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "continue_from_answer",
        "",
        "Continue from the actual answer",
        triage.continue_from_answer,
        applies=_has_result,
        words="follow-up",
        is_edit=True,
    ),
    Action(
        "adopt_and_next",
        "f10",
        "Adopt the whole answer and go to the next failure",
        triage.adopt_and_next,
        hint="Adopt, next",
        useful=_can_adopt_and_go_on,
        applies=_has_result,
        words="accept, approve, update",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "next_failure",
        "f7 >",
        "Next failure, or case with no expectation",
        partial(triage.go_to_failure, step=1),
        hint="Next failure",
        useful=_count_needing_attention,
        words="failing, failed, regression, triage",
        meaning="next",
    ),
    Action(
        "previous_failure",
        "shift+f7 <",
        "Previous failure, or case with no expectation",
        partial(triage.go_to_failure, step=-1),
        words="failing, failed, regression",
        meaning="previous",
    ),
    Action(
        "filter_failures",
        "",
        "Filter to the failures",
        triage.filter_failures,
        applies=_has_results,
        words="failing, failed, only",
    ),
    Action(
        "filter_no_expectation",
        "",
        "Filter to the cases that ran with no expectation",
        triage.filter_no_expectation,
        applies=_has_results,
        words="unanswered, empty, only",
    ),
    Action(
        "run_failures",
        "",
        "Run the failures again",
        commands.run_failures,
        applies=_has_results,
        words="rerun, retry, failed, failing",
        is_edit=True,
    ),
    Action(
        "rescore",
        "",
        "Score the last answers again, without the agent",
        commands.rescore,
        hint="Score again",
        available=_has_results,
        useful=_is_stale,
        words="rescore, refresh, stale, judge",
        is_edit=True,
    ),
    Action(
        "judge_model",
        "",
        "Judge with your own model…",
        judge_model.choose_judge_model,
        hint="Judge with your model",
        useful=judge_model.needs_login,
        words="llm, login, openai, ollama",
        is_edit=True,
    ),
    Action(
        "compare_runs",
        "",
        "Compare two past runs…",
        commands.compare_runs,
        words="history, trend, earlier",
    ),
)

_SCORES_PAGE = frozenset({"scores"})
_COMPARE_PAGE = frozenset({"compare"})
_LOG_PAGE = frozenset({"log"})
_HISTORY_PAGE = frozenset({"history"})


def _on_page(
    action_id: str, scopes: frozenset[str], run: PageHandler, **changes: Any
) -> Action[Any]:
    """Offer one of the editor's actions on a page too.

    It keeps its keys, texts and traits, except for `changes`. Its conditions are dropped, because
    they test the editor.
    """
    action: Action[Any] = next(action for action in ACTIONS if action.id == action_id)
    action = action._replace(available=None, useful=None, applies=None)
    action = action._replace(keys=None, scopes=scopes, run=run)  # None shares the editor's keys
    return action._replace(**changes)


def _close_then(next_step: Handler) -> PageHandler:
    """Return a handler that closes its page. The editor then takes the next step."""
    return lambda page: page.close(next_step)


def _has_answer(page: RunPage) -> bool:
    result = page.latest.selected
    return result is not None and result.outcome.output is not None


def _can_continue(page: RunPage) -> bool:
    view = page.session.view
    return _has_answer(page) and bool(view and view.input_dialect)


# An action with an `id` of its own has its own keys in the settings.
PAGE_ACTIONS: tuple[Action[Any], ...] = (
    Action(
        "go_to_case",
        "enter",
        "Go to the case",
        lambda page: page.go_to_case(),
        scopes=_SCORES_PAGE | _HISTORY_PAGE,
        hint="Go to it",
        meaning="open",
    ),
    _on_page("compare", _SCORES_PAGE, _close_then(commands.compare)),
    _on_page(
        "run_log",
        _SCORES_PAGE,
        _close_then(commands.show_log),
        id="scores_log",
        keys="l",
        title="Show the log",
        hint="Log",
        available=lambda page: page.runs.last,
    ),
    _on_page(
        "run_failures",
        _SCORES_PAGE,
        _close_then(commands.run_failures),
        id="scores_rerun",
        keys="",
        hint="Rerun failures",
    ),
    _on_page(
        "compare_runs",
        _SCORES_PAGE,
        _close_then(commands.compare_runs),
        id="scores_history",
        keys="",
        hint="Past runs",
    ),
    _on_page("adopt_and_next", _SCORES_PAGE, lambda page: page.adopt_and_next()),
    _on_page(
        "next_failure",
        _SCORES_PAGE,
        lambda page: page.go_to_failure(1),
        title="Next failure",
        hint="",
    ),
    _on_page(
        "previous_failure",
        _SCORES_PAGE,
        lambda page: page.go_to_failure(-1),
        title="Previous failure",
    ),
    Action(
        "undo",
        None,
        "Undo",
        lambda page: page.undo(),
        scopes=_SCORES_PAGE,
        hint="Undo",
        useful=lambda page: page.session.document.can_undo,
        is_edit=True,
    ),
    _on_page(
        "adopt",
        _COMPARE_PAGE,
        _close_then(triage.adopt_selected),
        title="Adopt the actual answer",
        available=_has_answer,
    ),
    _on_page(
        "continue_from_answer",
        _COMPARE_PAGE,
        _close_then(triage.continue_from_answer),
        id="continue_case",
        hint="Continue",
        available=_can_continue,
        words="follow-up, extend, next turn",
    ),
    _on_page(
        "run_cases",
        _COMPARE_PAGE,
        _close_then(commands.run_selected),
        title="Run the case again",
        hint="Run again",
    ),
    _on_page(
        "scores",
        _COMPARE_PAGE | _LOG_PAGE,
        _close_then(commands.show_table),
        title="Show the scores",
    ),
    _on_page(
        "cancel_run",
        _LOG_PAGE,
        lambda page: page.runs.cancel(),
        id="stop_run",
        keys="X",
        hint="Cancel",
        available=lambda page: page.runs.is_running,
        meaning="discard",
    ),
    Action(
        "close_page",
        "escape q",
        "Close the page",
        lambda page: page.close(),
        scopes=_SCORES_PAGE | _COMPARE_PAGE | _LOG_PAGE | _HISTORY_PAGE,
        hint="Close",
        meaning="close",
    ),
)
FEATURE = Feature(
    "Running", (*ACTIONS, *PAGE_ACTIONS), services=[Runs, ResultDisplay, AutomaticRescoring]
)
