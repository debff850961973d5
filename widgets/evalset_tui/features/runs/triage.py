"""Going through the failures of a run, and acting on their answers."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize, shorten
from evalset._document.state import CaseKey, DocumentCase
from evalset._model.case_view import CaseView
from evalset_tui.editing.branches import continue_case
from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.features.runs.status import ACTUAL
from evalset_tui.shell.case_filter import filter_to
from evalset_tui.shell.rows import FIRST_TAB
from evalset_tui.shell.session import Session

if TYPE_CHECKING:
    from evalset._features.runs.results import CaseResult


def require_results(session: Session) -> LatestResults:
    latest = session.service(LatestResults)
    if not any(case.key in latest.entries for case in session.document.cases):
        raise EvalSetError(f"No scores yet. Run every case with {session.key('run_all')}.")
    return latest


def selected_result(session: Session, *, needs_answer: bool) -> tuple[CaseView, CaseResult]:
    result = session.service(LatestResults).selected
    if result is None:
        raise EvalSetError(f"This case has no result yet. Run it with {session.key('run_cases')}.")
    if session.view is None:
        raise EvalSetError(f"This case cannot be read: {session.unreadable_reason}.")
    if needs_answer and result.outcome.output is None:
        cause = result.outcome.cause or "uipath eval records it only with --verbose"
        raise EvalSetError(f"The run recorded no answer: {cause}.")
    return session.view, result


def _cases_where(session: Session, test: Callable[[CaseResult], bool]) -> list[DocumentCase]:
    latest = require_results(session)
    cases = []
    for case in session.document.cases:
        result = latest.result(case.key)
        if result and test(result):
            cases.append(case)
    return cases


def failures(session: Session) -> list[DocumentCase]:
    """Return the cases that failed when they last ran, even if they were edited since."""
    cases = _cases_where(session, lambda result: result.is_failure)
    if not cases:
        raise EvalSetError("No case failed when it last ran.")
    return cases


def filter_failures(session: Session) -> None:
    _filter(session, failures(session), "failures")


def filter_no_expectation(session: Session) -> None:
    cases = _cases_where(session, lambda result: result.grade == "no expectation")
    if not cases:
        raise EvalSetError("Every case that ran had an expectation.")
    _filter(session, cases, "no expectation")


def _filter(session: Session, cases: list[DocumentCase], label: str) -> None:
    filter_to(session, [case.key for case in cases], label)


def go_to_answer(session: Session, key: CaseKey) -> None:
    """Select a case and scroll to the agent's answer, unless the case was deleted."""
    if session.document.state.case(key):
        session.select(key, tab=FIRST_TAB)
        session.reveal(ACTUAL)


def go_to_failure(session: Session, step: int) -> None:
    require_results(session)
    session.say(_step_to_failure(session, step))


def _step_to_failure(session: Session, step: int) -> str:
    """Select the next listed case that did not pass. Return the message for the user."""
    listed = session.cases
    latest = session.service(LatestResults)
    positions = []
    for position in range(listed.count):
        status = latest.status(listed.case_at(position))
        if status and status.needs_attention:
            positions.append(position)
    if not positions:
        where = "" if listed.matches is None else " in the filtered list"
        return f"Nothing is left to look at{where}.{_stale_advice(session)}"
    cursor = -1 if listed.cursor is None else listed.cursor
    target = next_or_previous(positions, cursor, step)
    go_to_answer(session, listed.case_at(target).key)
    return f"{positions.index(target) + 1:,} of {pluralize(len(positions), 'case')} to look at."


def next_or_previous(indexes: list[int], cursor: int, step: int) -> int:
    """Return the nearest index after the cursor, or before it if `step` is -1. It wraps around."""
    if step > 0:
        later = [index for index in indexes if index > cursor]
        return later[0] if later else indexes[0]
    earlier = [index for index in indexes if index < cursor]
    return earlier[-1] if earlier else indexes[-1]


def _stale_advice(session: Session) -> str:
    stale = session.service(LatestResults).counts()["stale"]
    if not stale:
        return ""
    return f" Update {pluralize(stale, 'stale result')} with {session.key('run_all')}."


async def adopt_chosen(session: Session) -> None:
    from evalset_tui.features.runs.adopt import adopt_answers

    if not session.cases.marked:
        await adopt_selected(session)
        return
    message = await adopt_answers(session, session.chosen_cases)
    if message:
        _say_adopted(session, message)


async def adopt_selected(session: Session) -> None:
    from evalset_tui.features.runs.adopt import adopt_answer

    state = session.document.state
    view, result = selected_result(session, needs_answer=True)
    message = await adopt_answer(session, view, result)
    if not message:
        return
    if session.document.state is state:  # the answer was already expected
        session.say(message)
    else:
        _say_adopted(session, message)


def _say_adopted(session: Session, message: str) -> None:
    keys = f"Run again with {session.key('run_cases')}, or undo with {session.key('undo')}."
    session.say(f"{message} {keys}", "good")


async def adopt_whole(session: Session) -> str | None:
    """Adopt the whole answer. Return a message that names the case, or None if the user cancels."""
    from evalset_tui.features.runs.adopt import adopt_answer

    view, result = selected_result(session, needs_answer=True)
    assert session.case is not None
    name = shorten(session.case.label, 40)
    message = await adopt_answer(session, view, result, whole=True)
    return f"{name}: {message}" if message else None


async def adopt_and_next(session: Session) -> None:
    adopted = await adopt_whole(session)
    if adopted:
        progress = _step_to_failure(session, 1)
        session.say(f"{adopted} {progress}", "good")


async def continue_from_answer(session: Session) -> None:
    from evalset._features.runs.answer import has_same_input

    view, result = selected_result(session, needs_answer=True)
    again = f"Run again with {session.key('run_cases')}."
    if not has_same_input(view, result.case.node.value):
        raise EvalSetError(f"The prompt or history changed after the run. {again}")
    if session.service(LatestResults).is_for_other_version(result.case.key):
        raise EvalSetError(f"This answer may be to another version of the case. {again}")
    await continue_case(session, session.actual_answer())
