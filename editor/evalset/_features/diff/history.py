"""A set's version in git, followed through a rename, with its evaluator files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._features.diff.files import (
    EvaluatorFiles,
    FileVersions,
    files_on_disk,
    read_if_present,
)
from evalset._features.diff.git import NotInRevisionError, Revision, find_revision, real_path
from evalset._json.values import Json
from evalset._project.workspace import Workspace


class EarlierVersion(NamedTuple):
    document: Document
    files: FileVersions
    renamed_from: Path | None


class _RenameCandidate(NamedTuple):
    """A deleted set that may be the old version of a new one. The greatest is the best."""

    has_same_id: bool
    shared_cases: int
    has_same_file_name: bool
    path: Path


class GitHistory:
    """Finds the earlier versions of sets.

    Use a new one for each review, because it caches what it reads, from the working tree too.
    """

    def __init__(self, revision_name: str, cached_sets: dict[tuple[str, Path], Document]) -> None:
        """`cached_sets` caches sets by git tree and path, and can outlive this object."""
        self._name = revision_name
        self._cached_sets = cached_sets
        self._revisions: dict[Path, Revision] = {}
        self._changed_files = cache(Revision.changed_files)
        self._evaluators: dict[object, tuple[EvaluatorFiles, EvaluatorFiles]] = {}
        self.renamed: set[Path] = set()  # the old paths of the renames found so far
        self.current_ids: list[Json] = []  # of the sets under review

    def revision_for(self, path: Path) -> Revision:
        """Find the revision for the path's own folder, because a submodule has its own history."""
        folder = real_path(path) if os.path.isdir(path) else real_path(path).parent
        if folder not in self._revisions:
            self._revisions[folder] = find_revision(path, self._name)
        return self._revisions[folder]

    def earlier(self, path: Path, document: Document) -> EarlierVersion:
        """Return the set's version in git. Raise `NotInRevisionError` for a new set."""
        revision = self.revision_for(path)
        old_path = None
        try:
            before = self._open(revision, path)
        except NotInRevisionError:
            old_path = self._find_old_path(revision, path, document)
            if old_path is None:
                raise
            self.renamed.add(old_path)
            before = self._open(revision, old_path)
        try:
            evaluators = self._evaluator_versions(revision, old_path or path, path)
            files = FileVersions(before.encoding, evaluators)
        except EvalSetError as error:
            files = FileVersions(before.encoding, why_skipped=str(error))
        return EarlierVersion(before, files, old_path)

    def changed_sets(
        self, revision: Revision, folder: Path, skip: set[Path]
    ) -> Iterator[tuple[Path, Document, bool]]:
        """Yield each changed set's path, a version from git, and whether it was deleted."""
        for path, status in self._changed_files(revision).items():
            if not path.is_relative_to(folder) or path in skip or path.suffix.lower() != ".json":
                continue
            with suppress(EvalSetError):  # It is JSON, but not a set.
                if status != "A":  # In git, "A" means added and "D" means deleted.
                    document = self._open(revision, path)
                    is_deleted = status == "D" and not _exists(path)
                    yield path, document, is_deleted
                elif not _exists(path):  # It was added, but is not checked out.
                    yield path, Document.from_bytes(revision.read_staged(path), ""), False

    def _open(self, revision: Revision, path: Path) -> Document:
        key = revision.tree, real_path(path)
        if key not in self._cached_sets:
            name = f"{path} in {revision.name}"
            self._cached_sets[key] = Document.from_bytes(revision.read(path), name)
        return self._cached_sets[key]

    def _find_old_path(self, revision: Revision, path: Path, document: Document) -> Path | None:
        """Find the most similar deleted set. It must have the same id, or most of the cases."""
        cases = {(case.id, case.name) for case in document.cases}
        candidates = []
        for old_path, old, is_deleted in self.changed_sets(revision, revision.root, self.renamed):
            if not is_deleted:
                continue
            shared = len(cases & {(case.id, case.name) for case in old.cases})
            # The default is not None, so that two sets without ids do not match.
            old_id = old.state.header.get("id", old_path)
            same_id = old_id == document.state.header.get("id")
            is_similar = 2 * shared > max(len(cases), len(old.cases))
            if same_id or (is_similar and old_id not in self.current_ids):
                same_name = old_path.name == path.name
                candidates.append(_RenameCandidate(same_id, shared, same_name, old_path))
        return max(candidates).path if candidates else None

    def _evaluator_versions(
        self, revision: Revision, old_path: Path, path: Path
    ) -> tuple[EvaluatorFiles, EvaluatorFiles] | None:
        """Read the evaluator files in git and on disk. Return None if they are outside git."""
        before, after = Workspace(old_path), Workspace(path)
        old_folder, folder = before.evaluators_folder, after.evaluators_folder
        assert old_folder is not None and folder is not None
        if os.path.isdir(folder):
            revision = self.revision_for(folder)
        if not (revision.contains(folder) and revision.contains(old_folder)):
            return None

        key = old_folder, folder
        if key not in self._evaluators:
            not_checked_out = revision.not_checked_out(folder)

            def read_earlier(file: Path) -> bytes | None:
                if not revision.contains(file):
                    return read_if_present(file)
                try:
                    return revision.read(file)
                except NotInRevisionError:
                    return None

            def read_later(file: Path) -> bytes | None:
                return (
                    revision.read_staged(file) if file in not_checked_out else read_if_present(file)
                )

            self._evaluators[key] = (
                EvaluatorFiles(before, revision.files_below(old_folder), read_earlier),
                EvaluatorFiles(after, [*files_on_disk(folder), *not_checked_out], read_later),
            )
        return self._evaluators[key]


def _exists(path: Path) -> bool:
    """Tell whether a file has exactly this name, even if the file system ignores case."""
    return os.path.lexists(path) and path.name in os.listdir(path.parent)
