"""The line of the file on which a value stands."""

from __future__ import annotations

from evalset._document.state import CaseKey, State
from evalset._formats.header import CASES_KEY
from evalset._json.values import JsonPath


class LineFinder:
    """Costs one pass over the set when made, and little for each question after that."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._first_line = state.padding[0].count("\n") + 1
        frame = state.frame
        self._shelf_offset = frame.offset((CASES_KEY,))
        self._case_lines: list[int] = []
        line = start = self._first_line + frame.text.count("\n", 0, self._shelf_offset)
        root = state.root().parts
        if root is not None and (at := root.position(CASES_KEY)) is not None:
            shelf = root.children[at].parts
            assert shelf is not None
            for gap, node in zip(shelf.gaps, shelf.children, strict=False):
                line += gap.count("\n")
                self._case_lines.append(line)
                line += node.text.count("\n")
            line += shelf.gaps[-1].count("\n")
        self._shelf_lines = line - start

    def line(self, key: CaseKey | None, path: JsonPath = ()) -> int:
        """The line of `path` in a case, or in the header if `key` is None."""
        case = self._state.case(key)
        return self.line_at(key, (case.node if case else self._state.frame).offset(path))

    def line_at(self, key: CaseKey | None, offset: int) -> int:
        """The same for an offset in the text of that case, or of the frame."""
        if (at := self._state.position(key)) is not None:
            return self._case_lines[at] + self._state.cases[at].node.text.count("\n", 0, offset)
        skipped = self._shelf_lines if offset > self._shelf_offset else 0
        return self._first_line + self._state.frame.text.count("\n", 0, offset) + skipped
