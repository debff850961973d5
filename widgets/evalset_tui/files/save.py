"""Saving, with the questions that it can raise."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._document.disk import Change, ChangedOnDiskError, unused_path
from evalset._document.set_conversion import Conversion, convert_set, save_converted
from evalset._model.messages import Format
from evalset_tui.files.reload import FollowsTheFile, reload
from evalset_tui.shell.jobs import announce, patiently, require_state
from evalset_tui.tabs import TABS
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.confirmations import choose_format, confirm_losses, confirm_replace
from evalset_tui.ui.dialogs.paragraphs import Paragraph
from evalset_tui.ui.dialogs.paths import PathSuggester, check_file_path, path_question, set_path

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


async def save(ui: EditorScreen) -> None:
    await try_to_save(ui)


async def try_to_save(ui: EditorScreen) -> bool:
    """False if the user chose not to."""
    ui.require_writable()
    if ui.document.path is None:
        return await _saved_as(ui)
    if ui.document.format != ui.document.saved.format:
        return await _saved_in_another_format(ui, ui.document.path)
    return await _written(ui, ui.document.path)


async def _saved_in_another_format(ui: EditorScreen, path: Path) -> bool:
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
    ui: EditorScreen, path: Path, conversion: Conversion | None = None, *, overwrite: bool = False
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


async def _settled(
    ui: EditorScreen, path: Path, conversion: Conversion | None, change: Change
) -> bool:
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


def _report_saved(ui: EditorScreen) -> None:
    document = ui.document
    assert document.path is not None
    saved = f"Saved {document.path.name} as {document.format}"
    if drafts := len(document.state.drafts):
        ui.say(
            f"{saved}, without {pluralize(drafts, 'draft')} of JSON that is not valid yet.",
            "warning",
        )
    else:
        ui.say(f"{saved}.", "good")


async def save_as(ui: EditorScreen) -> None:
    await _saved_as(ui)


async def _saved_as(ui: EditorScreen) -> bool:
    ui.require_writable()
    ui.field.close()
    document = ui.document
    question = choose_format("Save as: which format?", document.format, " (as now)")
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


async def _agreed_conversion(ui: EditorScreen, format: Format) -> Conversion | None:
    if ui.document.state.drafts:
        show_draft(ui)
        key = ui.key("discard_draft")
        raise EvalSetError(
            f"Finish this draft, or discard it with {key}, before changing the format."
        )
    state = ui.document.state
    conversion = await patiently(ui, lambda: convert_set(ui.document, format))
    require_state(ui, state)
    if not (losses := conversion.losses):
        return conversion
    title = f"Saving as {format}: {pluralize(len(losses), 'loss', 'losses')}"
    question = confirm_losses(title, losses, "evalset convert --dry-run lists them all.")
    return conversion if await ui.host.ask(question) else None


async def _ask_path(ui: EditorScreen, format: Format, suggested: Path) -> Path | None:
    folder = suggested.parent
    question = Ask(
        f"Save as {format}",
        path_question(folder),
        str(suggested),
        check=lambda answer: check_file_path(str(set_path(answer, folder))),
        suggester=PathSuggester(),
    )
    if (answer := await ui.host.ask(question)) is None:
        return None
    path = set_path(answer, folder)
    is_own = ui.document.on_disk is not None and ui.document.on_disk.is_at(path)
    if os.path.exists(path) and not is_own and not await ui.host.ask(confirm_replace(path)):
        return None
    return path


def show_draft(ui: EditorScreen) -> None:
    key, path = next(iter(ui.document.state.drafts))
    for tab in TABS:
        ui.select(key, path, tab.id)
        if ui.row and ui.row.path == path:
            break
    ui.panes.enter("outline")
