"""Argument checks, so that a wrong type raises `EvalSetError` before anything changes."""

import json
import os
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from typing import TypeVar

from evalset._base.errors import EvalSetError
from evalset._json.duplicate_keys import find_duplicate_keys
from evalset._json.parse import parse
from evalset._json.values import Json, Number, walk

T = TypeVar("T")


def checked(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise EvalSetError(f"expected {kind.__name__}, not {type(value).__name__}")
    return value


def checked_items(values: object, kind: type[T]) -> tuple[T, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise EvalSetError(f"expected a list of {kind.__name__}, not {type(values).__name__}")
    return tuple(checked(value, kind) for value in values)


def checked_text(value: object) -> str:
    """Return a plain string. For a subclass such as an enum, that is its value, not its name."""
    return str.__str__(checked(value, str))


def checked_path(path: object) -> Path:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str) or not text or "\0" in text:
        raise EvalSetError(f"not a path: {path!r}")
    return Path(text)


def checked_json(value: object) -> Json:
    """Return a private copy that contains only JSON values."""
    try:
        has_literals = any(isinstance(item, Number) for _, item in walk(value))
        # NaN and Infinity are allowed only in a value that has numbers read from a file.
        text = json.dumps(value, allow_nan=has_literals)
    except (TypeError, ValueError, RecursionError) as error:
        raise EvalSetError(f"not a JSON value: {error}") from None
    copy = parse(text)
    if duplicates := find_duplicate_keys(text):
        key = duplicates[0].path[-1]
        raise EvalSetError(f'not a JSON value: two keys are both "{key}" as text')
    if has_literals and copy == value:
        return deepcopy(value)  # This keeps the spelling of numbers that were read from a file.
    return copy
