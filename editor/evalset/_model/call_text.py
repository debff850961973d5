"""The words and signs that show a tool call, its result and an attachment to the user."""

from evalset._json.style import INLINE
from evalset._json.write import write
from evalset._model.messages import Call, Result

CALL_SIGN = "⚙ "
RESULT_SIGN = "→ "
ATTACHMENT_SIGN = "▤ "
_ERROR_SIGN = "✗ "


def arguments_text(call: Call) -> str:
    """Return the arguments as JSON on one line."""
    return write(call.arguments, INLINE)


def call_text(call: Call, separator: str = "  ") -> str:
    """Return the tool's name and the arguments, such as `find_order  {"id": 7}`."""
    return call.name + separator + arguments_text(call)


def call_text_with_symbol(call: Call, separator: str = "  ") -> str:
    """Return `call_text` after the symbol of a call, for a place that also shows other text."""
    return CALL_SIGN + call_text(call, separator)


def result_sign(result: Result) -> str:
    """Return the sign before a result's value. It shows whether the tool failed."""
    return _ERROR_SIGN if result.is_error else RESULT_SIGN


def result_label(result: Result) -> str:
    """Return the label of a result that has its own line. For a failure it also says "error"."""
    return f"{_ERROR_SIGN}error " if result.is_error else RESULT_SIGN
