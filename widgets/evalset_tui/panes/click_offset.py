"""Finds which character of a field's text was clicked, in a row that is not open yet.

A closed row wraps differently from its field, puts small JSON values on one line, and has notes.
So the place is found by the characters that follow it, with all spacing left out.
"""

import re
from collections.abc import Sequence

from rich.cells import cell_len

from evalset._base.text import visible

_SAMPLE_LENGTHS = (24, 8, 3, 1)  # a short one still matches where the row shortens a value


def clicked_offset(lines: Sequence[str], line: int, cell: int, text: str) -> int:
    """Find the offset in `text` of a cell in one of the `lines` that show it."""
    column = _column_at(lines[line], cell)
    shown = _without_spaces("".join(lines))
    position = len(_without_spaces("".join(lines[:line]) + lines[line][:column]))
    is_after_word = position > 0 and not lines[line][column : column + 1].strip()
    if is_after_word:
        position -= 1

    safe_text = visible(text.replace("\r\n", " \n"))  # it has the same offsets as the text
    offsets = [offset for offset, character in enumerate(safe_text) if not character.isspace()]
    unspaced = _without_spaces(safe_text)
    for length in _SAMPLE_LENGTHS:
        sample = shown[position : position + length]
        # The sample can occur several times. Take the same occurrence in the text.
        occurrence = sum(start < position for start in _all_starts(sample, shown))
        starts = _all_starts(sample, unspaced)
        if sample and occurrence < len(starts):
            offset = offsets[starts[occurrence]]
            return offset + 1 if is_after_word else offset
    return len(text)


def _column_at(line: str, cell: int) -> int:
    for column in range(len(line)):
        if cell_len(line[: column + 1]) > cell:
            return column
    return len(line)


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _all_starts(sample: str, text: str) -> list[int]:
    """List every place where the sample starts in the text, even if they overlap."""
    return [match.start() for match in re.finditer(f"(?={re.escape(sample)})", text)]
