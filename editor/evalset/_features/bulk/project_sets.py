"""Changing text in several sets: finding a project's sets, and saving all of them or none."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evalset._base.atomic_write import require_writable
from evalset._base.progress import report
from evalset._document.discovery import open_sets
from evalset._document.document import Document
from evalset._features.bulk.text_changes import TextChange, changed_cases


class OtherSets(NamedTuple):
    documents: list[Document]
    unreadable: list[str]  # file names


def open_other_sets(document: Document) -> OtherSets:
    """Open the other sets of a set's project, as they are on disk."""
    others = OtherSets(documents=[], unreadable=[])
    if document.path is None:
        return others
    seen = {document.path.resolve()}
    for found in open_sets(document.workspace.set_files()):
        report(f"reading {found.path.name}")
        if found.path.resolve() in seen:
            continue
        seen.add(found.path.resolve())
        if found.document is None:
            others.unreadable.append(found.path.name)
        else:
            others.documents.append(found.document)
    return others


def changes_in(document: Document, changes: Iterable[TextChange]) -> list[TextChange]:
    """Pick one set's changes by their case's key, which is unique among all open sets."""
    return [change for change in changes if document.state.case(change.case.key)]


def edit_sets(documents: Iterable[Document], changes: Sequence[TextChange]) -> list[Document]:
    """Make the changes without saving them. Return the sets that changed."""
    edited = []
    for document in documents:
        with document.edit("Replace") as transaction:
            transaction.set_values(changed_cases(changes_in(document, changes)))
        if document.dirty:
            edited.append(document)
    return edited


def require_savable(documents: Iterable[Document]) -> None:
    """Check every set before the first is saved, so that a project is not left half changed."""
    for document in documents:
        assert document.path is not None
        require_writable(document.path)
        document.require_unchanged(document.path)
