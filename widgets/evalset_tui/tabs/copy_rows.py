"""When a case's evaluators expect different things: saying so, and picking one."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal, TypeAlias

from evalset._base.text import shorten
from evalset._document.conversation_edits import Edited
from evalset._document.value_edits import unify
from evalset._formats.case_view import CaseView
from evalset._formats.copies import Copies, Copy, owners_text
from evalset._json.write import text_or_json
from evalset_tui.dialogs.choose import Choose, Option
from evalset_tui.tabs.message_changes import view_of
from evalset_tui.tabs.rows import Row

if TYPE_CHECKING:
    from evalset_tui.editor import Editor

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


async def _pick(ui: Editor, what: Expectation) -> None:
    view = view_of(ui)
    copies: Copies = getattr(view, what)
    options: list[Option[list[Copy]]] = [
        Option(owners_text(group), group, str(number)[:1] * (number < 10), _gist(view, what, group))
        for number, group in enumerate(copies.groups, 1)
    ]
    options.append(Option("Give the shown version to every evaluator", [], "u"))
    chosen = await ui.host.ask(Choose("Which version?", options))
    if chosen:
        ui.document.selection = ui.document.selection._replace(owner=chosen[0].owner)
    elif chosen is not None:
        ui.apply("Use one version for all", Edited(unify(view, copies), None))


def _gist(view: CaseView, what: Expectation, group: list[Copy]) -> str:
    value = group[0].value
    if what == "response":
        turns = view._replace(owner=group[0].owner).reread(view.raw).expected
        value = turns[-1].message.text if turns else ""
    return shorten(text_or_json(value), 36)
