"""How large and how deep JSON may be. Both are checked before anything is parsed."""

import re
from array import array
from itertools import accumulate

from evalset._base.errors import error_at
from evalset._base.files import check_size

MAX_DEPTH = 200

_PIECE = 1 << 18
_IRRELEVANT = bytes(set(range(256)) - set(b'"[]{}'))
_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_TOKEN = re.compile(r'\\[\\"]|["\[\]{}]')


def check_limits(text: str, enclosing: int = 0) -> None:
    """`enclosing` counts the lists and objects that this text is to stand in."""
    check_size(len(text))
    if (offset := too_deep_at(text, enclosing)) is not None:
        raise error_at(text, offset, f"it is nested deeper than the limit of {MAX_DEPTH}")


def too_deep_at(text: str, enclosing: int) -> int | None:
    start, depth, in_string = 0, enclosing, False
    while start < len(text):
        piece = text[start : start + _PIECE]
        if (len(piece) - len(piece.rstrip("\\"))) % 2:  # do not part an escape
            piece = text[start : start + _PIECE + 1]
        between_quotes = _skeleton(piece).split(b'"')
        steps = array("b", b"".join(between_quotes[in_string::2]))
        if max(accumulate(steps, initial=depth)) > MAX_DEPTH:
            return start + _first_too_deep(piece, depth, in_string)
        depth += sum(steps)
        in_string ^= len(between_quotes) % 2 == 0
        start += len(piece)
    return None


def _skeleton(piece: str) -> bytes:
    """Only the brackets, as steps up and down, and the quotes that have any between them."""
    data = piece.encode("latin-1", "replace")
    if b"\\" in data:
        data = re.sub(rb'\\[\\"]', b"", data)
    return data.translate(_AS_STEPS, _IRRELEVANT).replace(b'""', b"")


def _first_too_deep(piece: str, depth: int, in_string: bool) -> int:
    for token in _TOKEN.finditer(piece):
        if token[0] == '"':
            in_string = not in_string
        elif not in_string:
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth > MAX_DEPTH:
                return token.start()
    return 0
