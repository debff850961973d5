"""Converts between Textual's names for keys and the names that people write."""

import os
import re
import sys
from functools import cache

from textual.binding import Binding
from textual.events import Key
from textual.keys import REPLACED_KEYS, key_to_character

_HINT_NAMES = {"esc": "escape", "pgdn": "pagedown", "pgup": "pageup", "→": "right", "↑↓": "down"}
_CHARACTERS = {"space": " ", "enter": "\r", "tab": "\t"}


@cache
def key_name(key: str) -> str:
    """Return a key as people write it, such as "?" for "question_mark"."""
    character = key_to_character(REPLACED_KEYS.get(key, key)) if len(key) > 1 else key
    if character and character.isprintable() and character != " ":
        return character
    return "esc" if key == "escape" else key


def short_key(key: str) -> str:
    """Return a key as the footer writes it, such as "^s" for "ctrl+s"."""
    return key.replace("ctrl+", "^")


def key_event(hint: str) -> Key:
    """Make the event for pressing the key that a hint names."""
    key = _HINT_NAMES.get(hint) or re.sub(r"^\^(?=.)", "ctrl+", hint)
    if len(key) > 1:
        return Key(key, _CHARACTERS.get(key))
    binding = next(iter(Binding.make_bindings([(key, "")])))  # it has Textual's name for the key
    return Key(binding.key, key)


def pressed(event: Key) -> str:
    """Return the key of an event as people write it."""
    is_plain = event.is_printable and "+" not in event.key and event.key != "space"
    return key_name(str(event.character) if is_plain else event.key)


def is_printable(key: str) -> bool:
    return len(key_name(key)) == 1 or key == "space"


def is_ctrl_backspace(event: Key) -> bool:
    """Detect ctrl+backspace. Most terminals send ctrl+h, which Textual reads as backspace."""
    return event.character == "\b" and not _backspace_sends_ctrl_h()


@cache
def _backspace_sends_ctrl_h() -> bool:
    if sys.platform == "win32" or not os.isatty(0):
        return False
    import termios

    control_characters = termios.tcgetattr(0)[-1]
    return bool(control_characters[termios.VERASE] == b"\b")
