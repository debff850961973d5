"""Opens forms for a tool's arguments, a case's inputs and its expected output."""

from functools import partial

from evalset._base.errors import EvalSetError
from evalset._base.text import capitalize_first
from evalset._document.fields import Field, part_field, side_field, type_into
from evalset._document.value_edits import Side
from evalset._json.values import JsonObject
from evalset._json.write import write
from evalset._model.case_view import CaseView, Turn
from evalset._model.keys import RESPONSE_KEY
from evalset._model.messages import Part
from evalset_tui.shell.actions import FIELD, OUTLINE, Action
from evalset_tui.shell.session import Actions, Session


async def fill_in(
    session: Session,
    field: Field,
    schema: JsonObject | None,
    start_at: str | None = None,
    *,
    about: str = "",
) -> bool:
    """Edit a JSON field in a form. As in the field itself, each key goes into the document.

    Return True if the form was filled in to its end.
    """
    from evalset_tui.editing.form_dialog import Form

    session.document.require_writable()
    document = session.document
    undo_group = object()  # It joins all the keys into one undo step.
    text = field.text
    if _contains_draft(session, field):
        discard_key = session.key("discard_draft")
        raise EvalSetError(f"Correct the draft first, or discard it with {discard_key}.")
    if not isinstance(field.value, dict | None):
        raise EvalSetError(f"A form needs an object. {session.key('edit')} edits this as it is.")
    session.close_field()

    def store_change(value: JsonObject, unfinished: str | None) -> None:
        nonlocal field, text
        if not document.continues(undo_group):
            # A new undo step begins, for example after a save. It starts from the current value.
            field = field.with_text(text)
        text = write(value)
        type_into(document, field, text, undo_group, unfinished=unfinished)
        session.refresh()

    form = Form(
        capitalize_first(field.title),
        schema,
        field.value or {},
        about=about,
        start_at=start_at,
        on_change=store_change,
        on_save=partial(session.run_action, "save"),
    )
    await session.ask(form)
    return form.was_completed


def _contains_draft(session: Session, field: Field) -> bool:
    """Return whether the field, or a value inside it, has a draft."""
    case_key, path = field.draft_key(session.document)
    for draft_case, draft_path in session.document.state.drafts:
        if draft_case == case_key and draft_path[: len(path)] == path:
            return True
    return False


async def arguments_form(session: Session, turn: Turn, number: int, about: str = "") -> bool:
    """Edit a call's arguments. Return True if the form was filled in to its end."""
    schema = session.catalog().arguments_schema(turn.message.calls[number].name)
    field = part_field(turn, Part("arguments", number))
    session.select_in_case(field.path)
    return await fill_in(session, field, schema, about=about)


def side_schema(session: Session, view: CaseView, side: Side) -> JsonObject | None:
    """Return the schema of the inputs or the output. A chat's messages are left out."""
    hidden_key = ""
    if view.is_conversation:
        hidden_key = "messages" if side == "inputs" else RESPONSE_KEY
    return session.catalog().side_schema(side, hidden_key=hidden_key)


async def side_form(session: Session, side: Side, start_at: str | None = None) -> None:
    """Edit the inputs or the expected output in a form."""
    view = session.view
    if view is not None:
        await fill_in(session, side_field(view, side), side_schema(session, view, side), start_at)


async def fill_in_new_case(session: Session) -> None:
    """Ask for the inputs and then the expected output, but only if their fields are known."""
    from evalset._document.form_fields import form_fields

    for side in ("inputs", "output"):
        view = session.view
        if view is None:
            return
        schema = side_schema(session, view, side)
        if not form_fields(schema, {}):
            return
        was_completed = await fill_in(session, side_field(view, side), schema)
        if not was_completed:
            return


def _has_form(session: Session) -> bool:
    row = session.row
    if row is None:
        return False
    if session.field and session.field.field.path != row.path:
        return False  # the field is not this row's: the case is being renamed
    is_call = row.part is not None and row.part.kind in ("call", "arguments")
    return is_call or row.form is not None


async def _open_form(session: Session) -> None:
    row = session.row
    assert row is not None
    if row.turn and row.part:
        await arguments_form(session, row.turn, row.part.number)
    elif row.form:
        pending = row.form(session)
        if pending:
            await pending


ACTIONS: Actions = (
    Action(
        "form",
        "f9",
        "Edit in a form, or go from the form to JSON",
        _open_form,
        OUTLINE | FIELD,
        hint="Form",
        available=_has_form,
        words="arguments, schema",
        is_edit=True,
    ),
    Action(
        "inputs_form",
        "",
        "Fill in the inputs",
        partial(side_form, side="inputs"),
        available=lambda session: session.view,
        words="form, arguments",
        is_edit=True,
    ),
    Action(
        "output_form",
        "",
        "Fill in the expected output",
        partial(side_form, side="output"),
        available=lambda session: session.view,
        words="form",
        is_edit=True,
    ),
)
