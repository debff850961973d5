"""Reloads the set when another program changes its file."""

import asyncio
from functools import partial
from typing import Protocol, runtime_checkable

from evalset._base.errors import EvalSetError, errors_in
from evalset._base.styled import Paragraph, Span
from evalset._base.working_folder import reenter_working_folder
from evalset._document.disk import DiskChange, OnDisk, signature_at
from evalset_tui.editing.undo import reopen
from evalset_tui.screen import EditorScreen
from evalset_tui.shell.jobs import JobCancelledError
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option

POLL = 1.0  # seconds; unlike change notifications, `stat` works on every file system


@runtime_checkable
class ReloadableScreen(Protocol):
    """A screen above the editor that allows the set to be reloaded."""

    def follow_reload(self, message: str) -> None: ...


async def reload(session: Session, *, unless_edited: bool = False) -> None:
    """Show the file as it is now, as one undo step."""
    document = session.document
    on_disk_before = document.on_disk
    path = document.path
    if path is None:
        return
    with errors_in(str(path)):
        on_disk = await session.app.jobs.run(f"Reading {path.name}", partial(OnDisk.read, path))
    if unless_edited and (document.dirty or document.on_disk is not on_disk_before):
        return

    had_edits = document.dirty
    old_format = document.state.format
    old_case = session.case
    old_text = document.stamper.as_last_stamped(old_case).text if old_case else None
    opened = session.field
    document.reload(on_disk)
    new_case = document.state.case(old_case.key) if old_case else None
    is_same_case = new_case and new_case.node.text == old_text and old_format == document.format
    if had_edits or not is_same_case or (opened and opened.field.in_header):
        session.close_field()
    session.refresh()

    if opened and not session.field:
        _, cursor = opened.selection
        can_reopen = new_case or opened.field.in_header
        is_reopened = can_reopen and reopen(session, opened.field, cursor)
        if not is_reopened:
            # The dialog receives the next typed letters, which would otherwise run commands.
            body = [Paragraph("Another program changed or removed what you were typing in.")]
            await session.ask(Choose(f"Reloaded {path.name}", [Option("Continue", None)], body))
    message = f"Reloaded {path.name} from disk."
    if had_edits:
        message += f" {session.key('undo')} brings your edits back."
    session.say(message)
    if isinstance(session.app.screen, ReloadableScreen):
        session.app.screen.follow_reload(message)


class FileWatcher:
    """Polls the set's file. It reloads a set without edits, and otherwise warns."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._is_busy = False
        if on_disk := session.document.on_disk:
            # Use the absolute path, because the working folder can be deleted.
            session.document.path = on_disk.path
        self._reset(session.document.on_disk)
        session.statuses.append(self._status)
        session.start("watch", self._watch)

    def _reset(self, on_disk: OnDisk | None) -> None:
        self._on_disk = on_disk
        self._seen_signature = on_disk.signature if on_disk else None
        self._change: DiskChange | None = None
        self._is_reload_due = False

    def _status(self) -> Span | None:
        if self._change and self._on_disk is self._session.document.on_disk:
            return (f"{self._change} on disk", "warning")
        return None

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(POLL)
            self._poll()

    def _poll(self) -> None:
        reenter_working_folder()  # programs that we start inherit it, and git may have deleted it
        session, document = self._session, self._session.document
        is_shown = isinstance(session.app.screen, EditorScreen | ReloadableScreen)
        if self._is_busy or not is_shown or session.app.typeahead.is_held:
            return  # a command is using the current state
        if self._on_disk is not document.on_disk:
            self._reset(document.on_disk)
        if self._on_disk is None:
            return
        is_due = self._is_reload_due and not document.dirty
        if is_due or signature_at(self._on_disk.path) != self._seen_signature:
            self._is_busy = True
            session.run(self._compare)

    async def _compare(self, session: Session) -> None:
        on_disk = self._on_disk
        before = self._change
        assert on_disk is not None
        self._seen_signature = signature_at(on_disk.path)
        self._is_reload_due = False
        try:
            self._change = await session.app.jobs.run(
                "Comparing with the disk", on_disk.change, can_cancel=False
            )
            if on_disk is not session.document.on_disk:
                return  # saved meanwhile
            if self._change == "changed" and not session.document.dirty:
                await reload(session, unless_edited=True)
            elif self._change and self._change != before:
                change = f"{on_disk.path.name} was {self._change} on disk"
                session.say(f"{change}. Saving will ask what to do.", "warning")
            self._is_reload_due = self._change == "changed"
        except JobCancelledError:
            raise
        except EvalSetError as error:
            session.say(f"The file changed on disk and cannot be reloaded. {error}", "error")
        finally:
            self._is_busy = False
