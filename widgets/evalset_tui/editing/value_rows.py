"""Rows for inputs, expected output and criteria: one for each key."""

import re
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Literal, TypeAlias

from evalset._base.text import shorten
from evalset._document.conversation_edits import Edited, direction
from evalset._document.fields import Field, Kind, member_field, path_field, side_field
from evalset._document.value_edits import Side, move_key, side_path, side_value, unify, update_side
from evalset._json.values import Json, without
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
_KINDS: list[Option[tuple[Json]]] = [
    Option("Text", ("",), "t"),
    Option("Number, list or other JSON", (None,), "j"),
]


def _value_row(label: str, field: Field) -> Row:
    """Text that looks like a JSON number, boolean or null is shown in quotes."""
    row = field_row(label, field)
    return row._replace(is_json=True) if _LIKE_JSON.fullmatch(row.text) else row


def side_rows(view: CaseView, side: Side, *, is_first: bool) -> list[Row]:
    value, whole = side_value(view, side), side_field(view, side)
    differ = copy_rows(view, "output") if side == "output" else []
    if view.is_conversation and not value and not differ:
        return []
    title = f"Other {whole.title}" if view.is_conversation else whole.title
    if not isinstance(value, dict):
        return [heading(title, gap=not is_first), *differ, field_row("", whole)]
    add = partial(_add_member, side=side)
    form = partial(side_form, side=side)
    top = heading(title, whole.path, gap=not is_first)
    rows = [top._replace(field=lambda: whole, add=add, form=form), *differ]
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
    adder = button((f"+{side}",), f"Add {noun}", add)
    return [*rows, adder._replace(is_entry=not value, form=form)]


def criteria_rows(view: CaseView) -> list[Row]:
    """What v1 evaluators are given besides an expected output and behaviour."""
    rows: list[Row] = []
    for evaluator, group in groupby(view.criteria.others(), lambda each: str(each[0][1])):
        if evaluator in view.criteria.fact_ids()[:1]:
            continue  # they have a section of their own
        rows.append(Row(None, text=evaluator, style="tool"))
        own = dict(group)
        for path, label in zip(own, padded([str(path[-1]) for path in own]), strict=True):
            if path[-1] in TOOL_KEYS and len(path) == 3:
                calls = tool_criteria_rows(view.raw, path, str(path[-1]))
                rows += [row._replace(indent=2) for row in calls]
                continue
            kind: Kind = "text" if isinstance(own[path], str) else "json"
            field = path_field(f"criterion {path[-1]} of {evaluator}", kind, view.raw, "v1", path)
            rows.append(_value_row(label, field)._replace(indent=2))
    return [heading("Other criteria"), *rows] if rows else []


async def _add_member(session: Session, side: Side) -> None:
    from evalset._document.form_fields import form_fields
    from evalset_tui.ui.dialogs.ask_name import AskName

    session.document.require_writable()
    taken = side_value(view_of(session), side)
    title = "New input" if side == "inputs" else "New expected value"
    fields = form_fields(side_schema(session, view_of(session), side), {})
    missing = list({field.path[0]: None for field in fields if field.path[0] not in taken})

    def check(name: str) -> str | None:
        return "That name is taken." if name in taken else None

    key = await session.ask(
        AskName(title, "Its name", missing) if missing else Ask(title, "Its name", check=check)
    )
    if key in missing or key in taken:
        await side_form(session, side, key)
    elif key and (kind := await session.ask(Choose(f"What does {key} hold?", _KINDS))):
        _change(session, title, side, key, lambda old: {**old, key: kind[0]})
        session.type_in_row(select_all=True)


def _delete_member(session: Session, side: Side, key: str) -> None:
    _change(session, f"Delete {key}", side, None, lambda old: without(old, key))


def _move_member(session: Session, step: int, side: Side, key: str) -> None:
    _change(
        session, f"Move {key} {direction(step)}", side, key, lambda old: move_key(old, key, step)
    )


def _change(
    session: Session, title: str, side: Side, focus: str | None, change: Callable[[Json], Json]
) -> None:
    view = view_of(session)
    path = None if focus is None else (*side_path(view, side), focus)
    session.apply(title, Edited(update_side(view, side, change), path))


Expectation: TypeAlias = Literal["response", "output", "behavior"]


def copy_rows(view: CaseView, what: Expectation) -> list[Row]:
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
            "≠ ",
            text,
            "warning",
            "warning",
            activate=partial(_pick, what=what),
        )
    ]


async def _pick(session: Session, what: Expectation) -> None:
    view = view_of(session)
    copies: Copies = getattr(view, what)
    options: list[Option[list[Copy]]] = [
        Option(
            owners_text(group),
            group,
            str(number) if number < 10 else "",
            _summary(view, what, group),
        )
        for number, group in enumerate(copies.groups, 1)
    ]
    options.append(Option("Give the shown version to every evaluator", [], "u"))
    chosen = await session.ask(Choose("Which version?", options))
    if chosen:
        session.document.selection = session.document.selection._replace(owner=chosen[0].owner)
    elif chosen is not None:
        session.apply("Use one version for all", Edited(unify(view, copies), None))


def _summary(view: CaseView, what: Expectation, group: list[Copy]) -> str:
    value = group[0].value
    if what == "response":
        turns = view._replace(owner=group[0].owner).reread(view.raw).expected
        value = turns[-1].message.text if turns else ""
    return shorten(text_or_json(value), 36)
