"""How a file spaces and escapes its JSON."""

from __future__ import annotations

import re
from typing import NamedTuple

_SAMPLE_LENGTH = 1 << 16
_INDENT = re.compile(r"\n([ \t]*)[^\s\]}]")
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?')
# A lone surrogate has to be escaped in any style, so only whole characters are evidence.
_ESCAPED_CHARACTER = re.compile(
    r"\\\\|(\\u(?:(?!00[0-7]|[dD][89a-fA-F])|[dD][89abAB]..\\u[dD][c-fC-F]))"
)


class Style(NamedTuple):
    newline: str = "\n"  # empty: everything on one line
    unit: str = "  "
    colon: str = ": "
    comma: str = ", "  # between items that share a line
    ascii_only: bool = False

    def inline(self) -> Style:
        return self._replace(newline="")


PRETTY = Style()
INLINE = PRETTY.inline()


def detect_style(text: str) -> Style:
    sample = _STRING.sub('""', text[:_SAMPLE_LENGTH]).strip()
    colon = found[1] if (found := re.search(r'"( ?: {0,2})', sample)) else ": "
    comma = ", " if colon.endswith(" ") else ","
    ascii_only = (
        text.isascii()
        and "\\" in text  # much faster to rule out than the next test
        and "\\u" in text
        and any(escape[1] for escape in _ESCAPED_CHARACTER.finditer(text))
    )
    indents = _INDENT.findall(sample)
    if not indents:
        return Style("", PRETTY.unit, colon, comma, ascii_only)
    # The first level can be deeper than the rest, as in Studio Web's exports.
    first = indents[0]
    deeper = next((indent for indent in indents if len(indent) > len(first)), None)
    unit = deeper[len(first) :] if deeper else first
    return Style("\r\n" if "\r\n" in sample else "\n", unit, colon, comma, ascii_only)
