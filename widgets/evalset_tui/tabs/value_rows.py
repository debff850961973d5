"""Rows for inputs, expected output and criteria: one for each key."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from evalset._document.conversation_edits import Edited
from evalset._document.fields import Field, member_field, path_field, side_field
from evalset._document.value_edits import Side, move_key, side_path, side_value, update_side
from evalset._formats.case_view import CaseView
from evalset._formats.evaluators import LEGACY_CRITERIA
from evalset._formats.keys import both_spellings, spelled
from evalset._json.values import Json, without
from evalset_tui.commands.forms import side_form, side_schema
from evalset_tui.dialogs.ask import Ask
from evalset_tui.dialogs.choose import Choose, Option
from evalset_tui.tabs.copy_rows import copy_rows
from evalset_tui.tabs.message_changes import view_of
from evalset_tui.tabs.rows import Row, button, field_row, heading, padded

if TYPE_CHECKING:
    from evalset_tui.editor import Editor

_SHOWN_ELSEWHERE = both_spellings(*LEGACY_CRITERIA)
_LIKE_JSON = re.compile(r"\s*(-?\d+(\.\d+)?([eE][+-]?\d+)?|true|false|null)\s*")
_KINDS: list[Option[tuple[Json]]] = [
    Option("Text", ("",), "t"),
    Option("Number, list or other JSON", (None,), "j"),
]


def _value_row(label: str, field: Field) -> Row:
    """Text that would pass for a number or a word of JSON is shown in its quotes."""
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
    key = spelled(view.raw, "evaluationCriterias")
    by_evaluator = view.raw.get(key) if view.format == "v1" else None
    rows: list[Row] = []
    for evaluator, criteria in by_evaluator.items() if isinstance(by_evaluator, dict) else ():
        names = (
            [n for n in criteria if n not in _SHOWN_ELSEWHERE] if isinstance(criteria, dict) else []
        )
        if names:
            rows.append(Row(None, text=evaluator, ink="tool"))
        for name, label in zip(names, padded(names), strict=True):
            field = path_field(
                f"criterion {name} of {evaluator}",
                "text" if isinstance(criteria[name], str) else "json",
                view.raw,
                "v1",
                (key, evaluator, name),
            )
            rows.append(_value_row(label, field)._replace(indent=2))
    return [heading("Other criteria"), *rows] if rows else []


async def _add_member(ui: Editor, side: Side) -> None:
    from evalset._features.agent.slots import slots_of
    from evalset_tui.dialogs.ask_name import AskName

    ui.require_writable()
    taken = side_value(view_of(ui), side)
    title = "New input" if side == "inputs" else "New expected value"
    slots = slots_of(side_schema(ui, view_of(ui), side), {})
    missing = list({slot.path[0]: None for slot in slots if slot.path[0] not in taken})

    def check(name: str) -> str | None:
        return "That name is taken." if name in taken else None

    key = await ui.host.ask(
        AskName(title, "Its name", missing) if missing else Ask(title, "Its name", check=check)
    )
    if key in missing or key in taken:
        await side_form(ui, side, key)
    elif key and (kind := await ui.host.ask(Choose(f"What does {key} hold?", _KINDS))):
        _change(ui, title, side, key, lambda old: {**old, key: kind[0]})
        ui.type_in_row(select_all=True)


def _delete_member(ui: Editor, side: Side, key: str) -> None:
    _change(ui, f"Delete {key}", side, None, lambda old: without(old, key))


def _move_member(ui: Editor, step: int, side: Side, key: str) -> None:
    _change(ui, f"Move {key}", side, key, lambda old: move_key(old, key, step))


def _change(
    ui: Editor, title: str, side: Side, focus: str | None, change: Callable[[Json], Json]
) -> None:
    view = view_of(ui)
    path = None if focus is None else (*side_path(view, side), focus)
    ui.apply(title, Edited(update_side(view, side, change), path))
