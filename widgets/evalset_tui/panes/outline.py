"""The middle pane: the rows of the current tab, one of them selected."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset._document.state import CaseKey
from evalset._json.values import JsonPath
from evalset_tui.editing.row_actions import activate
from evalset_tui.panes.row_lines import Lines, row_lines
from evalset_tui.shell.rows import Row, nearest, with_notes
from evalset_tui.tabs import TAB_BY_ID
from evalset_tui.ui.blocks import Blocks
from evalset_tui.ui.cursor_view import FAR, CursorView
from evalset_tui.ui.line_view import Line

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


class Outline(CursorView):
    def __init__(self, ui: EditorScreen) -> None:
        super().__init__()
        self._ui = ui
        self.rows: list[Row] = []
        self.cursor: int | None = None
        self.unfolded: set[tuple[CaseKey | None, JsonPath | None]] = set()
        self._blocks: Blocks[Row, Lines] = Blocks(self, self._row_lines, guess=2)
        self._drafts: dict[JsonPath, str] = {}
        self._page: object = None  # the case and tab that are shown
        self._revealed: tuple[object, ...] = ()
        self._clicked_a_button = False

    @property
    def row(self) -> Row | None:
        return None if self.cursor is None else self.rows[self.cursor]

    @property
    def row_is_unfolded(self) -> bool:
        return (self._ui.document.selection.case, self.row and self.row.path) in self.unfolded

    def toggle_fold(self) -> None:
        self.unfolded ^= {(self._ui.document.selection.case, self.row.path if self.row else None)}

    def redraw(self) -> None:
        ui, selection = self._ui, self._ui.document.selection
        notes = [note for notes_for in ui.notes for note in notes_for(ui.case)] if ui.case else []
        set_notes = [note for notes_for in ui.notes for note in notes_for(None)]
        self.rows = with_notes(TAB_BY_ID[selection.tab].rows(ui), notes, set_notes, selection.tab)
        page = (selection.case, selection.tab)
        self.cursor = self._find(selection.path, self.cursor if page == self._page else None)
        if self.row is not None:
            ui.document.selection = selection._replace(path=self.row.path)
        if page != self._page:
            self._page = page
            self.jump(0)
        self._lay_out()

    def _find(self, path: JsonPath | None, last: int | None) -> int | None:
        rows = self.rows
        if path is not None:
            if last is not None and last < len(rows) and rows[last].path == path:
                return last
            if (found := nearest(rows, path)) is not None:
                return found
        selectable = [index for index, row in enumerate(rows) if row.path is not None]
        if last is not None and selectable:
            return min(selectable, key=lambda index: abs(index - last))
        return next((at for at in selectable if rows[at].is_entry), next(iter(selectable), None))

    def reflow(self) -> None:
        self._revealed = ()
        self._lay_out()

    def _lay_out(self) -> None:
        if self.columns <= 2:
            return
        document = self._ui.document
        key = document.selection.case
        drafts = document.state.drafts
        self._drafts = {path: text for (at, path), text in drafts.items() if at == key}
        self._blocks.show(self.rows, (self.columns, self._drafts, self.unfolded.copy()))
        # Only a change scrolls, so that a redraw does not undo the mouse wheel.
        revealed = (self._page, self.cursor, document.state, self.unfolded.copy())
        if self.cursor is not None and revealed != self._revealed:
            span = self._blocks.span(self.cursor)
            if self._revealed[:1] != revealed[:1] and self.rows[self.cursor].turn:
                self.jump(span.start - self.height // 3)
            self.reveal(range(max(span.start - 2, 0), span.stop + 1), span.start)
            self._revealed = revealed
        self.repaint()

    def _row_lines(self, row: Row) -> Lines:
        is_unfolded = (self._ui.document.selection.case, row.path) in self.unfolded
        draft = None if row.path is None else self._drafts.get(row.path)
        return row_lines(row, self.columns - 2, is_unfolded, draft, self._ui.key("fold", "outline"))

    def prepare(self) -> None:
        self._blocks.prepare()

    def line_count(self) -> int:
        return self._blocks.starts[-1]

    def line(self, index: int) -> Line:
        at = self._blocks.at(index)
        spans = self._blocks.block(at)[index - self._blocks.starts[at]]
        return self.item_line(spans, at == self.cursor and bool(spans))

    def action_step(self, step: int) -> None:
        if self.cursor is None or not self.line_count():
            return
        height, (start, stop) = self.size.height, self._blocks.starts[self.cursor : self.cursor + 2]
        if abs(step) == 1 and stop - start > height:  # read through a row taller than the pane
            hidden = stop - self.top - height if step > 0 else self.top - start
            if hidden > 0:
                self.jump(self.top + step * min(hidden, 3))
                return
        indexes = range(self.cursor + 1, len(self.rows)) if step > 0 else range(self.cursor)[::-1]
        if abs(step) == FAR:
            indexes = indexes[::-1]
        self._select(next((at for at in indexes if self.rows[at].path is not None), None))
        if self.cursor is not None and abs(step) == FAR:
            self.jump(0 if step < 0 else self._blocks.starts[self.cursor])

    def action_page(self, direction: int) -> None:
        if self.cursor is None or not self.line_count():
            return
        goal = self._blocks.starts[self.cursor] + direction * self.size.height
        selectable = [at for at, row in enumerate(self.rows) if row.path is not None]
        before = self.cursor
        self._select(min(selectable, key=lambda at: abs(self._blocks.starts[at] - goal)))
        if self.cursor == before:
            self.jump(self.top + direction * self.size.height)

    def clicked(self, line: int, twice: bool) -> None:
        at = self._blocks.at(line)
        row = self.rows[at]
        if twice and self._clicked_a_button:  # the rows have moved since the first click
            if self.row and self.row.field:
                self._ui.run(activate)  # pressing again left the field that it had opened
        elif row.path is not None:
            self._clicked_a_button = row.is_button
            self._select(at)
            if twice or row.is_button:
                self._ui.run(activate)

    def _select(self, index: int | None) -> None:
        if index is not None:
            self.cursor = index
            self._ui.select(self._ui.document.selection.case, self.rows[index].path)
