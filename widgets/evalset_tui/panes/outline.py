"""The middle pane: the rows of the current tab, one of them selected."""

from textual.message import Message

from evalset._json.values import JsonPath
from evalset_tui.panes.row_lines import Lines, row_lines
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Session
from evalset_tui.ui.blocks import Blocks
from evalset_tui.ui.line_view import FAR, CursorView, Line


class Outline(CursorView):
    class Activated(Message):
        """The selected row was double-clicked, or is a button and was clicked."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._scrolls_to_top = 0
        self._blocks: Blocks[Row, Lines] = Blocks(self, self._row_lines, guess=2)
        self._drafts: dict[JsonPath, str] = {}
        self._page: object = None  # the case and tab that are shown
        self._revealed: tuple[object, ...] = ()
        self._clicked_a_button = False

    def redraw(self) -> None:
        selection = self._session.document.selection
        if (page := (selection.case, selection.tab)) != self._page:
            self._page = page
            self.jump(0)
        self._lay_out()
        if self._scrolls_to_top != self._session.scrolls_to_top:
            self._scrolls_to_top = self._session.scrolls_to_top
            self.jump(0)

    def reflow(self) -> None:
        self._revealed = ()
        self._lay_out()

    def _lay_out(self) -> None:
        if self.columns <= 2:
            return
        document = self._session.document
        key = document.selection.case
        drafts = document.state.drafts
        self._drafts = {path: text for (at, path), text in drafts.items() if at == key}
        self._blocks.show(
            self._session.rows, (self.columns, self._drafts, self._session.unfolded.copy())
        )
        # Only a change scrolls, so that a redraw does not undo the mouse wheel.
        revealed = (self._page, self._session.cursor, document.state, self._session.unfolded.copy())
        if self._session.cursor is not None and revealed != self._revealed:
            span = self._blocks.span(self._session.cursor)
            if self._revealed[:1] != revealed[:1] and self._session.rows[self._session.cursor].turn:
                self.jump(span.start - self.height // 3)
            self.reveal(range(max(span.start - 2, 0), span.stop + 1), span.start)
            self._revealed = revealed
        self.repaint()

    def _row_lines(self, row: Row) -> Lines:
        is_unfolded = (self._session.document.selection.case, row.path) in self._session.unfolded
        draft = None if row.path is None else self._drafts.get(row.path)
        return row_lines(
            row, self.columns - 2, is_unfolded, draft, self._session.key("fold", "outline")
        )

    def prepare(self) -> None:
        self._blocks.prepare()

    def line_count(self) -> int:
        return self._blocks.starts[-1]

    def line(self, index: int) -> Line:
        at = self._blocks.at(index)
        spans = self._blocks.block(at)[index - self._blocks.starts[at]]
        return self.item_line(spans, at == self._session.cursor and bool(spans))

    def action_step(self, step: int) -> None:
        if self._session.cursor is None or not self.line_count():
            return
        height, (start, stop) = (
            self.size.height,
            self._blocks.starts[self._session.cursor : self._session.cursor + 2],
        )
        if abs(step) == 1 and stop - start > height:  # read through a row taller than the pane
            hidden = stop - self.top - height if step > 0 else self.top - start
            if hidden > 0:
                self.jump(self.top + step * min(hidden, 3))
                return
        indexes = (
            range(self._session.cursor + 1, len(self._session.rows))
            if step > 0
            else range(self._session.cursor)[::-1]
        )
        if abs(step) == FAR:
            indexes = indexes[::-1]
        self._session.select_row(
            next((at for at in indexes if self._session.rows[at].path is not None), None)
        )
        if self._session.cursor is not None and abs(step) == FAR:
            self.jump(0 if step < 0 else self._blocks.starts[self._session.cursor])

    def action_page(self, direction: int) -> None:
        if self._session.cursor is None or not self.line_count():
            return
        goal = self._blocks.starts[self._session.cursor] + direction * self.size.height
        selectable = [at for at, row in enumerate(self._session.rows) if row.path is not None]
        before = self._session.cursor
        self._session.select_row(
            min(selectable, key=lambda at: abs(self._blocks.starts[at] - goal))
        )
        if self._session.cursor == before:
            self.jump(self.top + direction * self.size.height)

    def clicked(self, line: int, twice: bool) -> None:
        at = self._blocks.at(line)
        row = self._session.rows[at]
        if twice and self._clicked_a_button:  # the rows have moved since the first click
            if self._session.row and self._session.row.field:
                self.post_message(self.Activated())  # the second click closed its field
        elif row.path is not None:
            self._clicked_a_button = row.is_button
            self._session.select_row(at)
            if twice or row.is_button:
                self.post_message(self.Activated())
