"""Leaves room in the outline for the open field."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual.geometry import Region

from evalset._base.styled import Span
from evalset._base.text import capitalize_first
from evalset_tui.panes.row_lines import Lines, field_frame
from evalset_tui.shell.open_field import OpenField
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Session
from evalset_tui.ui.wrap import wrap

if TYPE_CHECKING:
    from evalset_tui.panes.field_editor import FieldEditor

_STATUS_LINES = 3


class FieldSlot:
    """The row of the outline that holds the open field.

    A field takes the place of its own row. A field without a row gets extra lines below the
    selected row, or at the top if it was opened from the list of cases.
    """

    def __init__(self, session: Session, opened: OpenField, editor: FieldEditor) -> None:
        self._opened, self._editor = opened, editor
        self._is_in_row = _is_field_of(session.row, opened)
        self._is_on_top = not self._is_in_row and opened.return_to == "cases"
        self.index = 0  # the position of the row that holds the field
        if session.cursor is not None and not self._is_on_top:
            self.index = session.cursor
        self.row = session.rows[self.index]._replace()  # a new object, so it is laid out again
        self.region = Region()  # the editor's place within that row, which `lines` sets

    def lines(self, width: int, pane_height: int, closed_lines: Callable[[Row], Lines]) -> Lines:
        """Lay out the row with room for the editor, and with the field's status under that."""
        row = self.row
        above: Lines = []
        below: Lines = []
        if not self._is_in_row:
            if self._is_on_top:
                below = [(), *closed_lines(row)]
            else:
                above = closed_lines(row)[:3]
            row = Row(
                path=None,
                label=f"{capitalize_first(self._opened.field.title)}  ",
                label_style="key",
            )
        frame, indent = field_frame(row, width, self._opened.is_json)
        above += frame

        # The editor starts on the last line of the frame, after the outline's gutter.
        editor_width = width - indent + 1
        room = max(pane_height - len(above) - _STATUS_LINES, 1)
        height = min(self._editor.height_at(editor_width), room)
        self.region = Region(indent + 1, len(above) - 1, editor_width, height)
        margin: Span = (" " * indent, "plain")
        behind_editor: Lines = [(margin,)] * (height - 1)

        status: Lines = []
        text, style = self._editor.status()
        if text:
            status = [
                (margin, (line, style)) for line in wrap(text, width - indent)[:_STATUS_LINES]
            ]
        return above + behind_editor + status + below


def _is_field_of(row: Row | None, opened: OpenField) -> bool:
    if row is None or row.field is None:
        return False
    own = row.field()
    return (own.path, own.in_header) == (opened.field.path, opened.field.in_header)
