"""Merging whole sets. The result is our text, with only the changes that their edits need."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.case_matching import identities, may_be_replaced
from evalset._document.state import DocumentCase, State
from evalset._features.merge.case_versions import CaseVersions, match_versions, shared_ids
from evalset._features.merge.conflicts import Conflict, CopyMaker
from evalset._features.merge.criteria import (
    AttachPattern,
    align_criteria,
    edits_for_removed_evaluators,
    removed_entries,
    without_entries,
)
from evalset._features.merge.fixups import with_distinct_ids, with_merged_evaluators
from evalset._features.merge.key_styles import unify_key_styles
from evalset._features.merge.migration import (
    MergeSide,
    MergeVersion,
    is_only_migrated,
    without_edited_drops,
)
from evalset._features.merge.values import Merged, merge_values
from evalset._json.patch import patch
from evalset._json.tree import Node
from evalset._json.values import ABSENT, Json, JsonPath, set_at, without
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import CASE, EXACT, equal
from evalset._model.format_traits import SET_TRAITS
from evalset._model.header import CASES_KEY, case_name, evaluator_ids

_BOTH_CHANGED = "both sides changed it"
_REPLACED = "one side edited it, and the other may have given its id to a different case"
_NO_CRITERIA = (
    "the case is new, and the other side attached this evaluator;"
    " give the case criteria for it, or the evaluator skips the case"
)


class MergedSet(NamedTuple):
    text: str
    conflicts: list[Conflict]


def merge_sets(base: State | None, ours: State, theirs: State) -> MergedSet:
    """`base` is None if both sides added the file. A migration is an edit too, and is kept."""
    try:
        return _SetMerger(base, ours, theirs).run()
    except RecursionError:
        raise EvalSetError("the JSON is nested too deeply to merge") from None


class _SetMerger:
    def __init__(self, base: State | None, ours: State, theirs: State) -> None:
        leader = theirs if base and base.format == ours.format != theirs.format else ours
        self._format, self._state, self._margin = leader.format, ours, ours.case_margin
        self._base = MergeSide(base, leader) if base else None
        self._ours, self._theirs = MergeSide(ours, leader), MergeSide(theirs, leader)
        self._versions = match_versions(base.cases if base else (), ours.cases, theirs.cases)
        self._copies = CopyMaker(leader.header, chain(ours.cases, theirs.cases))
        self._evaluators: list[str] = []
        self._attachment = cache(AttachPattern.infer)
        self._conflicts: list[Conflict] = []

    def run(self) -> MergedSet:
        was = self._base.header if self._base else None
        sides = (self._ours.header, self._theirs.header)
        headers = self._comparable(was, *(side.value for side in sides))
        merged = merge_values(*headers)
        header = with_merged_evaluators(merged.ours, *headers)
        self._evaluators = evaluator_ids(header)

        nodes = [node for versions in self._versions for node in self._case(versions)]
        kept = [each for each in self._versions if not each.base or (each.ours and each.theirs)]
        for case, other in shared_ids(kept):
            cause = f'"{other.label}" now has the id "{case.id}" too; give one of them another id'
            self._conflicts.append(Conflict(case.label, [("id",)], cause))
        if merged.conflicts:
            values = {str(path[0]): merged.theirs.get(path[0]) for path in merged.conflicts}
            copy = self._copies.wrap(values, "Set keys")
            nodes.append(self._report(None, merged.conflicts, _BOTH_CHANGED, copy))
        for side in sides:
            nodes += self._losses(None, side, was)
        return MergedSet("".join(self._state.with_header(header).chunks(nodes)), self._conflicts)

    def _case(self, versions: CaseVersions) -> Iterator[Node]:
        base, ours, theirs = versions
        if base and theirs and self._is_untouched(base, theirs, self._theirs):
            if ours is None:
                return
            if not self._ours.is_converted:
                yield ours.node
                return
        if base and ours and self._is_untouched(base, ours, self._ours):
            if theirs is None:
                return
            if not self._theirs.is_converted:
                yield self._node(theirs.node.peek(), ours)
                return

        was = self._base.case(base) if self._base and base else None
        mine = self._ours.case(ours) if ours else None
        other = self._theirs.case(theirs) if theirs else None
        label = (ours or versions.latest).label
        present = [version for version in (mine, other) if version]
        if not all(version.is_usable for version in present):
            # The SDK would refuse the set, so the case is only kept as a copy, by `_losses`.
            yield from (self._node(each.value, ours) for each in present if each.is_usable)
        elif mine and other:
            yield from self._merge_both(versions, was, mine, other)
        elif only := mine or other:
            side = self._ours if mine else self._theirs
            if was is None:
                yield self._node(self._with_merged_criteria(only.value, side, label), ours)
            elif self._is_edited(was, only, side):
                yield from self._deleted_and_changed(label, ours, was.value, only.value)
        for version in present:
            yield from self._losses(label, version, was)

    def _merge_both(
        self, versions: CaseVersions, was: MergeVersion | None, *sides: MergeVersion
    ) -> Iterator[Node]:
        ours = versions.ours
        assert ours is not None
        mine, other = (side.value for side in sides)
        cause = _BOTH_CHANGED if was else "both sides added a case with this id"
        if was is None:
            mine = self._with_merged_criteria(mine, self._ours, ours.label)
            other = self._with_merged_criteria(other, self._theirs, ours.label)
        base, mine, other = self._comparable(was, mine, other)
        kept, copied, fields = self._merge_fields(base, mine, other)
        if was and not equal(mine, other, CASE) and self._may_be_replaced(versions, was, *sides):
            kept, copied, fields, cause = mine, other, [()], _REPLACED
        if fields and (was is None or equal(kept, mine, CASE)):
            kept = mine
        if fields and (was is None or equal(copied, other, CASE)):
            copied = other
        yield self._node(kept if kept is mine else with_distinct_ids(kept), ours)
        if fields:
            copied = copied if copied is other else with_distinct_ids(copied)
            copy = self._copies.copy(copied, case_name(copied) or ours.label)
            yield self._report(ours.label, fields, cause, copy)

    def _merge_fields(self, *versions: Json) -> Merged:
        if not SET_TRAITS[self._format].has_criteria:
            return merge_values(*versions)
        merged = merge_values(*align_criteria(versions, self._evaluators))
        # One side made the case skip an evaluator, whose criteria are now the only copy.
        criteria = CaseCriteria(merged.ours)
        needed = [
            id for id in removed_entries(*versions) if id in criteria.running(self._evaluators)
        ] or edits_for_removed_evaluators(*versions)
        if needed and not merged.conflicts:
            return Merged(versions[1], versions[2], [criteria.path(id) for id in needed])
        return merged

    def _may_be_replaced(
        self, versions: CaseVersions, was: MergeVersion, mine: MergeVersion, other: MergeVersion
    ) -> bool:
        """Whether one side edited the case, and the other may have reused its id."""
        base, ours, theirs = identities(case for case in versions if case)
        return (may_be_replaced(base, ours) and self._is_edited(was, other, self._theirs)) or (
            may_be_replaced(base, theirs) and self._is_edited(was, mine, self._ours)
        )

    def _comparable(self, was: MergeVersion | None, mine: Json, other: Json) -> list[Json]:
        """The three values, without differences that only come from how a tool writes them."""
        base, mine, other = unify_key_styles(was.value if was else {}, mine, other)
        if self._base and self._base.is_converted and self._format == "v1":
            base = without_edited_drops(base, mine, other)
        return [base, mine, other]

    def _deleted_and_changed(
        self, label: str, ours: DocumentCase | None, base: Json, changed: Json
    ) -> Iterator[Node]:
        fields = _changed_fields(base, changed)
        if ours is None:
            copy = self._copies.copy(changed, label)
            yield self._report(label, fields, "they changed it and we deleted the case", copy)
        else:
            yield self._node(changed, ours)
            copy = self._copies.copy(base, f"{label}: deleted")
            yield self._report(label, fields, "we changed it and they deleted the case", copy)

    def _losses(
        self, label: str | None, version: MergeVersion, was: MergeVersion | None
    ) -> Iterator[Node]:
        if losses := version.losses_since(was):
            original = version.original if label else without(version.original, CASES_KEY)
            name = f"{label or 'Set keys'}: before conversion"
            copy = self._copies.wrap({"original": original}, name)
            cause = f"it cannot be carried to {self._format}: {losses[0].message}"
            yield self._report(label, [loss.path for loss in losses], cause, copy)

    def _with_merged_criteria(self, case: Json, side: MergeSide, label: str) -> Json:
        """Attach and detach in a new case as the other side did in the cases that it had."""
        criteria, other = CaseCriteria(case), self._theirs if side is self._ours else self._ours
        if not SET_TRAITS[self._format].has_criteria or not criteria.is_readable:
            return case
        for id in self._evaluators:
            if id in side.evaluators or id in criteria.entries:
                continue
            attachment = self._attachment(id, other.state)
            if (entry := attachment.criteria_for(case, side.evaluators)) is not ABSENT:
                case = set_at(case, criteria.path(id), entry)
            elif attachment.is_usual:
                self._conflicts.append(Conflict(label, [criteria.path(id)], _NO_CRITERIA))
        detached = [id for id in side.evaluators if id not in self._evaluators]
        return without_entries(case, detached, self._evaluators)

    def _is_untouched(self, base: DocumentCase, case: DocumentCase, side: MergeSide) -> bool:
        assert self._base is not None
        if side.is_converted != self._base.is_converted:
            return False
        if side.is_converted and side.evaluators != self._base.evaluators:
            return False  # the converted case has other criteria
        return base.has_same_text(case) or equal(base.node.peek(), case.node.peek(), EXACT)

    def _is_edited(self, was: MergeVersion, now: MergeVersion, side: MergeSide) -> bool:
        """Migrating, renumbering, attaching and detaching do not count."""
        assert self._base is not None
        before, after = set(self._base.evaluators), set(side.evaluators)
        is_migrated = side.is_converted != self._base.is_converted
        values = (each.value if is_migrated else each.original for each in (was, now))
        old, new = (without_entries(v, sorted(before ^ after), [*before & after]) for v in values)
        if is_migrated:
            return not is_only_migrated(old, new, self._format)
        old, new = unify_key_styles(old, new)
        if isinstance(old, dict) and isinstance(new, dict):
            old, new = without(old, "id"), without(new, "id")
        return not equal(old, new, CASE)

    def _node(self, value: Json, ours: DocumentCase | None) -> Node:
        if ours is None or self._ours.is_converted:
            return Node(self._margin.write(value).text)
        return Node(patch(Node(ours.node.text), value, self._margin).text)

    def _report(self, case: str | None, fields: Sequence[JsonPath], cause: str, copy: Json) -> Node:
        self._conflicts.append(Conflict(case, fields, cause, copy["name"]))
        return self._margin.write(copy)


def _changed_fields(base: Json, changed: Json) -> list[JsonPath]:
    if not (isinstance(base, dict) and isinstance(changed, dict)):
        return []
    return [
        (key,)
        for key in {**base, **changed}
        if not equal({key: base.get(key)}, {key: changed.get(key)}, CASE)
    ]
