"""Finding sets below a folder. Neither folder nor file name tells, so it goes by content."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._json.files import read_bytes

_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages", "venv"}
_SIGNS = [
    sign.encode(codec)
    for sign in ('"evaluations"', '"evaluatorRefs"', '"evaluator_refs"')
    for codec in ("utf-8", "utf-16-le", "utf-16-be")
]


class Found(NamedTuple):
    path: Path
    document: Document | None
    error: EvalSetError | None  # it looks like a set, but cannot be read


def json_files(folder: Path, stopped: Callable[[], bool] = bool) -> Iterator[Path]:
    """In order of name, passing over hidden folders and installed packages."""
    for parent, folders, names in os.walk(folder):
        if stopped():
            return
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS
        )
        for name in sorted(names):
            if name.lower().endswith(".json") and (path := Path(parent, name)).is_file():
                yield path


def find_sets(folder: Path, stopped: Callable[[], bool] = bool) -> Iterator[Found]:
    for path in json_files(folder, stopped):
        try:
            data = read_bytes(path)
        except EvalSetError:
            continue
        if any(sign in data for sign in _SIGNS):
            del data
            try:
                yield Found(path, Document.open(path), None)
            except EvalSetError as error:
                if not error.message.startswith("not an evaluation set"):
                    yield Found(path, None, error)
