"""Read, edit, convert and save UiPath evaluation sets.

The names in `__all__` are the public API. Every module under this package is private.
"""

from evalset._api.case import Case
from evalset._api.eval_set import EvalSet, LossError, load, loads
from evalset._api.messages import Attachment, Message, ToolCall
from evalset._base.errors import EvalSetError
from evalset._document.converting import Loss

__all__ = [
    "Attachment",
    "Case",
    "EvalSet",
    "EvalSetError",
    "Loss",
    "LossError",
    "Message",
    "ToolCall",
    "load",
    "loads",
]
