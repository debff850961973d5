"""The sets that a command line names, as files or folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._cli.console import STDIN, input_name, open_set, print_message
from evalset._document.discovery import is_other_json
from evalset._document.document import Document
from evalset._project.set_files import is_in_sets_folder, set_files


def is_folder(name: str) -> bool:
    return name != STDIN and os.path.isdir(name)


def sets_at(name: str) -> Iterator[tuple[str, Document | EvalSetError]]:
    """Yield each set's name for messages, with the set or the error from reading it.

    A folder without any set raises an error.
    """
    if not is_folder(name):
        yield input_name(name), _open_or_error(name)
        return
    has_set = False
    for path in set_files(Path(name)):
        opened = _open_or_error(str(path))
        if isinstance(opened, Document) or not is_other_json(path, opened):
            has_set = True
            yield str(path), opened
        elif is_in_sets_folder(path):
            print_message(f"{path}: skipped: {opened.message}")
    if not has_set:
        raise EvalSetError("there is no evaluation set in this folder", file=name)


def open_all_sets(names: Iterable[str]) -> list[Document]:
    """Open each set once. Raise if one cannot be read, as skipping it could hide a regression."""
    found: dict[str, Document] = {}
    for name in names:
        for file, opened in sets_at(name):
            if isinstance(opened, EvalSetError):
                raise opened
            found[os.path.realpath(file)] = opened
    return list(found.values())


def _open_or_error(name: str) -> Document | EvalSetError:
    try:
        return open_set(name)
    except EvalSetError as error:
        return error
