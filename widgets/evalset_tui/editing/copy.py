"""The actions that copy a text, a case or its messages to the clipboard."""

from evalset._base.errors import EvalSetError
from evalset._json.values import get_at
from evalset._json.write import write
from evalset._model.case_view import MESSAGES_PATH
from evalset_tui.shell.actions import CASES, OUTLINE, PANES, PREVIEW, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Handler, Session, has_case
from evalset_tui.ui.dialogs.choose import Choose, Option


def _copy(session: Session, text: str, what: str) -> None:
    if session.app.copy(text):
        session.say(f"Copied {what}.", "good")
    else:
        session.say(f"No clipboard found. Asked the terminal to copy {what} (OSC 52).", "warning")


def _copy_selected_text(session: Session) -> None:
    assert session.row and session.row.field
    field = session.row.field()
    draft = session.document.state.drafts.get(field.draft_key(session.document))
    _copy(session, field.text if draft is None else draft, f"the {field.title}")


def _copy_case(session: Session) -> None:
    is_in_preview = session.scope == "preview" and session.view
    format = session.preview.format if is_in_preview else session.document.format
    case = session.preview.convert(session.view, format).value
    _copy(session, write(case), f"the case as {format}")


def _copy_messages(session: Session) -> None:
    case = session.preview.convert(session.view, "v1").value
    messages = get_at(case, MESSAGES_PATH)
    if messages is None:
        raise EvalSetError("This case has no messages.")
    _copy(session, write(messages), "messages")


def _copy_expected(session: Session) -> None:
    view = session.preview.convert(session.view, "v1").view
    if view is None or not view.response.is_stored:
        raise EvalSetError("This case has no expected messages.")
    _copy(session, write(view.response.value), "the expected messages")


def _has_text(session: Session) -> bool:
    return bool(session.row and session.row.field)


async def _copy_menu(session: Session) -> None:
    options: list[Option[Handler]] = [
        Option("The case", _copy_case, key="c"),
        Option("The messages", _copy_messages, key="m", detail="v1"),
        Option("The expected messages", _copy_expected, key="e", detail="v1"),
    ]
    if _has_text(session):
        options.insert(0, Option("The selected text", _copy_selected_text, key="t"))
    await session.show_menu(Choose("Copy", options))


ACTIONS: Actions = (
    Action(
        "copy_text",
        "ctrl+c",
        "Copy the selected text",
        _copy_selected_text,
        OUTLINE,
        available=_has_text,
        words="clipboard",
        meaning="copy",
    ),
    Action(
        "copy_case",
        "ctrl+c",
        "Copy the case as JSON",
        _copy_case,
        CASES | PREVIEW,
        available=has_case,
        words="clipboard",
        meaning="copy",
    ),
    Action("copy", "", "Copy…", _copy_menu, PANES, available=has_case, words="clipboard"),
    Action(
        "copy_messages",
        "",
        "Copy messages (v1)",
        _copy_messages,
        available=has_case,
        words="clipboard, history",
    ),
    Action(
        "copy_expected",
        "",
        "Copy the expected messages (v1)",
        _copy_expected,
        available=has_case,
        words="clipboard, response",
    ),
)


FEATURE = Feature("Copying", ACTIONS)
