"""The named styles that text is drawn in, taken from the theme.

They are not CSS component classes: Textual works those out again at every change of focus.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from rich.style import Style
from textual.color import Color, ColorParseError
from textual.widget import Widget


class Ink(NamedTuple):
    variable: str
    strength: float = 1.0
    style: str = "none"


INKS = {
    "plain": Ink("foreground"),
    "muted": Ink("foreground", 0.62),
    "faint": Ink("foreground", 0.3),
    "strong": Ink("foreground", style="bold"),
    "heading": Ink("foreground", 0.85, "bold"),
    "hotkey": Ink("text-accent", style="bold"),
    "user": Ink("text-primary", style="bold"),
    "agent": Ink("text-success", style="bold"),
    "tool": Ink("text-accent"),
    "key": Ink("text-primary"),
    "string": Ink("foreground"),
    "number": Ink("text-accent"),
    "good": Ink("text-success"),
    "warning": Ink("text-warning"),
    "error": Ink("text-error"),
    "added": Ink("text-success", style="bold underline"),
    "removed": Ink("text-error", style="strike"),
}
BACKGROUNDS = {
    "plain": Ink("foreground", 0.0),
    "selected": Ink("primary", 0.28),
    "marked": Ink("foreground", 0.07),
}


def ink_style(widget: Widget, ink: str, background: str = "plain") -> Style:
    variables = widget.app.theme_variables
    pen, tint = INKS[ink], BACKGROUNDS[background]
    colors = variables[pen.variable], variables[tint.variable], variables["foreground"]
    return _style(pen, tint, colors, widget.background_colors[1])


@lru_cache(maxsize=512)
def _style(pen: Ink, tint: Ink, colors: tuple[str, str, str], paper: Color) -> Style:
    color, tint_color, fallback = colors
    if paper.ansi is None and tint.strength:
        paper = paper.blend(_parse(tint_color, fallback), tint.strength)
    pen_color = _parse(color, fallback)
    if pen_color.ansi is None:
        pen_color = paper.blend(pen_color, pen.strength)
    return Style.parse(pen.style) + Style(color=pen_color.rich_color, bgcolor=paper.rich_color)


def _parse(color: str, fallback: str) -> Color:
    try:
        return Color.parse(color)
    except ColorParseError:  # such as "auto 60%"
        return Color.parse(fallback)
