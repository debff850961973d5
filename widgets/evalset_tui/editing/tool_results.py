"""Keeps the results that the user entered for the calls of an expected response."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from evalset._base.text import pluralize
from evalset._document.branches import unanswered_calls, with_results
from evalset._document.state import CaseKey
from evalset._model.case_view import Turn
from evalset._model.messages import Call, ChatMessage, Result
from evalset._model.openai_messages import OPENAI_MESSAGES
from evalset_tui.editing.result_answer import NO_ANSWER, NextStep
from evalset_tui.shell.session import Session


class _ResultKey(NamedTuple):
    """Identifies a call by its content, so that it keeps its result when it is moved."""

    case: CaseKey | None
    call: str
    occurrence: int  # among equal calls


async def ask_results(
    session: Session, response: Sequence[ChatMessage]
) -> list[ChatMessage] | None:
    """Return the response with a result for every call, or None if the user leaves."""
    from evalset_tui.editing.result_dialog import AskResult

    calls = _calls_by_key(session, response)
    entered = session.service(_result_store)
    for number, (key, call) in enumerate(calls.items(), 1):
        position = f" ({number} of {len(calls)})" if len(calls) > 1 else ""
        dialog = AskResult(call, position, entered.get(key), has_error_flag=has_error_flag(session))
        answer = await session.ask(dialog) or NO_ANSWER
        _remember(session, key, answer.result)
        if answer.next_step is NextStep.LEAVE:
            return None
    return with_results(response, [entered.get(key, Result("")) for key in calls])


async def ask_missing_results(session: Session) -> None:
    from evalset_tui.editing.result_dialog import AskResult

    for key, call in _expected_calls(session).items():
        if key in session.service(_result_store):
            continue
        dialog = AskResult(call, is_optional=True, has_error_flag=has_error_flag(session))
        answer = await session.ask(dialog) or NO_ANSWER
        _remember(session, key, answer.result)
        if answer.next_step is NextStep.LEAVE:
            return


def has_error_flag(session: Session) -> bool:
    """Return whether a result can be marked as an error. OpenAI Agents has no such flag."""
    return session.view is None or session.view.input_dialect is not OPENAI_MESSAGES


def remember_result(session: Session, turn: Turn, number: int, result: Result | None) -> None:
    """Keep the result of an expected call in memory, because the file has no place for it."""
    calls_above = sum(len(message.calls) for message in _expected_messages(session)[: turn.number])
    keys = list(_expected_calls(session))
    _remember(session, keys[calls_above + number], result)


def _remember(session: Session, key: _ResultKey, result: Result | None) -> None:
    entered = session.service(_result_store)
    if result is None:
        entered.pop(key, None)
    else:
        entered[key] = result


def response_with_results(session: Session) -> tuple[list[ChatMessage], list[Call]]:
    """Return the expected response with results, and the calls for which none was entered.

    Those calls get an empty result.
    """
    calls = _expected_calls(session)
    entered = session.service(_result_store)
    results = [entered.get(key, Result("")) for key in calls]
    missing = [call for key, call in calls.items() if key not in entered]
    return with_results(_expected_messages(session), results), missing


def entered_results(session: Session) -> list[Result | None]:
    """Return the result that was entered for each call of the expected response."""
    entered = session.service(_result_store)
    return [entered.get(key) for key in _expected_calls(session)]


def report_unsaved_results(session: Session) -> None:
    count = sum(result is not None for result in entered_results(session))
    if count:
        session.say(
            f"{pluralize(count, 'tool result')} left out: an expected response cannot hold results."
            ' To use what you typed, choose "Continue" in the palette.'
        )


def _expected_messages(session: Session) -> list[ChatMessage]:
    return [turn.message for turn in session.view.expected] if session.view else []


def _expected_calls(session: Session) -> dict[_ResultKey, Call]:
    return _calls_by_key(session, _expected_messages(session))


def _calls_by_key(session: Session, response: Sequence[ChatMessage]) -> dict[_ResultKey, Call]:
    calls = {}
    seen: Counter[str] = Counter()
    for call in unanswered_calls(response):
        content = repr(call)
        calls[_ResultKey(session.document.selection.case, content, seen[content])] = call
        seen[content] += 1
    return calls


def _result_store(session: Session) -> dict[_ResultKey, Result]:
    """Create the session's store of entered results, so that none has to be entered twice."""
    return {}
