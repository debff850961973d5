"""Finding the line number of a value in a set's file."""

from evalset._document.state import CaseKey, State
from evalset._json.values import JsonPath
from evalset._model.header import CASES_KEY


class LineFinder:
    """Creating one takes a pass over the set. Each lookup is then cheap."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._first_line = state.padding[0].count("\n") + 1
        frame = state.frame
        self._list_offset = frame.offset((CASES_KEY,))
        self._case_lines: list[int] = []
        line = start = self._first_line + frame.text.count("\n", 0, self._list_offset)
        root = state.root().parts
        if root is not None and (at := root.position(CASES_KEY)) is not None:
            case_list = root.children[at].parts
            assert case_list is not None
            for gap, node in zip(case_list.gaps, case_list.children, strict=False):
                line += gap.count("\n")
                self._case_lines.append(line)
                line += node.text.count("\n")
            line += case_list.gaps[-1].count("\n")
        self._list_lines = line - start

    def line(self, key: CaseKey | None, path: JsonPath = ()) -> int:
        """The line of `path` in a case, or in the header if `key` is None."""
        case = self._state.case(key)
        return self.line_at(key, (case.node if case else self._state.frame).offset(path))

    def line_at(self, key: CaseKey | None, offset: int) -> int:
        """The same for an offset in the text of that case, or of the frame."""
        if (at := self._state.position(key)) is not None:
            return self._case_lines[at] + self._state.cases[at].node.text.count("\n", 0, offset)
        skipped = self._list_lines if offset > self._list_offset else 0
        return self._first_line + self._state.frame.text.count("\n", 0, offset) + skipped
