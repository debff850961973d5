"""Say why a text is not JSON."""

from __future__ import annotations

import json

from evalset._base.errors import EvalSetError, error_at

_PLAIN_WORDS = {
    "Expecting value": "expected a value",
    "Expecting ',' delimiter": "expected a comma or a closing bracket",
    "Expecting ':' delimiter": "expected a colon",
    "Expecting property name enclosed in double quotes": "expected a key in double quotes",
    "Unterminated string starting at": "this string is never closed",
    "Invalid control character at": "a string holds a raw line break or tab; write \\n or \\t",
    "Extra data": "there is more text after the end",
}


def explain(text: str, error: json.JSONDecodeError) -> EvalSetError:
    if not text.strip():
        return EvalSetError("invalid JSON: it is empty", line=1, column=1)
    return error_at(text, error.pos, f"invalid JSON: {_PLAIN_WORDS.get(error.msg, error.msg)}")
