"""Starting a run, and opening the pages that show its results."""

from collections.abc import Sequence

from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._base.text import pluralize
from evalset._document.state import DocumentCase
from evalset._model.header import evaluator_ids
from evalset_tui.editing.cases import describe_cases
from evalset_tui.features.runs import triage
from evalset_tui.features.runs.rescoring import AutomaticRescoring, new_rescore
from evalset_tui.features.runs.service import Runs
from evalset_tui.shell.agent_runner import AgentRunner
from evalset_tui.shell.session import Handler, Session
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
    runner = session.service(AgentRunner)
    entry_point = await runner.entry_point()
    if entry_point is None:
        return
    session.service(AutomaticRescoring).stop()
    # A reported run never uses the user's own model: Studio Web would name the wrong judge.
    own_model = None
    if not report:
        attached = evaluator_ids(session.document.state.header)
        own_model = runner.own_model(cases, attached)
    options = RunOptions(entry_point, report=report, own_model=own_model)
    runs.start(Run(session.document, cases, options, runner.warm))

    what = describe_cases(cases)
    keys = {case.key for case in cases}
    drafts = sum(key in keys for key, _ in session.document.state.drafts)
    if drafts:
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


async def run_selected(session: Session) -> None:
    await run(session, [session.case] if session.case else [])


async def run_failures(session: Session) -> None:
    await run(session, triage.failures(session))


async def change_entry_point(session: Session) -> None:
    await session.service(AgentRunner).choose_entry_point()


async def show_log(session: Session) -> None:
    from evalset_tui.features.runs.log_page import LogPage

    last_run = session.service(Runs).last
    assert last_run is not None
    next_step = await session.ask(LogPage(session, last_run))
    await _run_next_step(session, next_step)


async def show_scores(session: Session) -> None:
    runs = session.service(Runs)
    if runs.is_running or runs.has_failed:
        await show_log(session)
    else:
        await show_table(session)


async def show_table(session: Session) -> None:
    from evalset_tui.features.runs.result_pages import ScoresPage

    while True:
        latest = triage.require_results(session)
        page = ScoresPage(session)
        next_step = await session.ask(page)
        if page.table.rows:
            latest.table_cursor = page.case_key
        if next_step is not compare:
            break
        if not session.document.state.case(page.case_key):
            return
        # A comparison that the table opened comes back to the table when it is closed.
        triage.go_to_answer(session, page.case_key)
        next_step = await _show_comparison(session)
        if next_step not in (None, show_table):
            break
    await _run_next_step(session, next_step)


async def _show_comparison(session: Session) -> Handler | None:
    from evalset_tui.features.runs.result_pages import ComparePage

    view, result = triage.selected_result(session, needs_answer=False)
    return await session.ask(ComparePage(session, view, result))


async def compare(session: Session) -> None:
    next_step = await _show_comparison(session)
    await _run_next_step(session, next_step)


async def _run_next_step(session: Session, next_step: Handler | None) -> None:
    """Run the handler that a page closed with, if there is one."""
    if next_step is None:
        return
    pending = next_step(session)
    if pending is not None:
        await pending


async def compare_runs(session: Session) -> None:
    from evalset_tui.features.runs import history_page

    next_step = await history_page.compare_runs(session)
    await _run_next_step(session, next_step)


async def open_results(session: Session) -> None:
    from evalset._features.gate.results_file import load_report

    question = "Path of what evalset run --json or uipath eval --output-file wrote"
    answer = await session.ask(Ask("Open results", question, suggester=PathSuggester()))
    if not answer:
        return
    path = parse_path(answer)
    document = session.document
    report = await session.run_job(
        f"Reading {path.name}", lambda: load_report(read_bytes(path), str(path), document)
    )
    with session.app.typeahead.held():
        await session.service(Runs).show(report.results, document.saved)
