"""The actions that edit a field or a whole case in $VISUAL or $EDITOR."""

from contextlib import ExitStack, suppress

from textual.app import SuspendNotSupported

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._document.fields import Field, type_into
from evalset._document.state import DocumentCase
from evalset_tui.editing.details_tab import whole_case_field
from evalset_tui.shell.actions import FIELD, OUTLINE, PANES, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Session, has_case
from evalset_tui.ui.dialogs.choose import Choose, Option

_NOTHING_CHANGED = (
    "Nothing changed. An editor with its own window must wait, as `code --wait` does."
)
_YAML_HELP = """\
# Save and close to apply. A key that you remove stays as it is: empty it, as in "history: []".
# "evalset guide" lists the keys.
"""


def _run_editor(session: Session, text: str, suffix: str) -> str:
    from evalset_tui.ui.external_editor import edit_text

    with ExitStack() as stack:
        with suppress(SuspendNotSupported):
            stack.enter_context(session.app.suspend())
        try:
            return edit_text(text, suffix)
        except EvalSetError as error:
            failure = error  # raising inside `suspend` would leave the screen blank
    raise failure


def _edit_in_editor(session: Session, field: Field) -> None:
    session.document.require_writable()
    document = session.document
    text = document.state.drafts.get(field.draft_key(document), field.text)
    edited = _run_editor(session, text, ".json" if field.kind == "json" else ".md")
    other_draft_count = len(document.state.drafts.keys() - {field.draft_key(document)})
    if edited == text:
        session.say(_NOTHING_CHANGED)
        return
    problem = type_into(document, field, edited)
    if problem:
        session.open_field(field)
    elif len(document.state.drafts) < other_draft_count:
        session.say(_removed_draft_warning(session), "warning")


def _removed_draft_warning(session: Session) -> str:
    return f"A draft inside it was removed. {session.key('undo')} brings it back."


def _edit_field(session: Session) -> None:
    if session.field:
        field = session.field.current()
    else:
        assert session.row and session.row.field
        field = session.row.field()
    session.close_field()
    _edit_in_editor(session, field)


async def _edit_case(session: Session) -> None:
    from evalset._features.case_yaml.describe import case_as_yaml, unique_ids

    document, case = session.document, session.case
    assert case is not None
    document.require_writable()
    session.close_field()
    if (
        session.view is None
        or _has_whole_case_draft(session, case)
        or case.id not in unique_ids(document)
    ):
        _edit_case_as_json(session, case)
        return

    exported = case_as_yaml(case, document.read_case(case.node.value), document.context)
    text = original = _YAML_HELP + exported
    while True:
        try:
            text = _run_editor(session, text, ".yaml")
        except EvalSetError as error:
            if text == original:
                raise
            raise EvalSetError(f"{error.message} {_keep_yaml(text)}") from None
        if text == original:
            session.say(_NOTHING_CHANGED)
            return
        try:
            _apply_yaml(session, case, text, exported)
            return
        except EvalSetError as error:
            if not await _wants_another_try(session, error):
                session.say(f"Nothing was changed. {_keep_yaml(text)}", "warning")
                return


def _apply_yaml(session: Session, case: DocumentCase, text: str, exported: str) -> None:
    from evalset._features.case_yaml.apply import plan_changes

    document = session.document
    changes = plan_changes(document, text)
    shown_keys = plan_changes(document, exported).entries[case.key].keys()
    before = document.state
    with document.edit("Edit case") as transaction:
        changes.apply(transaction)
        if case.key in changes.removed:
            position = before.position(case.key) or 0
            remaining = transaction.state.cases[: position + 1]
            transaction.select(remaining[-1].key if remaining else None)

    warnings = []
    if len(document.state.drafts) < len(before.drafts):
        warnings.append(_removed_draft_warning(session))
    written_keys = changes.entries.get(case.key, shown_keys)
    left_out = [key for key in shown_keys if key not in written_keys]
    if left_out and case.key not in changes.removed:
        advice = "To clear a key, give it an empty value."
        warnings.append(f"Kept as before: {', '.join(left_out)}. {advice}")

    if warnings:
        session.say(" ".join(warnings), "warning")
    elif document.state is before:
        session.say("The case means the same as before, so nothing changed.")
    elif changes.added:
        session.say(f"Added {pluralize(len(changes.added), 'case')} at the end.", "good")


async def _wants_another_try(session: Session, error: EvalSetError) -> bool:
    options = [
        Option("Edit it again", True, key="e"),
        Option("Leave the case as it was", False, key="l"),
    ]
    body = [Paragraph(f"Line {error.line or 1}: {error.message}", "error")]
    answer = await session.ask(Choose("The YAML has a mistake", options, body))
    return answer is True


def _keep_yaml(text: str) -> str:
    """Write the user's text to a file, and return a sentence that says where it is."""
    from evalset_tui.ui.external_editor import keep_in_file

    return keep_in_file(text.encode("utf-8", "surrogatepass"), ".yaml")


def _has_whole_case_draft(session: Session, case: DocumentCase) -> bool:
    return (case.key, ()) in session.document.state.drafts


def _edit_case_as_json(session: Session, case: DocumentCase) -> None:
    """Edit a case as JSON. This is for a case that YAML cannot show, or that has no unique id."""
    field = whole_case_field(session, case)
    _edit_in_editor(session, field)
    if _has_whole_case_draft(session, case):
        session.select(case.key, path=(), tab="details")  # this row shows the draft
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
        "Edit the case as YAML in $EDITOR",
        _edit_case,
        PANES,
        available=has_case,
        words="external editor, raw, source, json, vim, notepad, vscode",
        is_edit=True,
    ),
)


FEATURE = Feature("Editing", ACTIONS)
