"""Defines the named styles that text is drawn in. Their colours come from the theme.

They are not CSS component classes, which Textual computes again at every change of focus.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from rich.style import Style
from textual.color import Color, ColorParseError
from textual.theme import BUILTIN_THEMES
from textual.widget import Widget


class TextStyle(NamedTuple):
    variable: str  # the theme's name for the colour
    strength: float = 1.0  # at 0 the colour is that of the background
    style: str = "none"  # rich's attributes, such as "bold"
    contrast: float = 4.5  # the minimum on any background, as WCAG asks for text


STYLES = {
    "plain": TextStyle("foreground"),
    "muted": TextStyle("foreground", strength=0.62),
    "faint": TextStyle("foreground", strength=0.3, contrast=1),
    "strong": TextStyle("foreground", style="bold"),
    "heading": TextStyle("foreground", strength=0.85, style="bold"),
    "hotkey": TextStyle("text-accent", style="bold"),
    "button": TextStyle("text-primary", style="bold reverse"),
    "user": TextStyle("text-primary", style="bold"),
    "agent": TextStyle("text-success", style="bold"),
    "tool": TextStyle("text-accent"),
    "key": TextStyle("text-primary"),
    "string": TextStyle("foreground"),
    "number": TextStyle("text-accent"),
    "good": TextStyle("text-success"),
    "warning": TextStyle("text-warning"),
    "error": TextStyle("text-error"),
    "added": TextStyle("text-success", style="bold underline"),
    "removed": TextStyle("text-error", style="strike"),
    "fact": TextStyle("text-accent", style="bold underline"),
    "match": TextStyle("foreground", strength=0.62, style="reverse"),
    "current_match": TextStyle("text-warning", style="bold reverse underline"),
}
BACKGROUNDS = {
    "plain": TextStyle("foreground", strength=0.0),
    "selected": TextStyle("primary", strength=0.28),
    "marked": TextStyle("foreground", strength=0.07),
}
# A message in one of these styles starts with a sign, so that its kind shows without colour.
SIGNS = {"good": "✓ ", "warning": "! ", "error": "✗ "}
_TINT_ON_LIGHT = 0.65
_DIM_BELOW = 0.8


def resolve_style(widget: Widget, style: str, background: str = "plain") -> Style:
    """Return the rich style for a name in `STYLES`, on a background in `BACKGROUNDS`."""
    variables = widget.app.theme_variables
    text, tint = STYLES[style], BACKGROUNDS[background]
    return _rich_style(
        text,
        tint,
        variables[text.variable],
        variables[tint.variable],
        variables["foreground"],
        widget.background_colors[1],
    )


@lru_cache(maxsize=512)
def _rich_style(
    text: TextStyle, tint: TextStyle, color: str, tint_color: str, fallback: str, surface: Color
) -> Style:
    # The terminal's own (ANSI) colours are unknown, so they cannot be blended.
    if surface.ansi is None and tint.strength:
        strength = tint.strength
        if surface.brightness > 0.5:
            strength *= _TINT_ON_LIGHT
        surface = surface.blend(_parse(tint_color, fallback), strength)
    text_color = _parse(color, fallback)
    if text_color.ansi is None:
        text_color = _legible(surface.blend(text_color, text.strength), surface, text.contrast)
    is_dim = text_color.ansi is not None and text.strength < _DIM_BELOW
    colored = Style(color=text_color.rich_color, bgcolor=surface.rich_color, dim=is_dim or None)
    return Style.parse(text.style) + colored


def _legible(color: Color, surface: Color, least_contrast: float) -> Color:
    """Make a colour lighter or darker until it stands out from the background."""
    extreme = surface.get_contrast_text(1)  # black or white
    for step in range(20):
        candidate = color.blend(extreme, step / 20)
        if _contrast(candidate, surface) >= least_contrast:
            return candidate
    return extreme


def _contrast(one: Color, other: Color) -> float:
    """Return the contrast ratio that WCAG defines, from 1 to 21."""
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(color: Color) -> float:
    red, green, blue = map(_linear, color.normalized)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def _linear(channel: float) -> float:
    """Convert an sRGB value to an amount of light."""
    if channel <= 0.04045:
        return channel / 12.92
    return math.pow((channel + 0.055) / 1.055, 2.4)


def _parse(color: str, fallback: str) -> Color:
    try:
        return Color.parse(color)
    except ColorParseError:  # such as "auto 60%"
        return Color.parse(fallback)


_LIGHT_COLORS = {
    "primary": "#0A62C3",
    "accent": "#A34E00",
    "warning": "#8A5A00",
    "success": "#16702F",
    "error": "#BC1F2B",
}

LIGHT_THEME = replace(
    BUILTIN_THEMES["textual-light"],
    primary=_LIGHT_COLORS["primary"],
    accent=_LIGHT_COLORS["accent"],
    warning="#E0A000",
    success=_LIGHT_COLORS["success"],
    error=_LIGHT_COLORS["error"],
    foreground="#1F2328",
    background="#FAFAFA",
    surface="#FFFFFF",
    panel="#E6EAEF",
    variables={f"text-{name}": color for name, color in _LIGHT_COLORS.items()},
)
