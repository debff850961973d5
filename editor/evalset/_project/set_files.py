"""Files that may hold a set. Neither folder nor file name says, so this goes by content."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from evalset._base.encoding import json_encoding
from evalset._base.files import MAX_BYTES

_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages", "venv"}

_SIGNS = ('"evaluations"', '"evaluatorRefs"', '"evaluator_refs"')

_START = 1 << 16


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


def may_be_a_set(path: Path) -> bool:
    """A guess that parses nothing."""
    if is_among_sets(path):  # there, even an empty or unreadable file is worth a word
        return True
    try:
        with open(path, "rb") as file:
            data = file.read(_START if path.stat().st_size > MAX_BYTES else -1)
    except OSError:
        return False
    codec = json_encoding(data).codec
    return any(sign.encode(codec) in data for sign in _SIGNS)


def is_among_sets(path: Path) -> bool:
    return path.absolute().parent.name == "eval-sets"


def set_files(folder: Path, stopped: Callable[[], bool] = lambda: False) -> Iterator[Path]:
    return filter(may_be_a_set, json_files(folder, stopped))
