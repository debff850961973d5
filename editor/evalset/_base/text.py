"""Make users' text safe to show in a terminal, and format short texts for messages."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

# Controls (but not tab and newline), line separators, direction overrides and lone surrogates.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_CONTROL_PICTURES = 0x2400


def _placeholder(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(_CONTROL_PICTURES + code) if code < 0x20 else "\ufffd"


def visible(text: str) -> str:
    """Swap each character that a terminal would act on for one visible character."""
    return text if text.isprintable() else _UNSAFE.sub(_placeholder, text)


def escape_unsafe(json_text: str) -> str:
    """Escape the characters in JSON strings that a terminal would act on."""
    return _UNSAFE.sub(_json_escape, json_text)


def _json_escape(match: re.Match[str]) -> str:
    character = match[0]
    if character == "\r":  # a raw one is part of a line ending, and never inside a string
        return character
    return f"\\u{ord(character):04x}"


def one_line(text: str) -> str:
    """Make the text visible, and put it on one line."""
    return visible(text).replace("\n", "↵").replace("\t", " ")


def shorten(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def shorten_middle(text: str, length: int) -> str:
    return text if len(text) <= length + 3 else f"{text[: length // 2]} … {text[-length // 2 :]}"


def capitalize_first(text: str) -> str:
    """Capitalize the first letter. Unlike `str.capitalize`, leave the others as they are."""
    return text[:1].upper() + text[1:]


def pluralize(number: int, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun, as in '1 case' or '1,200 cases'."""
    if number != 1:
        noun = plural or noun + "s"
    return f"{number:,} {noun}"


def quoted(text: str, length: int = 60) -> str:
    return f'"{shorten(text, length)}"'


def short_list(items: Iterable[str], most: int = 5) -> str:
    """List the first items and count the rest, as in 'a, b and 3 more'."""
    texts = list(items)
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def quoted_list(names: Iterable[str], most: int = 5) -> str:
    return short_list((quoted(name, 200) for name in names), most)  # 200 fits a long path


def numbered_names(name: str, separator: str = " ") -> Iterator[str]:
    """Yield 'a', 'a 2', 'a 3' and so on, so that the caller can find a free name."""
    yield name
    yield from (f"{name}{separator}{number}" for number in count(2))
