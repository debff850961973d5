"""The rows for the selected case's criteria."""

from functools import partial

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._document.conversation_edits import EditedCase
from evalset._document.fields import Field, FieldKind, require_object
from evalset._json.values import Json, JsonObject, JsonPath, get_at, remove_at, set_at
from evalset._model import criteria_edits
from evalset._model.case_facts import readable_facts
from evalset._model.case_view import CaseView
from evalset._model.criteria import CaseCriteria
from evalset._model.evaluator_kinds import CRITERIA, TOOL_KEYS
from evalset._model.evaluators import Evaluator
from evalset._model.expectations import stored_copies
from evalset._model.keys import (
    BEHAVIOR,
    LEGACY_CRITERIA,
    OUTPUT,
    RESPONSE_KEY,
    actual_key,
    get_field,
)
from evalset._model.messages import Part
from evalset._model.tool_criteria import derived_key
from evalset_tui.editing.forms import fill_in, side_schema
from evalset_tui.editing.message_edits import view_of
from evalset_tui.editing.path_rows import case_field, case_of
from evalset_tui.editing.tool_criteria_rows import add_tool_button, tool_criteria_rows
from evalset_tui.features.evaluators.derive import derive_criteria
from evalset_tui.features.evaluators.fact_rows import fact_rows
from evalset_tui.features.evaluators.fact_state import facts_evaluator_id
from evalset_tui.features.evaluators.set_edits import criteria_row_path
from evalset_tui.shell.rows import FIRST_TAB, Row, button, field_row, message_row
from evalset_tui.shell.session import Handler, Session
from evalset_tui.ui.dialogs.choose import Choose, Option

_LABEL_WIDTH = 11


def case_rows(session: Session, ids: list[str]) -> list[Row]:
    """Make the rows of the selected case's criteria, for the evaluators with these ids."""
    view = session.view
    evaluators = session.document.evaluators
    if not session.document.traits.has_criteria:
        text = (
            "In a legacy set every evaluator gets the case's expected response or output, and its "
            "expected behaviour. Criteria for each evaluator need a v1 set."
        )
        return [message_row(text)]
    if view is None or not view.criteria.is_readable:
        text = "This case's criteria cannot be read. Fix its JSON in Details."
        return [message_row(text, "error")]
    rows = []
    for evaluator_id in ids:
        rows.append(_title_row(view, evaluator_id, evaluators.get(evaluator_id)))
        for row in _evaluator_rows(session, view, evaluator_id):
            rows.append(row._replace(indent=row.indent + 2))
    if view.expected and any(derived_key(evaluators.get(each)) for each in ids):
        text = "Derive tool-call criteria from the response"
        rows.append(button(("+derive",), text, derive_criteria))
    return rows


def _title_row(view: CaseView, evaluator_id: str, evaluator: Evaluator | None) -> Row:
    can_skip = evaluator_id in view.criteria.entries
    return Row(
        criteria_row_path(evaluator_id),
        text=evaluator.name if evaluator else evaluator_id,
        style="strong",
        activate=partial(_show_menu, evaluator_id=evaluator_id),
        delete=partial(_skip, evaluator_id=evaluator_id) if can_skip else None,
        hints=(("edit", "Options"), ("delete", "Skip")),
    )


def _evaluator_rows(session: Session, view: CaseView, evaluator_id: str) -> list[Row]:
    """Make the rows under an evaluator's title."""
    document = session.document
    path = view.criteria.path(evaluator_id)
    if (document.selection.case, path) in document.state.drafts:
        return [field_row("", _all_criteria_field(view.raw, evaluator_id))]
    if evaluator_id not in view.criteria.entries:
        text = "Skipped. Edit this row to add criteria."
        add = partial(_add_criteria, evaluator_id=evaluator_id)
        return [Row(path, text=text, style="muted", activate=add)]

    entry = get_at(view.raw, path)
    if evaluator_id == facts_evaluator_id(session) and readable_facts(entry) is not None:
        return fact_rows(session, evaluator_id)
    evaluator = document.evaluators.get(evaluator_id)
    keys = evaluator.criteria_keys if evaluator else None
    if entry is None or (entry == {} and keys):
        return [_no_criteria_row(view, evaluator_id, evaluator)]
    if not keys or evaluator is None or not isinstance(entry, dict):
        whole = _all_criteria_field(view.raw, evaluator_id)
        return [field_row("", whole)._replace(form=partial(_form_without_schema, field=whole))]

    rows = []
    for key in keys:
        # A legacy evaluator requires both keys but reads one. Show the other only if it is missing.
        is_unread = keys == LEGACY_CRITERIA and key != evaluator.criterion_key
        if not is_unread or get_field(entry, key) is None:
            rows += _key_rows(view, evaluator, key)
    return rows


def _no_criteria_row(view: CaseView, evaluator_id: str, evaluator: Evaluator | None) -> Row:
    """Say what the evaluator uses, since the case gives it no criteria of its own."""
    keys = evaluator.criteria_keys if evaluator else None
    can_use_case_output = keys is None or keys == (OUTPUT,)
    if can_use_case_output and get_field(view.raw, OUTPUT) is not None:
        text, style = "Uses what the case itself expects.", "muted"
    elif evaluator is None or evaluator.default_criteria:
        text, style = "Uses the evaluator's default criteria.", "muted"
    else:
        text, style = "✗ It has nothing to compare with, so the case fails.", "error"
    add = partial(_add_criteria, evaluator_id=evaluator_id, allows_default=False)
    return Row(view.criteria.path(evaluator_id), text=text, style=style, activate=add)


def _key_rows(view: CaseView, evaluator: Evaluator, key: str) -> list[Row]:
    """Make the rows for one key of an evaluator's criteria."""
    case = view.raw
    path = view.criteria.path(evaluator.id, key)
    value = get_at(case, path)
    if key in TOOL_KEYS:
        return [*tool_criteria_rows(case, path, key), *add_tool_button(case, path, key)]
    criterion = CRITERIA[key]
    label = criterion.label.ljust(_LABEL_WIDTH)
    title = f"{criterion.label} for {evaluator.name}"
    if key != OUTPUT and not criterion.is_text:
        return [field_row(label, case_field(title, "json", case, path))]
    if key == OUTPUT and isinstance(value, dict) and RESPONSE_KEY in value:
        show = partial(_show_response, evaluator_id=evaluator.id)
        return [
            Row(path, label=label, text="the expected response", label_style="key", activate=show)
        ]
    if key == OUTPUT and not isinstance(value, str):
        output = case_field(title, "json", case, path, parse=_require_output)
        return [field_row(label, output)._replace(form=partial(_output_form, field=output))]

    def write(case: JsonObject, text: Json) -> Json:
        if key == BEHAVIOR and evaluator.traits.reads_behavior_from_case:
            case = set_at(case, (actual_key(case, key),), text)
        return set_at(case, path, text)

    kind: FieldKind = "line" if criterion.is_class_name else "text"
    placeholder = "(empty, which always matches)" if criterion.is_searched_for else "(empty)"
    text_field = case_field(title, kind, case, path, write=write)
    return [field_row(label, text_field, placeholder=placeholder)]


def _require_output(value: Json) -> Json:
    return value if isinstance(value, str) else require_object(value)


def _all_criteria_field(case: JsonObject, evaluator_id: str) -> Field:
    """Make the field that edits all of an evaluator's criteria as JSON."""

    def require_object_or_null(value: Json) -> Json:
        return value if value is None else require_object(value)

    path = CaseCriteria(case).path(evaluator_id)
    return case_field(
        f"criteria for {evaluator_id}", "json", case, path, parse=require_object_or_null
    )


async def _form_without_schema(session: Session, field: Field) -> None:
    await fill_in(session, field, schema=None)


async def _output_form(session: Session, field: Field) -> None:
    await fill_in(session, field, side_schema(session, view_of(session), "output"))


def _show_response(session: Session, evaluator_id: str) -> None:
    """Go to this evaluator's expected response, in the first tab."""
    evaluator_view = view_of(session)._replace(owner=evaluator_id).reread(case_of(session))
    turns = evaluator_view.expected
    path: JsonPath = turns[0].part_path(Part()) if turns else ("+expected",)
    session.select(session.document.selection.case, path, FIRST_TAB, owner=evaluator_id)


async def _show_menu(session: Session, evaluator_id: str) -> None:
    session.document.require_writable()
    entries = CaseCriteria(case_of(session)).entries
    evaluator = session.document.evaluators.get(evaluator_id)
    options: list[Option[Handler]] = []
    if evaluator_id not in entries:
        add = partial(_add_criteria, evaluator_id=evaluator_id)
        options.append(Option("Run it for this case", add, "r"))
    else:
        edit = partial(_edit_json, evaluator_id=evaluator_id)
        options.append(Option("Edit its criteria as JSON", edit, "j"))
        if entries[evaluator_id] is not None and evaluator and evaluator.default_criteria:
            use_default = partial(_use_default, evaluator_id=evaluator_id)
            options.append(Option("Use its default criteria", use_default, "u"))
        skip = partial(_skip, evaluator_id=evaluator_id)
        options.append(Option("Skip it for this case", skip, "s"))
    await session.show_menu(Choose(evaluator.name if evaluator else evaluator_id, options))


def _edit_json(session: Session, evaluator_id: str) -> None:
    session.open_field(_all_criteria_field(case_of(session), evaluator_id))


def _add_criteria(session: Session, evaluator_id: str, *, allows_default: bool = True) -> None:
    """Add the criteria that follow from the case. If none do, add some for the user to edit."""
    view = view_of(session)
    evaluator = session.document.evaluators.get(evaluator_id)
    implied = None
    if evaluator:
        implied = criteria_edits.implied_criteria(view.raw, evaluator, session.document.context)
    if implied and implied.value is None and not allows_default:
        implied = None  # A null value stands for the default.

    value = implied.value if implied else _starting_criteria(view, evaluator)
    case = set_at(view.raw, view.criteria.path(evaluator_id), value)
    session.apply("Add criteria", EditedCase(case, criteria_row_path(evaluator_id)))
    session.select_row(_next_selectable_row(session))
    if not implied:
        session.type_in_row(select_all=True)


def _starting_criteria(view: CaseView, evaluator: Evaluator | None) -> Json:
    if evaluator and evaluator.default_criteria and get_field(view.raw, OUTPUT) is None:
        return evaluator.default_criteria
    return criteria_edits.blank_criteria(view, evaluator)


def _next_selectable_row(session: Session) -> int | None:
    for index in range((session.cursor or 0) + 1, len(session.rows)):
        if session.rows[index].path is not None:
            return index
    return None


async def _skip(session: Session, evaluator_id: str) -> None:
    session.document.require_writable()
    case = case_of(session)
    edited = criteria_edits.without_criteria(case, evaluator_id, session.document.context)
    if edited is None:
        if not await _confirm_deletion(session):
            return
        edited = remove_at(case, CaseCriteria(case).path(evaluator_id))
    session.apply("Skip evaluator", EditedCase(edited, criteria_row_path(evaluator_id)))


async def _use_default(session: Session, evaluator_id: str) -> None:
    document = session.document
    document.require_writable()
    case = case_of(session)
    path = CaseCriteria(case).path(evaluator_id)
    edited = criteria_edits.without_criteria(case, evaluator_id, document.context)
    copies = stored_copies(case, document.format, OUTPUT)
    has_output = any(copy.owner == evaluator_id for copy in copies)
    if has_output and get_field(case, OUTPUT) is not None:
        raise EvalSetError("The case's own expected output overrides the evaluator's default.")

    # An output that was moved to the case would override the default, so it cannot be kept there.
    if edited is None or (has_output and get_field(edited, OUTPUT) is not None):
        if not await _confirm_deletion(session):
            return
        edited = remove_at(case, path)
    edited = set_at(edited, path, None)
    session.apply("Use default criteria", EditedCase(edited, criteria_row_path(evaluator_id)))


async def _confirm_deletion(session: Session) -> bool:
    body = [Paragraph("These criteria are not stored anywhere else in this case.")]
    options = [Option("Keep them", False, "k"), Option("Delete them", True, "d")]
    is_confirmed = await session.ask(Choose("Delete its criteria?", options, body))
    return bool(is_confirmed)
