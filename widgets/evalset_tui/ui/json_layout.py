"""JSON laid out for reading: a value that fits takes one line, and the key order is kept."""

from rich.cells import cell_len

from evalset._json.style import INLINE
from evalset._json.values import Json, JsonPath
from evalset._json.write import write

_LEAST_ROOM = 12  # for the start of a value that has to be broken


class CompactJson:
    """The `text` is valid JSON. Only a long string makes a line wider than `width`.

    If `dense`, members share lines, and brackets get no line of their own. Otherwise only
    objects and lists of plain values are written like that.
    """

    def __init__(
        self, value: Json, width: int, *, prefix: str = "", suffix: str = "", dense: bool = True
    ) -> None:
        self._width, self._dense = width, dense
        self._parts: list[str] = []
        self._length = self._column = 0
        self._places: dict[JsonPath, range] = {}
        self._add(prefix)
        self._add_value(value, (), len(prefix) - len(prefix.lstrip()), len(suffix))
        self.text = "".join(self._parts) + suffix

    def locate(self, path: JsonPath) -> range:
        """Where a value is in the text, or else the nearest parent that was placed as a whole."""
        parents = (path[:depth] for depth in range(len(path), -1, -1))
        return next(self._places[parent] for parent in parents if parent in self._places)

    def _add(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)
        self._column += self._cells(text)

    def _cells(self, text: str) -> int:
        return len(text) if len(text) > self._width or text.isascii() else cell_len(text)

    def _new_line(self, indent: int) -> None:
        self._add("\n" + " " * indent)
        self._column = indent

    def _add_value(
        self, value: Json, path: JsonPath, indent: int, after: int, inline: str = ""
    ) -> None:
        """`after` is the room needed for the commas and brackets that follow it."""
        start, inline = self._length, inline or write(value, INLINE)
        fits = self._column + self._cells(inline) + after <= self._width
        if fits or not value or not isinstance(value, dict | list):
            self._add(inline)
        else:
            self._add(inline[0])
            self._add_members(value, path, indent, after)
            self._add(inline[-1])
        self._places[path] = range(start, self._length)

    def _add_members(self, value: Json, path: JsonPath, indent: int, after: int) -> None:
        members = list(value.items() if isinstance(value, dict) else enumerate(value))
        is_dense = self._dense or not any(isinstance(each, dict | list) for _, each in members)
        inner = min(indent + (1 if self._dense or (not path and is_dense) else 2), self._width // 2)
        can_share = is_dense  # may the next member go on this line?
        for number, (step, member) in enumerate(members):
            label = write(step) + ": " if isinstance(step, str) else ""
            inline = write(member, INLINE)
            ending = after + 1 if is_dense and number == len(members) - 1 else 1
            needed = self._cells(label) + self._cells(inline) + ending
            fits_here = self._column + bool(number) + needed <= self._width
            fits_below = inner + needed <= self._width
            if number:
                can_share = can_share and fits_here
            elif not fits_here:
                has_room = self._column + len(label) + _LEAST_ROOM <= self._width
                can_share = can_share and has_room and (isinstance(member, str) or not fits_below)
            if not can_share:
                self._new_line(inner)
            self._add((" " if can_share and number else "") + label)
            self._add_value(member, (*path, step), inner, ending, inline)
            if number < len(members) - 1:
                self._add(",")
            can_share = is_dense and (fits_here or (fits_below and not can_share))
        if not is_dense:
            self._new_line(indent)
