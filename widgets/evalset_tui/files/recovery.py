"""Keeps unsaved edits in a recovery file, and offers those that an earlier editor left."""

from __future__ import annotations

import asyncio
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError, errors_in
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._document.disk import unused_path
from evalset._document.recovery.store import InUseError, RecoveryFile, recovery_files
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import bullet_list

if TYPE_CHECKING:
    from evalset._document.recovery.record import Record
    from evalset._document.recovery.restore import Restoration


class Recovery:
    def __init__(self, session: Session) -> None:
        # This is set once the edits that an earlier editor left have been offered.
        self.offers_finished = asyncio.Event()
        self._session = session
        autosave = session.autosave
        autosave.on_error = lambda: session.app.call_later(self._show_error)
        session.watchers.append(autosave.schedule)
        session.statuses.append(lambda: ("no recovery file", "error") if autosave.error else None)
        if not session.document.read_only and other_recovery_files(session):
            session.run(self._offer_at_start)
        else:
            self.offers_finished.set()

    def _show_error(self) -> None:
        if error := self._session.autosave.error:
            self._session.say(f"Cannot write the recovery file, so save soon. {error}", "error")
        self._session.refresh()

    async def _offer_at_start(self, session: Session) -> None:
        try:
            await _offer_each(session)
        finally:
            self.offers_finished.set()


async def offer_again(session: Session) -> None:
    session.document.require_writable()
    session.close_field()
    if not other_recovery_files(session):
        session.say("This set has no unsaved edits to restore.")
    await _offer_each(session)


def other_recovery_files(session: Session) -> list[Path]:
    found = recovery_files(session.document.path) if session.document.path else []
    return [path for path in found if not session.autosave.owns(path.name)]


async def _offer_each(session: Session) -> None:
    for path in other_recovery_files(session):
        try:
            file = RecoveryFile(path)
        except InUseError:
            session.say("Another editor has this set open, with unsaved edits.", "warning")
            continue
        try:
            if path.exists() and not await _offer_file(session, file):
                return
        finally:
            file.release()


async def _offer_file(session: Session, file: RecoveryFile) -> bool:
    """Offer the edits of one file. Return False if no more files should be offered now."""
    from evalset._document.recovery.record import NewerVersionError, read_record
    from evalset._document.recovery.restore import has_changed, recorded_cases_only, restore

    document = session.document

    def prepare() -> tuple[Record, Restoration | None, bool]:
        record = read_record(file.path)
        with errors_in(str(file.path)):
            recorded_cases_only(record)  # reads every text, so that damage shows now
            return record, restore(record, document), has_changed(record, document)

    try:
        record, restoration, is_changed = await session.app.jobs.run(
            "Reading unsaved edits", prepare, can_cancel=False
        )
    except EvalSetError as error:
        place = file.path if isinstance(error, NewerVersionError) else file.set_aside()
        message = f"A recovery file cannot be restored: {error.message}. It is at {place}"
        session.say(message, "error")
        return True
    if restoration and restoration.state is document.state and not restoration.conflicts:
        file.delete()  # the set already has these edits
        return True
    while True:
        answer = await session.ask(_question(session, record, restoration, is_changed))
        if answer != "drop":
            break
        options = [Option("Go back", False), Option("Discard them permanently", True, key="y")]
        if await session.ask(Choose("Discard the unsaved edits?", options)):
            file.delete()
            return True
    if restoration and answer == "restore":
        _apply(session, file, restoration)
        return True
    if answer == "copy":
        _open_copy(session, file, record)
    else:
        session.say('The edits are kept. "Restore unsaved edits" in the palette offers them again.')
    return False


def _question(
    session: Session, record: Record, restoration: Restoration | None, is_changed: bool
) -> Choose[str]:
    from evalset._document.recovery.record import describe_edits

    assert session.document.path is not None
    name = session.document.path.name
    edits = describe_edits(record)
    body = [Paragraph(f"{name} was left with unsaved edits{_time_text(record)}: {edits}.")]
    options = [Option("Restore", "restore")] if restoration else []
    if restoration is None:
        changed = f"The set has changed since, and is now {session.document.format}."
        body.append(Paragraph(f"{changed} Nothing in it will be overwritten.", "warning"))
    elif is_changed:
        changed = "The set has changed since. Restoring overwrites none of those changes."
        body.append(Paragraph(changed, "warning"))
        body += bullet_list(restoration.conflicts)
    if is_changed and not session.document.dirty:
        options.append(Option("Restore the edited cases to a new file", "copy"))
    # No shortcut letters: the user may already be typing, expecting the editor.
    options += [Option("Not now", "later", detail="keeps them"), Option("Discard…", "drop")]
    return Choose("Restore unsaved edits?", options, body)


def _time_text(record: Record) -> str:
    try:
        return f" on {datetime.fromisoformat(record['time']).astimezone():%Y-%m-%d at %H:%M}"
    except (ValueError, OverflowError, OSError):
        return ""


def _apply(session: Session, file: RecoveryFile, restoration: Restoration) -> None:
    with session.document.edit("Restore unsaved edits") as transaction:
        state = restoration.state
        transaction.state = state
        key = restoration.first_case or session.document.selection.case
        if not state.case(key):
            key = state.cases[0].key if state.cases else None
        transaction.select(key)
    session.refresh()
    session.say(f"Restored. {session.key('save')} saves, {session.key('undo')} undoes.", "good")
    _remove_old_file(session, file, is_complete=restoration.is_complete)


def _open_copy(session: Session, file: RecoveryFile, record: Record) -> None:
    from evalset._document.recovery.restore import save_recorded_cases

    assert session.document.path is not None
    path = unused_path(session.document.path, "restored")
    copy = save_recorded_cases(record, path)
    shown = session.app.show(copy)
    shown.say(f"Restored {pluralize(len(copy.cases), 'case')} to {path.name}.", "good")
    _remove_old_file(shown, file, is_complete=not (record["removed"] or record["order"]))


def _remove_old_file(session: Session, file: RecoveryFile, *, is_complete: bool) -> None:
    """Delete the old recovery file if all its edits are stored elsewhere. Otherwise, keep it."""
    session.autosave.flush()
    if not is_complete:
        session.say(f"Partly restored. All the edits are still in {file.set_aside()}", "warning")
    elif not session.autosave.error:
        file.delete()
