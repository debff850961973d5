"""Saving, and leaving a set."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.text import counted
from evalset._document.converting import Conversion, convert, save_converted
from evalset._document.disk import Change, ChangedOnDiskError, unused_path
from evalset._formats.model import Format
from evalset_tui.action import ANYWHERE, Action
from evalset_tui.commands.opening import Opener, ask_new_set, pick_set
from evalset_tui.commands.waiting import announce, patiently, require_state
from evalset_tui.dialogs.ask import Ask, PathSuggester
from evalset_tui.dialogs.choose import Choose, Option
from evalset_tui.dialogs.questions import (
    may_lose,
    may_replace,
    path_question,
    set_path,
    which_format,
    why_no_file,
)
from evalset_tui.dialogs.reading import Paragraph
from evalset_tui.safety.outside_changes import FollowsTheFile, reload
from evalset_tui.safety.recovery import offer_again
from evalset_tui.tabs import TABS

if TYPE_CHECKING:
    from evalset_tui.editor import Editor

_RUNNING = "Leaving this set cancels its run, and the scores so far are lost."


async def save(ui: Editor) -> None:
    await _saved(ui)


async def _saved(ui: Editor) -> bool:
    ui.require_writable()
    if ui.document.path is None:
        return await _saved_as(ui)
    if ui.document.format != ui.document.saved.format:
        return await _saved_in_another_format(ui, ui.document.path)
    return await _written(ui, ui.document.path)


async def _saved_in_another_format(ui: Editor, path: Path) -> bool:
    """Undo can lead back past a conversion, and a file's format never changes unasked."""
    ui.field.close()
    format, on_disk = ui.document.format, ui.document.saved.format
    body = [Paragraph(f"{path.name} is {on_disk}, but undo or redo has made the set {format}.")]
    # No letter chooses, here or below: the user may be typing on, expecting a plain save.
    options = [Option("Save as…", "as"), Option(f"Make the file {format}", "here")]
    answer = await ui.host.ask(Choose("Change the file's format?", options, body))
    if answer == "as":
        return await _saved_as(ui)
    return answer == "here" and await _written(ui, path)


async def _written(
    ui: Editor, path: Path, conversion: Conversion | None = None, *, overwrite: bool = False
) -> bool:
    """Every way of saving ends here. False if the user chose not to."""
    state = ui.document.state
    # Stamping many changed cases is most of a slow save, and the stamps are remembered.
    await announce(ui, f"Saving {path.name}…", lambda: ui.document.stamper.stamp(state))
    if conversion:
        require_state(ui, state)
    try:
        if conversion is None:
            ui.document.save(path, overwrite=overwrite)
        else:
            save_converted(ui.document, conversion, path, overwrite=overwrite)
    except ChangedOnDiskError as error:
        return await _settled(ui, path, conversion, error.change)
    except EvalSetError as error:
        way_out = f"Your edits are still here; {ui.key('save_as')} saves them elsewhere."
        raise EvalSetError(f"Not saved: {path.name}: {error.message}. {way_out}") from None
    _report_saved(ui)
    return True


async def _settled(ui: Editor, path: Path, conversion: Conversion | None, change: Change) -> bool:
    """Ask what to do about a file that is no longer the one that was read."""
    ui.field.close()
    ui.notice.clear()
    options = [Option("Save a copy…", "copy", detail="keeps both")]
    if change == "deleted":
        options.insert(0, Option("Keep mine", "mine", detail="writes the file again"))
    else:
        options.append(Option("Keep mine", "mine", detail="overwrites the file"))
        options.append(Option("Take theirs", "theirs", detail="reloads; can be undone"))
    body = [Paragraph(f"{path.name} was {change} on disk by another program.")]
    answer = await ui.host.ask(Choose(f"The file was {change}", options, body))
    if answer == "mine":
        with suppress(OSError):  # git removes a folder with its last file
            path.parent.mkdir(parents=True, exist_ok=True)
        return await _written(ui, path, conversion, overwrite=True)
    if answer == "copy":
        format = (conversion or ui.document).state.format
        copy = await _ask_path(ui, format, unused_path(path, "copy"))
        return copy is not None and await _written(ui, copy, conversion)
    if answer == "theirs":
        if (screen := ui.app.screen) is not ui and not isinstance(screen, FollowsTheFile):
            await screen.dismiss(None)  # a form, on a value that is about to be replaced
        await reload(ui)
    return False


def _report_saved(ui: Editor) -> None:
    document = ui.document
    assert document.path is not None
    saved = f"Saved {document.path.name} as {document.format}"
    if drafts := len(document.state.drafts):
        ui.say(
            f"{saved}, without {counted(drafts, 'draft')} of JSON that is not valid yet.", "warning"
        )
    else:
        ui.say(f"{saved}.", "good")


async def _save_as(ui: Editor) -> None:
    await _saved_as(ui)


async def _saved_as(ui: Editor) -> bool:
    ui.require_writable()
    ui.field.close()
    document = ui.document
    question = which_format("Save as: which format?", document.format, " (as now)")
    if (format := await ui.host.ask(question)) is None:
        return False
    conversion, suggested = None, document.path or Path("evaluation-set.json")
    if format != document.format:
        if (conversion := await _agreed_conversion(ui, format)) is None:
            return False
        stem = suggested.stem.removesuffix(f"-{document.format}")
        suggested = suggested.with_name(f"{stem}-{format}{suggested.suffix}")
    path = await _ask_path(ui, format, suggested)
    return path is not None and await _written(ui, path, conversion)


async def _agreed_conversion(ui: Editor, format: Format) -> Conversion | None:
    if ui.document.state.drafts:
        show_draft(ui)
        key = ui.key("discard_draft")
        raise EvalSetError(
            f"Finish this draft, or discard it with {key}, before changing the format."
        )
    state = ui.document.state
    conversion = await patiently(ui, lambda: convert(ui.document, format))
    require_state(ui, state)
    if not (losses := conversion.losses):
        return conversion
    title = f"Saving as {format}: {counted(len(losses), 'loss', 'losses')}"
    question = may_lose(title, losses, "evalset convert --dry-run lists them all.")
    return conversion if await ui.host.ask(question) else None


async def _ask_path(ui: Editor, format: Format, suggested: Path) -> Path | None:
    folder = suggested.parent
    question = Ask(
        f"Save as {format}",
        path_question(folder),
        str(suggested),
        check=lambda answer: why_no_file(str(set_path(answer, folder))),
        suggester=PathSuggester(),
    )
    if (answer := await ui.host.ask(question)) is None:
        return None
    path = set_path(answer, folder)
    is_own = ui.document.on_disk is not None and ui.document.on_disk.is_at(path)
    if os.path.exists(path) and not is_own and not await ui.host.ask(may_replace(path)):
        return None
    return path


def show_draft(ui: Editor) -> None:
    key, path = next(iter(ui.document.state.drafts))
    for tab in TABS:
        ui.select(key, path, tab.id)
        if ui.row and ui.row.path == path:
            break
    ui.panes.enter("outline")


async def may_leave(ui: Editor, verb: str) -> bool:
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
            Paragraph(f"{counted(drafts, 'draft')} of JSON cannot be saved yet.", "warning")
        )
    answer = await ui.host.ask(Choose("Unsaved changes", options, body))
    if answer == "draft":
        show_draft(ui)
    elif answer == "discard" or (answer == "save" and await _saved(ui)):
        ui.keeper.give_up()
        return True
    return False


async def _may_end_the_run(ui: Editor, verb: str) -> bool:
    if not ui.runs.is_running:
        return True
    options = [Option("Keep running", False, "k"), Option(f"Cancel it and {verb}", True, "c")]
    question = Choose("A run is going on", options, [Paragraph(_RUNNING)])
    return bool(await ui.host.ask(question))


async def _replace_set(ui: Editor, opener: Opener | None, verb: str) -> None:
    if opener is None or not await may_leave(ui, verb):
        return
    try:
        await announce(ui, "Opening…")
        document = opener()
    except EvalSetError:
        ui.keeper.keep_again()
        raise
    ui.host.show(document)


async def _open(ui: Editor) -> None:
    ui.field.close()
    await _replace_set(ui, await pick_set(ui.host), "open the other set")


async def _new_set(ui: Editor) -> None:
    ui.require_writable()
    await _replace_set(ui, await ask_new_set(ui.host), "make the new set")


async def _quit(ui: Editor) -> None:
    if await may_leave(ui, "quit"):
        ui.app.exit()


ACTIONS = (
    Action("save", "ctrl+s", "Save", save, ANYWHERE, "Save"),
    Action("save_as", "S f12", "Save as, in either format…", _save_as, ANYWHERE, "Save as"),
    Action("open", "ctrl+o", "Open another set…", _open, ANYWHERE),
    Action("reload", "", "Reload from disk", reload, ANYWHERE),
    Action("restore", "", "Restore unsaved edits…", offer_again, ANYWHERE),
    Action("new_set", "", "New set…", _new_set),
    Action("quit", "q ctrl+q", "Quit", _quit, ANYWHERE, "Quit"),
)
