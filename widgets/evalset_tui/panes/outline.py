"""The middle pane: the rows of the current tab, one of them selected."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.geometry import Offset
from textual.message import Message

from evalset._base.styled import Span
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


class _ScrollCause(NamedTuple):
    """When any of these changes, the outline scrolls to the selected row."""

    page: object
    cursor: int | None
    state: object
    unfolded: object
    open_field: object
    search: object


class Outline(CursorView):
    class Activated(Message):
        """The selected row was double-clicked, or is a button and was clicked."""

    # Taking the focus would close the field, and move the rows, before the click ends.
    FOCUS_ON_CLICK = False

    def __init__(self, session: Session, get_editor: Callable[[], FieldEditor]) -> None:
        super().__init__()
        self._session = session
        self._get_editor = get_editor
        self._to_reveal = session.to_reveal
        self._marker: MatchMarker | None = None
        self._slot: FieldSlot | None = None
        self._blocks: Blocks[Row, Lines] = Blocks(self, self._row_lines, guess=2)
        self._drafts: dict[JsonPath, str] = {}
        self._page: object = None  # the case and tab that are shown
        self._last_cause: _ScrollCause | None = None
        self._clicked_a_button = False
        self._is_selecting_by_click = False
        self._pressed_at = Offset(0, -1)  # the cell and the line where the last click began

    def redraw(self) -> None:
        selection = self._session.document.selection
        page = (selection.case, selection.tab)
        if page != self._page:
            self._page = page
            self.jump(0)
        self._lay_out()
        request = self._session.to_reveal
        if request and request != self._to_reveal:
            self._to_reveal = request
            _, path = request
            self._reveal_rows(path)

    def _reveal_rows(self, path: JsonPath) -> None:
        """Scroll to the rows at or inside a path. If they do not all fit, show the first."""
        if not path:
            self.jump(0)
            return
        found = []
        for index, row in enumerate(self._session.rows):
            if row.path and row.path[: len(path)] == path:
                found.append(index)
        if found and self.line_count():
            self.reveal(self._blocks.span(found[-1]))
            self.reveal(self._blocks.span(found[0]))

    def reflow(self) -> None:
        self._last_cause = None
        self._lay_out()

    def _lay_out(self) -> None:
        if self.columns <= 2:
            return
        session, document = self._session, self._session.document
        self._drafts = {}
        for (case_key, path), text in document.state.drafts.items():
            if case_key == document.selection.case:
                self._drafts[path] = text

        rows, cursor = session.rows, session.cursor
        self._slot = None
        if session.field and rows:
            self._slot = FieldSlot(session, session.field, self._get_editor())
            cursor = self._slot.index
            rows = list(rows)
            rows[cursor] = self._slot.row
        unfolded = session.unfolded.copy()
        search = (session.find.highlight, session.find.is_open)
        self._blocks.show(rows, (self.columns, self._drafts, unfolded, search))

        # Only a change scrolls, so that a redraw does not undo the mouse wheel.
        cause = _ScrollCause(self._page, cursor, document.state, unfolded, session.field, search)
        if self._is_selecting_by_click:  # the row must stay under the mouse for a second click
            self._last_cause = cause
        elif cursor is not None and cause != self._last_cause:
            self._reveal_cursor(cursor, rows[cursor])
            self._last_cause = cause
        self.repaint()
        self._place_field()

    def _reveal_cursor(self, cursor: int, row: Row) -> None:
        lines = self._blocks.span(cursor)
        is_new_page = self._last_cause is None or self._last_cause.page != self._page
        if is_new_page and row.turn:  # show some of the conversation before this turn
            self.jump(lines.start - self.height // 3)
        self.reveal(range(max(lines.start - 2, 0), lines.stop + 1), lines.start)
        if self._session.field and len(lines) <= self.height:
            self.reveal(lines)  # all of the field matters more than the rows around it
        self._reveal_match(cursor)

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
            self._get_editor().place(slot.region.translate((0, top)))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.call_later(self._place_field)

    def _row_lines(self, row: Row) -> Lines:
        if self._session.field and self._slot and row is self._slot.row:
            return self._slot.lines(self.columns - 2, self.height, self._closed_lines)
        return self._closed_lines(row)

    def _closed_lines(self, row: Row) -> Lines:
        """Lay out a row whose field is not open."""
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
        row_index = self._blocks.at(index)
        spans = self._blocks.block(row_index)[index - self._blocks.starts[row_index]]
        cursor = self._slot.index if self._slot else self._session.cursor
        return self.item_line(spans, row_index == cursor and bool(spans))

    def action_step(self, step: int) -> None:
        session, cursor = self._session, self._session.cursor
        if cursor is None or not self.line_count():
            return
        if abs(step) == 1 and self._scroll_in_tall_row(cursor, step):
            return
        # The candidates are the rows in that direction, with the one to try first at the start.
        if step > 0:
            candidates = range(cursor + 1, len(session.rows))
        else:
            candidates = range(cursor - 1, -1, -1)
        goes_to_end = abs(step) == FAR
        if goes_to_end:
            candidates = candidates[::-1]
        selectable = (index for index in candidates if session.rows[index].path is not None)
        session.select_row(next(selectable, None))
        if goes_to_end and session.cursor is not None:
            self.jump(0 if step < 0 else self._blocks.starts[session.cursor])

    def _scroll_in_tall_row(self, index: int, step: int) -> bool:
        """Scroll through a row that is taller than the pane. Return False at the row's end."""
        start, stop = self._blocks.starts[index : index + 2]
        if stop - start <= self.height:
            return False
        hidden = stop - self.top - self.height if step > 0 else self.top - start
        if hidden <= 0:
            return False
        self.jump(self.top + step * min(hidden, 3))
        return True

    def action_page(self, direction: int) -> None:
        session, cursor = self._session, self._session.cursor
        if cursor is None or not self.line_count():
            return
        starts = self._blocks.starts
        goal = starts[cursor] + direction * self.height
        selectable = [index for index, row in enumerate(session.rows) if row.path is not None]
        session.select_row(min(selectable, key=lambda index: abs(starts[index] - goal)))
        if session.cursor == cursor:
            self.jump(self.top + direction * self.height)

    def clicked(self, line: int, twice: bool) -> None:
        index = self._blocks.at(line)
        row = self._session.rows[index]
        if twice and self._clicked_a_button:  # the rows have moved since the first click
            if self._session.row and self._session.row.field:
                self.post_message(self.Activated())  # the second click closed its field
        elif row.path is not None:
            self._clicked_a_button = row.is_button
            self._is_selecting_by_click = True
            self._session.select_row(index)
            self._is_selecting_by_click = False
            if twice or row.is_button:
                self.post_message(self.Activated())

    def _offered_name_at(self, x: int, line: int) -> str | None:
        """Find the name at this place in the list of names under the open field."""
        opened = self._session.field
        if not (opened and opened.completion and self._slot and line < self.line_count()):
            return None
        if self._blocks.at(line) != self._slot.index:
            return None
        text = "".join(text for text, _ in self.line(line).spans)
        return opened.completion.name_at(text, len(set_cell_size(text, x)))

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        editor = self._get_editor()
        offered_name = self._offered_name_at(event.x, self.top + event.y)
        if editor.replace_all(offered_name):
            return
        if event.chain > 1 and self._session.field and editor.complete_double_click():
            return
        if self._open_at_click(event):
            return
        super().on_click(event)  # this comes first, because leaving the field moves the rows
        self._session.enter("outline", keep_drawer=True)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._pressed_at = Offset(event.x, self.top + event.y)

    def _open_at_click(self, event: events.Click) -> bool:
        """Open the field of a row whose text was clicked. Return whether the click was handled."""
        line = self.top + event.y
        if line >= self.line_count() or (event.chain > 1 and self._clicked_a_button):
            return False
        index = self._blocks.at(line)
        row, lines = self._session.rows[index], self._blocks.block(index)
        is_open = self._slot is not None and self._slot.index == index
        if row.field is None or row.activate or row.rule or is_open:
            return False

        # Both places count their lines from the top of the row.
        top = self._blocks.starts[index]
        released = Offset(event.x, line - top)
        pressed = Offset(self._pressed_at.x, self._pressed_at.y - top)
        if not (0 <= pressed.y < len(lines) and lines[pressed.y]):
            pressed = released
        if not lines[released.y]:
            return False
        if _cell_in_text(lines, pressed) < 0 and _cell_in_text(lines, released) < 0:
            return False

        self._clicked_a_button = False
        self._is_selecting_by_click = True
        is_still_there = self._select_after_leaving_field(index)
        self._is_selecting_by_click = False
        if not is_still_there:
            return True
        if _is_fold_line(lines[released.y]):
            self._session.run_action("fold")
        elif row.holds_nothing and row.path not in self._drafts:
            self._session.type_in_row(select_all=True)
        else:
            self._session.type_in_row()
            self._select_clicked_text(lines, pressed, released, event)
        return True

    def _select_clicked_text(
        self, lines: Lines, pressed: Offset, released: Offset, event: events.Click
    ) -> None:
        """Put the field's cursor where the click was. A drag selects text."""
        editor = self._get_editor()
        texts = [_text_after_label(spans) for spans in lines]

        def offset_of(place: Offset) -> int:
            cell = max(_cell_in_text(lines, place), 0)
            return clicked_offset(texts, place.y, cell, editor.exact_text)

        editor.click_at(offset_of(pressed), offset_of(released), event.screen_y)
        if event.chain > 1:
            editor.complete_double_click()

    def _select_after_leaving_field(self, index: int) -> bool:
        """Close the open field and select the clicked row. Return False if that row is gone.

        Closing the field removes an empty message, which gives the rows below it other paths.
        """
        session = self._session
        clicked = session.rows[index]
        session.enter("outline", keep_drawer=True)
        rows = session.rows
        similar_indexes = [other for other, row in enumerate(rows) if _looks_the_same(row, clicked)]
        if not similar_indexes:
            return False
        with_same_path = [other for other in similar_indexes if rows[other].path == clicked.path]
        session.select_row(
            min(with_same_path or similar_indexes, key=lambda other: abs(other - index))
        )
        return True


def _cell_in_text(lines: Lines, place: Offset) -> int:
    """Count cells from the start of the row's text. In the label, the result is negative."""
    label, _ = lines[place.y][0]
    return place.x - _GUTTER - cell_len(label)


def _text_after_label(spans: tuple[Span, ...]) -> str:
    return "".join(text for text, _ in spans[1:])


def _is_fold_line(spans: tuple[Span, ...]) -> bool:
    """Tell whether this is the line that says that a row has more lines."""
    _, last_style = spans[-1]
    return last_style == "muted" and _text_after_label(spans).startswith(FOLD_SIGN)


def _looks_the_same(row: Row, other: Row) -> bool:
    shown = attrgetter("label", "text", "value", "part", "rule")
    return row.field is not None and shown(row) == shown(other)
