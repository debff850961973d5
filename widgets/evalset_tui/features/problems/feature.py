"""Listing problems, going to them, and fixing them."""

from __future__ import annotations

from collections import deque
from functools import partial
from typing import TYPE_CHECKING, Any

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._document.line_finder import LineFinder
from evalset._document.state import CaseKey
from evalset._model.keys import evaluator_at
from evalset_tui.features.problems.service import (
    ProblemService,
    describe,
    row_path,
    tab_of,
)
from evalset_tui.shell.actions import FIELD, PANES, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.rows import nearest
from evalset_tui.shell.session import Actions, Session
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.styles import SIGNS
from evalset_tui.ui.wrap import fit_name

if TYPE_CHECKING:
    from evalset._features.check.checker import Located, Report
    from evalset._features.check.problem import Problem


def _option(session: Session, located: Located, text: str) -> Option[Located]:
    from evalset._features.check.problem import place_in_case

    key, problem = located
    if case := session.document.state.case(key):
        place = place_in_case(fit_name(case.label, 24).rstrip(), problem.path)
    else:
        place = problem.file.name if problem.file else "The set"
    return Option(f"{SIGNS[problem.severity]}{place}: {text}", located, detail=problem.code)


def _say_no_problems(session: Session) -> None:
    from evalset._features.check.checker import unchecked_evaluators

    unchecked = unchecked_evaluators(session.document)
    session.say(f"No problems found. {unchecked}".strip(), "warning" if unchecked else "good")


async def _list(session: Session) -> None:
    session.close_field()
    service = session.service(ProblemService)
    report = await service.current()
    if not (problems := report.problems()):
        _say_no_problems(session)
        return
    problems.sort(key=lambda each: each.problem.severity)
    options: list[Option[Any]] = [_option(session, each, each.problem.message) for each in problems]
    title = f"{pluralize(report.errors, 'error')}, {pluralize(report.warnings, 'warning')}"
    fixable = sum(each.problem.is_fixable for each in problems)
    if fixable and not session.document.read_only:
        title += f" · {fixable:,} fixable"
        options.append(
            Option(f"Apply {pluralize(fixable, 'certain fix', 'certain fixes')}", "fix_all")
        )
    chosen = await session.ask(Choose(title, options, filter_hint="filter by case, text or code"))
    if chosen == "fix_all":
        await _fix_all(session)
    elif chosen:
        _visit(session, chosen)


def _visit(session: Session, located: Located, prefix: str = "") -> None:
    key, problem = located
    service, state = session.service(ProblemService), session.document.state
    if key is not None and state.case(key) is not None:
        _select(session, key, problem)
    elif problem.file is None:
        prefix += f"Line {LineFinder(state).line(None, problem.path)}: "
    service.visited = (session.document.selection, problem)
    advice = service.fix_hint(problem, " ")
    session.say(f"{prefix}{describe(problem)}{advice}", problem.severity)


def _select(session: Session, key: CaseKey, problem: Problem) -> None:
    """Select the row that is nearest to the problem, on whichever tab has it."""
    owner = evaluator_at(problem.path)
    session.document.selection = session.document.selection._replace(case=key, owner=owner)
    session.select(key)
    path, best, depth = row_path(problem), tab_of(problem), 0
    for tab in session.tabs.values():
        rows = [row for row in tab.rows(session) if not row.in_header]
        if (at := nearest(rows, path)) is not None and len(rows[at].path or ()) > depth:
            best, depth = tab.id, len(rows[at].path or ())
    session.select(key, path if depth else None, best)
    session.enter("outline")
    if not depth:
        session.reveal(())  # where notes without a row are
        session.refresh()


def _visited(session: Session) -> Problem | None:
    """The problem that was last jumped to, unless the user has moved since."""
    visited = session.service(ProblemService).visited
    return visited[1] if visited and visited[0] == session.document.selection else None


def _is_same(problem: Problem, other: Problem | None) -> bool:
    """Ignores the fixes, because each check generates new ids for them."""
    return other is not None and problem._replace(fix=None) == other._replace(fix=None)


async def _step(session: Session, step: int) -> None:
    session.close_field()
    if not (problems := (await session.service(ProblemService).current()).problems()):
        _say_no_problems(session)
        return
    state, selected = session.document.state, session.document.selection.case
    visited = _visited(session)
    for at, (key, problem) in enumerate(problems):
        if key in (None, selected) and _is_same(problem, visited):
            index = at + step
            break
    else:
        here = state.position(selected) or 0
        places = (state.position(each.key) for each in problems)
        earlier = sum(place is None or place < here for place in places)
        index = earlier if step > 0 else earlier - 1
    index %= len(problems)
    _visit(session, problems[index], f"{index + 1:,}/{len(problems):,} ")


def _nearest_fixes(session: Session, report: Report) -> list[Located]:
    """Fixes for the visited problem, else for the selected row, else for the case and the set."""
    keys = (session.document.selection.case, None)
    fixable = [each for each in report.problems() if each.key in keys and each.problem.fix]
    fixable.sort(key=lambda each: each.key is None)
    if visited := [each for each in fixable if _is_same(each.problem, _visited(session))]:
        return visited
    row = session.row.path if session.row and session.scope == "outline" else None
    under = [each for each in fixable if each.key and row and each.problem.path[: len(row)] == row]
    return under or fixable


def _may_have_fixes(session: Session) -> bool:
    report = session.service(ProblemService).report
    if report is None or report.state is not session.document.state:
        return True  # it is not checked yet
    return any(each.problem.fix for each in report.problems())


async def _fix(session: Session) -> None:
    from evalset._features.check.fixes import update_code, with_fixes

    session.document.require_writable()
    service = session.service(ProblemService)
    report = await service.current()
    if not (candidates := _nearest_fixes(session, report)):
        advice = f" {service.key('problems')} lists the problems." if report.problems() else ""
        session.say(f"There is no fix to apply here.{advice}")
        return
    chosen: Located | None = candidates[0]
    if len(candidates) > 1:
        options = [
            _option(session, each, fix.title) for each in candidates if (fix := each.problem.fix)
        ]
        chosen = await session.ask(Choose("Which fix?", options, filter_hint="filter the fixes"))
    if chosen is None or (fix := chosen.problem.fix) is None:
        return
    if any(key == chosen.key for key, _ in session.document.state.drafts):
        raise EvalSetError("Finish or discard the draft in this case first.")
    if update_code(session.document, [chosen.problem]):
        await service.current()
        session.say(f"Fixed: {fix.title}. The file is saved.", "good")
        return
    session.require_unchanged(report.state)
    with session.document.edit(f"Fix: {fix.title}") as transaction:
        transaction.state = with_fixes(transaction.state, {chosen.key: [fix]})
    await service.current()
    session.say(f"Fixed: {fix.title}. {session.key('undo')} undoes it.", "good")


async def _fix_all(session: Session) -> None:
    from evalset._features.check.fixes import Repair, update_code

    session.document.require_writable()
    service = session.service(ProblemService)
    repair = Repair(session.document, service.checker)
    await session.run_job("Fixing", partial(deque, repair.steps(), 0))
    with session.document.edit(f"Fix {pluralize(repair.count, 'problem')}") as transaction:
        transaction.state = repair.state
    remaining = (await service.current()).problems()
    repair.count += len(update_code(session.document, [each.problem for each in remaining]))
    left = len((await service.current()).problems())
    rest = (
        f" {pluralize(left, 'problem')} left: {service.key('problems')} lists them." if left else ""
    )
    if repair.count:
        session.say(f"Fixed {pluralize(repair.count, 'problem')}.{rest}", "good")
    elif left:
        session.say(f"No problem has a certain fix.{rest}")
    else:
        _say_no_problems(session)


async def _check_again(session: Session) -> None:
    session.document.reload_workspace()
    await _list(session)


ACTIONS: Actions = (
    Action(
        "problems",
        "",
        "List the problems",
        _list,
        words="check, validate, lint, errors, warnings",
    ),
    Action(
        "next_problem",
        "f8",
        "Next problem",
        partial(_step, step=1),
        PANES | FIELD,
        words="error, warning",
        meaning="next",
    ),
    Action(
        "previous_problem",
        "",
        "Previous problem",
        partial(_step, step=-1),
        words="error, warning",
        meaning="previous",
    ),
    Action(
        "fix",
        "ctrl+e",
        "Fix the problem here",
        _fix,
        applies=_may_have_fixes,
        words="repair, correct",
        meaning="correct",
        is_edit=True,
    ),
    Action(
        "fix_all",
        "",
        "Apply every fix that is certain",
        _fix_all,
        applies=_may_have_fixes,
        words="repair, autofix",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "check_again",
        "",
        "Check again, rereading evaluators and tools",
        _check_again,
        words="refresh, lint, validate",
    ),
)
FEATURE = Feature("Problems", ACTIONS, services=[ProblemService])
