"""Users' text, made safe to show in a terminal."""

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
    """The same JSON, with nothing in its strings that a terminal would act on."""
    return _UNSAFE.sub(lambda it: it[0] if it[0] == "\r" else f"\\u{ord(it[0]):04x}", json_text)


def one_line(text: str) -> str:
    """Like `visible`, for a place that has room for one line."""
    return visible(text).replace("\n", "↵").replace("\t", " ")


def shorten(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def shorten_middle(text: str, length: int) -> str:
    return text if len(text) <= length + 3 else f"{text[: length // 2]} … {text[-length // 2 :]}"


def capitalize_first(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def pluralize(number: int, noun: str, plural: str | None = None) -> str:
    """'1 case', '1,200 cases'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def quoted(text: str, length: int = 60) -> str:
    return f'"{shorten(text, length)}"'


def short_list(items: Iterable[str], most: int = 5) -> str:
    """'a, b and 3 more'."""
    texts = list(items)
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def quoted_list(names: Iterable[str], most: int = 5) -> str:
    return short_list((quoted(name, 200) for name in names), most)  # a long path is still whole


def numbered_names(name: str, separator: str = " ") -> Iterator[str]:
    """'a', 'a 2', 'a 3' and so on, to find one that is free."""
    yield name
    yield from (f"{name}{separator}{number}" for number in count(2))
