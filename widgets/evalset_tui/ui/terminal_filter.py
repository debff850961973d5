"""Stops any control character that a widget draws from reaching the terminal."""

from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

from evalset._base.text import visible


class NoControlCharacters(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            segment if segment.text.isprintable() else segment._replace(text=visible(segment.text))
            for segment in segments
        ]
