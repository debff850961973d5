"""Opening all the sets below a folder."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._document.state import NotASetError
from evalset._model.header import CASES_KEY
from evalset._project.set_files import is_in_sets_folder, set_files


class FoundSet(NamedTuple):
    path: Path
    document: Document | None
    error: EvalSetError | None  # This is set if the file looks like a set, but cannot be read.


def find_sets(folder: Path, stopped: Callable[[], bool] = lambda: False) -> Iterator[FoundSet]:
    return open_sets(set_files(folder, stopped))


def open_sets(paths: Iterable[Path]) -> Iterator[FoundSet]:
    """Open each file, and skip the JSON files that are not sets."""
    for path in paths:
        try:
            yield FoundSet(path, Document.open(path), error=None)
        except EvalSetError as error:
            if not is_other_json(path, error):
                yield FoundSet(path, document=None, error=error)


def is_other_json(path: Path, error: EvalSetError) -> bool:
    """Whether a file failed to open only because it is some other kind of JSON."""
    if not isinstance(error, NotASetError):
        return False
    # A set whose list of cases is damaged can still be recognised by its folder.
    is_damaged_set = is_in_sets_folder(path) and f'"{CASES_KEY}" is' in error.message
    return not is_damaged_set
