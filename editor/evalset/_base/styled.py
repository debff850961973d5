"""Text with styles, for both the command line and the screen.

A style is only a name here. The command line uses rich's names, such as "bold red", and prints
lines with `console.emit_styled`. The screen uses the names in `ui/styles.py`, such as "warning",
which follow the theme, and draws lines with a `LineView`.
"""

from typing import NamedTuple, TypeAlias

# Text that is safe to show, and the name of its style. It is a plain tuple because the screen makes
# many of them for each key.
Span: TypeAlias = tuple[str, str]
StyledLine: TypeAlias = list[Span]


class Paragraph(NamedTuple):
    """Text that is not yet wrapped or made safe. Its lines are indented beside the label."""

    text: str = ""
    style: str = "plain"
    label: str = ""
    label_style: str = "hotkey"
