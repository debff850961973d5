"""Compose mode: typing a conversation like a chat, with enter between the turns."""

from collections.abc import Collection

from evalset._base.text import shorten
from evalset._document import compose
from evalset._document.case_names import NEW_CASE
from evalset._document.compose import OpenTurn
from evalset._document.conversation_edits import EditedCase
from evalset._document.value_edits import set_side, side_value
from evalset._formats.blank import blank_case
from evalset._model.messages import USER
from evalset_tui.editing.case_insert import insert_case, unused_case_name
from evalset_tui.editing.message_edits import view_of
from evalset_tui.editing.open_turn import composed_turn, start_typing_turn, turn_being_typed
from evalset_tui.editing.tool_results import (
    ask_missing_results,
    report_unsaved_results,
    response_with_results,
)
from evalset_tui.shell.actions import FIELD, PANES, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.rows import FIRST_TAB
from evalset_tui.shell.session import Actions, Session


def leave_field(session: Session) -> None:
    """Leave the field. A case that was added for composing is removed if it is still empty."""
    composed = composed_turn(session)
    is_unused = composed and composed.is_unused_case(view_of(session))
    session.close_field()
    if is_unused:
        session.document.undo()
    elif composed:
        report_unsaved_results(session)


def awaits_answer(session: Session) -> bool:
    """Return whether a new user message has been typed and has no reply yet."""
    turn = turn_being_typed(session)
    if not (turn and session.field and session.field.text):
        return False
    if turn.is_at_end:
        return not view_of(session).expected
    return turn.open_next is not None


def is_chat_agent(session: Session) -> bool:
    """Return whether the agent chats, judging by the selected case or else by its inputs."""
    if session.view is not None:
        return session.view.is_conversation
    return not session.document.workspace.takes_plain_inputs(session.document.state.header)


def can_compose(session: Session) -> bool:
    return session.view is not None and session.view.prompt is not None


def resume_composing(session: Session, taken_names: Collection[str] | None = None) -> None:
    """Open the last turn of the selected case. After a tool call, open a new turn."""
    view = view_of(session)
    if view.expected and view.expected[-1].message.calls:
        start_typing_turn(session, compose.open_agent_turn(view))
    else:
        start_typing_turn(session, OpenTurn(view, taken_names=taken_names))


async def _resume(session: Session) -> None:
    session.document.require_writable()
    await ask_missing_results(session)
    resume_composing(session)


def _compose_new(session: Session) -> None:
    document = session.document
    names = {case.name for case in document.cases}
    name = unused_case_name(session, NEW_CASE)
    case = blank_case(name, document.format, document.context, conversation=True)
    insert_case(session, "Add case", case)
    resume_composing(session, names)


def next_turn(session: Session) -> None:
    """Finish the open turn and open the next one. An empty turn ends the composing."""
    turn = turn_being_typed(session)
    view = view_of(session)
    assert turn is not None and session.field is not None
    is_user = turn.turn.message.role == USER
    has_text = bool(session.field.text)
    if turn.open_next and has_text:
        start_typing_turn(session, turn.open_next(view))
    elif turn.is_at_end and is_user and has_text:
        _start_reply(session)
    elif turn.is_at_end and not is_user and view.expected:
        response, missing = response_with_results(session)
        start_typing_turn(session, compose.open_user_turn(view, response))
        if missing:
            names = ", ".join(call.name for call in missing)
            session.say(f"{shorten(names)} got an empty result. Edit it in the history.", "warning")
    else:
        leave_field(session)


def _start_reply(session: Session) -> None:
    """Open the agent's turn or, if the agent answers in an output field, that field."""
    view = view_of(session)
    key = session.document.context.reply_field()
    output = side_value(view, "output")
    if not key or view.expected or not isinstance(output, dict):
        start_typing_turn(session, compose.open_agent_turn(view))
        return
    session.close_field()
    case = set_side(view, "output", {key: "", **output})  # an existing value is kept
    path = (*view.reread(case).output.path, key)
    session.apply("Add the expected reply", EditedCase(case, path), then_type=True)


def has_next_turn(session: Session) -> bool:
    turn = turn_being_typed(session)
    return bool(turn and (turn.is_at_end or turn.open_next))


def _break_line(session: Session) -> None:
    if opened := session.field:
        opened.insert(opened.line_break(min(opened.selection)))


def type_first_field(session: Session) -> None:
    """Go into the selected case and start typing. A conversation opens in compose mode."""
    session.select_in_case(tab=FIRST_TAB)
    session.enter("outline")
    if can_compose(session):
        resume_composing(session)
    else:
        session.type_in_row()


ACTIONS: Actions = (
    Action(
        "compose",
        "ctrl+n",
        "Compose a new conversation, like a chat",
        _compose_new,
        PANES,
        hint="New chat",
        available=is_chat_agent,
        words="write, new chat, add conversation",
        meaning="new",
        is_edit=True,
    ),
    Action(
        "compose_on",
        "",
        "Resume composing this case",
        _resume,
        available=can_compose,
        words="go on, chat",
        is_edit=True,
    ),
)


TURN_ACTIONS: Actions = (
    Action(
        "next_turn",
        "enter",
        "Finish a new message and start the next turn",
        next_turn,
        FIELD,
        hint="Next turn",
        available=has_next_turn,
    ),
    Action(
        "break_line",
        "ctrl+j shift+enter",
        "Start a new line",
        _break_line,
        FIELD,
        hint="New line",
        available=lambda session: session.field and session.field.field.kind != "line",
        is_edit=True,
    ),
)


FEATURE = Feature("Composing", ACTIONS)
