"""Copying to the clipboard."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._json.values import get_at
from evalset._json.write import write
from evalset._model.case_view import MESSAGES_PATH
from evalset_tui.shell.actions import CASES, OUTLINE, PANES, PREVIEW, Action, Handler, has_case
from evalset_tui.ui.dialogs.choose import Choose, Option

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


def copy_text(ui: EditorScreen, text: str, what: str) -> None:
    if ui.host.copy(text):
        ui.say(f"Copied {what}.", "good")
    else:
        ui.say(f"No clipboard found. Asked the terminal to copy {what} (OSC 52).", "warning")


def _copy_row(ui: EditorScreen) -> None:
    assert ui.row and ui.row.field
    field = ui.row.field()
    draft = ui.document.state.drafts.get(field.draft_key(ui.document))
    copy_text(ui, field.text if draft is None else draft, f"the {field.title}")


def _copy_case(ui: EditorScreen) -> None:
    format = ui.preview.format if ui.place == "preview" and ui.view else ui.document.format
    copy_text(ui, write(ui.preview.converted(format)[0]), f"the case as {format}")


def _copy_messages(ui: EditorScreen) -> None:
    if (messages := get_at(ui.preview.converted("v1")[0], MESSAGES_PATH)) is None:
        raise EvalSetError("This case has no messages.")
    copy_text(ui, write(messages), "messages")


def _copy_expected(ui: EditorScreen) -> None:
    view = ui.preview.converted("v1")[1]
    if view is None or not view.response.groups:
        raise EvalSetError("This case has no expected messages.")
    copy_text(ui, write(view.response.value), "the expected messages")


def _has_text(ui: EditorScreen) -> bool:
    return bool(ui.row and ui.row.field)


async def _copy_menu(ui: EditorScreen) -> None:
    options: list[Option[Handler]] = [
        Option("The case", _copy_case, "c"),
        Option("The messages", _copy_messages, "m", "v1"),
        Option("The expected messages", _copy_expected, "e", "v1"),
    ]
    if _has_text(ui):
        options.insert(0, Option("The selected text", _copy_row, "t"))
    if handler := await ui.host.ask(Choose("Copy", options)):
        ui.run(handler)


ACTIONS = (
    Action(
        "copy_text", "y ctrl+c", "Copy the selected text", _copy_row, OUTLINE, available=_has_text
    ),
    Action(
        "copy_case",
        "y ctrl+c",
        "Copy the case as JSON",
        _copy_case,
        CASES | PREVIEW,
        available=has_case,
    ),
    Action("copy", "Y", "Copy…", _copy_menu, PANES, available=has_case),
    Action("copy_messages", "", "Copy messages (v1)", _copy_messages, available=has_case),
    Action(
        "copy_expected", "", "Copy the expected messages (v1)", _copy_expected, available=has_case
    ),
)
