"""The editor screen: it draws the document, and runs actions against it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, cast

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from evalset._base.errors import EvalSetError
from evalset._base.memo import Memo
from evalset._document.conversation_edits import Edited
from evalset._document.document import Document
from evalset._document.recovery.autosave import Autosave
from evalset._document.state import Case, CaseKey
from evalset._document.transaction import Transaction
from evalset._json.values import JsonPath
from evalset._model.case_view import CaseView, read_case
from evalset._model.messages import Result, UnreadableError
from evalset_tui.features.runs.service import Runs
from evalset_tui.panes.case_list import CasesPane
from evalset_tui.panes.field_editor import FieldEditor
from evalset_tui.panes.header import Header
from evalset_tui.panes.layout import Panes
from evalset_tui.panes.outline import Outline
from evalset_tui.panes.preview import PreviewPane
from evalset_tui.services import SERVICES
from evalset_tui.shell.actions import Handler, pressed
from evalset_tui.shell.footer import Footer
from evalset_tui.shell.rows import Note, Row
from evalset_tui.ui.line_view import Span
from evalset_tui.ui.prose import Notice

if TYPE_CHECKING:
    from evalset_tui.app import EvalsetApp


class EditorScreen(Screen[None]):
    AUTO_FOCUS = ""

    def __init__(self, document: Document, *, start_in_case: bool = False) -> None:
        super().__init__()
        self.document: Document = document
        self.autosave = Autosave(document)
        self.is_settled = asyncio.Event()  # edits left by an earlier editor have been offered
        self.view: CaseView | None = None  # the selected case, unless it is unreadable
        self.unreadable = ""  # why it is
        self.memo = Memo()
        self.marked: set[CaseKey] = set()  # cases picked for a command on several
        # Tool results as last typed, by case and call: they are offered again, not asked twice.
        self.typed_results: dict[tuple[CaseKey | None, int, str], Result] = {}
        # What services add to the screen. Each is asked on every redraw, so it must be quick.
        self.notes: list[Callable[[Case | None], list[Note]]] = []  # None: about the set
        self.badges: list[Callable[[Case], Span | None]] = []
        self.statuses: list[Callable[[], Span | None]] = []
        self.watchers: list[Callable[[], None]] = []  # called after every redraw

        self.runs: Runs = Runs(self)
        self.cases: CasesPane = CasesPane(self)
        self.outline: Outline = Outline(self)
        self.preview: PreviewPane = PreviewPane(self)
        self.field: FieldEditor = FieldEditor(self)
        self.panes: Panes = Panes(self, "outline" if start_in_case else "cases")
        self._header, self._footer, self.notice = Header(self), Footer(self), Notice()

    def compose(self) -> ComposeResult:
        yield from (self._header, self.panes, self.notice, self._footer)

    def on_mount(self) -> None:
        self.panes.enter(self.panes.current)
        self.call_after_refresh(self.host.typeahead.note_busy)
        for start in SERVICES:
            start(self)

    def on_unmount(self) -> None:
        self.autosave.close()

    @property
    def host(self) -> EvalsetApp:
        return cast("EvalsetApp", self.app)

    @property
    def case(self) -> Case | None:
        return self.document.state.case(self.document.selection.case)

    @property
    def chosen_cases(self) -> list[Case]:
        """The marked cases, or else the selected one."""
        marked = [case for case in self.document.cases if case.key in self.marked]
        return marked or ([self.case] if self.case else [])

    @property
    def row(self) -> Row | None:
        return self.outline.row

    @property
    def place(self) -> str:
        """Where the focus is: "cases", "outline", "preview", "field" or "filter"."""
        if self.field.is_open:
            return "field"
        return "filter" if self.focused is self.cases.filter else self.panes.current

    def press(self, event: events.Key) -> bool:
        """Run the action that a key is bound to. False leaves the key to the focused widget."""
        self.notice.clear()
        action = self.host.keymap.action_for(self, pressed(event))
        if action is not None:
            self.run(action.run)
        return action is not None

    def on_paste(self) -> None:
        """Only a paste that no field took comes this far."""
        if self.place not in ("field", "filter"):
            advice = f"open a field first, or import a chat with {self.key('import')}"
            self.say(f"Nothing was pasted: {advice}.", "warning")

    def run(self, handler: Handler) -> None:
        async def finish(rest: Awaitable[None]) -> None:
            try:
                await rest
            except EvalSetError as error:
                self.say(str(error), "error")
            if self.host.editor is self:
                self.redraw()

        try:
            if (rest := handler(self)) is not None:
                self.host.run_worker(finish(rest))
                return
        except EvalSetError as error:
            self.say(str(error), "error")
        self.redraw()

    def say(self, message: str, style: str = "plain") -> None:
        """Tell the user something until the next key. `ink`: good, warning or error."""
        self.notice.show(message, style)

    def key(self, action_id: str, place: str = "") -> str:
        """The key to name in a message, as the user has mapped it for `place`, or for here."""
        return next(iter(self.host.keymap.keys(action_id, place or self.place)), "the palette")

    def require_writable(self) -> None:
        if self.host.read_only:
            raise EvalSetError("This set was opened with --read-only.")

    def edit(self, title: str) -> AbstractContextManager[Transaction]:
        """One undo step."""
        self.require_writable()
        return self.document.edit(title)

    def apply(self, title: str, edited: Edited, *, then_type: bool = False) -> None:
        """Give the selected case its next value, and select what the edit says."""
        key = self.document.selection.case
        assert key is not None
        drafts = len(self.document.state.drafts)
        with self.edit(title) as transaction:
            transaction.set_value(key, edited.case)
            transaction.select(key, edited.focus)
        self.redraw()
        if then_type:
            self.type_in_row()
        if len(self.document.state.drafts) < drafts:
            self.say(f"Its draft went with it. {self.key('undo')} brings both back.", "warning")

    def type_in_row(self, *, select_all: bool = False) -> None:
        """Open the selected row's field, if it has one."""
        if self.row and self.row.field:
            self.field.open(self.row.field(), select_all=select_all)

    def select(
        self, key: CaseKey | None, path: JsonPath | None = None, tab: str | None = None
    ) -> None:
        """Select a case, and in it the row nearest to `path`."""
        self.field.close()
        old = self.document.selection
        owner = old.owner if key == old.case else None
        self.document.selection = old._replace(case=key, path=path, owner=owner, tab=tab or old.tab)
        self.redraw()

    def redraw(self) -> None:
        """Bring every pane up to date. Its cost follows the change, not the size of the set."""
        if not self.panes.is_mounted:
            return
        self.view, self.unreadable = None, ""
        if (case := self.case) is not None:
            owner = self.document.selection.owner
            try:
                self.view = read_case(case.node.value, self.document.format, owner, self.memo)
            except UnreadableError as error:
                self.unreadable = str(error)
        self.cases.redraw()
        self.outline.redraw()
        self.preview.redraw()
        self.panes.redraw()
        self._header.redraw()
        self._footer.redraw()
        for watcher in self.watchers:
            watcher()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self.panes.follow_focus()

    def on_resize(self) -> None:
        self.panes.fit()
