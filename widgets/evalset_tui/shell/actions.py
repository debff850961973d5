"""One thing that the user can ask for."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from textual.keys import REPLACED_KEYS, key_to_character

if TYPE_CHECKING:
    from textual.events import Key

    from evalset_tui.screen import EditorScreen

# A handler may be async, to ask questions. An EvalSetError that it raises is shown to the user.
Handler: TypeAlias = Callable[["EditorScreen"], Awaitable[None] | None]

# Where the focus must be for a key to count.
CASES = frozenset({"cases"})
OUTLINE = frozenset({"outline"})
PREVIEW = frozenset({"preview"})
FIELD = frozenset({"field"})
FILTER = frozenset({"filter"})
PANES = CASES | OUTLINE | PREVIEW
ANYWHERE = PANES | FIELD | FILTER


class Action(NamedTuple):
    id: str
    keys: str  # separated by spaces; a printable key never counts while text is being typed
    title: str
    run: Handler
    where: frozenset[str] = PANES
    hint: str = ""  # its name in the footer, if it is shown there
    available: Callable[[EditorScreen], object] | None = None

    def is_available(self, ui: EditorScreen) -> bool:
        return self.available is None or bool(self.available(ui))


def has_case(ui: EditorScreen) -> bool:
    return ui.case is not None


@cache
def key_name(key: str) -> str:
    """A key as people write it."""
    character = key_to_character(REPLACED_KEYS.get(key, key)) if len(key) > 1 else key
    if character and character.isprintable() and character != " ":
        return character
    return "esc" if key == "escape" else key


def short_key(key: str) -> str:
    """As a footer writes it."""
    return key.replace("ctrl+", "^")


def pressed(event: Key) -> str:
    """The key of an event, as people write it."""
    is_plain = event.is_printable and "+" not in event.key and event.key != "space"
    return key_name(str(event.character) if is_plain else event.key)


def is_printable(key: str) -> bool:
    return len(key_name(key)) == 1 or key == "space"
