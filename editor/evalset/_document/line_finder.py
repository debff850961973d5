"""Finding the line number of a value in a set's file."""

from evalset._document.state import CaseKey, State
from evalset._json.tree import Parts
from evalset._json.values import JsonPath
from evalset._model.header import CASES_KEY


class LineFinder:
    """Finds lines in one state. Creating it reads the whole set, and each lookup is then cheap."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._first_line = state.padding[0].count("\n") + 1
        self._list_offset = state.frame.offset((CASES_KEY,))
        self._case_lines: list[int] = []

        list_line = self._first_line + state.frame.text.count("\n", 0, self._list_offset)
        line = list_line
        case_list = _case_list(state)
        if case_list is not None:
            for gap, node in zip(case_list.gaps, case_list.children, strict=False):
                line += gap.count("\n")
                self._case_lines.append(line)
                line += node.text.count("\n")
            line += case_list.gaps[-1].count("\n")
        self._lines_in_list = line - list_line

    def line(self, key: CaseKey | None, path: JsonPath = ()) -> int:
        """Find the line of `path` in a case, or in the header if `key` is None."""
        case = self._state.case(key)
        node = case.node if case else self._state.frame
        return self.line_at(key, node.offset(path))

    def line_at(self, key: CaseKey | None, offset: int) -> int:
        """Find the line of an offset in the text of a case, or of the frame if `key` is None."""
        position = self._state.position(key)
        if position is not None:
            text = self._state.cases[position].node.text
            return self._case_lines[position] + text.count("\n", 0, offset)
        line = self._first_line + self._state.frame.text.count("\n", 0, offset)
        if offset > self._list_offset:
            line += self._lines_in_list  # The frame's own list of cases is empty.
        return line


def _case_list(state: State) -> Parts | None:
    """Return the list of cases as it would be written, if the set has one."""
    root = state.root().parts
    if root is None:
        return None
    position = root.position(CASES_KEY)
    return None if position is None else root.children[position].parts
