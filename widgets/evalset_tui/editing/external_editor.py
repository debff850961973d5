"""Editing a field, or a whole case, in $VISUAL or $EDITOR."""

from contextlib import ExitStack, suppress

from textual.app import SuspendNotSupported

from evalset._base.errors import EvalSetError
from evalset._document.fields import Field, checking_held_json, type_into
from evalset_tui.editing.details_tab import whole_case_field
from evalset_tui.shell.actions import FIELD, OUTLINE, PANES, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Session, has_case


def _edit_outside(session: Session, field: Field) -> None:
    from evalset_tui.ui.external_editor import edit_text

    session.document.require_writable()
    document, field = session.document, checking_held_json(field)
    text = document.state.drafts.get(field.draft_key(document), field.text)
    failure = None
    with ExitStack() as stack:
        with suppress(SuspendNotSupported):
            stack.enter_context(session.app.suspend())
        try:
            edited = edit_text(text, ".json" if field.kind == "json" else ".md")
        except EvalSetError as error:
            failure = error  # raising inside `suspend` would leave the screen blank
    if failure:
        raise failure
    others = len(document.state.drafts.keys() - {field.draft_key(document)})
    if edited == text:
        session.say(
            "Nothing changed. An editor with its own window must wait, as `code --wait` does."
        )
    elif type_into(document, field, edited):
        session.open_field(field)
    elif len(document.state.drafts) < others:
        session.say(
            f"A draft inside it was removed. {session.key('undo')} brings it back.",
            "warning",
        )


def _edit_field(session: Session) -> None:
    if session.field:
        field = session.field.current()
    else:
        assert session.row and session.row.field
        field = session.row.field()
    session.close_field()
    _edit_outside(session, field)


def _edit_case(session: Session) -> None:
    case = session.case
    assert case is not None
    field = whole_case_field(session, case)
    _edit_outside(session, field)
    if (case.key, ()) in session.document.state.drafts:
        session.select(case.key, (), "details")  # the row where the draft can be found again
        session.enter("outline")
        session.open_field(field)


ACTIONS: Actions = (
    Action(
        "external_field",
        "ctrl+g",
        "Edit the field in $EDITOR",
        _edit_field,
        OUTLINE | FIELD,
        available=lambda session: session.field or (session.row and session.row.field),
        words="external editor, vim, notepad, vscode",
        is_edit=True,
    ),
    Action(
        "external_case",
        "",
        "Edit the case as JSON in $EDITOR",
        _edit_case,
        PANES,
        available=has_case,
        words="external editor, raw, source, vim, notepad, vscode",
        is_edit=True,
    ),
)


FEATURE = Feature("Editing", ACTIONS)
