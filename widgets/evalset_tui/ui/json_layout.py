"""Lays out JSON for reading. A value that fits takes one line, and keys keep their order."""

from rich.cells import cell_len

from evalset._json.style import INLINE
from evalset._json.values import Json, JsonPath
from evalset._json.write import write

_LEAST_ROOM = 12  # for the start of a value that has to be broken


class CompactJson:
    """A value as `text`, which is valid JSON. Only a long string makes a line too wide.

    In `dense` text, members share lines, and brackets get no line of their own. Without `dense`,
    only objects and lists that hold no other object or list are written that way.
    """

    def __init__(
        self, value: Json, width: int, *, prefix: str = "", suffix: str = "", dense: bool = True
    ) -> None:
        self._width, self._dense = width, dense
        self._parts: list[str] = []
        self._length = self._column = 0
        self._places: dict[JsonPath, range] = {}
        self._add(prefix)
        indent = len(prefix) - len(prefix.lstrip())
        self._add_value(value, (), indent, suffix_width=len(suffix))
        self.text = "".join(self._parts) + suffix

    def locate(self, path: JsonPath) -> range:
        """Find a value in the text. If its parent was written in one piece, find that parent."""
        while path not in self._places:
            path = path[:-1]
        return self._places[path]

    def _add(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)
        self._column += self._cells(text)

    def _cells(self, text: str) -> int:
        if len(text) > self._width or text.isascii():
            return len(text)  # counting cells is slow, and would not change what fits
        return cell_len(text)

    def _new_line(self, indent: int) -> None:
        self._add("\n" + " " * indent)
        self._column = indent

    def _add_value(
        self, value: Json, path: JsonPath, indent: int, suffix_width: int, inline: str = ""
    ) -> None:
        """Write a value, and keep `suffix_width` cells for the commas and brackets after it.

        `inline` is the value on one line, if the caller has that already.
        """
        start = self._length
        inline = inline or write(value, INLINE)
        fits = self._column + self._cells(inline) + suffix_width <= self._width
        if fits or not value or not isinstance(value, dict | list):
            self._add(inline)
        else:
            self._add(inline[0])  # the opening bracket
            self._add_members(value, path, indent, suffix_width)
            self._add(inline[-1])
        self._places[path] = range(start, self._length)

    def _add_members(self, value: Json, path: JsonPath, indent: int, suffix_width: int) -> None:
        members = list(value.items() if isinstance(value, dict) else enumerate(value))
        is_dense = self._dense or not any(isinstance(member, dict | list) for _, member in members)
        has_small_indent = self._dense or (is_dense and not path)
        member_indent = min(indent + (1 if has_small_indent else 2), self._width // 2)

        can_share_line = is_dense
        for number, (step, member) in enumerate(members):
            is_first, is_last = number == 0, number == len(members) - 1
            label = write(step) + ": " if isinstance(step, str) else ""
            inline = write(member, INLINE)
            space = "" if is_first else " "
            ending = suffix_width + 1 if is_dense and is_last else 1  # for a comma or the brackets
            needed = self._cells(label) + self._cells(inline) + ending
            fits_here = self._column + len(space) + needed <= self._width
            fits_below = member_indent + needed <= self._width

            stays_on_line = can_share_line and fits_here
            if can_share_line and is_first and not fits_here:
                # A first member that will be broken anyway can start beside the bracket.
                has_room = self._column + len(label) + _LEAST_ROOM <= self._width
                stays_on_line = has_room and (isinstance(member, str) or not fits_below)
            if stays_on_line:
                self._add(space + label)
            else:
                self._new_line(member_indent)
                self._add(label)
            self._add_value(member, (*path, step), member_indent, ending, inline)
            if not is_last:
                self._add(",")

            took_one_line = fits_here or (fits_below and not stays_on_line)
            can_share_line = is_dense and took_one_line
        if not is_dense:
            self._new_line(indent)
