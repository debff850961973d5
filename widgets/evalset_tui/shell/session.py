"""One open set, and all that the editor shows of it. It holds no widget.

Actions change the session and call `refresh`; panes draw it and never change it while drawing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypeAlias

from textual.screen import Screen

from evalset._base.memo import Memo
from evalset._base.styled import Paragraph
from evalset._document.conversation_edits import EditedCase
from evalset._document.document import Document
from evalset._document.fields import Field
from evalset._document.state import CaseKey, DocumentCase
from evalset._json.values import Json, JsonPath
from evalset._model.case_view import CaseView
from evalset._model.messages import UnreadableError
from evalset_tui.shell.actions import EDITOR, Action, HandlerResult
from evalset_tui.shell.base_app import BaseApp
from evalset_tui.shell.base_session import BaseSession
from evalset_tui.shell.case_list import CaseList
from evalset_tui.shell.find_box import FindBox
from evalset_tui.shell.open_field import OpenField
from evalset_tui.shell.pane_widths import SIDE_BY_SIDE_FROM, Arrangement, side_by_side
from evalset_tui.shell.preview import Preview
from evalset_tui.shell.rows import Row, RowNote, find_cursor, with_notes
from evalset_tui.ui.completion import NameCompletion

PANE_ORDER = ("cases", "outline", "preview")


class Explanation(NamedTuple):
    """Text about the selected row, shown in place of the preview's JSON."""

    title: str
    paragraphs: list[Paragraph]


class Tab(NamedTuple):
    id: str
    title: Callable[[Session], str]
    rows: Callable[[Session], list[Row]]
    explain: Callable[[Session], Explanation] | None = None


class Session(BaseSession):
    app: SessionApp

    def __init__(
        self, app: SessionApp, document: Document, tabs: Sequence[Tab], pane: str = "cases"
    ) -> None:
        super().__init__(app, document)
        self.tabs = {tab.id: tab for tab in tabs}
        self.cases = CaseList(document)
        self.find = FindBox()
        self.preview = Preview(document)
        self.is_zoomed = False
        self.is_drawer_open = False  # the list of cases is shown above the preview
        self.pane = pane  # one of PANE_ORDER
        self.field: OpenField | None = None
        self.unfolded: set[tuple[CaseKey | None, JsonPath | None]] = set()
        self.to_reveal: tuple[object, JsonPath] | None = None  # the last call of `reveal`

        # `refresh` derives these from the document.
        self.view: CaseView | None = None  # the selected case, unless it is unreadable
        self.unreadable_reason = ""  # the reason why it is unreadable
        self.rows: list[Row] = []
        self.cursor: int | None = None  # the index of the selected row
        self.explanation: Explanation | None = None
        self.memo = Memo()
        self._page: object = None  # the case and tab that the rows are for

        if pane not in self.arrangement.widths:
            self.pane = "outline"  # so that the first frame has the whole preview

    # Reading

    @property
    def case(self) -> DocumentCase | None:
        return self.document.state.case(self.document.selection.case)

    @property
    def chosen_cases(self) -> list[DocumentCase]:
        """The marked cases, or else the selected one."""
        marked = [case for case in self.document.cases if case.key in self.cases.marked]
        if marked:
            return marked
        return [self.case] if self.case else []

    @property
    def row(self) -> Row | None:
        return None if self.cursor is None else self.rows[self.cursor]

    @property
    def scope(self) -> str:
        """Where the focus is: in a pane, the field, the find box or the filter."""
        if self.field:
            return "field"
        if self.find.is_open:
            return "find"
        return "filter" if self.cases.is_filter_focused else self.pane

    @property
    def shows_one_pane(self) -> bool:
        return self.is_zoomed or self.app.size.width < SIDE_BY_SIDE_FROM

    @property
    def arrangement(self) -> Arrangement:
        columns = self.app.size.width
        if self.shows_one_pane:
            panes = ("outline", self.pane) if self.field else (self.pane,)
            return Arrangement("single", dict.fromkeys(panes, columns))
        prefers_list = self.app.right_pane == "cases"
        needs_preview = self.pane == "preview" or self.explanation is not None
        return side_by_side(
            columns,
            self.cases.width,
            wants_list=prefers_list or self.is_drawer_open,
            wants_preview=needs_preview or not prefers_list,
        )

    def key(self, action_id: str, scope: str = "") -> str:
        """Return the key to name in a message. `scope` defaults to where the focus is."""
        return self.app.keymap.key(action_id, scope or self.scope)

    @contextmanager
    def looking_at(self, case: DocumentCase, owner: str | None) -> Iterator[None]:
        """Let the tabs build their rows for any case. Nothing may be edited or drawn meanwhile."""
        document = self.document
        before = (document.selection, self.view, self.unreadable_reason, self.memo)
        document.selection = document.selection._replace(case=case.key, path=None, owner=owner)
        self.memo = Memo()
        try:
            self._read_selected()
            yield
        finally:
            document.selection, self.view, self.unreadable_reason, self.memo = before

    # Navigation

    def select(
        self,
        key: CaseKey | None,
        path: JsonPath | None = None,
        tab: str | None = None,
        *,
        owner: str | None = None,
    ) -> None:
        """Select a case, and in it the row nearest to `path`.

        `owner` is the evaluator whose expectation is shown, where evaluators differ.
        """
        self._close_field()
        old = self.document.selection
        if owner is None and key == old.case:
            owner = old.owner
        self.document.selection = old._replace(case=key, path=path, owner=owner, tab=tab or old.tab)
        self.refresh()

    def select_in_case(self, path: JsonPath | None = None, tab: str | None = None) -> None:
        self.select(self.document.selection.case, path, tab)

    def select_row(self, index: int | None) -> None:
        if index is not None:
            self.cursor = index
            self.select_in_case(self.rows[index].path)

    def step_case(self, step: int) -> None:
        count = self.cases.count
        if not count:
            return
        cursor = self.cases.cursor
        index = 0 if cursor is None else max(0, min(cursor + step, count - 1))
        if index != cursor:
            self.select(self.cases.case_at(index).key)

    def enter(self, pane: str, *, keep_drawer: bool = False) -> None:
        """Give a pane the focus. With `keep_drawer`, an open list of cases stays open."""
        self._close_field()
        self.pane = pane
        self.cases.is_filter_focused = False
        self.find.is_open = False
        self.is_drawer_open = pane == "cases" or (keep_drawer and self.is_drawer_open)
        if pane == "cases":
            self.cases.measure()
        self.refresh()

    def reveal(self, path: JsonPath) -> None:
        """Scroll to the rows below `path` at the next refresh. An empty path means the top."""
        self.to_reveal = (object(), path)  # the new object makes a repeated request differ

    # Editing

    def open_field(
        self,
        field: Field,
        *,
        select_all: bool = False,
        cursor: int | None = None,
        at: JsonPath | None = None,
    ) -> None:
        """Start typing in a field, or continue its draft.

        `at` is the path of a row to select. It is for a row that exists only once the field opens.
        """
        opened = OpenField(self.document, field, self.memo, self.pane)
        end = len(opened.text) if cursor is None else min(cursor, len(opened.text))
        opened.selection = (0 if select_all else end, end)
        row = self.row
        if row and row.path == field.path:
            if cursor is None:
                opened.selection = self.find.selection_in(opened.text) or opened.selection
            if row.turn and row.part and row.part.kind == "call":
                tool_names = self.catalog().call_names(row.turn.section)
                opened.completion = NameCompletion(tool_names, opened.text)
        self.find.is_open = False
        self.find.highlight = None
        if at is not None:
            self.document.selection = self.document.selection._replace(path=at)
        self.field = opened
        self.cases.is_filter_focused = False
        self.is_drawer_open = self.pane == "cases"
        self.pane = "outline"
        self.say("")
        self.refresh()

    def type_in_row(self, *, select_all: bool = False) -> None:
        """Open the selected row's field, if it has one."""
        if self.row and self.row.field:
            self.open_field(self.row.field(), select_all=select_all)

    def close_field(self) -> None:
        """Leave the field. What was typed is in the document already."""
        if self.field:
            self._close_field()
            self.refresh()

    def apply(self, title: str, edited: EditedCase, *, then_type: bool = False) -> None:
        """Store an edit of the selected case as one undo step, and select the edited row."""
        key = self.document.selection.case
        assert key is not None
        drafts_before = len(self.document.state.drafts)
        with self.document.edit(title) as transaction:
            transaction.edit_case(key, edited.case, self._read)
            transaction.select(key, edited.focus)
        self.refresh()
        if then_type:
            self.type_in_row()
        if len(self.document.state.drafts) < drafts_before:
            self.say(f"Its draft was removed too. {self.key('undo')} brings both back.", "warning")

    # Running actions

    def run(self, handler: Handler) -> None:
        self.app.jobs.call(partial(handler, self), self.refresh)

    def run_action(self, action_id: str, **arguments: object) -> None:
        """Run an action by its id. Features cannot import each other, so they use this."""
        self.run(partial(self.app.keymap.action(action_id, EDITOR).run, **arguments))

    async def show_menu(self, menu: Screen[Handler | None]) -> None:
        """Run the handler that the user chooses."""
        if handler := await self.ask(menu):
            self.run(handler)

    def refresh(self) -> None:
        """Update the rows from the document, and call the watchers.

        Only what has changed is computed again.
        """
        self.cases.follow_document()
        self._read_selected()
        self._refresh_rows(self.case)
        self.find.follow(self.document)
        explain = self.tabs[self.document.selection.tab].explain
        self.explanation = explain(self) if explain else None
        for watcher in self.watchers:
            watcher()

    def _read_selected(self) -> None:
        self.view = None
        self.unreadable_reason = ""
        case = self.case
        if case is not None:
            try:
                self.view = self._read(case.node.value)
            except UnreadableError as error:
                self.unreadable_reason = str(error)

    def _read(self, case: Json) -> CaseView:
        return self.document.read_case(case, self.document.selection.owner, self.memo)

    def _notes_about(self, case: DocumentCase | None) -> list[RowNote]:
        """Collect the features' notes about a case. With None, collect those about the set."""
        notes = []
        for find_notes in self.notes:
            notes.extend(find_notes(case))
        return notes

    def _refresh_rows(self, case: DocumentCase | None) -> None:
        selection = self.document.selection
        notes = self._notes_about(case) if case else []
        set_notes = self._notes_about(None)
        rows = self.tabs[selection.tab].rows(self)
        if self.document.read_only:
            rows = [row for row in rows if not row.is_button]
        self.rows = with_notes(rows, notes, set_notes, selection.tab)
        previous = self.cursor if self._page == (selection.case, selection.tab) else None
        self._page = (selection.case, selection.tab)
        self.cursor = find_cursor(self.rows, selection.path, previous)
        if self.row is not None:
            self.document.selection = selection._replace(path=self.row.path)

    def _close_field(self) -> None:
        opened = self.field
        if opened is None:
            return
        self.field = None
        self.pane = opened.return_to
        if opened.problem:
            self.say("Kept as a draft. The file keeps the old value until it is valid.", "warning")


SessionApp: TypeAlias = BaseApp[Session]
Handler: TypeAlias = Callable[[Session], HandlerResult]
Actions: TypeAlias = tuple[Action[Session], ...]


def has_case(session: Session) -> bool:
    return session.case is not None
