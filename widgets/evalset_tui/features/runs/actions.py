"""Running cases, and what can be done with their results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._base.text import pluralize
from evalset._document.state import Case
from evalset._model.case_view import CaseView
from evalset_tui.editing.branches import continue_case
from evalset_tui.shell.actions import ANYWHERE, Action
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paths import PathSuggester, parse_path

if TYPE_CHECKING:
    from evalset._features.runs.results import CaseResult
    from evalset_tui.screen import EditorScreen


async def _run(ui: EditorScreen, cases: Sequence[Case], *, report: bool = False) -> None:
    from evalset._features.runs.run import Options
    from evalset._features.runs.runner import find_command

    ui.field.close()
    if ui.runs.is_running:
        await _show_log(ui)
        return
    if ui.host.read_only:
        raise EvalSetError("This set was opened with --read-only, and a run writes files.")
    if not cases:
        raise EvalSetError("There is no case to run.")
    if ui.document.path:
        find_command(
            ui.document.workspace.run_folder()
        )  # say that it is missing before any question
    if (entry_point := ui.runs.entry_point or await _find_entry_point(ui)) is None:
        return
    ui.runs.start(cases, Options(entry_point, report=report))
    keys = {case.key for case in cases}
    drafts = sum(key in keys for key, _ in ui.document.state.drafts)
    without = (
        f", without {pluralize(drafts, 'draft')} of JSON that is not valid yet" if drafts else ""
    )
    what = f'"{cases[0].label}"' if len(cases) == 1 else pluralize(len(cases), "case")
    ui.say(f"Running {what}{without}. Watch or cancel it with {ui.key('scores')}.")


async def _find_entry_point(ui: EditorScreen, *, always_ask: bool = False) -> str | None:

    if ui.document.path is None:
        raise EvalSetError("Save the set in its agent's project first.")
    names = ui.document.workspace.entry_points({} if always_ask else ui.document.state.header)
    if len(names) == 1 and not always_ask:
        return names[0]
    name: str | None = ""
    if names:
        options = [*(Option(each, each) for each in names), Option("Another…", "")]
        name = await ui.host.ask(Choose("Run which entry point?", options))
    if name == "":
        question = (
            f"The entry point, as uipath eval takes it in {ui.document.workspace.run_folder()}"
        )
        if not names:
            question = f"A run needs the agent's own project around the set.\n{question}"
        name = await ui.host.ask(Ask("Entry point" if names else "No entry point found", question))
    ui.runs.entry_point = name or ui.runs.entry_point
    return name


async def _choose_entry_point(ui: EditorScreen) -> None:
    await _find_entry_point(ui, always_ask=True)


async def _show_log(ui: EditorScreen) -> None:
    from evalset_tui.features.runs.log_page import LogPage

    assert ui.runs.last is not None
    if await ui.host.ask(LogPage(ui, ui.runs.last)):
        await _show_table(ui)


async def _show_scores(ui: EditorScreen) -> None:
    await (_show_log if ui.runs.is_running or ui.runs.has_failed else _show_table)(ui)


async def _show_table(ui: EditorScreen) -> None:
    from evalset_tui.features.runs.scores_page import ScoresPage

    if not ui.runs.results.cases:
        raise EvalSetError(f"There are no scores yet. Run every case with {ui.key('run_all')}.")
    page = ScoresPage(ui)
    if (action := await ui.host.ask(page)) == "run_log":
        await _show_log(ui)
    elif action and ui.document.state.case(page.result.case.key):
        ui.select(page.result.case.key)
        if action == "compare":
            await _compare(ui)


def _selected(ui: EditorScreen, *, needs_answer: bool) -> tuple[CaseView, CaseResult]:
    if (result := ui.runs.selected) is None:
        raise EvalSetError(f"This case has no result yet. Run it with {ui.key('run_cases')}.")
    if ui.view is None:
        raise EvalSetError(f"This case cannot be read: {ui.unreadable}.")
    if needs_answer and result.outcome.output is None:
        cause = result.outcome.cause or "uipath eval records it only with --verbose"
        raise EvalSetError(f"The run left no answer: {cause}.")
    return ui.view, result


async def _compare(ui: EditorScreen) -> None:
    from evalset_tui.features.runs.compare_page import ComparePage

    action = await ui.host.ask(ComparePage(ui, *_selected(ui, needs_answer=False)))
    if action == "run_cases":
        await _run(ui, [ui.case] if ui.case else [])
    elif action:
        await {"adopt": _adopt, "continue_case": _continue, "scores": _show_table}[action](ui)


async def _adopt(ui: EditorScreen) -> None:
    from evalset_tui.features.runs.adopt import adopt_answer

    await adopt_answer(ui, *_selected(ui, needs_answer=True))


async def _continue(ui: EditorScreen) -> None:
    from evalset._features.runs.answer import asks_the_same

    view, result = _selected(ui, needs_answer=True)
    if not asks_the_same(view, result.case.node.value):
        again = ui.key("run_cases")
        raise EvalSetError(f"The prompt or history changed after the run. Run again with {again}.")
    await continue_case(ui, ui.runs.fresh_answer())


async def _open_results(ui: EditorScreen) -> None:
    from evalset._features.runs.last_scores import with_previous
    from evalset._features.runs.results import load_results

    question = "Path of a file that uipath eval --output-file wrote"
    if not (answer := await ui.host.ask(Ask("Open results", question, suggester=PathSuggester()))):
        return
    path, document = parse_path(answer), ui.document
    results = await ui.host.wait_for(lambda: load_results(read_bytes(path), str(path), document))
    ui.say(*ui.runs.take(with_previous(results, document.path, document.saved)))


ACTIONS = (
    Action(
        "run_cases",
        "f5",
        "Run the selected or marked cases",
        lambda ui: _run(ui, ui.chosen_cases),
        ANYWHERE,
        "Run",
    ),
    Action("run_all", "R", "Run every case", lambda ui: _run(ui, ui.document.cases)),
    Action(
        "run_and_report",
        "",
        "Run every case, and report to Studio Web",
        lambda ui: _run(ui, ui.document.cases, report=True),
    ),
    Action(
        "cancel_run",
        "",
        "Cancel the run",
        lambda ui: ui.runs.cancel(),
        available=lambda ui: ui.runs.is_running,
    ),
    Action("run_log", "", "Show the run's log", _show_log, available=lambda ui: ui.runs.last),
    Action("entry_point", "", "Choose the entry point to run…", _choose_entry_point),
    Action("open_results", "", "Open a results file…", _open_results),
    Action("scores", "s", "Scores, or the log while a run goes on", _show_scores, hint="Scores"),
    Action("compare", "=", "Compare expected and actual", _compare, hint="Compare"),
    Action("adopt", "A", "Adopt the actual answer as expected", _adopt),
    Action("continue_from_answer", "", "Continue from the actual answer", _continue),
)
