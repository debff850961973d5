"""Adds tool calls. It asks for the name, the arguments, the result, and perhaps another call."""

from evalset._base.text import shorten
from evalset._document import compose
from evalset._document import conversation_edits as edits
from evalset._model.case_view import CaseView, Turn
from evalset._model.messages import Call, Part, Result
from evalset_tui.editing.compose import can_compose, resume_composing
from evalset_tui.editing.forms import arguments_form
from evalset_tui.editing.message_edits import view_of
from evalset_tui.editing.open_turn import composed_turn, shown_view
from evalset_tui.editing.result_answer import NO_ANSWER, NextStep
from evalset_tui.editing.tool_results import (
    has_error_flag,
    remember_result,
    report_unsaved_results,
)
from evalset_tui.shell.actions import FIELD, OUTLINE, Action
from evalset_tui.shell.base_session import SetChangedError
from evalset_tui.shell.session import Actions, Session


async def add_tool_calls(session: Session) -> None:
    """Add calls to the message that is selected or being typed, or to the answer to it."""
    session.document.require_writable()
    is_composing = composed_turn(session) is not None
    view, turn = _calling_turn(session)
    part = session.row.part if session.row else None
    number = part.number + 1 if part and part.item == "call" else len(turn.message.calls)

    next_step = NextStep.ANOTHER_CALL
    has_added = False
    while next_step is NextStep.ANOTHER_CALL:
        name = await _ask_name(session, turn, number)
        if name is None:
            break
        with session.document.joining_steps():
            _insert_call(session, view, turn, number, name)
            next_step = await _fill_in_call(session, turn, number)
        has_added = True
        if next_step is NextStep.ANOTHER_CALL:
            view = view_of(session)
            turn = _reread_turn(session, turn, number)
            number += 1

    if has_added and is_composing and can_compose(session):
        resume_composing(session)
    elif has_added and turn.section == "expected":
        report_unsaved_results(session)
    if next_step is NextStep.SAVE:
        session.run_action("save")


def _selected_turn(session: Session) -> Turn | None:
    """Return the selected row's turn. For a row without one, return the last turn above."""
    if session.cursor is None:
        return None
    rows_upwards = session.rows[session.cursor :: -1]
    return next((row.turn for row in rows_upwards if row.turn), None)


def _calling_turn(session: Session) -> tuple[CaseView, Turn]:
    """Return the turn that gets the new call, and a view of the case that has this turn."""
    view = view_of(session)
    composed = composed_turn(session)
    if composed and not composed.is_in(view):
        # The new turn is still empty, so the call goes to the agent's turn.
        agent_turn = compose.open_agent_turn(view)
        return agent_turn.view, agent_turn.turn
    turn = _selected_turn(session)
    assert turn is not None
    return compose.calling_turn(shown_view(session) or view, turn)


def _reread_turn(session: Session, turn: Turn, number: int) -> Turn:
    """Read the turn of a new call again. The file may have been reloaded behind a dialog."""
    turns = session.view.turns(turn.section) if session.view else ()
    if turn.number >= len(turns) or number >= len(turns[turn.number].message.calls):
        raise SetChangedError
    return turns[turn.number]


async def _ask_name(session: Session, turn: Turn, number: int) -> str | None:
    from evalset_tui.ui.dialogs.ask_name import AskName

    title = f"Tool call {number + 1} of this message" if turn.message.calls else "Tool call"
    names = session.catalog().call_names(turn.section)
    state = session.document.state
    name = await session.ask(AskName(title, "Which tool does the agent call?", names))
    if name is not None:
        session.require_unchanged(state)
    return name


def _insert_call(session: Session, view: CaseView, turn: Turn, number: int, name: str) -> None:
    call = Call(name, arguments={}, result=Result("") if turn.section == "history" else None)
    after = number - 1 if number else None
    session.close_field()
    session.apply("Add tool call", edits.add_item(view, turn, call, after))


async def _fill_in_call(session: Session, turn: Turn, number: int) -> NextStep:
    """Ask for the arguments and the result of a new call. Return what the user wants next."""
    from evalset._document.form_fields import form_fields
    from evalset_tui.editing.result_dialog import AskResult

    turn = _reread_turn(session, turn, number)
    name = turn.message.calls[number].name
    schema = session.catalog().arguments_schema(name)
    takes_no_arguments = schema is not None and not form_fields(schema, {})
    if not takes_no_arguments:
        was_completed = await arguments_form(session, turn, number, _name_warning(session, name))
        if not was_completed:
            return NextStep.LEAVE

    turn = _reread_turn(session, turn, number)
    is_expected = turn.section == "expected"
    dialog = AskResult(
        turn.message.calls[number],
        is_optional=is_expected,
        offers_another=True,
        has_error_flag=has_error_flag(session),
    )
    state = session.document.state
    answer = await session.ask(dialog) or NO_ANSWER
    session.require_unchanged(state)
    if is_expected:
        remember_result(session, turn, number, answer.result)
    elif answer.result is not None:
        _write_result(session, turn, number, answer.result)
    session.select_in_case(_reread_turn(session, turn, number).part_path(Part("call", number)))
    return answer.next_step


def _name_warning(session: Session, name: str) -> str:
    project = session.catalog().project
    if project and project.lists_every_tool and not project.tool(name):
        return f'! The agent has no tool called "{shorten(name)}".'
    return ""


def _write_result(session: Session, turn: Turn, number: int, result: Result) -> None:
    view = view_of(session)
    case = edits.write_part(view, turn, Part("result", number), result.value)
    if result.is_error:
        case = edits.write_part(view.reread(case), turn, Part("error", number), True)
    session.apply("Add tool result", edits.EditedCase(case, None))


def _is_typing_in_message(session: Session) -> bool:
    row, opened = session.row, session.field
    return bool(row and opened and row.turn and row.path == opened.field.path)


ACTIONS: Actions = (
    Action(
        "add_tool_call",
        "ctrl+t",
        "Add a tool call",
        add_tool_calls,
        OUTLINE,
        hint="Tool call",
        available=_selected_turn,
        words="function, parallel",
        is_edit=True,
    ),
    # This has its own id, so that users can give it another key. A letter cannot work in a field.
    Action(
        "call_tool",
        "ctrl+t",
        "Add a tool call to this turn",
        add_tool_calls,
        FIELD,
        hint="Tool call",
        available=_is_typing_in_message,
        is_edit=True,
    ),
)
