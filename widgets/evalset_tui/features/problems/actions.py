"""Listing problems, going to them, and fixing them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._document.line_finder import LineFinder
from evalset._document.state import CaseKey
from evalset._model.keys import evaluator_at
from evalset_tui.features.problems.service import SIGNS, describe, problems_of, row_path, tab_of
from evalset_tui.shell.actions import FIELD, PANES, Action
from evalset_tui.shell.rows import nearest
from evalset_tui.tabs import TABS
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.wrap import fit_name

if TYPE_CHECKING:
    from evalset._features.check.checker import Report
    from evalset._features.check.problem import Problem
    from evalset_tui.screen import EditorScreen


class Placed(NamedTuple):
    key: CaseKey | None
    problem: Problem


def _placed(report: Report, *keys: CaseKey | None) -> list[Placed]:
    return [Placed(key, each) for key in keys or report.found for each in report.found.get(key, ())]


def _option(ui: EditorScreen, placed: Placed, text: str) -> Option[Placed]:
    from evalset._features.check.problem import place_in_case

    key, problem = placed
    if case := ui.document.state.case(key):
        name = fit_name(case.label, 24).rstrip()
        place = ", ".join(filter(None, (name, place_in_case(problem.path))))
    else:
        place = problem.file.name if problem.file else "The set"
    return Option(f"{SIGNS[problem.severity]} {place}: {text}", placed, detail=problem.code)


async def _list(ui: EditorScreen) -> None:
    ui.field.close()
    service = problems_of(ui)
    report = await service.current()
    if not (everything := _placed(report)):
        ui.say("No problems found.", "good")
        return
    everything.sort(key=lambda each: each.problem.severity)
    options = [_option(ui, each, each.problem.message) for each in everything]
    title = f"{pluralize(report.errors, 'error')}, {pluralize(report.warnings, 'warning')}"
    fixable = sum(each.problem.is_fixable for each in everything)
    if fixable and not ui.host.read_only:
        title += f" · esc, then {service.key('fix_all')} fixes {fixable:,}"
    if chosen := await ui.host.ask(
        Choose(title, options, filter_hint="filter by case, text or code")
    ):
        _visit(ui, chosen)


def _visit(ui: EditorScreen, placed: Placed, prefix: str = "") -> None:
    (key, problem), service, state = placed, problems_of(ui), ui.document.state
    if key is not None and state.case(key) is not None:
        _select(ui, key, problem)
    elif problem.file is None:
        prefix += f"Line {LineFinder(state).line(None, problem.path)}: "
    service.visited = (ui.document.selection, problem)
    can_fix = problem.fix and not ui.host.read_only
    advice = f" {service.key('fix')}: {problem.fix.title}" if can_fix and problem.fix else ""
    ui.say(f"{prefix}{describe(problem)}{advice}", problem.severity)


def _select(ui: EditorScreen, key: CaseKey, problem: Problem) -> None:
    """The row that is nearest to the problem, on whichever tab has it."""
    owner = evaluator_at(problem.path)
    ui.document.selection = ui.document.selection._replace(case=key, owner=owner)
    ui.select(key)
    path, best, depth = row_path(problem), tab_of(problem), 0
    for tab in TABS:
        rows = [row for row in tab.rows(ui) if not row.in_header]
        if (at := nearest(rows, path)) is not None and len(rows[at].path or ()) > depth:
            best, depth = tab.id, len(rows[at].path or ())
    ui.select(key, path if depth else None, best)
    ui.panes.enter("outline")
    if not depth:
        ui.outline.jump(0)  # where notes without a row are


def _visited(ui: EditorScreen) -> Problem | None:
    """The problem that was last jumped to, unless the user has moved since."""
    visited = problems_of(ui).visited
    return visited[1] if visited and visited[0] == ui.document.selection else None


def _is_same(problem: Problem, other: Problem | None) -> bool:
    """A new check gives a fix new ids, so the fix does not count."""
    return other is not None and problem._replace(fix=None) == other._replace(fix=None)


async def _step(ui: EditorScreen, step: int) -> None:
    ui.field.close()
    if not (everything := _placed(await problems_of(ui).current())):
        ui.say("No problems found.", "good")
        return
    state, selected, visited = ui.document.state, ui.document.selection.case, _visited(ui)
    for at, (key, problem) in enumerate(everything):
        if key in (None, selected) and _is_same(problem, visited):
            index = at + step
            break
    else:
        here = state.position(selected) or 0
        places = (state.position(each.key) for each in everything)
        earlier = sum(place is None or place < here for place in places)
        index = earlier if step > 0 else earlier - 1
    index %= len(everything)
    _visit(ui, everything[index], f"{index + 1:,}/{len(everything):,} ")


def _nearest_fixes(ui: EditorScreen, report: Report) -> list[Placed]:
    """Of the problem jumped to, else those under the selected row, else of the case and the set."""
    keys = dict.fromkeys((ui.document.selection.case, None))
    fixable = [each for each in _placed(report, *keys) if each.problem.fix]
    if visited := [each for each in fixable if _is_same(each.problem, _visited(ui))]:
        return visited
    row = ui.row.path if ui.row and ui.place == "outline" else None
    under = [each for each in fixable if each.key and row and each.problem.path[: len(row)] == row]
    return under or fixable


async def _fix(ui: EditorScreen) -> None:
    from evalset._features.check.fixes import with_fixes

    ui.require_writable()
    service = problems_of(ui)
    report = await service.current()
    if not (candidates := _nearest_fixes(ui, report)):
        has_any = report.errors or report.warnings
        advice = f" {service.key('problems')} lists the problems." if has_any else ""
        ui.say(f"There is no fix to apply here.{advice}")
        return
    chosen: Placed | None = candidates[0]
    if len(candidates) > 1:
        options = [_option(ui, each, fix.title) for each in candidates if (fix := each.problem.fix)]
        chosen = await ui.host.ask(Choose("Which fix?", options, filter_hint="filter the fixes"))
    if chosen is None or (fix := chosen.problem.fix) is None:
        return
    if any(key == chosen.key for key, _ in ui.document.state.drafts):
        raise EvalSetError("Finish or discard the draft in this case first.")
    if ui.document.state is not report.state:
        raise EvalSetError("The set changed meanwhile, so nothing was fixed.")
    with ui.edit(f"Fix: {fix.title}") as transaction:
        transaction.state = with_fixes(transaction.state, {chosen.key: [fix]})
    await service.current()
    ui.say(f"Fixed: {fix.title}. {ui.key('undo')} undoes it.", "good")


async def _fix_all(ui: EditorScreen) -> None:
    from evalset._features.check.fixes import Repair

    ui.require_writable()
    service, before = problems_of(ui), ui.document.state
    repair = Repair(ui.document, service.checker)
    await service.finish(repair.steps())
    if ui.document.state is not before:
        raise EvalSetError("The set changed meanwhile, so nothing was fixed.")
    with ui.edit(f"Fix {pluralize(repair.count, 'problem')}") as transaction:
        transaction.state = repair.state
    report = await service.current()
    left = report.errors + report.warnings
    rest = f" {pluralize(left, 'problem')} left: {service.key('problems')} lists." if left else ""
    if repair.count:
        ui.say(f"Fixed {pluralize(repair.count, 'problem')}.{rest}", "good")
    else:
        ui.say(f"Nothing has a fix that is certain.{rest}" if left else "No problems found.")


async def _check_again(ui: EditorScreen) -> None:
    ui.document.reload_workspace()
    await _list(ui)


ACTIONS = (
    Action("problems", "exclamation_mark", "List the problems", _list),
    Action("next_problem", "f8", "Next problem", partial(_step, step=1), PANES | FIELD),
    Action("previous_problem", "", "Previous problem", partial(_step, step=-1)),
    Action("fix", "f", "Fix the problem here", _fix),
    Action("fix_all", "F", "Apply every fix that is certain", _fix_all),
    Action("check_again", "", "Check again, rereading evaluators and tools", _check_again),
)
