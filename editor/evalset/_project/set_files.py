"""Find files that may be sets. Names are not reliable, so this looks at the content."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from evalset._base.encoding import json_encoding
from evalset._base.errors import os_errors
from evalset._base.files import MAX_BYTES

_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages", "venv"}
_SET_KEYS = ('"evaluations"', '"evaluatorRefs"', '"evaluator_refs"')
_SAMPLE_BYTES = 1 << 16


def json_files(folder: Path, stopped: Callable[[], bool] = lambda: False) -> Iterator[Path]:
    """Yield the JSON files below a folder, sorted. Skip hidden folders and installed packages."""
    with os_errors("read it", folder):
        folder.absolute()  # raises if the working folder was deleted; os.walk would not
    for parent, folders, names in os.walk(folder):
        if stopped():
            return
        # os.walk enters only the folders that stay in this list.
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS
        )
        for name in sorted(names):
            if name.lower().endswith(".json") and os.path.isfile(os.path.join(parent, name)):
                yield Path(parent, name)


def may_be_a_set(path: Path) -> bool:
    """Guess quickly, without parsing, whether a file is a set."""
    if is_in_sets_folder(path):  # in that folder, report even an empty or unreadable file
        return True
    try:
        with open(path, "rb") as file:
            is_too_large = path.stat().st_size > MAX_BYTES
            data = file.read(_SAMPLE_BYTES) if is_too_large else file.read()
    except OSError:
        return False
    codec = json_encoding(data).codec
    return any(key.encode(codec) in data for key in _SET_KEYS)


def is_in_sets_folder(path: Path) -> bool:
    return path.absolute().parent.name == "eval-sets"


def set_files(folder: Path, stopped: Callable[[], bool] = lambda: False) -> Iterator[Path]:
    return filter(may_be_a_set, json_files(folder, stopped))
