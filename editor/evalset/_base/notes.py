"""Notes on what an import or an export could not keep. Each appears once, with a count."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

# A place computes its line number on demand, because finding one in JSON means parsing it again.
Place: TypeAlias = Callable[[], int]


class Note(NamedTuple):
    line: int  # where it first occurred
    message: str
    times: int

    def __str__(self) -> str:
        if self.times > 1:
            return f"{self.message} (here and {self.times - 1:,} more)"
        return self.message


class Notes:
    def __init__(self) -> None:
        self._lines: dict[str, int] = {}
        self._times: Counter[str] = Counter()

    def add(self, place: Place | int, message: str) -> None:
        if message not in self._lines:
            self._lines[message] = line_of(place)
        self._times[message] += 1

    def __iter__(self) -> Iterator[Note]:
        notes = (Note(line, text, self._times[text]) for text, line in self._lines.items())
        return iter(sorted(notes, key=lambda note: note.line))


def line_of(place: Place | int) -> int:
    return place if isinstance(place, int) else place()
