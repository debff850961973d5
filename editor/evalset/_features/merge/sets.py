"""Merging whole sets. The result is our text, with only the changes that their edits need."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.state import Case, State
from evalset._features.merge.case_versions import CaseVersions, match_cases
from evalset._features.merge.conflicts import Conflict, CopyMaker
from evalset._features.merge.fixups import (
    with_copies_in_step,
    with_criteria_for,
    with_distinct_ids,
    with_merged_evaluators,
    without_attaching,
    without_detached_copies,
)
from evalset._features.merge.key_styles import unify_key_styles
from evalset._features.merge.migration import Side, Version, is_only_migrated, without_edited_drops
from evalset._features.merge.values import merge_values
from evalset._json.patch import patch
from evalset._json.tree import Node
from evalset._json.values import Json, JsonPath, without
from evalset._model.equivalence import CASE, equal
from evalset._model.header import CASES_KEY, case_name, evaluator_ids

_BOTH_CHANGED = "both sides changed it"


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
        self._base = Side(base, leader) if base else None
        self._ours, self._theirs = Side(ours, leader), Side(theirs, leader)
        self._versions = match_cases(base.cases if base else (), ours.cases, theirs.cases)
        self._copies = CopyMaker(leader.header, chain(ours.cases, theirs.cases))
        self._evaluators: list[str] = []
        self._base_evaluators = evaluator_ids(base.header) if base else []
        self._conflicts: list[Conflict] = []

    def run(self) -> MergedSet:
        was = self._base.header if self._base else None
        sides = (self._ours.header, self._theirs.header)
        headers = self._comparable(was, *(side.value for side in sides))
        merged = merge_values(*headers)
        header = with_merged_evaluators(merged.ours, *headers)
        self._evaluators = evaluator_ids(header)

        nodes = [node for versions in self._versions for node in self._case(versions)]
        if self._legacy_side_changed_evaluators():
            nodes = list(map(self._with_new_criteria, nodes))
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

        evaluators = self._base_evaluators if base else self._evaluators
        was = self._base.case(base.node.peek(), evaluators) if self._base and base else None
        mine = self._ours.case(ours.node.peek(), evaluators) if ours else None
        other = self._theirs.case(theirs.node.peek(), evaluators) if theirs else None
        label = next(filter(None, (ours, theirs))).label
        present = [version for version in (mine, other) if version]
        if not all(version.is_usable for version in present):
            # The SDK would refuse the set, so the case is only kept as a copy, by `_losses`.
            yield from (self._node(each.value, ours) for each in present if each.is_usable)
        elif mine and other:
            yield from self._merge_both(ours, was, mine.value, other.value)
        elif only := mine or other:
            if was is None:
                yield self._node(only.value, ours)
            elif self._is_edited(was, only, self._ours if mine else self._theirs):
                yield from self._deleted_and_changed(label, ours, was.value, only.value)
        for version in present:
            yield from self._losses(label, version, was)

    def _merge_both(
        self, ours: Case | None, was: Version | None, mine: Json, other: Json
    ) -> Iterator[Node]:
        assert ours is not None
        base, mine, other = self._comparable(was, mine, other)
        kept, copied, fields = merge_values(
            base,
            without_detached_copies(base, mine, other),
            without_detached_copies(base, other, mine),
        )
        if self._format == "v1":
            kept, copied = (with_copies_in_step(each, base, mine, other) for each in (kept, copied))
        if fields and (was is None or equal(kept, mine, CASE)):
            kept = mine
        if fields and (was is None or equal(copied, other, CASE)):
            copied = other
        yield self._node(kept if kept is mine else with_distinct_ids(kept), ours)
        if fields:
            copied = copied if copied is other else with_distinct_ids(copied)
            copy = self._copies.copy(copied, case_name(copied) or ours.label)
            cause = _BOTH_CHANGED if was else "both sides added a case with this id"
            yield self._report(ours.label, fields, cause, copy)

    def _comparable(self, was: Version | None, mine: Json, other: Json) -> list[Json]:
        """The three values, without differences that only come from how a tool writes them."""
        base, mine, other = unify_key_styles(was.value if was else {}, mine, other)
        if self._base and self._base.is_converted and self._format == "v1":
            base = without_edited_drops(base, mine, other)
        return [base, mine, other]

    def _deleted_and_changed(
        self, label: str, ours: Case | None, base: Json, changed: Json
    ) -> Iterator[Node]:
        fields = _changed_fields(base, changed)
        if ours is None:
            copy = self._copies.copy(changed, label)
            yield self._report(label, fields, "they changed it and we deleted the case", copy)
        else:
            yield self._node(changed, ours)
            copy = self._copies.copy(base, f"{label}: deleted")
            yield self._report(label, fields, "we changed it and they deleted the case", copy)

    def _losses(self, label: str | None, version: Version, was: Version | None) -> Iterator[Node]:
        if losses := version.losses_since(was):
            original = version.original if label else without(version.original, CASES_KEY)
            name = f"{label or 'Set keys'}: before conversion"
            copy = self._copies.wrap({"original": original}, name)
            cause = f"it cannot be carried to {self._format}: {losses[0].message}"
            yield self._report(label, [loss.path for loss in losses], cause, copy)

    def _legacy_side_changed_evaluators(self) -> bool:
        return (self._format == "v1" and self._base is not None) and any(
            side.is_converted and evaluator_ids(side.header.value) != self._base_evaluators
            for side in (self._ours, self._theirs)
        )

    def _with_new_criteria(self, node: Node) -> Node:
        case = Node(node.text)
        value = with_criteria_for(case.value, self._base_evaluators, self._evaluators)
        return Node(patch(case, value, self._margin).text)

    def _is_untouched(self, base: Case, case: Case, side: Side) -> bool:
        assert self._base is not None
        return side.is_converted == self._base.is_converted and (
            base.node.text == case.node.text or equal(base.node.peek(), case.node.peek())
        )

    def _is_edited(self, was: Version, now: Version, side: Side) -> bool:
        assert self._base is not None
        changed = set(self._base_evaluators) ^ set(evaluator_ids(side.header.original))
        if side.is_converted == self._base.is_converted:
            versions = without_attaching(was.original, now.original, changed)
            old, new = unify_key_styles(*versions)
            return not equal(old, new, CASE)
        return not is_only_migrated(*without_attaching(was.value, now.value, changed), self._format)

    def _node(self, value: Json, ours: Case | None) -> Node:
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
