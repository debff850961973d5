"""The sets that a command line names, as files or folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._cli.console import print_message
from evalset._document.document import Document
from evalset._document.state import NotASetError
from evalset._project.set_files import is_among_sets, set_files


def open_sets(names: Iterable[str]) -> list[Document]:
    """Each set once. One that cannot be read raises: leaving it out could hide a regression."""
    found = (document for name in names for document in _sets_at(Path(name)))
    return list({os.path.realpath(str(each.path)): each for each in found}.values())


def _sets_at(path: Path) -> Iterator[Document]:
    if not os.path.isdir(path):
        yield Document.open(path)
        return
    has_set = False
    for file in set_files(path):
        try:
            yield Document.open(file)
            has_set = True
        except NotASetError as error:
            if is_among_sets(file):
                print_message(f"{file}: skipped: {error.message}")
    if not has_set:
        raise EvalSetError("there is no evaluation set in this folder", file=str(path))
