"""Finding sets below a folder. Neither folder nor file name tells, so it goes by content."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from evalset._base.encoding import encoding_of
from evalset._base.errors import EvalSetError
from evalset._base.files import MAX_BYTES
from evalset._document.document import Document
from evalset._document.state import NotASetError

_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages", "venv"}
_SIGNS = ('"evaluations"', '"evaluatorRefs"', '"evaluator_refs"')
_START = 1 << 16


class Found(NamedTuple):
    path: Path
    document: Document | None
    error: EvalSetError | None  # it looks like a set, but cannot be read


def json_files(folder: Path, stopped: Callable[[], bool] = lambda: False) -> Iterator[Path]:
    """In order of name, passing over hidden folders and installed packages."""
    for parent, folders, names in os.walk(folder):
        if stopped():
            return
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS
        )
        for name in sorted(names):
            if name.lower().endswith(".json") and os.path.isfile(path := Path(parent, name)):
                yield path


def find_sets(folder: Path, stopped: Callable[[], bool] = lambda: False) -> Iterator[Found]:
    for path in json_files(folder, stopped):
        if may_be_a_set(path):
            try:
                yield Found(path, Document.open(path), None)
            except EvalSetError as error:
                if not isinstance(error, NotASetError):
                    yield Found(path, None, error)


def may_be_a_set(path: Path) -> bool:
    """A guess that parses nothing."""
    if is_among_sets(path):  # there, even an empty or unreadable file is worth a word
        return True
    try:
        with open(path, "rb") as file:
            data = file.read(_START if path.stat().st_size > MAX_BYTES else -1)
    except OSError:
        return False
    codec = encoding_of(data).codec
    return any(sign.encode(codec) in data for sign in _SIGNS)


def is_among_sets(path: Path) -> bool:
    return path.absolute().parent.name == "eval-sets"
