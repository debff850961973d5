"""Rows for a case's inputs, expected output and criteria. Each key gets one row."""

import re
from collections.abc import Callable
from functools import partial
from typing import Literal, TypeAlias

from evalset._base.text import shorten
from evalset._document.conversation_edits import EditedCase, direction
from evalset._document.fields import Field, FieldKind, member_field, path_field, side_field
from evalset._document.value_edits import Side, move_key, side_path, side_value, unify, update_side
from evalset._json.values import Json, JsonPath, without
from evalset._json.write import text_or_json
from evalset._model.case_view import CaseView
from evalset._model.evaluator_kinds import TOOL_KEYS
from evalset._model.expectations import Copies, Copy, owners_text
from evalset_tui.editing.forms import side_form, side_schema
from evalset_tui.editing.message_edits import view_of
from evalset_tui.editing.tool_criteria_rows import tool_criteria_rows
from evalset_tui.shell.rows import Row, button, field_row, heading, padded
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option

_LIKE_JSON = re.compile(r"\s*(-?\d+(\.\d+)?([eE][+-]?\d+)?|true|false|null)\s*")
# Each first value is in a tuple, because an answer of None means that the user cancelled.
_FIRST_VALUES: list[Option[tuple[Json]]] = [
    Option("Text", ("",), key="t"),
    Option("Number, list or other JSON", (None,), key="j"),
]


def _value_row(label: str, field: Field) -> Row:
    """Return a field's row. Text that looks like a number, boolean or null is in quotes."""
    row = field_row(label, field)
    return row._replace(is_json=True) if _LIKE_JSON.fullmatch(row.text) else row


def side_rows(view: CaseView, side: Side, *, is_first: bool) -> list[Row]:
    """Return the section for the inputs or for the expected output."""
    value = side_value(view, side)
    whole = side_field(view, side)
    warning_rows = differing_copies_rows(view, "output") if side == "output" else []
    if view.is_conversation and not value and not warning_rows:
        return []
    title = f"Other {whole.title}" if view.is_conversation else whole.title
    if not isinstance(value, dict):
        return [heading(title, gap=not is_first), *warning_rows, field_row("", whole)]
    add = partial(_add_member, side=side)
    form = partial(side_form, side=side)
    top = heading(title, whole.path, gap=not is_first)
    rows = [top._replace(field=lambda: whole, add=add, form=form), *warning_rows]
    for key, label in zip(value, padded(list(value)), strict=True):
        rows.append(
            _value_row(label, member_field(view, side, key))._replace(
                is_entry=not view.is_conversation,
                form=partial(form, start_at=key),
                add=add,
                delete=partial(_delete_member, side=side, key=key),
                move=partial(_move_member, side=side, key=key),
            )
        )
    noun = "an input" if side == "inputs" else "an expected value"
    add_button = button((f"+{side}",), f"Add {noun}", add)
    return [*rows, add_button._replace(is_entry=not value, form=form)]


def criteria_rows(view: CaseView) -> list[Row]:
    """Return rows for what v1 evaluators are given besides an expected output and behaviour."""
    by_evaluator: dict[str, dict[JsonPath, Json]] = {}
    for path, value in view.criteria.besides_output_and_behavior():
        evaluator = str(path[1])  # the step after the key that holds all criteria
        by_evaluator.setdefault(evaluator, {})[path] = value

    fact_ids = view.criteria.fact_ids()
    rows: list[Row] = []
    for evaluator, criteria in by_evaluator.items():
        if fact_ids and evaluator == fact_ids[0]:
            continue  # the first evaluator's key facts have a section of their own
        rows.append(Row(path=None, text=evaluator, style="tool"))
        rows += [row._replace(indent=2) for row in _criterion_rows(view, evaluator, criteria)]
    return [heading("Other criteria"), *rows] if rows else []


def _criterion_rows(view: CaseView, evaluator: str, criteria: dict[JsonPath, Json]) -> list[Row]:
    rows = []
    labels = padded([str(path[-1]) for path in criteria])
    for path, label in zip(criteria, labels, strict=True):
        key = str(path[-1])
        is_direct_member = len(path) == 3  # the criteria, an evaluator, and the key
        if key in TOOL_KEYS and is_direct_member:
            rows += tool_criteria_rows(view.raw, path, key)
        else:
            kind: FieldKind = "text" if isinstance(criteria[path], str) else "json"
            field = path_field(f"criterion {key} of {evaluator}", kind, view.raw, "v1", path)
            rows.append(_value_row(label, field))
    return rows


async def _add_member(session: Session, side: Side) -> None:
    from evalset._document.form_fields import form_fields
    from evalset_tui.ui.dialogs.ask_name import AskName

    session.document.require_writable()
    taken = side_value(view_of(session), side)
    title = "New input" if side == "inputs" else "New expected value"
    fields = form_fields(side_schema(session, view_of(session), side), {})
    known_keys = dict.fromkeys(field.path[0] for field in fields)  # in order, and each only once
    missing = [key for key in known_keys if key not in taken]

    def check(name: str) -> str | None:
        return "That name is taken." if name in taken else None

    if missing:
        key = await session.ask(AskName(title, "Its name", missing))
    else:
        key = await session.ask(Ask(title, "Its name", check=check))
    if key in missing or key in taken:
        await side_form(session, side, key)
        return
    if not key:
        return
    choice = await session.ask(Choose(f"What does {key} hold?", _FIRST_VALUES))
    if choice:
        [first_value] = choice
        _edit_side(session, title, side, key, lambda old: {**old, key: first_value})
        session.type_in_row(select_all=True)


def _delete_member(session: Session, side: Side, key: str) -> None:
    _edit_side(session, f"Delete {key}", side, None, lambda old: without(old, key))


def _move_member(session: Session, step: int, side: Side, key: str) -> None:
    title = f"Move {key} {direction(step)}"
    _edit_side(session, title, side, key, lambda old: move_key(old, key, step))


def _edit_side(
    session: Session, title: str, side: Side, focus: str | None, change: Callable[[Json], Json]
) -> None:
    view = view_of(session)
    path = None if focus is None else (*side_path(view, side), focus)
    session.apply(title, EditedCase(update_side(view, side, change), path))


Expectation: TypeAlias = Literal["response", "output", "behavior"]


def differing_copies_rows(view: CaseView, what: Expectation) -> list[Row]:
    """Return a row that warns if the evaluators' copies of an expectation differ."""
    copies: Copies = getattr(view, what)
    if not copies.differ:
        return []
    text = (
        f"Evaluators differ here: {len(copies.groups)} versions. This one is for "
        f"{owners_text(copies.shown)}. Edit this row to pick another."
    )
    return [
        Row(
            (f"+{what} copies",),
            label="≠ ",
            text=text,
            label_style="warning",
            style="warning",
            activate=partial(_pick_version, what=what),
        )
    ]


async def _pick_version(session: Session, what: Expectation) -> None:
    view = view_of(session)
    copies: Copies = getattr(view, what)
    options: list[Option[list[Copy]]] = []
    for number, group in enumerate(copies.groups, 1):
        shortcut = str(number) if number < 10 else ""
        options.append(
            Option(owners_text(group), group, key=shortcut, detail=_summary(view, what, group))
        )
    options.append(Option("Give the shown version to every evaluator", [], key="u"))
    chosen = await session.ask(Choose("Which version?", options))
    if chosen:
        session.document.selection = session.document.selection._replace(owner=chosen[0].owner)
    elif chosen is not None:  # the empty list of the last option
        session.apply("Use one version for all", EditedCase(unify(view, copies), focus=None))


def _summary(view: CaseView, what: Expectation, group: list[Copy]) -> str:
    value = group[0].value
    if what == "response":
        turns = view._replace(owner=group[0].owner).reread(view.raw).expected
        value = turns[-1].message.text if turns else ""
    return shorten(text_or_json(value), 36)
