"""The state of the find box, and which text of a row it searches."""

import re
from typing import NamedTuple

from evalset._base.styled import Span
from evalset._document.document import Document
from evalset._document.state import CaseKey, State
from evalset._json.values import JsonPath
from evalset_tui.shell.rows import Row


class Highlight(NamedTuple):
    """The match that the user is at."""

    pattern: re.Pattern[str]
    case: CaseKey
    path: JsonPath | None  # the path of its row, or None for a match in the case's name
    number: int  # its place among the matches in that row, from 0
    total: int  # how many matches that row has

    def choose(self, found: list[range]) -> range | None:
        """Pick this match among those found in the row as it is drawn, or in its field.

        It counts from the end, because a label at the start of a drawn row can add matches.
        """
        index = len(found) - self.total + self.number
        return found[index] if index >= 0 else None


class FindBox:
    def __init__(self) -> None:
        self.is_open = False
        self.times_opened = 0  # each time, the query is selected, so that typing replaces it
        self.query = ""
        self.status: Span = ("", "muted")
        self.highlight: Highlight | None = None
        self.state: State | None = None  # the state in which the highlight was found

    def follow(self, document: Document) -> None:
        """If the box is closed, remove the highlight after an edit or a change of selection."""
        if self.highlight is None or self.is_open:
            return
        selection = document.selection
        has_moved = (selection.case, selection.path) != (self.highlight.case, self.highlight.path)
        if has_moved or document.state is not self.state:
            self.highlight = None

    def selection_in(self, text: str) -> tuple[int, int] | None:
        """Return the start and end of the highlighted match in the text of its field."""
        if self.highlight is None:
            return None
        found = [range(*match.span()) for match in self.highlight.pattern.finditer(text)]
        chosen = self.highlight.choose(found)
        return None if chosen is None else (chosen.start, chosen.stop)


def is_searched(row: Row) -> bool:
    """Return whether the row shows a case's text or answer, not a heading, button or remark."""
    if row.path is None or row.in_header or row.rule:
        return False
    if row.path == ():  # the whole case, which is drawn only if it cannot be read
        return row.is_json
    return row.field is not None or row.part is not None or row.style == "tool" or row.is_actual


def is_label_searched(row: Row) -> bool:
    """Return whether the label names a key or a tool, and is not our own word, like "User"."""
    if row.turn is not None or not row.path:
        return False
    return row.label_style == "tool" or row.label.strip() == row.path[-1]
