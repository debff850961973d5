"""Textual's light theme, on whiter paper and in darker inks: its own are orange on grey."""

from __future__ import annotations

from dataclasses import replace

from textual.theme import BUILTIN_THEMES

_COLORS = {
    "primary": "#0A62C3",
    "accent": "#A34E00",
    "warning": "#8A5A00",
    "success": "#16702F",
    "error": "#BC1F2B",
}

LIGHT = replace(
    BUILTIN_THEMES["textual-light"],
    primary=_COLORS["primary"],
    accent=_COLORS["accent"],
    warning="#E0A000",
    success=_COLORS["success"],
    error=_COLORS["error"],
    foreground="#1F2328",
    background="#FAFAFA",
    surface="#FFFFFF",
    panel="#E6EAEF",
    variables={f"text-{name}": color for name, color in _COLORS.items()},
)
