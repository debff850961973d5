"""Editing a field, or a whole case, in $VISUAL or $EDITOR."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported

from evalset._base.errors import EvalSetError
from evalset._document.fields import Field, path_field, type_into
from evalset_tui.shell.actions import FIELD, OUTLINE, PANES, Action

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


def _edit_outside(ui: EditorScreen, field: Field) -> None:
    from evalset_tui.ui.external_editor import edit_text

    ui.require_writable()
    document = ui.document
    text = document.state.drafts.get(field.draft_key(document), field.text)
    failure = None
    with ExitStack() as stack:
        with suppress(SuspendNotSupported):
            stack.enter_context(ui.app.suspend())
        try:
            edited = edit_text(text, ".json" if field.kind == "json" else ".md")
        except EvalSetError as error:
            failure = error  # raised through `suspend`, it would leave the screen off
    if failure:
        raise failure
    others = len(document.state.drafts.keys() - {field.draft_key(document)})
    if edited == text:
        ui.say("Nothing changed. An editor with its own window must wait, as `code --wait` does.")
    elif type_into(document, field, edited):
        ui.field.open(field)
    elif len(document.state.drafts) < others:
        ui.say(f"A draft inside it has lost its place. {ui.key('undo')} brings it back.", "warning")


def _edit_field(ui: EditorScreen) -> None:
    if (field := ui.field.current_field()) is None:
        assert ui.row and ui.row.field
        field = ui.row.field()
    ui.field.close()
    _edit_outside(ui, field)


def _edit_case(ui: EditorScreen) -> None:
    case = ui.case
    assert case is not None
    field = path_field("case", "json", case.node.value, ui.document.format, ())
    _edit_outside(ui, field)
    if (case.key, ()) in ui.document.state.drafts:  # its row is where the draft can be found again
        ui.select(case.key, (), "details")
        ui.panes.enter("outline")
        ui.field.open(field)


ACTIONS = (
    Action(
        "external_field",
        "e ctrl+g",
        "Edit the field in $EDITOR",
        _edit_field,
        OUTLINE | FIELD,
        available=lambda ui: ui.field.is_open or (ui.row and ui.row.field),
    ),
    Action(
        "external_case",
        "E",
        "Edit the case as JSON in $EDITOR",
        _edit_case,
        PANES,
        available=lambda ui: ui.case,
    ),
)
