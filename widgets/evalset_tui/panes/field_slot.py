"""The room that the outline leaves for the open field."""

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
    """The field takes the place of its own row. Any other field gets extra lines: below the
    selected row, or at the top if it was opened from the list of cases."""

    def __init__(self, session: Session, opened: OpenField, editor: FieldEditor) -> None:
        self._opened, self._editor = opened, editor
        self._is_in_row = _is_field_of(session.row, opened)
        self._is_on_top = not self._is_in_row and opened.return_to == "cases"
        self.index = 0 if self._is_on_top else session.cursor or 0  # of the row that holds it
        self.row = session.rows[self.index]._replace()  # a copy is laid out again
        self.region = Region()  # of the editor, within that row; `lines` sets it

    def lines(self, width: int, pane_height: int, closed_lines: Callable[[Row], Lines]) -> Lines:
        """The row with room for the editor, and the field's status under that."""
        row, above, below = self.row, Lines(), Lines()
        if not self._is_in_row:
            own = closed_lines(row)
            above, below = ([], [(), *own]) if self._is_on_top else (own[:3], [])
            row = Row(None, f"{capitalize_first(self._opened.field.title)}  ", label_style="key")
        frame, indent = field_frame(row, width, self._opened.is_json)
        above += frame
        room = max(pane_height - len(above) - _STATUS_LINES, 1)
        height = min(self._editor.height_at(width - indent + 1), room)
        self.region = Region(indent + 1, len(above) - 1, width - indent + 1, height)
        text, style = self._editor.status()
        status = wrap(text, width - indent)[:_STATUS_LINES] if text else []
        blank: Span = (" " * indent, "plain")
        under = [(blank, (line, style)) for line in status]
        return [*above, *[(blank,)] * (height - 1), *under, *below]


def _is_field_of(row: Row | None, opened: OpenField) -> bool:
    if row is None or row.field is None:
        return False
    own = row.field()
    return (own.path, own.in_header) == (opened.field.path, opened.field.in_header)
