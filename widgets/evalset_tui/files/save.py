"""The actions "Save" and "Save as", with their dialogs."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._base.working_folder import short_path
from evalset._document.disk import ChangedOnDiskError, DiskChange, unused_path
from evalset._model.messages import Format
from evalset_tui.files.reload import reload
from evalset_tui.shell.action_screen import ActionScreen
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import (
    Choose,
    Option,
    choose_format,
    confirm_losses,
    confirm_replace,
)
from evalset_tui.ui.dialogs.paths import (
    PathSuggester,
    check_file_path,
    parse_set_path,
    path_question,
)

if TYPE_CHECKING:
    from evalset._document.set_conversion import Conversion

_MANY_CASES = 500
_DEFAULT_PATH = Path("evaluation-set.json")


async def save(session: Session) -> None:
    await try_to_save(session)


async def try_to_save(session: Session) -> bool:
    """Save the set. Return False if the user chose not to."""
    session.document.require_writable()
    if session.document.path is None:
        return await _try_save_as(session)
    if session.document.format != session.document.saved.format:
        return await _confirm_format_change(session, session.document.path)
    return await _write(session, session.document.path)


async def _confirm_format_change(session: Session, path: Path) -> bool:
    """Ask before a save changes the file's format. Return True if the set was saved.

    The formats differ after a conversion is undone or redone.
    """
    session.close_field()
    format = session.document.format
    on_disk = session.document.saved.format
    body = [Paragraph(f"{path.name} is {on_disk}, but undo or redo has made the set {format}.")]
    # No shortcut letters, here or below: the user may keep typing, expecting a plain save.
    options = [Option("Save as…", "as"), Option(f"Make the file {format}", "here")]
    answer = await session.ask(Choose("Change the file's format?", options, body))
    if answer == "as":
        return await _try_save_as(session)
    return answer == "here" and await _write(session, path)


async def _write(
    session: Session, path: Path, conversion: Conversion | None = None, *, overwrite: bool = False
) -> bool:
    """Write the file. Every kind of save ends here. Return False if the user chose not to."""
    from evalset._document.set_conversion import save_converted

    state = session.document.state
    if len(state.cases) > _MANY_CASES:
        session.say(f"Saving {path.name}…")
        await session.app.paint_before_keys()
        # Stamping many changed cases is the slow part, so a job does it. The save reuses them.
        stamp = partial(session.document.stamper.stamp, state)
        await session.app.jobs.run(f"Saving {path.name}", stamp, can_cancel=False)
    if conversion:
        session.require_unchanged(state)
    try:
        if conversion is None:
            session.document.save(path, overwrite=overwrite)
        else:
            save_converted(session.document, conversion, path, overwrite=overwrite)
    except ChangedOnDiskError as error:
        return await _resolve_disk_change(session, path, conversion, error.change)
    except EvalSetError as error:
        hint = f"Your edits are still here; {session.key('save_as')} saves them elsewhere."
        raise EvalSetError(f"Not saved: {path.name}: {error.message}. {hint}") from None
    report_saved(session)
    return True


async def _resolve_disk_change(
    session: Session, path: Path, conversion: Conversion | None, change: DiskChange
) -> bool:
    """Ask what to do about a file that another program changed or deleted."""
    session.close_field()
    session.say("")
    options = [Option("Save a copy…", "copy", detail="keeps both")]
    if change == "deleted":
        options.insert(0, Option("Keep mine", "mine", detail="writes the file again"))
    else:
        options.append(Option("Keep mine", "mine", detail="overwrites the file"))
        options.append(Option("Take theirs", "theirs", detail="reloads; can be undone"))
    body = [Paragraph(f"{path.name} was {change} on disk by another program.")]
    answer = await session.ask(Choose(f"The file was {change}", options, body))
    if answer == "mine":
        with suppress(OSError):  # git removes a folder with its last file
            path.parent.mkdir(parents=True, exist_ok=True)
        return await _write(session, path, conversion, overwrite=True)
    if answer == "copy":
        format = conversion.state.format if conversion else session.document.state.format
        copy = await _ask_path(session, format, unused_path(path, "copy"))
        return copy is not None and await _write(session, copy, conversion)
    if answer == "theirs":
        screen = session.app.screen
        if not isinstance(screen, ActionScreen):
            await screen.dismiss(None)  # It is a form, whose value is about to be replaced.
        await reload(session)
    return False


def report_saved(session: Session) -> None:
    document = session.document
    assert document.path is not None
    saved = f"Saved {document.path.name} as {document.format}"
    if drafts := len(document.state.drafts):
        amount = pluralize(drafts, "draft")
        session.say(f"{saved}, without {amount} of JSON that is not valid yet.", "warning")
    else:
        session.say(f"{saved}.", "good")


async def save_as(session: Session) -> None:
    await _try_save_as(session)


async def _try_save_as(session: Session) -> bool:
    session.document.require_writable()
    session.close_field()
    document = session.document
    question = choose_format(
        "Save as: which format?", document.format, remark_on_first=" (current)"
    )
    format = await session.ask(question)
    if format is None:
        return False
    if format != document.format:
        conversion = await _convert_and_confirm(session, format)
        return conversion is not None and await save_converted_copy(session, conversion)
    path = await _ask_path(session, format, document.path or _DEFAULT_PATH)
    return path is not None and await _write(session, path)


async def save_converted_copy(session: Session, conversion: Conversion) -> bool:
    """Ask for a path, and write the conversion there. Return False if the user cancels."""
    from evalset._document.set_conversion import overrides_warning

    document, format = session.document, conversion.state.format
    warning = await session.run_job("Converting", partial(overrides_warning, document.state))
    current = document.path or _DEFAULT_PATH
    stem = current.stem.removesuffix(f"-{document.format}")
    path = await _ask_path(session, format, current.with_stem(f"{stem}-{format}"), warning)
    return path is not None and await _write(session, path, conversion)


async def _convert_and_confirm(session: Session, format: Format) -> Conversion | None:
    from evalset._document.set_conversion import convert_set

    if session.document.state.drafts:
        show_draft(session)
        key = session.key("discard_draft")
        raise EvalSetError(f"To change the format, finish this draft or discard it with {key}.")
    conversion = await session.run_job("Converting", partial(convert_set, session.document, format))
    losses = conversion.losses
    if not losses:
        return conversion
    title = f"Saving as {format}: {pluralize(len(losses), 'loss', 'losses')}"
    question = confirm_losses(title, losses, "evalset convert --dry-run lists them all.")
    return conversion if await session.ask(question) else None


async def _ask_path(
    session: Session, format: Format, suggested: Path, warning: str | None = None
) -> Path | None:
    folder = suggested.parent
    text = path_question(folder)
    if warning:
        text = f"Warning: {warning}\n\n{text}"
    question = Ask(
        f"Save as {format}",
        text,
        initial=str(short_path(suggested)),
        check=lambda answer: check_file_path(str(parse_set_path(answer, folder))),
        suggester=PathSuggester(),
    )
    answer = await session.ask(question)
    if answer is None:
        return None
    path = parse_set_path(answer, folder)
    is_own = session.document.on_disk is not None and session.document.on_disk.is_at(path)
    if os.path.exists(path) and not is_own and not await session.ask(confirm_replace(path)):
        return None
    return path


def show_draft(session: Session) -> None:
    """Select the first draft, in whichever tab has a row for it."""
    key, path = next(iter(session.document.state.drafts))
    for tab in session.tabs.values():
        session.select(key, path, tab.id)
        if session.row and session.row.path == path:
            break
    session.enter("outline")
