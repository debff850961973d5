"""Listing problems, going to them, and fixing them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._document.line_finder import LineFinder
from evalset._document.state import CaseKey
from evalset._model.keys import evaluator_at
from evalset_tui.features.problems.service import (
    ProblemService,
    ProblemVisit,
    describe,
    row_path,
    run_all_steps,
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
    from evalset._features.check.checker import LocatedProblem, Report
    from evalset._features.check.problem import Problem


def _option(session: Session, located: LocatedProblem, text: str) -> Option[LocatedProblem]:
    from evalset._features.check.problem import place_in_case

    key, problem = located
    if case := session.document.state.case(key):
        place = place_in_case(fit_name(case.label, 24).rstrip(), problem.path)
    elif problem.file:
        place = problem.file.name
    else:
        place = "The set"
    return Option(f"{SIGNS[problem.severity]}{place}: {text}", located, detail=problem.code)


def _say_no_problems(session: Session) -> None:
    from evalset._features.check.checker import unchecked_evaluators_note

    unchecked = unchecked_evaluators_note(session.document)
    session.say(f"No problems found. {unchecked}".strip(), "warning" if unchecked else "good")


async def _list_problems(session: Session) -> None:
    session.close_field()
    report = await session.service(ProblemService).current()
    problems = report.problems()
    if not problems:
        _say_no_problems(session)
        return
    problems.sort(key=lambda located: located.problem.severity)
    options: list[Option[Any]] = []
    for located in problems:
        options.append(_option(session, located, located.problem.message))
    title = f"{pluralize(report.errors, 'error')}, {pluralize(report.warnings, 'warning')}"
    fixable = sum(located.problem.is_fixable for located in problems)
    if fixable and not session.document.read_only:
        title += f" · {fixable:,} fixable"
        fixes = pluralize(fixable, "certain fix", "certain fixes")
        options.append(Option(f"Apply {fixes}", "fix_all"))

    chosen = await session.ask(Choose(title, options, filter_hint="filter by case, text or code"))
    if chosen == "fix_all":
        await _fix_all(session)
    elif chosen:
        _visit(session, chosen)


def _visit(session: Session, located: LocatedProblem, prefix: str = "") -> None:
    """Go to a problem, and describe it in a message that starts with `prefix`."""
    key, problem = located
    service = session.service(ProblemService)
    state = session.document.state
    if key is not None and state.case(key) is not None:
        _select(session, key, problem)
    elif problem.file is None:
        prefix += f"Line {LineFinder(state).line(None, problem.path)}: "
    service.last_visit = ProblemVisit(problem, session.document.selection)
    advice = service.fix_hint(problem, separator=" ")
    session.say(f"{prefix}{describe(problem)}{advice}", problem.severity)


def _select(session: Session, key: CaseKey, problem: Problem) -> None:
    """Select the row that is nearest to the problem, on whichever tab has it."""
    owner = evaluator_at(problem.path)
    # The case is selected first, because the tabs make their rows for the selected case.
    session.document.selection = session.document.selection._replace(case=key, owner=owner)
    session.select(key)

    path = row_path(problem)
    best_tab = tab_of(problem)
    best_depth = 0  # the nearest row has the longest path
    for tab in session.tabs.values():
        rows = [row for row in tab.rows(session) if not row.in_header]
        index = nearest(rows, path)
        if index is None:
            continue
        depth = len(rows[index].path or ())
        if depth > best_depth:
            best_tab = tab.id
            best_depth = depth

    has_row = best_depth > 0
    session.select(key, path if has_row else None, best_tab)
    session.enter("outline")
    if not has_row:
        session.reveal(())  # notes without a row are at the top
        session.refresh()


def _visited(session: Session) -> Problem | None:
    """Return the problem that was last jumped to, unless the user has moved since."""
    visit = session.service(ProblemService).last_visit
    if visit and visit.selection == session.document.selection:
        return visit.problem
    return None


def _is_same(problem: Problem, other: Problem | None) -> bool:
    """Tell whether two problems are equal. Fixes are ignored: each check gives them new ids."""
    return other is not None and problem._replace(fix=None) == other._replace(fix=None)


async def _step(session: Session, step: int) -> None:
    """Go to the next problem, or to the previous one if `step` is -1."""
    session.close_field()
    report = await session.service(ProblemService).current()
    problems = report.problems()
    if not problems:
        _say_no_problems(session)
        return
    index = _index_after_step(session, problems, step) % len(problems)
    _visit(session, problems[index], f"{index + 1:,}/{len(problems):,} ")


def _index_after_step(session: Session, problems: list[LocatedProblem], step: int) -> int:
    """Step from the visited problem or, if the user has moved since, from the selected case."""
    state = session.document.state
    selected = session.document.selection.case
    visited = _visited(session)
    for index, (key, problem) in enumerate(problems):
        if key in (None, selected) and _is_same(problem, visited):
            return index + step

    selected_position = state.position(selected) or 0
    earlier_problems = 0
    for located in problems:
        position = state.position(located.key)
        if position is None or position < selected_position:  # the set's problems come first
            earlier_problems += 1
    return earlier_problems if step > 0 else earlier_problems - 1


def _nearest_fixes(session: Session, report: Report) -> list[LocatedProblem]:
    """Return the fixable problems that are nearest to the cursor.

    That is the visited problem, or else those of the selected row, or else those of the selected
    case and of the set.
    """
    keys = (session.document.selection.case, None)  # None is the set
    fixable = [
        located for located in report.problems() if located.key in keys and located.problem.fix
    ]
    fixable.sort(key=lambda located: located.key is None)  # the case's come before the set's

    visited_problem = _visited(session)
    visited = [located for located in fixable if _is_same(located.problem, visited_problem)]
    if visited:
        return visited

    in_row = []
    if session.scope == "outline" and session.row and session.row.path:
        path = session.row.path
        for located in fixable:
            if located.key and located.problem.path[: len(path)] == path:
                in_row.append(located)
    return in_row or fixable


def _may_have_fixes(session: Session) -> bool:
    report = session.service(ProblemService).report
    if report is None or report.state is not session.document.state:
        return True  # it is not checked yet
    return any(located.problem.fix for located in report.problems())


async def _choose_fix(session: Session, candidates: list[LocatedProblem]) -> LocatedProblem | None:
    if len(candidates) == 1:
        return candidates[0]
    options = []
    for located in candidates:
        if located.problem.fix:
            options.append(_option(session, located, located.problem.fix.title))
    return await session.ask(Choose("Which fix?", options, filter_hint="filter the fixes"))


async def _fix(session: Session) -> None:
    from evalset._features.check.fixes import update_code, with_fixes

    session.document.require_writable()
    service = session.service(ProblemService)
    report = await service.current()
    candidates = _nearest_fixes(session, report)
    if not candidates:
        advice = f" {service.key('problems')} lists the problems." if report.problems() else ""
        session.say(f"There is no fix to apply here.{advice}")
        return
    chosen = await _choose_fix(session, candidates)
    if chosen is None or chosen.problem.fix is None:
        return
    fix = chosen.problem.fix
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
    await session.run_job("Fixing", partial(run_all_steps, repair.steps()))
    with session.document.edit(f"Fix {pluralize(repair.count, 'problem')}") as transaction:
        transaction.state = repair.state

    # The other fixes change evaluators' code, which is not part of the set.
    report = await service.current()
    remaining = [located.problem for located in report.problems()]
    repair.count += len(update_code(session.document, remaining))

    report = await service.current()
    unfixed = len(report.problems())
    advice = ""
    if unfixed:
        advice = f" {pluralize(unfixed, 'problem')} left: {service.key('problems')} lists them."
    if repair.count:
        session.say(f"Fixed {pluralize(repair.count, 'problem')}.{advice}", "good")
    elif unfixed:
        session.say(f"No problem has a certain fix.{advice}")
    else:
        _say_no_problems(session)


async def _check_again(session: Session) -> None:
    session.document.reload_workspace()
    await _list_problems(session)


ACTIONS: Actions = (
    Action(
        "problems",
        "",
        "List the problems",
        _list_problems,
        words="check, validate, lint, errors, warnings",
    ),
    Action(
        "next_problem",
        "f8",
        "Next problem",
        partial(_step, step=1),
        scopes=PANES | FIELD,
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
