"""Making a case from another: Continue and Fork here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._model.messages import USER, Message, Result
from evalset_tui.editing.cases import free_name, insert_case, type_first_field
from evalset_tui.shell.actions import OUTLINE, PANES, Action

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


async def ask_results(
    ui: EditorScreen, response: Sequence[Message], cancel: str = "cancel"
) -> list[Message] | None:
    """The response with a result for every call, or None if the user gives up."""
    from evalset._document.branches import unanswered_calls, with_results
    from evalset_tui.editing.tool_results import AskResult

    calls = unanswered_calls(response)
    results: list[Result] = []
    for number, call in enumerate(calls, 1):
        position = f" ({number} of {len(calls)})" if len(calls) > 1 else ""
        key = ui.document.selection.case, number, call.name
        dialog = AskResult(call, position, cancel, ui.typed_results.get(key))
        if (result := await ui.host.ask(dialog)) is None:
            tell_results_left_out(ui, len(results))
            return None
        ui.typed_results[key] = result
        results.append(result)
    return with_results(response, results)


def tell_results_left_out(ui: EditorScreen, count: int) -> None:
    if count:
        ui.say(
            f"{pluralize(count, 'tool result')} left out: only the history holds results."
            f" Continue with {ui.key('continue_case', 'outline')} to be offered what you typed.",
            "warning",
        )


async def continue_case(ui: EditorScreen, response: Sequence[Message] | None = None) -> None:
    """Add a case that goes on from the selected one: from `response`, or from the expected one."""
    from evalset._document.branches import continued_case

    ui.require_writable()
    case, view = ui.case, ui.view
    if case is None or view is None or view.input_dialect is None:
        raise EvalSetError("Only a conversation can be continued.")
    if response is None:
        response = [turn.message for turn in view.expected]
        if not any(message.text or message.calls for message in response):
            response = ui.runs.fresh_answer()
    if view.prompt and not any(message.text or message.calls for message in response):
        raise EvalSetError("There is no response to continue from.")
    if (answered := await ask_results(ui, response)) is not None:
        name = free_name(ui, f"{case.name.partition(' (continued)')[0]} (continued)")
        insert_case(ui, "Continue case", continued_case(view, ui.document.context, name, answered))
        type_first_field(ui)


def _fork(ui: EditorScreen) -> None:
    from evalset._document.branches import fork_point, forked_case

    case, view = ui.case, ui.view
    assert case and view and ui.row and ui.row.turn
    position = fork_point(view, ui.row.turn)
    number = sum(turn.message.role == USER for turn in view.history[: position + 1])
    name = free_name(ui, f"{case.name} (turn {number})")
    insert_case(ui, "Fork case", forked_case(view, ui.document.context, name, position))
    ui.say(f'Added "{name}". It expects what followed that turn.', "good")


ACTIONS = (
    Action(
        "continue_case",
        "C",
        "Continue: a new case that goes on from the expected response",
        continue_case,
        PANES,
        "Continue",
        available=lambda ui: ui.view and ui.view.input_dialect,
    ),
    Action(
        "fork_case",
        "b",
        "Fork here: a new case that ends at the selected turn",
        _fork,
        OUTLINE,
        "Fork",
        available=lambda ui: ui.row and ui.row.turn,
    ),
)
