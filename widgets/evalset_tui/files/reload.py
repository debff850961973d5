"""Following the file when another program changes it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, runtime_checkable

from evalset._base.errors import EvalSetError, errors_in
from evalset._document.disk import Change, OnDisk, signature_at
from evalset_tui.editing.compose import open_turn
from evalset_tui.editing.row_actions import reopen
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import Paragraph
from evalset_tui.ui.line_view import Span

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen

POLL = 1.0  # one `stat`: it works on every disk, which change notifications do not


@runtime_checkable
class FollowsTheFile(Protocol):
    """A screen over the editor under which the set may be reloaded."""

    def follow_reload(self, message: str) -> None: ...


async def reload(ui: EditorScreen, *, unless_edited: bool = False) -> None:
    """Show the file as it is now, as one undo step."""
    document, known = ui.document, ui.document.on_disk
    if (path := document.path) is None:
        return
    with errors_in(str(path)):
        on_disk = await ui.host.wait_for(lambda: OnDisk.read(path))
    if unless_edited and (document.dirty or document.on_disk is not known):
        return
    had_edits, before, case = document.dirty, document.state, ui.case
    field, cursor, is_composing = ui.field.field, ui.field.cursor_location, bool(open_turn(ui))
    text = case and document.stamper.as_last_stamped(case).text
    document.reload(on_disk)
    now = document.state.case(case.key) if case else None
    is_untouched = now and now.node.text == text and before.format == document.format
    if had_edits or not is_untouched or (field and field.in_header):
        ui.field.close()
    ui.marked &= {each.key for each in document.cases}
    ui.redraw()
    if field and not ui.field.is_open:
        if (now or field.in_header) and not is_composing and reopen(ui, field):
            ui.field.move_cursor(cursor)
        else:  # a question takes the next letters, which would otherwise be commands
            body = [Paragraph("Another program changed or removed what you were typing in.")]
            await ui.host.ask(Choose(f"Reloaded {path.name}", [Option("Go on", None)], body))
    undone = f" {ui.key('undo')} brings your edits back." if had_edits else ""
    ui.say(message := f"Reloaded {path.name} from disk.{undone}")
    if isinstance(ui.app.screen, FollowsTheFile):
        ui.app.screen.follow_reload(message)


class FileWatcher:
    def __init__(self, ui: EditorScreen) -> None:
        self._ui = ui
        self._is_busy = False
        self._start_from(ui.document.on_disk)
        ui.statuses.append(self._status)
        ui.set_interval(POLL, self._poll)

    def _start_from(self, on_disk: OnDisk | None) -> None:
        self._on_disk = on_disk
        self._seen = on_disk.signature if on_disk else None
        self._change: Change | None = None
        self._is_reload_due = False

    def _status(self) -> Span | None:
        if self._change and self._on_disk is self._ui.document.on_disk:
            return (f"{self._change} on disk", "warning")
        return None

    def _poll(self) -> None:
        ui, document = self._ui, self._ui.document
        is_shown = ui.app.screen is ui or isinstance(ui.app.screen, FollowsTheFile)
        if self._is_busy or not is_shown or ui.host.typeahead.is_held:
            return  # a command is at work on the set as it is
        if self._on_disk is not document.on_disk:
            self._start_from(document.on_disk)
        if self._on_disk is None:
            return
        is_due = self._is_reload_due and not document.dirty
        if is_due or signature_at(self._on_disk.path) != self._seen:
            self._is_busy = True
            ui.run(self._look)

    async def _look(self, ui: EditorScreen) -> None:
        on_disk, before = self._on_disk, self._change
        assert on_disk is not None
        self._seen, self._is_reload_due = signature_at(on_disk.path), False
        try:
            self._change = await ui.host.wait_for(on_disk.change)
            if on_disk is not ui.document.on_disk:
                return  # saved meanwhile
            if self._change == "changed" and not ui.document.dirty:
                await reload(ui, unless_edited=True)
            elif self._change and self._change != before:
                ui.say(
                    f"{on_disk.path.name} was {self._change} on disk. Saving will ask what to do.",
                    "warning",
                )
            self._is_reload_due = self._change == "changed"
        except EvalSetError as error:
            ui.say(f"The file changed on disk and cannot be reloaded. {error}", "error")
        finally:
            self._is_busy = False
