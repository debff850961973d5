"""Leaving a set, for another or for good. `ACTIONS` also has those of saving and reloading."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset_tui.files.recovery import offer_again
from evalset_tui.files.reload import reload
from evalset_tui.files.save import save, save_as, show_draft, try_to_save
from evalset_tui.files.set_picker import Opener, ask_new_set, pick_set
from evalset_tui.shell.actions import ANYWHERE, Action
from evalset_tui.shell.jobs import drawn
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import Paragraph

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen

_RUNNING = "Leaving this set cancels its run, and the scores so far are lost."


async def confirm_leave(ui: EditorScreen, verb: str) -> bool:
    """Ask about unsaved work. True if the set may be closed."""
    document = ui.document
    is_gone = document.path and not (ui.host.read_only or os.path.exists(document.path))
    if not (document.dirty or is_gone):
        return verb == "quit" or await _may_end_the_run(ui, verb)
    ui.field.close()
    options = [
        Option(f"Save and {verb}", "save", "s"),
        Option(f"Discard the changes and {verb}", "discard", "d"),
        Option("Keep editing", "stay", "k"),
    ]
    name = document.path.name if document.path else "This set"
    body = [Paragraph(f"{name} has unsaved changes.")]
    if not document.dirty:
        options[1] = Option(f"Leave it deleted and {verb}", "discard", "d")
        body = [Paragraph(f"{name} was deleted on disk. This may be its only copy.")]
    if ui.runs.is_running:
        body.append(Paragraph(_RUNNING, "warning"))
    if drafts := len(document.state.drafts):
        options[0] = Option("Go to the draft", "draft", "g")
        options.insert(1, Option(f"Save the rest, drop the draft and {verb}", "save", "s"))
        body.append(
            Paragraph(f"{pluralize(drafts, 'draft')} of JSON cannot be saved yet.", "warning")
        )
    answer = await ui.host.ask(Choose("Unsaved changes", options, body))
    if answer == "draft":
        show_draft(ui)
    elif answer == "discard" or (answer == "save" and await try_to_save(ui)):
        ui.autosave.give_up()
        return True
    return False


async def _may_end_the_run(ui: EditorScreen, verb: str) -> bool:
    if not ui.runs.is_running:
        return True
    options = [Option("Keep running", False, "k"), Option(f"Cancel it and {verb}", True, "c")]
    question = Choose("A run is going on", options, [Paragraph(_RUNNING)])
    return bool(await ui.host.ask(question))


async def _replace_set(ui: EditorScreen, opener: Opener | None, verb: str) -> None:
    if opener is None or not await confirm_leave(ui, verb):
        return
    try:
        ui.say("Opening…")
        await drawn(ui)
        document = opener()
    except EvalSetError:
        ui.autosave.keep_again()
        raise
    ui.host.show(document)


async def _open(ui: EditorScreen) -> None:
    ui.field.close()
    await _replace_set(ui, await pick_set(ui.host), "open the other set")


async def _new_set(ui: EditorScreen) -> None:
    ui.require_writable()
    await _replace_set(ui, await ask_new_set(ui.host), "make the new set")


async def _quit(ui: EditorScreen) -> None:
    if await confirm_leave(ui, "quit"):
        ui.app.exit()


ACTIONS = (
    Action("save", "ctrl+s", "Save", save, ANYWHERE, "Save"),
    Action("save_as", "S f12", "Save as, in either format…", save_as, ANYWHERE, "Save as"),
    Action("open", "ctrl+o", "Open another set…", _open, ANYWHERE),
    Action("reload", "", "Reload from disk", reload, ANYWHERE),
    Action("restore", "", "Restore unsaved edits…", offer_again, ANYWHERE),
    Action("new_set", "", "New set…", _new_set),
    Action("quit", "q ctrl+q", "Quit", _quit, ANYWHERE, "Quit"),
)
