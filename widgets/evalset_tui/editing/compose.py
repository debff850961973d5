"""Compose mode: typing a conversation like a chat, with enter between the turns."""

from collections.abc import Collection

from evalset._base.errors import EvalSetError
from evalset._base.text import shorten
from evalset._document import compose
from evalset._document.case_names import NEW_CASE
from evalset._document.compose import OpenTurn
from evalset._document.conversation_edits import Edited
from evalset._document.fields import part_field
from evalset._formats.blank import blank_case
from evalset._json.values import JsonObject
from evalset._model.messages import AGENT, USER, Call, Part
from evalset_tui.editing.case_insert import free_name, insert_case
from evalset_tui.editing.forms import fill_in
from evalset_tui.editing.message_edits import view_of
from evalset_tui.editing.tool_results import ask_results, tell_results_left_out
from evalset_tui.shell.actions import FIELD, PANES, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Session
from evalset_tui.ui.dialogs.ask import Ask


def open_turn(session: Session) -> OpenTurn | None:
    """The turn that is being composed. The mode has no state but its open field."""
    write = session.field and session.field.field.write
    return write if isinstance(write, OpenTurn) else None


def awaits_answer(session: Session) -> bool:
    """Has a prompt been composed, with no response to it yet?"""
    return bool(
        open_turn(session)
        and session.field
        and session.field.text
        and not view_of(session).expected
    )


def stop(session: Session) -> None:
    """Leave the field. A case that was added for composing is removed if it is still empty."""
    composed = open_turn(session)
    is_unused = composed and composed.is_unused_case(view_of(session))
    session.close_field()
    if is_unused:
        session.document.undo()


def can_compose(session: Session) -> bool:
    return session.view is not None and session.view.prompt is not None


def compose_on(session: Session, taken_names: Collection[str] | None = None) -> None:
    """Start at the last turn of the selected case; after a tool call, at a new turn."""
    session.document.require_writable()
    view = view_of(session)
    if view.expected and view.expected[-1].message.calls:
        _open(session, compose.open_agent_turn(view))
    else:
        _open(session, OpenTurn(view, taken_names=taken_names))


def _open(session: Session, composed: OpenTurn, results: int = 0) -> None:
    """`results` counts the typed tool results, which are saved only if this turn gets text."""

    key, path = session.document.selection.case, composed.turn.path
    is_shown = composed.is_in(view_of(session))

    def select_once_shown() -> None:
        nonlocal is_shown
        was_shown, is_shown = is_shown, session.view is not None and composed.is_in(session.view)
        if open_turn(session) is not composed:
            session.watchers = [each for each in session.watchers if each is not select_once_shown]
            if not was_shown:
                tell_results_left_out(session, results)
        elif is_shown and not was_shown:
            session.document.selection = session.document.selection._replace(path=path)
            session.refresh()

    session.select(key, path if is_shown else ("+expected",), "conversation")
    session.enter("outline")
    field = composed.field
    if results:
        noun = "results" if results > 1 else "result"
        field = field._replace(title=f"{field.title} (type, to keep the {noun})")
    session.open_field(field)
    session.watchers.append(select_once_shown)


def _compose_new(session: Session) -> None:

    document = session.document
    names = {case.name for case in document.cases}
    case = blank_case(
        free_name(session, NEW_CASE), document.format, document.context, conversation=True
    )
    insert_case(session, "Add case", case)
    compose_on(session, names)


async def next_turn(session: Session) -> None:
    from evalset._document.branches import unanswered_calls

    composed, view = open_turn(session), view_of(session)
    assert composed is not None
    has_text = bool(session.field and session.field.text)
    stop(session)
    if composed.turn.message.role == USER:
        if has_text:
            _open(session, compose.open_agent_turn(view))
    elif view.expected:
        response = [turn.message for turn in view.expected]
        if (answered := await ask_results(session, response, "end the case here")) is not None:
            _open(session, compose.open_user_turn(view, answered), len(unanswered_calls(response)))


async def _call_tool(session: Session) -> None:
    from evalset._document.form_fields import form_fields
    from evalset_tui.ui.dialogs.ask_name import AskName

    composed, catalog = open_turn(session), session.catalog()
    assert composed is not None
    dialog = AskName("Tool call", "Which tool does the agent call?", catalog.tool_names("call"))
    if (name := await session.ask(dialog)) is None:
        return
    tool = catalog.project.tool(name) if catalog.project else None
    schema = catalog.arguments_schema(name)
    is_unknown = bool(catalog.project and catalog.project.lists_every_tool and not tool)
    has_form = bool(form_fields(schema, {}))
    arguments = (
        {} if has_form or (tool and schema) else await _ask_arguments(session, name, is_unknown)
    )
    if arguments is None:
        return

    session.close_field()
    view, call = view_of(session), Call(tool.call_name if tool else name, arguments)
    is_speaking = composed.turn.message.role == AGENT and composed.is_in(view)
    case = compose.with_call(view, call, in_last_message=is_speaking)
    turn = view.reread(case).expected[-1]
    part = Part("arguments", len(turn.message.calls) - 1)
    session.apply("Add tool call", Edited(case, turn.part_path(part)))
    if has_form:
        await fill_in(session, part_field(turn, part), schema)
    compose_on(session)


async def _ask_arguments(session: Session, name: str, is_unknown: bool) -> JsonObject | None:
    def check(answer: str) -> str | None:
        try:
            compose.parse_arguments(answer)
        except EvalSetError as error:
            return error.message
        return None

    question = "Write them like  city=Oslo, days=3  or as JSON."
    if is_unknown:
        question = f'! The agent has no tool called "{shorten(name)}".\n{question}'
    answer = await session.ask(Ask(f"Arguments of {name}", question, "{}", check=check))
    return compose.parse_arguments(answer) if answer else None


def _break_line(session: Session) -> None:
    if session.field:
        session.field.insert("\n")


def type_first_field(session: Session) -> None:
    """Go into the selected case, and start typing: a conversation is composed."""
    session.select(session.document.selection.case, tab="conversation")
    session.enter("outline")
    if can_compose(session):
        compose_on(session)
    else:
        session.type_in_row()


ACTIONS: Actions = (
    Action(
        "compose",
        "w",
        "Compose a new conversation, like a chat",
        _compose_new,
        PANES,
        "Compose",
        useful=lambda session: not session.view or session.view.is_conversation,
        words="write, new chat, add conversation",
        is_edit=True,
    ),
    Action(
        "compose_on",
        "",
        "Go on composing this case",
        compose_on,
        available=can_compose,
        words="resume, chat",
        is_edit=True,
    ),
)


TURN_ACTIONS: Actions = (
    Action("next_turn", "enter", "Composing: next turn", next_turn, FIELD, "Next turn", open_turn),
    Action(
        "call_tool", "ctrl+t", "Composing: call a tool", _call_tool, FIELD, "Tool call", open_turn
    ),
    Action(
        "break_line",
        "ctrl+j shift+enter",
        "Composing: new line",
        _break_line,
        FIELD,
        "New line",
        open_turn,
    ),
)


FEATURE = Feature("Composing", ACTIONS)
