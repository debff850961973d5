"""Keys as people write them."""

from functools import cache

from textual.events import Key
from textual.keys import REPLACED_KEYS, key_to_character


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
