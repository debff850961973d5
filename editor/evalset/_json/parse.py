"""Parse JSON as the SDK's `json.load` does, and explain the likely cause of an error."""

import json
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evalset._base.encoding import decode_json
from evalset._base.errors import EvalSetError, error_at
from evalset._base.files import read_bytes
from evalset._json.limits import check_limits
from evalset._json.values import Json, Number


def read_float(literal: str) -> float:
    """Return a plain float if Python spells it the same way, and otherwise a `Number`."""
    number = float(literal)
    if "e" not in literal and repr(number) == literal:
        return number
    return Number(literal)


DECODER = json.JSONDecoder(parse_float=read_float, parse_constant=Number)


@contextmanager
def syntax_errors(text: str, enclosing: int = 0) -> Iterator[None]:
    """Check `text` against the limits, and turn the decoder's errors into `EvalSetError`."""
    check_limits(text, enclosing)
    try:
        yield
    except json.JSONDecodeError as error:
        raise explain(text, error) from None
    except RecursionError:
        raise EvalSetError("the JSON is nested too deeply") from None
    except MemoryError:
        raise EvalSetError("there is not enough memory to read it") from None
    except ValueError:  # Python refuses to read a whole number that has too many digits.
        raise explain_long_number(text) from None


def parse(text: str, enclosing: int = 0) -> Json:
    """Parse JSON text. `enclosing` is the depth at which the value will be inserted."""
    with syntax_errors(text, enclosing):
        return DECODER.decode(text)


def read_value(path: Path) -> Json:
    text, _ = decode_json(read_bytes(path))
    return parse(text)


_PLAIN_WORDS = {
    "Expecting value": "expected a value",
    "Expecting ',' delimiter": "expected a comma or a closing bracket",
    "Expecting ':' delimiter": "expected a colon",
    "Expecting property name enclosed in double quotes": "expected a key in double quotes",
    "Invalid control character at": "a string contains a raw line break or tab; write \\n or \\t",
    "Invalid \\escape": "an unknown escape after a backslash; write \\\\ for a backslash",
    "Invalid \\uXXXX escape": "\\u needs four hex digits; write \\\\ for a backslash",
    "Extra data": "there is more text after the end",
}
_CURLY_QUOTES = "“”„‟‘’＂"
_CURLY_QUOTE_CAUSE = 'a curly quote; write a straight one (")'
_CONFLICT_MARKER = r"(?m)^(<{7}|={7}|>{7}|\|{7})( |\r?$)"
_CONFLICT_CAUSE = "a git conflict marker; finish the merge first"
# Each key is a pattern for the text at which the decoder stopped, outside a string.
_CAUSES = {
    _CONFLICT_MARKER: _CONFLICT_CAUSE,
    r"//|/\*|#": "a comment, which JSON does not allow; remove it",
    f"[{_CURLY_QUOTES}]": _CURLY_QUOTE_CAUSE,
    "'": 'a single quote; write a double one (")',
    r"(True|False|None)\b": "a Python word; write true, false or null",
    "```": "a Markdown code fence; remove that line",
    "version https://git-lfs": "this is a Git LFS pointer; run git lfs pull",
}
_UNFINISHED_WORD = r"t(ru?)?|f(a(ls?)?)?|n(ul?)?|-|\.|[eE][-+]?|\\?u[0-9a-fA-F]{0,4}"
_SPACE = " \t\r\n"
_LOOK_BACK = 2000  # how far back to look for a cause


def explain(text: str, error: json.JSONDecodeError) -> EvalSetError:
    """Turn the decoder's error into one that names the likely cause and its place."""
    end = len(text.rstrip(_SPACE + "\0"))  # a crash can leave zeros where the rest should be
    if not end:
        return EvalSetError("invalid JSON: it is empty", line=1, column=1)
    offset, cause = _cause(text, error, end)
    return error_at(text, offset, f"invalid JSON: {cause}")


def explain_long_number(text: str) -> EvalSetError:
    """Make the error for a whole number that has more digits than Python reads."""
    limit = sys.get_int_max_str_digits()
    string_or_number = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|(\d+)([.eE][-+\deE]*)?'
    offset = 0
    for token in re.finditer(string_or_number, text):
        digits, fraction = token.groups("")
        if len(digits) > limit and not fraction:
            offset = token.start()
            break
    return error_at(text, offset, f"a whole number is longer than the limit of {limit:,} digits")


def _cause(text: str, error: json.JSONDecodeError, end: int) -> tuple[int, str]:
    """Return the offset and the description of the mistake that most likely caused the error."""
    at, message = error.pos, error.msg
    if "<<<<<<<" in text:
        marker = re.search(_CONFLICT_MARKER, text)
        if marker:
            return marker.start(), _CONFLICT_CAUSE
    if message.startswith("Unterminated"):
        curly = _closing_curly_quote(text, end)
        if curly is not None and curly > at:
            return curly, _CURLY_QUOTE_CAUSE
        return at, "this string is never closed, as if the text were cut off"
    is_unfinished = at >= end or re.compile(_UNFINISHED_WORD).fullmatch(text, at, end)
    if is_unfinished and message != "Extra data":
        return end, "it ends too early, as if cut off"
    if not message.startswith("Invalid"):  # the decoder says "Invalid" only inside a string
        found = _cause_outside_strings(text, at, message)
        if found:
            return found
    curly = _closing_curly_quote(text, at)
    if curly is not None:
        return curly, _CURLY_QUOTE_CAUSE
    return at, _PLAIN_WORDS.get(message, message)


def _cause_outside_strings(text: str, at: int, message: str) -> tuple[int, str] | None:
    character = text[at]
    before = text[max(at - _LOOK_BACK, 0) : at].rstrip(_SPACE)
    # From Python 3.13 the decoder stops at the comma, and before that at the bracket.
    if "trailing comma" in message or (character in "]}" and before.endswith(",")):
        return text.rfind(",", 0, at + 1), "a trailing comma; remove it"
    for pattern, cause in _CAUSES.items():
        if re.compile(pattern).match(text, at):
            return at, cause
    if not character.isprintable():
        name = unicodedata.name(character, "control character").lower()
        return at, f"an invisible character (U+{ord(character):04X}, {name}); remove it"
    if message == "Extra data" and character == "{":
        return at, "a second value starts here, as in JSON Lines; there can be only one"
    return None


def _closing_curly_quote(text: str, at: int) -> int | None:
    """Find a curly quote that was meant to close the string that continues until `at`."""
    pattern = re.compile(rf'[{_CURLY_QUOTES}][\s\]}}]*([:,][\s\[{{]*([^"\s]+,\s*)?"?)?\Z')
    found = pattern.search(text, max(at - 200, 0), at)
    return found.start() if found else None


def parse_if_json(value: Json) -> Json:
    """Parse a string that is valid JSON. Return any other value as it is."""
    try:
        return parse(value) if isinstance(value, str) else value
    except EvalSetError:
        return value
