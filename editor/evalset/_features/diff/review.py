"""The sets under review, each with the version that it is compared with."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from evalset._base.errors import EvalSetError
from evalset._base.progress import progress_in, track
from evalset._document.conversion_plan import ConversionPlan, plan_conversion
from evalset._document.discovery import find_sets
from evalset._document.document import Document
from evalset._document.state import State
from evalset._features.diff.files import FileVersions
from evalset._features.diff.git import NotInRevisionError, UntrackedError, real_path
from evalset._features.diff.history import GitHistory
from evalset._features.diff.losses import case_losses, header_losses
from evalset._features.diff.sets import SetDiff, compare_sets
from evalset._model.evaluators import SetContext
from evalset._model.messages import Format

BaselineKind: TypeAlias = Literal["git", "saved", "conversion"]


class Baseline(NamedTuple):
    """What the sets are compared with."""

    kind: BaselineKind = "git"
    revision: str = "HEAD"
    target: Format = "v1"

    def __str__(self) -> str:
        if self.kind == "saved":
            return "the saved file"
        if self.kind == "conversion":
            return f"the conversion to {self.target}"
        return self.revision


class ReviewedSet:
    def __init__(
        self, name: str, path: Path | None, document: Document | None, remark: str = ""
    ) -> None:
        self.name = name
        self.path = path
        self.document = document  # None if the file is missing or unreadable
        self.remark = remark  # what happened to the file, or why there is no `diff`
        self.diff: SetDiff | None = None
        self.plan: ConversionPlan | None = None  # if it is compared with its conversion
        self.files: FileVersions | None = None
        self.git_cache: dict[tuple[str, Path], Document] = {}  # kept for the next review

    @property
    def is_same(self) -> bool:
        return self.diff is not None and self.diff.is_same and not self.remark

    @property
    def across_formats(self) -> bool:
        return self.diff is not None and self.diff.across_formats

    def compare(self, before: State, after: State, lossy: set[str] | None = None) -> None:
        """Update `diff`. `lossy` has the labels of all cases with conversion losses, if known."""
        with progress_in(self.name):
            diff = compare_sets(before, after, self.document, self.diff)
            if diff.across_formats and self.document:
                ids = list(diff.earlier.evaluator_ids)
                context = self.document.context._replace(evaluator_ids=ids)
                diff = self._with_losses(diff, context, lossy)
        if self.files and self.document:
            diff = self.files.with_changes(diff, self.document.encoding)
        self.diff = diff

    def _with_losses(self, diff: SetDiff, context: SetContext, lossy: set[str] | None) -> SetDiff:
        known = self.diff.by_nodes() if self.diff and self.diff.later == diff.later else {}
        for at, case in enumerate(track(diff.cases, "looking for losses in")):
            old, new = case.before, case.after
            if old is None or new is None:
                continue
            if lossy is not None and old.label not in lossy:
                continue
            last = known.get((old.node, new.node))
            if last:
                losses = last.losses
            else:
                losses = case_losses(old.node, new.node, diff.before.format, context)
            diff.cases[at] = case._replace(losses=losses)
        return diff._replace(losses=header_losses(diff.before, diff.after, context))

    @property
    def is_stale(self) -> bool:
        """Tell whether the set was edited since it was compared."""
        return bool(self.diff and self.document and self.diff.after is not self.document.state)

    def refresh(self) -> None:
        if self.diff and self.document and self.is_stale:
            self.compare(self.diff.before, self.document.state)


def collect_sets(
    baseline: Baseline,
    folder: Path | None,
    opened: Document | None,
    last: list[ReviewedSet] | None = None,
) -> list[ReviewedSet]:
    """Compare every set below `folder`, or else only the open one.

    The open set includes its unsaved edits. Results of the `last` call are reused where they
    still apply.
    """
    last_diffs = {each.path: each.diff for each in last or ()}
    git_cache = last[0].git_cache if last else {}
    history = GitHistory(baseline.revision, git_cache)

    def compare(reviewed: ReviewedSet) -> None:
        document = reviewed.document
        assert document is not None
        if baseline.kind == "git":
            reviewed.diff = last_diffs.get(reviewed.path)
            reviewed.git_cache = git_cache
            _compare_with_git(reviewed, document, history, folder)
        elif baseline.kind == "saved":
            reviewed.compare(document.saved, document.state)
        else:
            plan = plan_conversion(reviewed.name, document, baseline.target, reviewed.path)
            state, losses = plan.conversion
            reviewed.compare(plan.original, state, {loss.case or "" for loss in losses})
            reviewed.plan = plan

    if folder is None:
        assert opened is not None
        name = opened.path.name if opened.path else "new set"
        reviewed = ReviewedSet(name, opened.path, opened)
        compare(reviewed)
        return [reviewed]

    if baseline.kind == "git":
        history.revision_for(folder)  # An unknown revision is one error, not one for each set.
    sets = list(_sets_on_disk(folder, opened))
    if baseline.kind == "conversion":
        # A link and its file are one set, which must be written only once.
        # The list is reversed so that the first of them is the one that is kept.
        by_file = {real_path(each.path or ""): each for each in reversed(sets)}
        sets = list(by_file.values())
    history.current_ids = [each.document.state.header.get("id") for each in sets if each.document]
    for reviewed in sets:
        if not reviewed.document:
            continue
        try:
            compare(reviewed)
        except EvalSetError as error:
            reviewed.diff = None
            reviewed.remark = str(error)
    if baseline.kind == "git":
        on_disk = {real_path(each.path or "") for each in sets}
        sets += _sets_only_in_git(folder, history, on_disk)
    return sorted(sets, key=lambda each: each.name)


def _sets_on_disk(folder: Path, opened: Document | None) -> Iterator[ReviewedSet]:
    open_path = real_path(opened.path) if opened and opened.path else None
    for path, document, error in find_sets(folder):
        name = path.relative_to(folder).as_posix()
        if real_path(path) == open_path:
            open_path = None  # Another link to the same file shows what is on disk.
            yield ReviewedSet(name, path, opened)
        else:
            yield ReviewedSet(name, path, document, remark=str(error or ""))


def _sets_only_in_git(folder: Path, history: GitHistory, found: set[Path]) -> Iterator[ReviewedSet]:
    """Yield the changed sets that were not `found`: deleted, not checked out, or broken."""
    revision, real = history.revision_for(folder), real_path(folder)
    for path, earlier, is_deleted in history.changed_sets(revision, real, found | history.renamed):
        name = path.relative_to(real).as_posix()
        reviewed = ReviewedSet(name, folder / name, document=None, remark="deleted")
        if is_deleted:
            reviewed.compare(earlier.state, earlier.state.with_cases(()))
        elif not os.path.lexists(path):
            reviewed.remark = f"{folder / name}: it changed, but is outside the sparse checkout"
        else:
            try:
                Document.open(folder / name)
                continue  # It is in a folder that the search skips, such as a hidden one.
            except EvalSetError as error:
                reviewed.remark = str(error)
        yield reviewed


def _compare_with_git(
    reviewed: ReviewedSet, document: Document, history: GitHistory, folder: Path | None
) -> None:
    if reviewed.path is None:
        raise EvalSetError("this set has no file yet, so git has no version of it")
    try:
        earlier, files, old_path = history.earlier(reviewed.path, document)
    except NotInRevisionError as error:
        if folder is None:
            raise
        reviewed.remark = "new, untracked" if isinstance(error, UntrackedError) else "new"
        reviewed.compare(document.state.with_cases(()), document.state)
        return
    reviewed.files = files
    if old_path:
        old_name = os.path.relpath(old_path, real_path(folder or reviewed.path.parent))
        reviewed.remark = f"renamed from {Path(old_name).as_posix()}"
    reviewed.compare(earlier.state, document.state)
