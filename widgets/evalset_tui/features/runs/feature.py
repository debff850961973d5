"""Running cases, and what can be done with their results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._base.text import pluralize
from evalset._document.state import Case
from evalset._model.case_view import CaseView
from evalset_tui.editing.branches import continue_case
from evalset_tui.features.runs.service import Runs
from evalset_tui.shell.actions import EDITOR, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Session, has_case
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paths import PathSuggester, parse_path

if TYPE_CHECKING:
    from evalset._features.runs.results import CaseResult
    from evalset_tui.features.runs.page import RunPage


async def _run(session: Session, cases: Sequence[Case], *, report: bool = False) -> None:
    from evalset._features.runs.run import Options
    from evalset._features.runs.runner import find_command

    session.close_field()
    runs, document = session.service(Runs), session.document
    if runs.is_running:
        await _show_log(session)
        return
    if document.read_only:
        raise EvalSetError("This set was opened with --read-only, and a run writes files.")
    if not cases:
        raise EvalSetError("There is no case to run.")
    if document.path:  # report a missing runner before asking any question
        find_command(document.workspace.run_folder())
    if (entry_point := runs.entry_point or await _choose_entry_point(session)) is None:
        return
    runs.start(cases, Options(entry_point, report=report))
    what = f'"{cases[0].label}"' if len(cases) == 1 else pluralize(len(cases), "case")
    keys = {case.key for case in cases}
    if drafts := sum(key in keys for key, _ in document.state.drafts):
        what += f", without {pluralize(drafts, 'draft')} of JSON that is not valid yet"
    session.say(f"Running {what}. Watch or cancel it with {session.key('scores')}.")


async def _choose_entry_point(session: Session, *, always_ask: bool = False) -> str | None:
    workspace = session.document.workspace
    if session.document.path is None:
        raise EvalSetError("Save the set in its agent's project first.")
    names = workspace.entry_points({} if always_ask else session.document.state.header)
    if len(names) == 1 and not always_ask:
        return names[0]
    name: str | None = ""
    if names:
        options = [*(Option(each, each) for each in names), Option("Another…", "")]
        name = await session.ask(Choose("Run which entry point?", options))
    if name == "":
        question = f"The entry point to pass to uipath eval in {workspace.run_folder()}"
        if not names:
            question = f"To be run, a set must be inside its agent's project.\n{question}"
        name = await session.ask(Ask("Entry point" if names else "No entry point found", question))
    if name:
        session.service(Runs).entry_point = name
    return name


async def _change_entry_point(session: Session) -> None:
    await _choose_entry_point(session, always_ask=True)


async def _show_log(session: Session) -> None:
    from evalset_tui.features.runs.log_page import LogPage

    run = session.service(Runs).last
    assert run is not None
    if await session.ask(LogPage(session, run)):
        await _show_table(session)


async def _show_scores(session: Session) -> None:
    runs = session.service(Runs)
    await (_show_log if runs.is_running or runs.has_failed else _show_table)(session)


async def _show_table(session: Session) -> None:
    from evalset_tui.features.runs.scores_page import ScoresPage

    if not session.service(Runs).results.cases:
        raise EvalSetError(f"No scores yet. Run every case with {session.key('run_all')}.")
    page = ScoresPage(session)
    if (action := await session.ask(page)) == "scores_log":
        await _show_log(session)
    elif action and session.document.state.case(page.result.case.key):
        session.select(page.result.case.key)
        if action == "compare":
            await _compare(session)


def _selected(session: Session, *, needs_answer: bool) -> tuple[CaseView, CaseResult]:
    if (result := session.service(Runs).selected) is None:
        raise EvalSetError(f"This case has no result yet. Run it with {session.key('run_cases')}.")
    if session.view is None:
        raise EvalSetError(f"This case cannot be read: {session.unreadable}.")
    if needs_answer and result.outcome.output is None:
        cause = result.outcome.cause or "uipath eval records it only with --verbose"
        raise EvalSetError(f"The run recorded no answer: {cause}.")
    return session.view, result


async def _compare(session: Session) -> None:
    from evalset_tui.features.runs.compare_page import ComparePage

    action = await session.ask(ComparePage(session, *_selected(session, needs_answer=False)))
    if action == "run_cases":
        await _run(session, [session.case] if session.case else [])
    elif action:
        await {"adopt": _adopt, "continue_case": _continue, "scores": _show_table}[action](session)


async def _adopt(session: Session) -> None:
    from evalset_tui.features.runs.adopt import adopt_answer

    await adopt_answer(session, *_selected(session, needs_answer=True))


async def _continue(session: Session) -> None:
    from evalset._features.runs.answer import has_same_input

    view, result = _selected(session, needs_answer=True)
    if not has_same_input(view, result.case.node.value):
        again = session.key("run_cases")
        raise EvalSetError(f"The prompt or history changed after the run. Run again with {again}.")
    await continue_case(session, session.service(Runs).fresh_answer())


async def _open_results(session: Session) -> None:
    from evalset._features.runs.last_scores import with_previous
    from evalset._features.runs.results_reader import load_results

    question = "Path of a file that uipath eval --output-file wrote"
    if not (answer := await session.ask(Ask("Open results", question, suggester=PathSuggester()))):
        return
    path, document = parse_path(answer), session.document
    results = await session.run_job(
        f"Reading {path.name}", lambda: load_results(read_bytes(path), str(path), document)
    )
    session.say(
        *session.service(Runs).add_results(with_previous(results, document.path, document.saved))
    )


ACTIONS: Actions = (
    Action(
        "run_cases",
        "f5",
        "Run the selected or marked cases",
        lambda session: _run(session, session.chosen_cases),
        EDITOR,
        "Run",
        useful=has_case,
        words="test, evaluate, execute",
        is_edit=True,
    ),
    Action(
        "run_all",
        "R",
        "Run every case",
        lambda session: _run(session, session.document.cases),
        words="run all, test all, evaluate all",
        is_edit=True,
    ),
    Action(
        "run_and_report",
        "",
        "Run every case, and report to Studio Web",
        lambda session: _run(session, session.document.cases, report=True),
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
        _show_log,
        available=lambda session: session.service(Runs).last,
        words="output, console",
    ),
    Action(
        "entry_point",
        "",
        "Choose the entry point to run…",
        _change_entry_point,
        words="entrypoint, main",
    ),
    Action("open_results", "", "Open a results file…", _open_results, words="load, scores"),
    Action(
        "scores",
        "s",
        "Scores, or the log while a run goes on",
        _show_scores,
        hint="Scores",
        useful=lambda session: session.service(Runs).by_case or session.service(Runs).last,
        words="results, failures",
    ),
    Action(
        "compare",
        "=",
        "Compare expected and actual",
        _compare,
        hint="Compare",
        useful=lambda session: session.service(Runs).selected,
        words="answer, diff",
    ),
    Action(
        "adopt",
        "A",
        "Adopt the actual answer as expected",
        _adopt,
        words="accept, approve, update",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "continue_from_answer",
        "",
        "Continue from the actual answer",
        _continue,
        words="follow-up",
        is_edit=True,
    ),
)


def _has_answer(page: RunPage) -> bool:
    return page.runs.selected is not None and page.runs.selected.outcome.output is not None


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
PAGE_ACTIONS: tuple[Action[RunPage], ...] = (
    _link("go_to_case", "enter", "Go to the case", SCORES, "Go to it", meaning="open"),
    _link("compare", None, "Compare expected and actual", SCORES, "Compare", words="answer, diff"),
    _link("scores_log", "l", "Show the log", SCORES, "Log", lambda page: page.runs.last),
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
        SCORES | COMPARE | LOG,
        "Close",
        meaning="close",
    ),
)
FEATURE = Feature("Running", (*ACTIONS, *PAGE_ACTIONS), services=[Runs])
