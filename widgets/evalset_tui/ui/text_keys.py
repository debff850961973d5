"""Makes the keys and clicks of a text box work as in VS Code and in a browser."""

import re
from collections.abc import Iterable

from textual.binding import Binding, BindingType

# Textual binds these keys as Emacs and the shell do. In evalset they run commands.
_COMMAND_KEYS = {"ctrl+d", "ctrl+e", "ctrl+k", "ctrl+u", "ctrl+shift+k", "f6", "f7"}
_WORD_OR_GAP = re.compile(r"\w+|[ \t]+|.", re.DOTALL)


def text_bindings(defaults: Iterable[BindingType], own: dict[str, str]) -> list[BindingType]:
    """Combine a widget's default bindings with `own`, which maps keys to actions."""
    bindings: list[BindingType] = []
    for binding in Binding.make_bindings(defaults):
        if binding.key not in _COMMAND_KEYS and binding.key not in own:
            bindings.append(binding)
    return bindings + [Binding(key, action, show=False) for key, action in own.items()]


def word_at(text: str, offset: int) -> tuple[int, int]:
    """Find the start and the end of what a double click at this offset selects."""
    line_start = text.rfind("\n", 0, offset) + 1
    line = text[line_start:].partition("\n")[0].removesuffix("\r")
    column = min(offset - line_start, len(line) - 1)
    for word in _WORD_OR_GAP.finditer(line):
        if word.end() > column:
            return line_start + word.start(), line_start + word.end()
    return offset, offset
