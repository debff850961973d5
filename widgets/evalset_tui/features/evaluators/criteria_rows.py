"""The rows for the selected case's criteria."""

from functools import partial

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._document.conversation_edits import Edited
from evalset._document.fields import Field, Kind, require_object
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
from evalset_tui.features.evaluators.fact_state import facts_id
from evalset_tui.shell.rows import FIRST_TAB, Row, button, field_row, message_row
from evalset_tui.shell.session import Handler, Session
from evalset_tui.ui.dialogs.choose import Choose, Option

_LABEL_WIDTH = 11


def case_rows(session: Session, ids: list[str]) -> list[Row]:
    view, known = session.view, session.document.evaluators
    if not session.document.traits.has_criteria:
        text = (
            "In a legacy set every evaluator gets the case's expected response or output, and its "
            "expected behaviour. Criteria for each evaluator need a v1 set."
        )
        return [message_row(text)]
    if view is None or not view.criteria.is_readable:
        text = "This case's criteria cannot be read. Fix its JSON in Details."
        return [message_row(text, "error")]
    rows, drafts = [], session.document.state.drafts
    for each in ids:
        name = known[each].name if each in known else each
        skip = partial(_skip, id=each) if each in view.criteria.entries else None
        menu = partial(_menu, id=each)
        row = Row(("+criteria", each), "", name, style="strong", activate=menu, delete=skip)
        rows.append(row._replace(hints=(("edit", "Options"), ("delete", "Skip"))))
        if (session.document.selection.case, view.criteria.path(each)) in drafts:
            inner = [field_row("", _whole_field(view.raw, each))]
        elif each == facts_id(session) and readable_facts(view.criteria.entries[each]) is not None:
            inner = fact_rows(session, each)
        else:
            inner = _rows(view, each, known.get(each))
        rows += [row._replace(indent=row.indent + 2) for row in inner]
    if view.expected and any(derived_key(known.get(each)) for each in ids):
        text = "Derive tool-call criteria from the response"
        rows.append(button(("+derive",), text, derive_criteria))
    return rows


def _rows(view: CaseView, id: str, evaluator: Evaluator | None) -> list[Row]:
    case, path, add = view.raw, view.criteria.path(id), partial(_add_criteria, id=id)
    if id not in view.criteria.entries:
        text = "Skipped. Edit this row to add criteria."
        return [Row(path, text=text, style="muted", activate=add)]
    entry, keys = get_at(case, path), evaluator and evaluator.criteria_keys
    if entry in (None, {}) and (entry is None or keys):
        text, style = "✗ It has nothing to compare with, so the case fails.", "error"
        if keys in (None, (OUTPUT,)) and get_field(case, OUTPUT) is not None:
            text, style = "Uses what the case itself expects.", "muted"
        elif evaluator is None or evaluator.default_criteria:
            text, style = "Uses the evaluator's default criteria.", "muted"
        return [Row(path, text=text, style=style, activate=partial(add, own=True))]
    if not keys or evaluator is None or not isinstance(entry, dict):
        whole = _whole_field(case, id)
        return [field_row("", whole)._replace(form=partial(_free_form, field=whole))]
    if keys == LEGACY_CRITERIA:  # it requires both, but reads only one
        keys = tuple(key for key in keys if key == evaluator.reads or get_field(entry, key) is None)
    return [row for key in keys for row in _key_rows(view, evaluator, key)]


def _key_rows(view: CaseView, evaluator: Evaluator, key: str) -> list[Row]:
    case = view.raw
    path = view.criteria.path(evaluator.id, key)
    value = get_at(case, path)
    if key in TOOL_KEYS:
        return [*tool_criteria_rows(case, path, key), *add_tool_button(case, path, key)]
    name = CRITERIA[key].label
    label, title = name.ljust(_LABEL_WIDTH), f"{name} for {evaluator.name}"
    if key != OUTPUT and not CRITERIA[key].is_text:
        return [field_row(label, case_field(title, "json", case, path))]
    if key == OUTPUT and isinstance(value, dict) and RESPONSE_KEY in value:
        show = partial(_show_response, id=evaluator.id)
        return [Row(path, label, "the expected response", "key", activate=show)]
    if key == OUTPUT and not isinstance(value, str):
        output = case_field(title, "json", case, path, read=_require_output)
        return [field_row(label, output)._replace(form=partial(_output_form, field=output))]

    def write(case: JsonObject, text: Json) -> Json:
        if key == BEHAVIOR and evaluator.traits.reads_behavior_from_case:
            case = set_at(case, (actual_key(case, key),), text)
        return set_at(case, path, text)

    kind: Kind = "line" if CRITERIA[key].is_class_name else "text"
    placeholder = "(empty, which always matches)" if CRITERIA[key].is_searched_for else "(empty)"
    text_field = case_field(title, kind, case, path, write=write)
    return [field_row(label, text_field, placeholder=placeholder)]


def _require_output(value: Json) -> Json:
    return value if isinstance(value, str) else require_object(value)


def _whole_field(case: JsonObject, id: str) -> Field:
    def read(value: Json) -> Json:
        return value if value is None else require_object(value)

    return case_field(f"criteria for {id}", "json", case, CaseCriteria(case).path(id), read=read)


async def _free_form(session: Session, field: Field) -> None:
    await fill_in(session, field, schema=None)


async def _output_form(session: Session, field: Field) -> None:
    await fill_in(session, field, side_schema(session, view_of(session), "output"))


def _show_response(session: Session, id: str) -> None:
    turns = view_of(session)._replace(owner=id).reread(case_of(session)).expected
    path: JsonPath = turns[0].part_path(Part()) if turns else ("+expected",)
    session.select(session.document.selection.case, path, FIRST_TAB, owner=id)


async def _menu(session: Session, id: str) -> None:
    session.document.require_writable()
    entries, evaluator = CaseCriteria(case_of(session)).entries, session.document.evaluators.get(id)
    options: list[Option[Handler]] = []
    if id not in entries:
        options.append(Option("Run it for this case", partial(_add_criteria, id=id), "r"))
    else:
        options.append(Option("Edit its criteria as JSON", partial(_edit_json, id=id), "j"))
        if entries[id] is not None and evaluator and evaluator.default_criteria:
            default = partial(_skip, id=id, use_default=True)
            options.append(Option("Use its default criteria", default, "u"))
        options.append(Option("Skip it for this case", partial(_skip, id=id), "s"))
    await session.show_menu(Choose(evaluator.name if evaluator else id, options))


def _edit_json(session: Session, id: str) -> None:
    session.open_field(_whole_field(case_of(session), id))


def _add_criteria(session: Session, id: str, *, own: bool = False) -> None:
    """Add the criteria that the case implies, or else blank ones. `own` rules out the default."""
    view, evaluator = view_of(session), session.document.evaluators.get(id)
    context = session.document.context
    implied = evaluator and criteria_edits.implied_criteria(view.raw, evaluator, context)
    if implied and (implied.value is not None or not own):
        value, needs_typing = implied.value, False
    else:
        default = evaluator and get_field(view.raw, OUTPUT) is None and evaluator.default_criteria
        value, needs_typing = default or criteria_edits.blank_criteria(view, evaluator), True
    path = view.criteria.path(id)
    session.apply("Add criteria", Edited(set_at(view.raw, path, value), ("+criteria", id)))
    below = range((session.cursor or 0) + 1, len(session.rows))
    session.select_row(next((at for at in below if session.rows[at].path is not None), None))
    if needs_typing:
        session.type_in_row(select_all=True)


async def _skip(session: Session, id: str, *, use_default: bool = False) -> None:
    session.document.require_writable()
    case = case_of(session)
    path = CaseCriteria(case).path(id)
    rest = criteria_edits.without_criteria(case, id, session.document.context)
    takes_output = use_default and any(c.owner == id for c in stored_copies(case, "v1", OUTPUT))
    if takes_output and get_field(case, OUTPUT) is not None:
        raise EvalSetError("The case's own expected output overrides the evaluator's default.")
    if rest is None or (takes_output and get_field(rest, OUTPUT) is not None):
        body = [Paragraph("These criteria are not stored anywhere else in this case.")]
        options = [Option("Keep them", False, "k"), Option("Delete them", True, "d")]
        if not await session.ask(Choose("Delete its criteria?", options, body)):
            return
        rest = remove_at(case, path)
    if use_default:
        session.apply("Use default criteria", Edited(set_at(rest, path, None), ("+criteria", id)))
    else:
        session.apply("Skip evaluator", Edited(rest, ("+criteria", id)))
