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
from evalset._features.diff.comparison import Comparison, compare_errors
from evalset._features.diff.header_facts import header_facts
from evalset._formats.validation import header_problems
from evalset._json.tree import Node
from evalset._model.equivalence import equal
from evalset._model.header import evaluator_ids
from evalset._model.messages import Remark

Status: TypeAlias = Literal["identical", "changed", "lossy", "added", "removed"]


class CaseDiff(NamedTuple):
    before: DocumentCase | None
    after: DocumentCase | None
    changed: Sequence[Row] = ()  # only the rows with a change
    moved: tuple[int, int] | None = None  # its positions, counted from 1
    losses: Sequence[Remark] = ()

    @property
    def case(self) -> DocumentCase:
        case = self.after or self.before
        assert case is not None
        return case

    @property
    def status(self) -> Status:
        if self.before is None or self.after is None:
            return "added" if self.after else "removed"
        return "lossy" if self.losses else "changed" if self.changed or self.moved else "identical"

    @property
    def move(self) -> list[Row]:
        if self.moved is None:
            return []
        place, (old, new) = Place("case", field="position"), self.moved
        change = Change("moved", place, old, new)
        return [Row(place, [Entry("position", old)], [Entry("position", new)], change)]

    @property
    def changes(self) -> list[Change]:
        return [row.change for row in (*self.move, *self.changed) if row.change]


class SetDiff(NamedTuple):
    before: State
    after: State
    earlier: SetVersion
    later: SetVersion
    changed: Sequence[Row]  # in the set's own keys
    cases: list[CaseDiff]  # in the later order, with a removed case after its old predecessor
    ignored: set[str]  # across formats: the keys that the SDK drops
    losses: Sequence[Remark] = ()  # in the set's own keys
    files: Sequence[Row] = ()  # changes to evaluator files, and to the set's encoding
    why_skipped: str = ""  # why the evaluator files were not compared

    @property
    def is_across(self) -> bool:
        return self.earlier.format != self.later.format

    @property
    def changed_evaluators(self) -> set[str]:
        return {name for row in self.files for name in row.place.owners}

    @property
    def changes(self) -> list[Change]:
        return [row.change for row in self.changed if row.change]

    @property
    def differing(self) -> list[CaseDiff]:
        return [case for case in self.cases if case.status != "identical"]

    @property
    def is_same(self) -> bool:
        return not (self.changed or self.losses or self.files or self.differing)

    def header_rows(self) -> list[Row]:
        return [*self.files, *compare_headers(self.before, self.after, context=True).rows]

    def by_nodes(self) -> dict[tuple[Node, Node], CaseDiff]:
        return {(c.before.node, c.after.node): c for c in self.cases if c.before and c.after}

    def rows(self, case: CaseDiff) -> list[Row]:
        """All of a case, changed or not."""
        if case.before and case.after:
            nodes = case.before.node, case.after.node
            comparison = compare_case(nodes[0], self.earlier, nodes[1], self.later, context=True)
            return [*case.move, *comparison.rows]
        rows = case_rows(case.case.node, self.later if case.after else self.earlier)
        return [row._replace(before=()) if case.after else row._replace(after=()) for row in rows]

    def tally(self) -> str:
        """'2 changed, 1 added, 9 identical'."""
        counts = Counter(case.status for case in self.cases)
        order: tuple[Status, ...] = ("changed", "lossy", "added", "removed", "identical")
        return ", ".join(f"{counts[each]:,} {each}" for each in order if counts[each]) or "none"


def version_of(state: State, document: Document | None = None) -> SetVersion:
    """`document` supplies the evaluator files, and the form in which the agent takes a chat."""
    ids = evaluator_ids(state.header)
    if document is None:
        return SetVersion(state.format, ids, {})
    return SetVersion(state.format, ids, document.evaluators, document.workspace.input_form)


def case_rows(node: Node, version: SetVersion) -> list[Row]:
    return compare_case(node, version, node, version, context=True).rows


def compare_headers(before: State, after: State, *, context: bool = False) -> Comparison:
    comparison = Comparison(across=before.format != after.format, context=context)
    olds, news = header_facts(comparison, before.header), header_facts(comparison, after.header)
    comparison.compare_keys(Place("set"), olds, news, before.header)
    if not (comparison.has_changes or equal(before.header, after.header)):
        problems = header_problems(before.header), header_problems(after.header)
        compare_errors(comparison, "set", before.header, *problems)
    return comparison


def compare_sets(
    before: State, after: State, document: Document | None = None, last: SetDiff | None = None
) -> SetDiff:
    """With the `last` comparison, only cases that were edited since are compared again."""
    header = compare_headers(before, after)
    earlier, later = version_of(before, document), version_of(after, document)
    known: dict[tuple[Node, Node], CaseDiff] = {}
    if last and (last.before, last.earlier, last.later) == (before, earlier, later):
        known = last.by_nodes()
        header.ignored |= last.ignored
    cases = []
    for old, new, moved in track(list(_matched(before.cases, after.cases)), "comparing"):
        changed: Sequence[Row] = ()
        if old and new and (old.node, new.node) in known:
            changed = known[old.node, new.node].changed
        elif old and new and (header.across or not old.has_same_text(new)):
            comparison = compare_case(old.node, earlier, new.node, later)
            changed = comparison.rows
            header.ignored |= comparison.ignored
        cases.append(CaseDiff(old, new, changed, moved))
    return SetDiff(before, after, earlier, later, header.rows, cases, header.ignored)


def _matched(
    olds: Sequence[DocumentCase], news: Sequence[DocumentCase]
) -> Iterator[tuple[DocumentCase | None, DocumentCase | None, tuple[int, int] | None]]:
    origins = match_cases(identities(olds), identities(news))
    kept = sorted(origins)
    stayed = {kept[index] for index in longest_increasing_subsequence([origins[at] for at in kept])}
    staying, matched = {origins[at] for at in stayed}, set(origins.values())

    def removed_from(start: int) -> Iterator[tuple[DocumentCase, None, None]]:
        for at in range(start, len(olds)):
            if at in staying:
                return
            if at not in matched:
                yield olds[at], None, None

    yield from removed_from(0)
    for at, new in enumerate(news):
        if (origin := origins.get(at)) is None:
            yield None, new, None
        elif at in stayed:
            yield olds[origin], new, None
            yield from removed_from(origin + 1)
        else:
            yield olds[origin], new, (origin + 1, at + 1)
