"""Starting a run, and opening the pages that show its results."""

from collections.abc import Sequence

from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._base.text import pluralize
from evalset._document.state import CaseKey, DocumentCase
from evalset._model.header import evaluator_ids
from evalset_tui.editing.cases import describe_cases
from evalset_tui.features.runs import triage
from evalset_tui.features.runs.rescoring import AutomaticRescoring, new_rescore
from evalset_tui.features.runs.service import Runs
from evalset_tui.features.runs.status import ACTUAL
from evalset_tui.shell.agent_runner import AgentRunner
from evalset_tui.shell.rows import FIRST_TAB
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.paths import PathSuggester, parse_path


async def run(session: Session, cases: Sequence[DocumentCase], *, report: bool = False) -> None:
    from evalset._features.runs.run import Run, RunOptions

    session.close_field()
    runs = session.service(Runs)
    if runs.is_running:
        await show_log(session)
        return
    if not cases:
        raise EvalSetError("There is no case to run.")
    if (entry_point := await session.service(AgentRunner).entry_point()) is None:
        return
    session.service(AutomaticRescoring).stop()
    own_model = None  # Studio Web would name the wrong model as the judge
    if not report:
        attached = evaluator_ids(session.document.state.header)
        own_model = session.service(AgentRunner).own_model(cases, attached)
    options = RunOptions(entry_point, report=report, own_model=own_model)
    runs.start(Run(session.document, cases, options, session.service(AgentRunner).warm))
    what = describe_cases(cases)
    keys = {case.key for case in cases}
    if drafts := sum(key in keys for key, _ in session.document.state.drafts):
        what += f", without {pluralize(drafts, 'draft')} of JSON that is not valid yet"
    session.say(f"Running {what}. Watch or cancel it with {session.key('scores')}.")


async def rescore(session: Session, cases: Sequence[DocumentCase] = ()) -> None:
    """Score cases again: by default the marked ones, or the stale ones, or the selected one."""
    session.close_field()
    runs = session.service(Runs)
    if runs.is_running:
        await show_log(session)
        return
    latest = triage.require_results(session)
    if not cases and not session.cases.marked:
        cases = latest.stale_cases()
    cases = cases or session.chosen_cases
    session.service(AutomaticRescoring).stop()
    runs.start(new_rescore(session, cases))
    session.say(f"Scoring the last answers again: {describe_cases(cases)}.")


async def run_failures(session: Session) -> None:
    await run(session, triage.failures(session))


async def change_entry_point(session: Session) -> None:
    await session.service(AgentRunner).choose_entry_point()


async def show_log(session: Session) -> None:
    from evalset_tui.features.runs.log_page import LogPage

    last = session.service(Runs).last
    assert last is not None
    if await session.ask(LogPage(session, last)):
        await _show_table(session)


async def show_scores(session: Session) -> None:
    runs = session.service(Runs)
    await (show_log if runs.is_running or runs.has_failed else _show_table)(session)


async def _show_table(session: Session) -> None:
    from evalset_tui.features.runs.scores_page import ScoresPage

    while True:  # closing a page that the table opened comes back to the table
        latest = triage.require_results(session)
        action = await session.ask(page := ScoresPage(session))
        if page.table.rows:
            latest.table_cursor = page.case_key
        if action == "compare" and _go_to(session, page.case_key):
            if (action := await _ask_compare(session)) in (None, "scores"):
                continue
        elif action == "go_to_case":
            _go_to(session, page.case_key)
        return await _follow(session, action)


def _go_to(session: Session, key: CaseKey | None) -> bool:
    if not session.document.state.case(key):
        return False
    session.select(key, tab=FIRST_TAB)
    session.reveal(ACTUAL)
    return True


async def _ask_compare(session: Session) -> str | None:
    from evalset_tui.features.runs.compare_page import ComparePage

    view, result = triage.selected_result(session, needs_answer=False)
    return await session.ask(ComparePage(session, view, result))


async def compare(session: Session) -> None:
    await _follow(session, await _ask_compare(session))


async def _follow(session: Session, action: str | None) -> None:
    """Do what a page asked for as it closed."""
    handlers = {
        "adopt": triage.adopt_selected,
        "scores_history": compare_runs,
        "continue_case": triage.continue_from_answer,
        "scores_rerun": run_failures,
        "scores": _show_table,
        "scores_log": show_log,
    }
    if action == "run_cases":
        await run(session, [session.case] if session.case else [])
    elif action in handlers:
        await handlers[action](session)


async def compare_runs(session: Session) -> None:
    from evalset_tui.features.runs import history_page

    _go_to(session, await history_page.compare_runs(session))


async def open_results(session: Session) -> None:
    from evalset._features.gate.results_file import load_report

    question = "Path of what evalset run --json or uipath eval --output-file wrote"
    if not (answer := await session.ask(Ask("Open results", question, suggester=PathSuggester()))):
        return
    path, document = parse_path(answer), session.document
    report = await session.run_job(
        f"Reading {path.name}", lambda: load_report(read_bytes(path), str(path), document)
    )
    with session.app.typeahead.held():
        await session.service(Runs).show(report.results, document.saved)
