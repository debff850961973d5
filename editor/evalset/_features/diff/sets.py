"""Comparing two versions of a set: pairing the cases, and finding what changed in each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from evalset._base.diff import longest_increasing_subsequence
from evalset._base.progress import track
from evalset._document.case_matching import identities, match_cases
from evalset._document.document import Document
from evalset._document.state import DocumentCase, State
from evalset._features.diff.cases import SetVersion, compare_case
from evalset._features.diff.changes import Change, Entry, Place, Row
from evalset._features.diff.comparison import Comparison, compare_validity
from evalset._features.diff.header_fields import header_fields
from evalset._formats.validation import header_problems
from evalset._json.tree import Node
from evalset._model.equivalence import equal
from evalset._model.header import evaluator_ids
from evalset._model.messages import Remark

Status: TypeAlias = Literal["identical", "changed", "lossy", "added", "removed"]


class CaseDiff(NamedTuple):
    """One case in both versions. An added case has no `before`, and a removed one no `after`."""

    before: DocumentCase | None
    after: DocumentCase | None
    changed_rows: Sequence[Row] = ()
    moved: tuple[int, int] | None = None  # its positions, counted from 1
    losses: Sequence[Remark] = ()

    @property
    def case(self) -> DocumentCase:
        """Return the latest version of the case."""
        case = self.after or self.before
        assert case is not None
        return case

    @property
    def status(self) -> Status:
        if self.before is None or self.after is None:
            return "added" if self.after else "removed"
        if self.losses:
            return "lossy"
        return "changed" if self.changed_rows or self.moved else "identical"

    @property
    def move_rows(self) -> list[Row]:
        """Return a row for the case's position if it moved, and otherwise none."""
        if self.moved is None:
            return []
        old, new = self.moved
        place = Place("case", field="position")
        change = Change("moved", place, old, new)
        return [Row(place, [Entry("position", old)], [Entry("position", new)], change)]

    @property
    def changes(self) -> list[Change]:
        return [row.change for row in (*self.move_rows, *self.changed_rows) if row.change]


class SetDiff(NamedTuple):
    """All differences between two versions of a set."""

    before: State
    after: State
    earlier: SetVersion
    later: SetVersion
    changed_rows: Sequence[Row]  # in the set's own keys
    cases: list[CaseDiff]  # in the later order; a removed case follows the case that it followed
    ignored: set[str]  # across formats: the keys that the SDK drops
    losses: Sequence[Remark] = ()  # in the set's own keys
    files: Sequence[Row] = ()  # changes to evaluator files, and to the set's encoding
    why_skipped: str = ""  # why the evaluator files were not compared

    @property
    def across_formats(self) -> bool:
        """Tell whether the versions are in different formats."""
        return self.earlier.format != self.later.format

    @property
    def changed_evaluators(self) -> set[str]:
        names: set[str] = set()
        for row in self.files:
            names.update(row.place.owners)
        return names

    @property
    def changes(self) -> list[Change]:
        return [row.change for row in self.changed_rows if row.change]

    @property
    def differing(self) -> list[CaseDiff]:
        return [case for case in self.cases if case.status != "identical"]

    @property
    def is_same(self) -> bool:
        return not (self.changed_rows or self.losses or self.files or self.differing)

    def header_rows(self) -> list[Row]:
        """Return the changes to files, and all rows of the set's own keys, changed or not."""
        header = compare_headers(self.before, self.after, with_unchanged=True)
        return [*self.files, *header.rows]

    def by_nodes(self) -> dict[tuple[Node, Node], CaseDiff]:
        """Index the cases that both versions have, so that their results can be reused."""
        return {
            (case.before.node, case.after.node): case
            for case in self.cases
            if case.before and case.after
        }

    def rows(self, case: CaseDiff) -> list[Row]:
        """Return all rows of a case, changed or not."""
        if case.before and case.after:
            old, new = case.before.node, case.after.node
            comparison = compare_case(old, self.earlier, new, self.later, with_unchanged=True)
            return [*case.move_rows, *comparison.rows]
        if case.after:
            return [row._replace(before=()) for row in case_rows(case.after.node, self.later)]
        return [row._replace(after=()) for row in case_rows(case.case.node, self.earlier)]

    def tally(self) -> str:
        """Count the cases, as in "2 changed, 1 added, 9 identical"."""
        counts = Counter(case.status for case in self.cases)
        order: tuple[Status, ...] = ("changed", "lossy", "added", "removed", "identical")
        parts = [f"{counts[status]:,} {status}" for status in order if counts[status]]
        return ", ".join(parts) or "none"


def version_of(state: State, document: Document | None = None) -> SetVersion:
    """Describe a set. `document` supplies the evaluator files and the agent's form of a chat."""
    ids = evaluator_ids(state.header)
    if document is None:
        return SetVersion(state.format, ids, evaluators={})
    return SetVersion(state.format, ids, document.evaluators, document.workspace.input_form)


def case_rows(node: Node, version: SetVersion) -> list[Row]:
    """Return the rows of a single version of a case."""
    return compare_case(node, version, node, version, with_unchanged=True).rows


def compare_headers(before: State, after: State, *, with_unchanged: bool = False) -> Comparison:
    across_formats = before.format != after.format
    comparison = Comparison(across_formats=across_formats, with_unchanged=with_unchanged)
    old_fields = header_fields(comparison, before.header)
    new_fields = header_fields(comparison, after.header)
    comparison.compare_keys(Place("set"), old_fields, new_fields, before.header)
    if not comparison.has_changes and not equal(before.header, after.header):
        old_errors, new_errors = header_problems(before.header), header_problems(after.header)
        compare_validity(comparison, "set", before.header, old_errors, new_errors)
    return comparison


def compare_sets(
    before: State, after: State, document: Document | None = None, last: SetDiff | None = None
) -> SetDiff:
    """Compare two versions. Given the `last` result, compare only the cases edited since."""
    header = compare_headers(before, after)
    ignored = header.ignored
    earlier, later = version_of(before, document), version_of(after, document)
    known: dict[tuple[Node, Node], CaseDiff] = {}
    if last and (last.before, last.earlier, last.later) == (before, earlier, later):
        known = last.by_nodes()
        ignored |= last.ignored

    cases = []
    for old, new, moved in track(list(_pair_cases(before.cases, after.cases)), "comparing"):
        changed: Sequence[Row] = ()
        if old and new:
            if (old.node, new.node) in known:
                changed = known[old.node, new.node].changed_rows
            elif header.across_formats or not old.has_same_text(new):
                comparison = compare_case(old.node, earlier, new.node, later)
                changed = comparison.rows
                ignored |= comparison.ignored
        cases.append(CaseDiff(old, new, changed, moved))
    return SetDiff(before, after, earlier, later, header.rows, cases, ignored)


def _pair_cases(
    olds: Sequence[DocumentCase], news: Sequence[DocumentCase]
) -> Iterator[tuple[DocumentCase | None, DocumentCase | None, tuple[int, int] | None]]:
    """Yield both versions of each case and, if it moved, its positions counted from 1."""
    origins = match_cases(identities(olds), identities(news))  # old positions, by new position
    old_positions = [origins[at] for at in sorted(origins)]
    # As many cases as possible count as not moved.
    stayed = {old_positions[index] for index in longest_increasing_subsequence(old_positions)}
    matched = set(old_positions)

    def removed_from(start: int) -> Iterator[tuple[DocumentCase, None, None]]:
        """Yield the removed cases from here up to the next case that did not move."""
        for at in range(start, len(olds)):
            if at in stayed:
                return
            if at not in matched:
                yield olds[at], None, None

    yield from removed_from(0)
    for at, new in enumerate(news):
        origin = origins.get(at)
        if origin is None:
            yield None, new, None
        elif origin in stayed:
            yield olds[origin], new, None
            yield from removed_from(origin + 1)
        else:
            yield olds[origin], new, (origin + 1, at + 1)
