"""Detect how a file spaces and escapes its JSON."""

from __future__ import annotations

import re
from typing import NamedTuple

_SAMPLE_LENGTH = 1 << 16
_INDENT = re.compile(r"\n([ \t]*)[^\s\]}]")
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?')
# Group 1 matches the escape of a whole non-ASCII character. A lone surrogate is escaped in every
# style, so it says nothing about this one.
_ESCAPED_CHARACTER = re.compile(
    r"\\\\|(\\u(?:(?!00[0-7]|[dD][89a-fA-F])|[dD][89abAB]..\\u[dD][c-fC-F]))"
)


class Style(NamedTuple):
    newline: str = "\n"  # empty if everything is on one line
    unit: str = "  "  # one level of indentation
    colon: str = ": "
    comma: str = ", "  # between items that share a line
    ascii_only: bool = False

    def inline(self) -> Style:
        return self._replace(newline="")


PRETTY = Style()
INLINE = PRETTY.inline()


def detect_style(text: str) -> Style:
    # Empty the strings, so that their text is not mistaken for spacing.
    sample = _STRING.sub('""', text[:_SAMPLE_LENGTH]).strip()
    first_colon = re.search(r'"( ?: {0,2})', sample)
    colon = first_colon[1] if first_colon else ": "
    comma = ", " if colon.endswith(" ") else ","
    ascii_only = _escapes_non_ascii(text)
    indents = _INDENT.findall(sample)
    if not indents:
        return Style(newline="", colon=colon, comma=comma, ascii_only=ascii_only)
    newline = "\r\n" if "\r\n" in sample else "\n"
    return Style(newline, _indent_unit(indents), colon, comma, ascii_only)


def _escapes_non_ascii(text: str) -> bool:
    return (
        text.isascii()
        and "\\" in text  # this search is much faster than the next one
        and "\\u" in text
        and any(escape[1] for escape in _ESCAPED_CHARACTER.finditer(text))
    )


def _indent_unit(indents: list[str]) -> str:
    # The first level can be deeper than the rest, as in Studio Web's exports.
    first = indents[0]
    for indent in indents:
        if len(indent) > len(first):
            return indent[len(first) :]
    return first
