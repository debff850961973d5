"""The command palette and the help screen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset_tui.shell.actions import ANYWHERE, PANES, Action
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import Paragraph, Read, key_list

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


def _keys(ui: EditorScreen, action: Action) -> str:
    return "  ".join(ui.host.keymap.keys(action.id))


async def _palette(ui: EditorScreen) -> None:
    from evalset_tui.actions import ACTIONS

    ui.field.close()
    options = [
        Option(action.title, action, detail=_keys(ui, action))
        for action in ACTIONS
        if action.where & PANES and action.id != "palette" and action.is_available(ui)
    ]
    if action := await ui.host.ask(Choose("Commands", options, filter_hint="type a command")):
        if ui.place not in action.where:
            ui.panes.enter(min(action.where & PANES))
        ui.run(action.run)


async def _help(ui: EditorScreen) -> None:
    from evalset_tui.actions import ACTIONS, GROUPS

    keys = ui.host.keymap.keys
    entries = key_list([(keys(action.id) or ["(palette)"], action.title) for action in ACTIONS])
    listed = {action.id: entry for action, entry in zip(ACTIONS, entries, strict=True)}
    text = [Paragraph("Arrows, j and k move; a click selects and a double click edits.", "muted")]
    for title, group in GROUPS.items():
        text += [Paragraph(), Paragraph(title, "heading"), *(listed[each.id] for each in group)]
    await ui.host.ask(Read("Keys", text))


ACTIONS = (
    Action("palette", "ctrl+p colon", "Command palette", _palette, ANYWHERE, "Commands"),
    Action("help", "question_mark f1", "Help", _help, ANYWHERE, "Help"),
)
