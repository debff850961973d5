"""The state of the list of cases: its filter, its marks and its width."""

from collections.abc import Sequence

from rich.cells import cell_len

from evalset._document.document import Document
from evalset._document.search import CaseSearch
from evalset._document.state import CaseKey, DocumentCase

_MEASURED_CASES = 200  # only the names of this many cases decide the width
_NARROWEST = 26
_WIDEST = 70
_EXTRA_COLUMNS = 9  # columns for borders, gutters and a badge


class CaseList:
    def __init__(self, document: Document) -> None:
        self.marked: set[CaseKey] = set()
        self.search = CaseSearch()
        self._document = document
        self._known_count = 0
        self._known_list: object = None
        self._had_cursor = False
        self.clear_filter()
        self.measure()

    def measure(self) -> None:
        """Set `width` to the number of columns that the names need."""
        cases = self._document.cases
        names = (cell_len(case.label[:_WIDEST]) for case in cases[:_MEASURED_CASES])
        wanted = max(names, default=0) + len(str(len(cases))) + _EXTRA_COLUMNS
        self.width = max(_NARROWEST, min(wanted, _WIDEST))

    def clear_filter(self) -> None:
        self.query = ""
        self.is_filter_shown = False
        self.is_filter_focused = False
        self.is_searching = False
        self.show_only(None)

    def show_only(self, keys: Sequence[CaseKey] | None) -> None:
        """List only these cases. With None, list every case."""
        self._keys = keys or ()
        self._had_cursor = False
        # This gives the place of each match in the list. It is None if there is no filter.
        self.matches = None if keys is None else {key: index for index, key in enumerate(keys)}

    @property
    def count(self) -> int:
        return len(self._document.cases if self.matches is None else self.matches)

    @property
    def cursor(self) -> int | None:
        key = self._document.selection.case
        if self.matches is None or key is None:
            return self._document.state.position(key)
        return self.matches.get(key)

    def case_at(self, index: int) -> DocumentCase:
        state = self._document.state
        case = state.cases[index] if self.matches is None else state.case(self._keys[index])
        assert case is not None
        return case

    def follow_document(self) -> None:
        """Clear the filter when cases are added or removed, or when a hidden case is selected."""
        state = self._document.state
        has_changed = (
            self._known_count != len(state.cases) or self._known_list is not state.case_list
        )
        if has_changed:
            self._known_count = len(state.cases)
            self._known_list = state.case_list
            self.measure()
            self.marked = {key for key in self.marked if state.case(key)}
        is_hidden = self.cursor is None and self._had_cursor
        if self.matches is not None and (has_changed or is_hidden):
            self.clear_filter()
        self._had_cursor = self.cursor is not None
