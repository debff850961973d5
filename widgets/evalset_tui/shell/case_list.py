"""Which cases are listed, and which of them are marked."""

from collections.abc import Sequence

from rich.cells import cell_len

from evalset._document.document import Document
from evalset._document.search import CaseSearch
from evalset._document.state import CaseKey, DocumentCase

_MEASURED = 200  # cases
_NARROWEST, _WIDEST = 26, 70
_BESIDE_A_NAME = 9  # borders, gutters and a badge


class CaseList:
    def __init__(self, document: Document) -> None:
        self.marked: set[CaseKey] = set()
        self.search = CaseSearch()
        self._document = document
        self._shape: tuple[int, object] = (0, None)
        self._had_cursor = False
        self.clear_filter()
        self.measure()

    def measure(self) -> None:
        """Work out the `width` in which the names are whole."""
        cases = self._document.cases
        names = (cell_len(case.label[:_WIDEST]) for case in cases[:_MEASURED])
        wanted = max(names, default=0) + len(str(len(cases))) + _BESIDE_A_NAME
        self.width = max(_NARROWEST, min(wanted, _WIDEST))

    def clear_filter(self) -> None:
        self.query = ""
        self.is_filter_shown = self.is_filter_focused = self.is_searching = False
        self.show_only(None)

    def show_only(self, keys: Sequence[CaseKey] | None) -> None:
        """None shows every case."""
        self._keys, self._had_cursor = keys or (), False
        self.matches = None if keys is None else {key: at for at, key in enumerate(keys)}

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
        """Clear the filter when cases come or go, or when a hidden one is selected."""
        state, (length, listed) = self._document.state, self._shape
        has_changed = length != len(state.cases) or listed is not state.case_list
        if has_changed:
            self._shape = (len(state.cases), state.case_list)
            self.measure()
            self.marked = {key for key in self.marked if state.case(key)}
        is_hidden = self.cursor is None and self._had_cursor
        if self.matches is not None and (has_changed or is_hidden):
            self.clear_filter()
        self._had_cursor = self.cursor is not None
