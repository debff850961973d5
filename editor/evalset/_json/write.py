"""Write values as JSON text in a given style."""

import json
import re
from json.encoder import encode_basestring, encode_basestring_ascii

from evalset._base.diff import common_affixes
from evalset._json.style import INLINE, PRETTY, Style
from evalset._json.values import Json, Number

SURROGATE = re.compile("[\ud800-\udfff]")
_ONE_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)


class Verbatim(str):
    """Text that is written without quotes. Use it for a note in JSON that is only displayed."""


def write(value: Json, style: Style = PRETTY, indent: str = "") -> str:
    """Return the JSON text of `value`, for a line that starts with `indent`."""
    quote = encode_basestring_ascii if style.ascii_only else encode_basestring
    colon = style.colon
    unit = style.unit if style.newline else ""

    def text_of(item: Json, line_start: str) -> str:
        """Write one value. `line_start` is a line break and its indent, or empty for one line."""
        if type(item) is str:
            return quote(item)
        inner = line_start + unit
        if isinstance(item, dict):
            brackets = "{}"
            entries = [quote(key) + colon + text_of(child, inner) for key, child in item.items()]
        elif isinstance(item, list):
            brackets = "[]"
            entries = [text_of(child, inner) for child in item]
        elif isinstance(item, Number):
            return item.literal
        elif isinstance(item, Verbatim):
            return item
        else:
            return json.dumps(item)
        if not entries:
            return brackets
        between = "," + inner if inner else style.comma
        return f"{brackets[0]}{inner}{between.join(entries)}{line_start}{brackets[1]}"

    line_start = style.newline + indent if style.newline else ""
    return escape_surrogates(text_of(value, line_start))


def text_or_json(value: Json) -> str:
    """Return a string as it is, and any other value as JSON on one line, for display."""
    return value if isinstance(value, str) else write(value, INLINE)


def escape_surrogates(json_text: str) -> str:
    """Escape each lone surrogate, because it cannot be encoded as UTF-8."""
    if json_text.isascii():
        return json_text
    return SURROGATE.sub(lambda half: f"\\u{ord(half[0]):04x}", json_text)


def rewrite_string(old_text: str, old: str, new: str, style: Style) -> str:
    """Write `new`, keeping the escapes of `old_text` in the unchanged prefix and suffix."""
    if old_text == write(old, style):
        return write(new, style)
    # The three parts are joined inside one pair of quotes, so [1:-1] removes their own.
    spellings = _ONE_CHARACTER.findall(old_text[1:-1])
    prefix_length, suffix_length = common_affixes(old, new)
    prefix = spellings[:prefix_length]
    middle = write(new[prefix_length : len(new) - suffix_length], style)[1:-1]
    suffix = spellings[len(old) - suffix_length :]
    return "".join(['"', *prefix, middle, *suffix, '"'])
