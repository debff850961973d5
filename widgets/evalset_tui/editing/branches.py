"""The actions that make a new case from another one: "Continue" and "Fork here"."""

from collections.abc import Sequence

from evalset._base.errors import EvalSetError
from evalset._model.case_view import CaseView
from evalset._model.messages import USER, ChatMessage
from evalset_tui.editing.case_insert import insert_case, unused_case_name
from evalset_tui.editing.compose import type_first_field
from evalset_tui.editing.tool_results import ask_results
from evalset_tui.shell.actions import OUTLINE, PANES, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Session


async def continue_case(session: Session, response: Sequence[ChatMessage] | None = None) -> None:
    """Add a case that continues the selected one from `response`, or from its own answer."""
    from evalset._document.branches import continued_case

    session.document.require_writable()
    case, view = session.case, session.view
    if case is None or view is None or view.input_dialect is None:
        raise EvalSetError("Only a conversation can be continued.")
    if response is None:
        response = _response_to_continue(session, view)
    if view.prompt and not _has_content(response):
        raise EvalSetError("There is no response to continue from.")
    with_results = await ask_results(session, response)
    if with_results is None:
        return
    base_name = case.name.partition(" (continued)")[0]
    name = unused_case_name(session, f"{base_name} (continued)")
    continued = continued_case(view, session.document.context, name, with_results)
    insert_case(session, "Continue case", continued)
    type_first_field(session)


def _response_to_continue(session: Session, view: CaseView) -> list[ChatMessage]:
    """Return the agent's last answer if it is as expected, or if nothing is expected.

    Otherwise, return the expected response.
    """
    expected = [turn.message for turn in view.expected]
    actual = session.actual_answer()  # Unlike the expected response, it has the tools' results.
    is_as_expected = [_without_results(message) for message in actual] == expected
    if is_as_expected or not _has_content(expected):
        return actual
    return expected


def _has_content(messages: Sequence[ChatMessage]) -> bool:
    return any(message.text or message.calls for message in messages)


def _without_results(message: ChatMessage) -> ChatMessage:
    return message._replace(calls=tuple(call._replace(result=None) for call in message.calls))


def _fork(session: Session) -> None:
    from evalset._document.branches import fork_point, forked_case

    case, view = session.case, session.view
    assert case and view and session.row and session.row.turn
    position = fork_point(view, session.row.turn)
    number = sum(turn.message.role == USER for turn in view.history[: position + 1])
    name = unused_case_name(session, f"{case.name} (turn {number})")
    insert_case(session, "Fork case", forked_case(view, session.document.context, name, position))
    session.say(f'Added "{name}". It expects what followed that turn.', "good")


ACTIONS: Actions = (
    Action(
        "continue_case",
        "",
        "Continue: a new case that follows the expected response",
        continue_case,
        PANES,
        hint="Continue",
        available=lambda session: session.view and session.view.input_dialect,
        words="follow-up, extend, next turn",
        is_edit=True,
    ),
    Action(
        "fork_case",
        "",
        "Fork here: a new case that ends at the selected turn",
        _fork,
        OUTLINE,
        hint="Fork",
        available=lambda session: session.row and session.row.turn,
        useful=lambda session: (
            session.row and session.row.turn and session.row.turn.section == "history"
        ),
        words="branch, split",
        is_edit=True,
    ),
)


FEATURE = Feature("Cases", ACTIONS)
