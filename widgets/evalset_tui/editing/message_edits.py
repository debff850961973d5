"""Adds, deletes and moves the exchanges, messages and parts of a conversation."""

import mimetypes
import re
from collections.abc import Sequence
from functools import partial

from evalset._base.text import one_line, pluralize, shorten
from evalset._document import conversation_edits as edits
from evalset._document.compose import open_new_message
from evalset._json.values import get_at, set_at
from evalset._model.case_view import CaseView, Turn
from evalset._model.messages import AGENT, USER, AttachedFile, ChatMessage, Part, Section
from evalset._model.stamps import new_id
from evalset_tui.editing.open_turn import start_typing_turn
from evalset_tui.shell.session import Handler, Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option

_EXCHANGE_ROLES = (USER, AGENT)
_ATTACHMENT_QUESTION = (
    "An attachment refers to a file in Orchestrator, so it needs that file's Orchestrator id."
    ' Nothing is uploaded here. You enter the id afterwards, in the row "id".\n\n'
    "The file's name"
)


def view_of(session: Session) -> CaseView:
    """Return the view of the selected case."""
    assert session.view is not None, "an unreadable case has no rows that edit it"
    return session.view


async def offer_additions(session: Session, turn: Turn, part: Part | None) -> None:
    """Ask what to add next to a row; only what the SDK accepts there is offered."""
    session.document.require_writable()
    view = view_of(session)
    options: list[Option[Handler]] = []

    def offer(key: str, label: str, section: Section, position: int, roles: Sequence[str]) -> None:
        handler = partial(add_messages, section=section, position=position, roles=roles)
        options.append(Option(label, handler, key=key))

    if turn.section == "expected":
        offer("a", "Expected message below", "expected", turn.number + 1, [AGENT])
        offer("A", "Expected message above", "expected", turn.number, [AGENT])
    elif turn.section == "prompt":
        offer("e", "Exchange before the prompt", "history", len(view.history), _EXCHANGE_ROLES)
        offer("a", "Expected message", "expected", len(view.expected), [AGENT])
    else:
        span = edits.exchange_span(view, turn.number)
        offer("e", "Exchange below", "history", span.stop, _EXCHANGE_ROLES)
        offer("E", "Exchange above", "history", span.start, _EXCHANGE_ROLES)
        below = span.stop if part is None else turn.number + 1
        offer("a", "Agent message below", "history", below, [AGENT])
        offer("u", "User message below", "history", below, [USER])
    if part is not None and turn.message.role == AGENT:
        options.append(Option("Tool call", _start_tool_call, key="t"))
    if part is not None and turn.message.role == USER:
        options.append(Option("Attachment", partial(add_attachment, turn=turn, part=part), key="f"))
    await session.show_menu(Choose("Add", options))


def add_messages(session: Session, section: Section, position: int, roles: Sequence[str]) -> None:
    start_typing_turn(session, open_new_message(view_of(session), section, position, roles))


def append_exchange(session: Session) -> None:
    add_messages(session, "history", len(view_of(session).history), _EXCHANGE_ROLES)


def append_expected(session: Session) -> None:
    add_messages(session, "expected", len(view_of(session).expected), [AGENT])


def add_prompt(session: Session) -> None:
    edited = edits.replace_messages(view_of(session), "prompt", [ChatMessage(USER, texts=("",))])
    session.apply("Add prompt", edited, then_type=True)


def _start_tool_call(session: Session) -> None:
    session.run_action("add_tool_call")


async def add_attachment(session: Session, turn: Turn, part: Part) -> None:
    state = session.document.state
    answer = await session.ask(Ask("Attachment", _ATTACHMENT_QUESTION, check=_check_file_name))
    if answer is None:
        return
    session.require_unchanged(state)
    name = _file_name(answer)
    mime_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    after = part.number if part.item == "attachment" else None
    file = AttachedFile(new_id(), name, mime_type)
    session.apply("Add attachment", edits.add_item(view_of(session), turn, file, after))
    session.say("Its id is a placeholder: replace it with the file's id in Orchestrator.")


def _file_name(answer: str) -> str:
    """Return the name in a path. People paste whole paths, in quotes, with either slash."""
    return re.split(r"[\\/]", answer.strip("\"'"))[-1]


def _check_file_name(answer: str) -> str | None:
    return None if _file_name(answer) else "That is a folder. Add the file's name."


def delete_exchange(session: Session, turn: Turn) -> None:
    view = view_of(session)
    span = edits.exchange_span(view, turn.number)
    title = f"Delete the exchange of {pluralize(len(span), 'message')}"
    session.apply(title, _focus_on_exchange(edits.delete_messages(view, "history", span)))


def move_exchange(session: Session, step: int, turn: Turn) -> None:
    edited = edits.move_exchange(view_of(session), turn.number, step)
    session.apply(f"Move the exchange {edits.direction(step)}", _focus_on_exchange(edited))


def _focus_on_exchange(edited: edits.EditedCase) -> edits.EditedCase:
    """Move an edit's focus from a message to the heading of its exchange."""
    if not edited.focus:
        return edited
    return edited._replace(focus=(*edited.focus, "exchange"))


def delete_part(session: Session, turn: Turn, part: Part) -> None:
    view = view_of(session)
    title = f"Delete {_describe(turn.message, part)}"
    if part.item is None:
        span = range(turn.number, turn.number + 1)
        session.apply(title, edits.delete_messages(view, turn.section, span))
    else:
        session.apply(title, edits.delete_item(view, turn, part.item, part.number))


def move_part(session: Session, step: int, turn: Turn, part: Part) -> None:
    view = view_of(session)
    message = turn.message
    what = _describe(message, part)
    where = edits.direction(step)
    if part.item == "call" and part.number + step not in range(len(message.calls)):
        edited = edits.move_call_to_neighbour(view, turn, part.number, step)
        where = f"to the agent message {'above' if step < 0 else 'below'}"
    elif part.item is not None:
        edited = edits.move_item(view, turn, part.item, part.number, step)
    elif turn.section == "history" and message.role == USER:
        edited = edits.move_exchange(view, turn.number, step)
        what = "the exchange"
    else:
        edited = edits.move_message(view, turn, step)
    session.apply(f"Move {what} {where}", edited)


def _describe(message: ChatMessage, part: Part) -> str:
    if part.item == "call":
        return f"the tool call {shorten(message.calls[part.number].name, 40)}"
    if part.item == "attachment":
        return f"the attachment {shorten(message.attachments[part.number].name, 40)}"
    words = "the message"
    if message.text:
        words += f' "{one_line(shorten(message.text, 30))}"'
    if message.calls:
        words += f" with {pluralize(len(message.calls), 'tool call')}"
    if message.attachments:
        words += f" with {pluralize(len(message.attachments), 'attachment')}"
    return words


def toggle_error(session: Session, turn: Turn, part: Part) -> None:
    result = turn.message.calls[part.number].result
    is_error = not (result and result.is_error)
    view = view_of(session)
    flag = Part("error", part.number)
    case = edits.write_part(view, turn, flag, is_error)
    path = turn.part_path(flag)
    origin = session.case.origin if session.case else None
    if not is_error and origin and get_at(origin.value, path) is False:
        case = set_at(view.raw, path, False)  # The file had `false` here, so write that again.
    title = "Mark as error" if is_error else "Mark as success"
    session.apply(title, edits.EditedCase(case, turn.part_path(part)))
