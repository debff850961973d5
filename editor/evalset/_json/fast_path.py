"""Fast parsing and writing of plain JSON: no duplicate keys, and no `Number` literals to keep."""

import json
from typing import NoReturn

from evalset._json.duplicate_keys import DuplicateKeyError, reject_duplicates
from evalset._json.parse import read_float
from evalset._json.style import PRETTY, Style
from evalset._json.values import Json, Number
from evalset._json.write import write


class NotPlainError(Exception):
    pass


def _refuse(literal: str) -> NoReturn:
    raise NotPlainError


def _float(literal: str) -> float:
    number = read_float(literal)
    if isinstance(number, Number):
        raise NotPlainError
    return number


_DECODER = json.JSONDecoder(
    object_pairs_hook=reject_duplicates, parse_float=_float, parse_constant=_refuse
)


def parse_plain(text: str) -> Json:
    """Parse valid JSON text. Raise `NotPlainError` if it is not plain."""
    try:
        return _DECODER.decode(text)
    except DuplicateKeyError:
        raise NotPlainError from None


def write_plain(value: Json, style: Style, indent: str) -> str:
    """Return the same text as `write`, but faster. The value must contain no `Number`."""
    from pydantic_core import to_json

    if style.newline and style.colon == PRETTY.colon and set(style.unit) == {" "}:
        try:
            data = to_json(value, indent=len(style.unit))
        except ValueError:  # a lone surrogate, or deep nesting
            return write(value, style, indent)
        # `to_json` does not escape DEL (0x7F) or non-ASCII characters, as `ascii_only` requires.
        if not style.ascii_only or (data.isascii() and b"\x7f" not in data):
            return data.replace(b"\n", (style.newline + indent).encode()).decode()
    return write(value, style, indent)
