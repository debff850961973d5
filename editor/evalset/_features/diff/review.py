"""The sets under review, each with the version that it is compared with."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from evalset._base.errors import EvalSetError, errors_in
from evalset._base.progress import progress_in, track
from evalset._document.discovery import find_sets
from evalset._document.document import Document
from evalset._document.set_conversion import convert_set
from evalset._document.state import State
from evalset._features.diff.git import NotInRevisionError, Revision, find_revision
from evalset._features.diff.losses import case_losses, header_losses
from evalset._features.diff.sets import SetDiff, compare_sets
from evalset._model.evaluators import SetContext
from evalset._model.messages import Format


class Baseline(NamedTuple):
    kind: Literal["git", "saved", "conversion"] = "git"
    revision: str = "HEAD"
    target: Format = "v1"

    def __str__(self) -> str:
        titles = {"saved": "the saved file", "conversion": f"the conversion to {self.target}"}
        return titles.get(self.kind, self.revision)


class ReviewedSet:
    """One set. Without a `diff`, `remark` says why it cannot be compared."""

    def __init__(self, name: str, path: Path | None, document: Document | None) -> None:
        self.name = name
        self.path = path
        self.document = document  # None if the file is gone or unreadable
        self.diff: SetDiff | None = None
        self.remark = ""
        self.tree = ""  # the git tree that its earlier version was read from

    @property
    def is_same(self) -> bool:
        return self.diff is not None and self.diff.is_same and not self.remark

    def compare(self, before: State, after: State, lossy: set[str] | None = None) -> None:
        """`lossy` has the labels of all cases that a conversion has losses for, if known."""
        with progress_in(self.name):
            diff = compare_sets(before, after, self.document, self.diff)
            if before.format != after.format and self.document is not None:
                ids = list(diff.earlier.evaluator_ids)
                context = self.document.context._replace(evaluator_ids=ids)
                diff = self._with_losses(diff, context, lossy)
        self.diff = diff

    def _with_losses(self, diff: SetDiff, context: SetContext, lossy: set[str] | None) -> SetDiff:
        last = self.diff
        known = {
            (case.before.node, case.after.node): case.losses
            for case in (last.cases if last and last.later == diff.later else ())
            if case.before and case.after
        }
        for at, case in enumerate(track(diff.cases, "looking for losses in")):
            old, new = case.before, case.after
            if old and new and (lossy is None or old.label in lossy):
                if (losses := known.get((old.node, new.node))) is None:
                    losses = case_losses(old.node, new.node, diff.before.format, context)
                diff.cases[at] = case._replace(losses=losses)
        return diff._replace(losses=header_losses(diff.before, diff.after, context))

    def refresh(self) -> None:
        """After the document was edited."""
        if self.diff and self.document and self.diff.after is not self.document.state:
            self.compare(self.diff.before, self.document.state)


def file_in(revision: Revision, path: Path) -> Document:
    return Document.from_bytes(revision.read(path), f"{path} in {revision.name}")


def collect_sets(
    baseline: Baseline,
    folder: Path | None,
    opened: Document | None,
    last: Sequence[ReviewedSet] = (),
) -> list[ReviewedSet]:
    """Every set below `folder`, or else the open one. That is taken as it is, saved or not.

    What still holds of the `last` answer is not worked out again.
    """
    if folder is None:
        assert opened is not None
        subject = ReviewedSet(opened.path.name if opened.path else "new set", opened.path, opened)
        if baseline.kind != "git":
            _compare_without_git(subject, baseline)
        elif opened.path is None:
            raise EvalSetError("this set has no file yet, so git has no version of it")
        else:
            revision = find_revision(opened.path, baseline.revision)
            subject.compare(_earlier(subject, revision, last), opened.state)
        return [subject]
    revision_at = cache(lambda parent: find_revision(parent, baseline.revision))
    deleted = _deleted(folder, revision_at(folder)) if baseline.kind == "git" else []
    subjects = list(_found(folder, opened))
    for subject in subjects:
        if subject.document is None or subject.path is None:
            continue
        try:
            if baseline.kind != "git":
                _compare_without_git(subject, baseline)
            else:  # a submodule has a history of its own
                parent = Path(os.path.realpath(subject.path)).parent
                _compare_with_git(subject, revision_at(parent), deleted, last)
        except EvalSetError as error:
            subject.remark = str(error)
    return sorted([*subjects, *deleted], key=lambda subject: subject.name)


def _found(folder: Path, opened: Document | None) -> Iterator[ReviewedSet]:
    open_path = os.path.realpath(opened.path) if opened and opened.path else None
    for path, document, error in find_sets(folder):
        if os.path.realpath(path) == open_path:
            document, error, open_path = opened, None, None
        subject = ReviewedSet(path.relative_to(folder).as_posix(), path, document)
        subject.remark = str(error) if error else ""
        yield subject


def _deleted(folder: Path, revision: Revision) -> list[ReviewedSet]:
    subjects = []
    for path in revision.files_below(folder):
        if path.suffix.lower() == ".json" and not os.path.lexists(path):
            try:
                state = file_in(revision, path).state
            except EvalSetError:
                continue  # it was no set
            subject = ReviewedSet(path.relative_to(folder).as_posix(), path, None)
            subject.remark = "deleted"
            subject.compare(state, state.with_cases(()))
            subjects.append(subject)
    return subjects


def _earlier(subject: ReviewedSet, revision: Revision, last: Sequence[ReviewedSet]) -> State:
    assert subject.path is not None
    for known in last:
        if known.diff and (known.path, known.tree) == (subject.path, revision.tree):
            subject.diff, before = known.diff, known.diff.before
            break
    else:
        before = file_in(revision, subject.path).state
    subject.tree = revision.tree
    return before


def _compare_with_git(
    subject: ReviewedSet,
    revision: Revision,
    deleted: list[ReviewedSet],
    last: Sequence[ReviewedSet],
) -> None:
    assert subject.document is not None
    state = subject.document.state
    try:
        before = _earlier(subject, revision, last)
    except NotInRevisionError as error:
        before = state.with_cases(())
        subject.remark = "new, untracked" if "untracked" in error.message else "new"
        for gone in deleted:
            if gone.diff and gone.diff.before.header.get("id", gone) == state.header.get("id"):
                before = gone.diff.before
                subject.remark = f"renamed from {gone.name}"
                deleted.remove(gone)
                break
    subject.compare(before, state)


def _compare_without_git(subject: ReviewedSet, baseline: Baseline) -> None:
    document = subject.document
    assert document is not None
    if baseline.kind == "saved":
        subject.compare(document.saved, document.state)
        return
    with errors_in(subject.name), progress_in(subject.name):
        state, losses = convert_set(document, baseline.target)
    subject.compare(document.state, state, {loss.case or "" for loss in losses})
