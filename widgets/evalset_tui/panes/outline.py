"""The middle pane: the rows of the current tab, one of them selected."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.geometry import Offset
from textual.message import Message

from evalset._json.values import JsonPath
from evalset_tui.panes.click_offset import clicked_offset
from evalset_tui.panes.field_slot import FieldSlot
from evalset_tui.panes.row_lines import FOLD_SIGN, Lines, row_lines
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Session
from evalset_tui.ui.blocks import Blocks
from evalset_tui.ui.line_view import FAR, CursorView, Line

if TYPE_CHECKING:
    from evalset_tui.panes.field_editor import FieldEditor
    from evalset_tui.panes.match_lines import MatchMarker

_GUTTER = 1  # the cell that marks the selected row


class Outline(CursorView):
    class Activated(Message):
        """The selected row was double-clicked, or is a button and was clicked."""

    FOCUS_ON_CLICK = False  # it would close the field, and move the rows, before the click ends

    def __init__(self, session: Session, field: Callable[[], FieldEditor]) -> None:
        super().__init__()
        self._session, self._field = session, field
        self._to_reveal = session.to_reveal
        self._marker: MatchMarker | None = None
        self._slot: FieldSlot | None = None
        self._blocks: Blocks[Row, Lines] = Blocks(self, self._row_lines, guess=2)
        self._drafts: dict[JsonPath, str] = {}
        self._page: object = None  # the case and tab that are shown
        self._revealed: tuple[object, ...] = ()
        self._clicked_a_button = False
        self._is_selecting_by_click = False
        self._pressed_at = Offset(0, -1)  # the cell and the line where the last click began

    def redraw(self) -> None:
        selection = self._session.document.selection
        if (page := (selection.case, selection.tab)) != self._page:
            self._page = page
            self.jump(0)
        self._lay_out()
        if (asked := self._session.to_reveal) and asked != self._to_reveal:
            self._to_reveal = asked
            self._reveal_rows(asked[1])

    def _reveal_rows(self, path: JsonPath) -> None:
        rows = enumerate(self._session.rows)
        found = [at for at, row in rows if row.path and row.path[: len(path)] == path]
        if not path:
            self.jump(0)
        elif found and self.line_count():
            self.reveal(self._blocks.span(found[-1]))
            self.reveal(self._blocks.span(found[0]))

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
        rows, cursor = self._session.rows, self._session.cursor
        self._slot = None
        if (opened := self._session.field) and rows:
            self._slot = slot = FieldSlot(self._session, opened, self._field())
            cursor = slot.index
            rows = [*rows[:cursor], slot.row, *rows[cursor + 1 :]]
        unfolded = self._session.unfolded.copy()
        found = (self._session.find.highlight, self._session.find.is_open)
        self._blocks.show(rows, (self.columns, self._drafts, unfolded, found))
        # Only a change scrolls, so that a redraw does not undo the mouse wheel.
        revealed = (self._page, cursor, document.state, unfolded, opened, found)
        if self._is_selecting_by_click:  # the row must stay under the mouse for a second click
            self._revealed = revealed
        elif cursor is not None and revealed != self._revealed:
            span = self._blocks.span(cursor)
            if self._revealed[:1] != revealed[:1] and rows[cursor].turn:
                self.jump(span.start - self.height // 3)
            self.reveal(range(max(span.start - 2, 0), span.stop + 1), span.start)
            if opened and len(span) <= self.height:
                self.reveal(span)  # all of the field matters more than the rows around it
            self._reveal_match(cursor)
            self._revealed = revealed
        self.repaint()
        self._place_field()

    def _reveal_match(self, cursor: int) -> None:
        if self._session.find.highlight is None:
            return
        from evalset_tui.panes.match_lines import current_match_line

        line = current_match_line(self._blocks.block(cursor))
        if line is not None:
            line += self._blocks.starts[cursor]
            if not self.top < line < self.top + self.height - 1:
                self.jump(line - self.height // 2)

    def _place_field(self) -> None:
        if slot := self._slot:
            self._blocks.block(slot.index)  # lays it out, which sets its region
            top = self._blocks.starts[slot.index] - self.top
            self._field().place(slot.region.translate((0, top)))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.call_later(self._place_field)

    def _row_lines(self, row: Row) -> Lines:
        if self._session.field and self._slot and row is self._slot.row:
            return self._slot.lines(self.columns - 2, self.height, self._closed_lines)
        return self._closed_lines(row)

    def _closed_lines(self, row: Row) -> Lines:
        is_unfolded = (self._session.document.selection.case, row.path) in self._session.unfolded
        draft = None if row.path is None else self._drafts.get(row.path)
        width, fold_key = self.columns - 2, self._session.key("fold", "outline")

        def lay_out(unfold: bool) -> Lines:
            return row_lines(row, width, is_unfolded or unfold, draft, fold_key)

        if self._session.find.highlight is None:
            return lay_out(False)
        from evalset_tui.panes.match_lines import MatchMarker

        self._marker = self._marker or MatchMarker(self._session.find)
        return self._marker.lines(row, width, lay_out)

    def prepare(self) -> None:
        self._blocks.prepare()

    def line_count(self) -> int:
        return self._blocks.starts[-1]

    def line(self, index: int) -> Line:
        at = self._blocks.at(index)
        spans = self._blocks.block(at)[index - self._blocks.starts[at]]
        cursor = self._slot.index if self._slot else self._session.cursor
        return self.item_line(spans, at == cursor and bool(spans))

    def action_step(self, step: int) -> None:
        session = self._session
        if (cursor := session.cursor) is None or not self.line_count():
            return
        start, stop = self._blocks.starts[cursor : cursor + 2]
        if abs(step) == 1 and stop - start > self.height:  # read through a row taller than the pane
            hidden = stop - self.top - self.height if step > 0 else self.top - start
            if hidden > 0:
                self.jump(self.top + step * min(hidden, 3))
                return
        indexes = range(cursor + 1, len(session.rows)) if step > 0 else range(cursor)[::-1]
        if abs(step) == FAR:
            indexes = indexes[::-1]
        session.select_row(next((at for at in indexes if session.rows[at].path is not None), None))
        if session.cursor is not None and abs(step) == FAR:
            self.jump(0 if step < 0 else self._blocks.starts[session.cursor])

    def action_page(self, direction: int) -> None:
        session, starts = self._session, self._blocks.starts
        if (cursor := session.cursor) is None or not self.line_count():
            return
        goal = starts[cursor] + direction * self.height
        selectable = [at for at, row in enumerate(session.rows) if row.path is not None]
        session.select_row(min(selectable, key=lambda at: abs(starts[at] - goal)))
        if session.cursor == cursor:
            self.jump(self.top + direction * self.height)

    def clicked(self, line: int, twice: bool) -> None:
        at = self._blocks.at(line)
        row = self._session.rows[at]
        if twice and self._clicked_a_button:  # the rows have moved since the first click
            if self._session.row and self._session.row.field:
                self.post_message(self.Activated())  # the second click closed its field
        elif row.path is not None:
            self._clicked_a_button = row.is_button
            self._is_selecting_by_click = True
            self._session.select_row(at)
            self._is_selecting_by_click = False
            if twice or row.is_button:
                self.post_message(self.Activated())

    def _offered_name_at(self, x: int, line: int) -> str | None:
        """The name at this place in the list under the open field."""
        opened = self._session.field
        if not (opened and opened.completion and self._slot and line < self.line_count()):
            return None
        if self._blocks.at(line) != self._slot.index:
            return None
        text = "".join(text for text, _ in self.line(line).spans)
        return opened.completion.name_at(text, len(set_cell_size(text, x)))

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if self._field().replace_all(self._offered_name_at(event.x, self.top + event.y)):
            return
        if event.chain > 1 and self._session.field and self._field().complete_double_click():
            return
        if self._open_at_click(event):
            return
        super().on_click(event)  # first, since leaving the field moves the rows
        self._session.enter("outline", keep_drawer=True)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._pressed_at = Offset(event.x, self.top + event.y)

    def _open_at_click(self, event: events.Click) -> bool:
        """A click on a row's text opens its field with the cursor there, and a drag selects."""
        session, line = self._session, self.top + event.y
        if line >= self.line_count() or (event.chain > 1 and self._clicked_a_button):
            return False
        at = self._blocks.at(line)
        row, lines, top = session.rows[at], self._blocks.block(at), self._blocks.starts[at]
        if row.field is None or row.activate or row.rule or (self._slot and self._slot.index == at):
            return False
        released, pressed = Offset(event.x, line - top), self._pressed_at - (0, top)
        if not (0 <= pressed.y < len(lines) and lines[pressed.y]):
            pressed = released
        if not lines[released.y] or max(_cell(lines, pressed), _cell(lines, released)) < 0:
            return False

        self._clicked_a_button = False
        self._is_selecting_by_click = True
        is_still_there = self._select_after_leaving_field(at)
        self._is_selecting_by_click = False
        if not is_still_there:
            return True
        texts = ["".join(text for text, _ in spans[1:]) for spans in lines]
        if lines[released.y][-1][1] == "muted" and texts[released.y].startswith(FOLD_SIGN):
            session.run_action("fold")
            return True
        if row.holds_nothing and row.path not in self._drafts:
            session.type_in_row(select_all=True)
            return True
        session.type_in_row()
        editor = self._field()
        start, end = (
            clicked_offset(texts, place.y, max(_cell(lines, place), 0), editor.exact_text)
            for place in (pressed, released)
        )
        editor.click_at(start, end, event.screen_y)
        if event.chain > 1:
            editor.complete_double_click()
        return True

    def _select_after_leaving_field(self, index: int) -> bool:
        """Select the clicked row. It has another path now if an empty message above it went."""
        session = self._session
        clicked = session.rows[index]
        session.enter("outline", keep_drawer=True)
        alike = [at for at, row in enumerate(session.rows) if _looks_the_same(row, clicked)]
        if not alike:
            return False
        in_place = [at for at in alike if session.rows[at].path == clicked.path]
        session.select_row(min(in_place or alike, key=lambda at: abs(at - index)))
        return True


def _cell(lines: Lines, place: Offset) -> int:
    """Count from the start of the row's text. The label and the margin are before 0."""
    label, _ = lines[place.y][0]
    return place.x - _GUTTER - cell_len(label)


def _looks_the_same(row: Row, other: Row) -> bool:
    shown = attrgetter("label", "text", "value", "part", "rule")
    return row.field is not None and shown(row) == shown(other)
