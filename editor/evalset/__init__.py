"""Read, edit, convert and save UiPath evaluation sets.

The names in `__all__` are the public API. Every module under this package is private.
"""

import typing as _typing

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

if _typing.TYPE_CHECKING:
    from evalset._api import (
        Attachment,
        Case,
        EvalSet,
        EvalSetError,
        Loss,
        LossError,
        Message,
        ToolCall,
        load,
        loads,
    )
else:
    # On first use, because every command passes through here and none needs them.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from evalset import _api

        return getattr(_api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
