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


class Earlier(NamedTuple):
    document: Document
    files: FileVersions
    renamed_from: Path | None


class GitHistory:
    """Use one for each review: it caches what it reads, from the working tree too."""

    def __init__(self, revision_name: str, known: dict[tuple[str, Path], Document]) -> None:
        """`known` caches sets by git tree and path, and can outlive this object."""
        self._name, self._known = revision_name, known
        self._revisions: dict[Path, Revision] = {}
        self._changed_files = cache(Revision.changed_files)
        self._evaluators: dict[object, tuple[EvaluatorFiles, EvaluatorFiles]] = {}
        self.renamed: set[Path] = set()  # the old paths of the renames found so far
        self.current_ids: list[Json] = []  # of the sets under review

    def revision_for(self, path: Path) -> Revision:
        """It depends on the folder, because a submodule has its own history."""
        folder = real_path(path) if os.path.isdir(path) else real_path(path).parent
        if folder not in self._revisions:
            self._revisions[folder] = find_revision(path, self._name)
        return self._revisions[folder]

    def earlier(self, path: Path, document: Document) -> Earlier:
        """Raises `NotInRevisionError` for a new set."""
        revision, old_path = self.revision_for(path), None
        try:
            before = self._open(revision, path)
        except NotInRevisionError:
            if (old_path := self._find_old_path(revision, path, document)) is None:
                raise
            self.renamed.add(old_path)
            before = self._open(revision, old_path)
        try:
            evaluators = self._evaluator_versions(revision, old_path or path, path)
            return Earlier(before, FileVersions(before.encoding, evaluators), old_path)
        except EvalSetError as error:
            return Earlier(before, FileVersions(before.encoding, None, str(error)), old_path)

    def changed_sets(
        self, revision: Revision, folder: Path, skip: set[Path]
    ) -> Iterator[tuple[Path, Document, bool]]:
        """Each set that differs from the revision, in an old version, and if it was deleted."""
        for path, status in self._changed_files(revision).items():
            is_wanted = path.is_relative_to(folder) and path not in skip
            if is_wanted and path.suffix.lower() == ".json":
                with suppress(EvalSetError):  # other JSON
                    if status != "A":
                        yield path, self._open(revision, path), status == "D" and not _exists(path)
                    elif not _exists(path):
                        yield path, Document.from_bytes(revision.read_staged(path), ""), False

    def _open(self, revision: Revision, path: Path) -> Document:
        if (key := (revision.tree, real_path(path))) not in self._known:
            name = f"{path} in {revision.name}"
            self._known[key] = Document.from_bytes(revision.read(path), name)
        return self._known[key]

    def _find_old_path(self, revision: Revision, path: Path, document: Document) -> Path | None:
        """The most similar deleted set: one with the same id, or with most of the same cases."""
        cases = {(case.id, case.name) for case in document.cases}
        candidates = []
        for old_path, old, is_deleted in self.changed_sets(revision, revision.root, self.renamed):
            shared = len(cases & {(case.id, case.name) for case in old.cases})
            old_id = old.state.header.get("id", old_path)
            same_id = old_id == document.state.header.get("id")
            is_similar = 2 * shared > max(len(cases), len(old.cases))
            if is_deleted and (same_id or (is_similar and old_id not in self.current_ids)):
                candidates.append((same_id, shared, old_path.name == path.name, old_path))
        return max(candidates)[-1] if candidates else None

    def _evaluator_versions(
        self, revision: Revision, old_path: Path, path: Path
    ) -> tuple[EvaluatorFiles, EvaluatorFiles] | None:
        before, after = Workspace(old_path), Workspace(path)
        old_folder, folder = key = before.evaluators_folder, after.evaluators_folder
        assert old_folder is not None and folder is not None
        if os.path.isdir(folder):
            revision = self.revision_for(folder)
        if not (revision.covers(folder) and revision.covers(old_folder)):
            return None

        def read_earlier(file: Path) -> bytes | None:
            with suppress(NotInRevisionError):
                return revision.read(file) if revision.covers(file) else read_if_present(file)
            return None

        def read_later(file: Path) -> bytes | None:
            return revision.read_staged(file) if file in left_out else read_if_present(file)

        if key not in self._evaluators:
            left_out = revision.not_checked_out(folder)
            self._evaluators[key] = (
                EvaluatorFiles(before, revision.files_below(old_folder), read_earlier),
                EvaluatorFiles(after, [*files_on_disk(folder), *left_out], read_later),
            )
        return self._evaluators[key]


def _exists(path: Path) -> bool:
    """Under exactly this name, also where the file system ignores case."""
    return os.path.lexists(path) and path.name in os.listdir(path.parent)
