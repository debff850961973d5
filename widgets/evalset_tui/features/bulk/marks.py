"""Marking several cases, and deleting them or taking them to another set."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from evalset._base.text import pluralize
from evalset._document.discovery import open_sets
from evalset._document.document import Document
from evalset._document.state import Case
from evalset_tui.shell.actions import CASES, PANES, Action, Handler, has_case
from evalset_tui.shell.jobs import patiently, require_state
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.confirmations import choose_format, confirm_losses
from evalset_tui.ui.dialogs.paragraphs import Paragraph
from evalset_tui.ui.dialogs.paths import PathSuggester, check_file_path, parse_path

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen

_SEARCH_SECONDS = 2.0  # a set that is not found by then can be typed


def _mark(ui: EditorScreen) -> None:
    assert ui.case is not None
    ui.marked ^= {ui.case.key}
    ui.cases.lines.action_step(1)


def _mark_all(ui: EditorScreen) -> None:
    matches = ui.cases.lines.matches
    listed = {case.key for case in ui.document.cases} if matches is None else set(matches)
    ui.marked = ui.marked - listed if listed <= ui.marked else ui.marked | listed


def _unmark(ui: EditorScreen) -> None:
    ui.marked.clear()


def _described(cases: Sequence[Case]) -> str:
    return f'"{cases[0].label}"' if len(cases) == 1 else pluralize(len(cases), "case")


def delete_chosen(ui: EditorScreen) -> None:
    cases = ui.chosen_cases
    _remove(ui, "Delete case" if len(cases) == 1 else "Delete cases", cases)
    them = "it" if len(cases) == 1 else "them"
    ui.say(f"Deleted {_described(cases)}. {ui.key('undo')} brings {them} back.")


def _remove(ui: EditorScreen, title: str, cases: Sequence[Case]) -> None:
    state, gone = ui.document.state, {case.key for case in cases}
    at = state.position(ui.document.selection.case) or 0
    nearest = (*state.cases[at:], *reversed(state.cases[:at]))
    with ui.edit(title) as transaction:
        transaction.remove(*gone)
        if transaction.selection.case in gone:
            transaction.select(next((case.key for case in nearest if case.key not in gone), None))


async def _transfer(ui: EditorScreen, verb: str) -> None:
    from evalset._features.bulk.transfer import plan_transfer

    ui.require_writable()
    source, state, cases = ui.document, ui.document.state, ui.chosen_cases
    title = f"{verb} {_described(cases)}"
    if (target := await _ask_target(ui, title)) is None:
        return
    transfer = await patiently(ui, lambda: plan_transfer(source, cases, target))
    amount = pluralize(len(transfer.losses), "loss", "losses")
    if transfer.losses and not await ui.host.ask(
        confirm_losses(f"{amount}: {title}", transfer.losses)
    ):
        return
    require_state(ui, state)
    await patiently(ui, transfer.write)  # first, so that a failure leaves them here
    done = f"{_described(cases)} to {transfer.path.name} ({target.format}), and saved that."
    if transfer.renamed:
        done += f" {pluralize(transfer.renamed, 'name')} had to be numbered."
    if verb == "Copy" or source.state is not state:
        ui.say(f"Copied {done}", "good")
        return
    _remove(ui, "Move to another set", cases)
    ui.say(f"Moved {done} {ui.key('undo')} restores this set only.", "good")


async def _ask_target(ui: EditorScreen, title: str) -> Document | None:
    from evalset._features.bulk.transfer import new_target

    source = ui.document
    options = await patiently(ui, partial(_sets_nearby, source))
    options.append(Option("Type a path, to a set or a new file…", ""))
    chosen = await ui.host.ask(Choose(f"{title} to", options, filter_hint="type to filter"))
    if chosen == "":
        folder = str(source.path.absolute().parent) + os.sep if source.path else ""
        question = Ask(
            f"{title} to", "Path", folder, check=check_file_path, suggester=PathSuggester()
        )
        chosen = await ui.host.ask(question)
    if chosen is None:
        return None
    if os.path.exists(path := parse_path(chosen)):
        return await patiently(ui, partial(Document.open, path))
    format = await ui.host.ask(choose_format(f"{path.name} is new: which format?", source.format))
    return new_target(source, path, format) if format else None


def _sets_nearby(source: Document) -> list[Option[str]]:

    folder = source.workspace.root()
    deadline = time.monotonic() + _SEARCH_SECONDS
    return [
        Option(
            os.path.relpath(path, folder),
            str(path),
            detail=f"{found.format} · {pluralize(len(found.cases), 'case')}",
            is_path=True,
        )
        for path, found, _ in open_sets(
            source.workspace.set_files(lambda: time.monotonic() > deadline)
        )
        if found and not (source.on_disk and source.on_disk.is_at(path))
    ]


_copy, _move = partial(_transfer, verb="Copy"), partial(_transfer, verb="Move")


async def _menu(ui: EditorScreen) -> None:
    options: list[Option[Handler]] = [
        Option("Copy to another set…", _copy, "c"),
        Option("Move to another set…", _move, "m"),
        Option("Delete", delete_chosen, "d"),
    ]
    if ui.marked:
        options.append(Option("Unmark all", _unmark, "u"))
        title, body = pluralize(len(ui.marked), "marked case"), []
    else:
        title = _described(ui.chosen_cases)
        body = [Paragraph(f"To act on several, mark them with {ui.key('mark')} first.", "muted")]
    if handler := await ui.host.ask(Choose(title, options, body)):
        ui.run(handler)


ACTIONS = (
    Action("mark", "space", "Mark or unmark the case", _mark, CASES, available=has_case),
    Action("mark_all", "asterisk", "Mark or unmark all listed cases", _mark_all, CASES),
    Action("marked_menu", "m", "Copy, move or delete marked cases…", _menu, PANES, "", has_case),
    Action("copy_cases", "", "Copy marked cases to another set…", _copy, available=has_case),
    Action("move_cases", "", "Move marked cases to another set…", _move, available=has_case),
    Action("unmark_all", "", "Unmark all cases", _unmark, available=lambda ui: ui.marked),
)
