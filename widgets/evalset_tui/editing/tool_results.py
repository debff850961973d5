"""The results that the user typed for the calls of an expected response."""

from collections.abc import Sequence
from typing import TypeAlias

from evalset._base.text import pluralize
from evalset._document.branches import unanswered_calls, with_results
from evalset._document.state import CaseKey
from evalset._model.messages import Call, Message, Result
from evalset_tui.shell.session import Session

_ResultKey: TypeAlias = tuple[CaseKey | None, int, str]  # the case, and the call's number and name


async def ask_results(session: Session, response: Sequence[Message]) -> list[Message] | None:
    """The response with a result for every call, or None if the user gives up."""
    from evalset_tui.editing.result_dialog import AskResult

    calls, typed = _calls(session, response), session.service(_typed_results)
    for number, (key, call) in enumerate(calls.items(), 1):
        position = f" ({number} of {len(calls)})" if len(calls) > 1 else ""
        if (result := await session.ask(AskResult(call, position, typed.get(key)))) is None:
            return None
        typed[key] = result
    return with_results(response, [typed[key] for key in calls])


async def ask_newest_result(session: Session) -> None:
    """For the call that was just composed. An expected call has no result, so it is kept aside."""
    key, call = _expected_calls(session).popitem()
    session.service(_typed_results).pop(key, None)
    await _ask_optional(session, key, call)


async def ask_missing_results(session: Session) -> None:
    typed = session.service(_typed_results)
    for key, call in _expected_calls(session).items():
        if key not in typed and not await _ask_optional(session, key, call):
            return


async def _ask_optional(session: Session, key: _ResultKey, call: Call) -> bool:
    """False if the user skips it."""
    from evalset_tui.editing.result_dialog import AskResult

    if (result := await session.ask(AskResult(call, "", None, can_skip=True))) is not None:
        session.service(_typed_results)[key] = result
    return result is not None


def with_typed_results(session: Session) -> tuple[list[Message], list[Call]]:
    """The expected response as history, and the calls that got an empty result for lack of one."""
    calls, typed = _expected_calls(session), session.service(_typed_results)
    results = [typed.get(key, Result("")) for key in calls]
    missing = [call for key, call in calls.items() if key not in typed]
    return with_results(_expected(session), results), missing


def typed_results(session: Session) -> list[Result | None]:
    """What was typed for each call of the expected response."""
    return list(map(session.service(_typed_results).get, _expected_calls(session)))


def report_unsaved_results(session: Session) -> None:
    if count := len(list(filter(None, typed_results(session)))):
        key = session.key("continue_case", "outline")
        session.say(
            f"{pluralize(count, 'tool result')} left out: an expected response cannot hold results."
            f" Continue the case with {key} to use what you typed."
        )


def _expected(session: Session) -> list[Message]:
    return [turn.message for turn in session.view.expected] if session.view else []


def _expected_calls(session: Session) -> dict[_ResultKey, Call]:
    return _calls(session, _expected(session))


def _calls(session: Session, response: Sequence[Message]) -> dict[_ResultKey, Call]:
    case = session.document.selection.case
    return {(case, at, call.name): call for at, call in enumerate(unanswered_calls(response))}


def _typed_results(session: Session) -> dict[_ResultKey, Result]:
    """Results as last typed, so that none has to be typed twice."""
    return {}
