"""Values of a source that know their line."""

from __future__ import annotations

from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.notes import Place
from evalset._json.tree import Node
from evalset._json.values import Json, JsonPath, get_at, kind_of


class SourceItem(NamedTuple):
    value: Json
    first_line: int  # the line on which `text` starts, or the line of this cell's row
    text: str = ""  # the top-level JSON value that contains it
    path: JsonPath = ()

    @property
    def place(self) -> Place:
        """Its place for a note. Finding the line is slow, so a place does it only when needed."""
        return self.find_line

    def find_line(self) -> int:
        offset = Node(self.text).offset(self.path) if self.text else 0
        return self.first_line + self.text.count("\n", 0, offset)

    def at(self, *steps: str | int) -> SourceItem:
        return SourceItem(
            get_at(self.value, steps), self.first_line, self.text, (*self.path, *steps)
        )

    def members(self) -> list[SourceItem]:
        """Return the items of a list. Null counts as an empty list."""
        if not isinstance(self.value, list | None):
            raise self.error(f'"{self.path[-1]}" must be a list, not {kind_of(self.value)}')
        return [self.at(index) for index in range(len(self.value or ()))]

    def error(self, message: str) -> EvalSetError:
        return EvalSetError(message, line=self.find_line())
