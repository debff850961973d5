"""What add, delete and move do on the rows of a conversation."""

import mimetypes
from collections.abc import Sequence
from functools import partial

from evalset._document import conversation_edits as edits
from evalset._document.compose import open_new_message
from evalset._json.values import get_at, set_at
from evalset._model.case_view import CaseView, Turn
from evalset._model.messages import AGENT, USER, Attachment, Call, Message, Part, Result, Section
from evalset._model.stamps import new_id
from evalset_tui.editing.open_turn import shown_view, type_turn
from evalset_tui.shell.session import Handler, Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option

_EXCHANGE = (USER, AGENT)


def view_of(session: Session) -> CaseView:
    assert session.view is not None, "rows that edit a case are shown only if it can be read"
    return session.view


async def offer_additions(session: Session, turn: Turn, part: Part | None) -> None:
    """Ask what to add next to a row; only what the SDK accepts there is offered."""
    session.document.require_writable()
    view, options = view_of(session), list[Option[Handler]]()

    def offer(key: str, label: str, section: Section, position: int, roles: Sequence[str]) -> None:
        handler = partial(add_messages, section=section, position=position, roles=roles)
        options.append(Option(label, handler, key))

    if turn.section == "expected":
        offer("a", "Expected message below", "expected", turn.number + 1, [AGENT])
        offer("A", "Expected message above", "expected", turn.number, [AGENT])
    elif turn.section == "prompt":
        offer("e", "Exchange before the prompt", "history", len(view.history), _EXCHANGE)
        offer("a", "Expected message", "expected", len(view.expected), [AGENT])
    else:
        span = edits.exchange_span(view, turn.number)
        offer("e", "Exchange below", "history", span.stop, _EXCHANGE)
        offer("E", "Exchange above", "history", span.start, _EXCHANGE)
        below = span.stop if part is None else turn.number + 1
        offer("a", "Agent message below", "history", below, [AGENT])
        offer("u", "User message below", "history", below, [USER])
    if part is not None and turn.message.role == AGENT:
        options.append(Option("Tool call", partial(add_call, turn=turn, part=part), "t"))
    if part is not None and turn.message.role == USER:
        options.append(Option("Attachment", partial(add_attachment, turn=turn, part=part), "f"))
    await session.show_menu(Choose("Add", options))


def add_messages(session: Session, section: Section, position: int, roles: Sequence[str]) -> None:
    type_turn(session, open_new_message(view_of(session), section, position, roles))


def append_exchange(session: Session) -> None:
    add_messages(session, "history", len(view_of(session).history), _EXCHANGE)


def append_expected(session: Session) -> None:
    add_messages(session, "expected", len(view_of(session).expected), [AGENT])


def add_prompt(session: Session) -> None:
    edited = edits.replace_messages(view_of(session), "prompt", [Message(USER, ("",))])
    session.apply("Add prompt", edited, then_type=True)


def add_call(session: Session, turn: Turn, part: Part | None) -> None:
    """Add a tool call to an agent message; from a user message, to the reply to it."""
    view = shown_view(session) or view_of(session)
    after = part.number if part and part.item == "call" else None
    session.close_field()
    if turn.message.role != AGENT:
        section: Section = "history" if turn.section == "history" else "expected"
        position = turn.number + 1 if section == "history" else 0
        following = view.turns(section)[position : position + 1]
        if not following or following[0].message.role != AGENT:
            view = view.reread(
                edits.insert_messages(view, section, position, [Message(AGENT, ("",))]).case
            )
        turn, after = view.turns(section)[position], None
    call = Call("", {}, Result({}) if turn.section == "history" else None)
    session.apply("Add tool call", edits.add_item(view, turn, call, after), then_type=True)


async def add_attachment(session: Session, turn: Turn, part: Part) -> None:
    if name := await session.ask(Ask("Attachment", "The file's name")):
        mime_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
        after = part.number if part.item == "attachment" else None
        file = Attachment(new_id(), name, mime_type)
        session.apply("Add attachment", edits.add_item(view_of(session), turn, file, after))
        session.say("Its id is a placeholder: replace it with the file's id in Orchestrator.")


def delete_exchange(session: Session, turn: Turn) -> None:
    view = view_of(session)
    edited = edits.delete_messages(view, "history", edits.exchange_span(view, turn.number))
    session.apply("Delete exchange", _on_exchange(edited))


def move_exchange(session: Session, step: int, turn: Turn) -> None:
    session.apply(
        "Move exchange", _on_exchange(edits.move_exchange(view_of(session), turn.number, step))
    )


def _on_exchange(edited: edits.Edited) -> edits.Edited:
    return edited._replace(focus=edited.focus and (*edited.focus, "exchange"))


def delete_part(session: Session, turn: Turn, part: Part) -> None:
    if part.item is None:
        span = range(turn.number, turn.number + 1)
        session.apply("Delete message", edits.delete_messages(view_of(session), turn.section, span))
    else:
        title = "Delete tool call" if part.item == "call" else "Delete attachment"
        session.apply(title, edits.delete_item(view_of(session), turn, part.item, part.number))


def move_part(session: Session, step: int, turn: Turn, part: Part) -> None:
    if part.item is None:
        session.apply("Move message", edits.move_message(view_of(session), turn, step))
    else:
        title = "Move tool call" if part.item == "call" else "Move attachment"
        session.apply(title, edits.move_item(view_of(session), turn, part.item, part.number, step))


def toggle_error(session: Session, turn: Turn, part: Part) -> None:
    result = turn.message.calls[part.number].result
    is_error = not (result and result.is_error)
    view, flag = view_of(session), Part("error", part.number)
    case, path = edits.write_part(view, turn, flag, is_error), turn.part_path(flag)
    origin = session.case.origin if session.case else None
    if not is_error and origin and get_at(origin.value, path) is False:
        case = set_at(view.raw, path, False)  # as the file spelled it
    session.apply(
        "Mark as error" if is_error else "Mark as success", edits.Edited(case, turn.part_path(part))
    )
