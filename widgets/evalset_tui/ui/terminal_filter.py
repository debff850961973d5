"""The last line of defence: no control character in any widget reaches the terminal."""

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
