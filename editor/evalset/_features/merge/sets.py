"""Merges whole sets. The result is our text, with only the changes that their edits need."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, count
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
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, set_at, without
from evalset._model.case_view import MESSAGES_PATH
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import CASE, EXACT, equal
from evalset._model.format_traits import SET_TRAITS
from evalset._model.header import CASES_KEY, case_id, case_name, evaluator_ids, format_of, ref_of
from evalset._model.keys import actual_key, get_field, snake_case
from evalset._model.stamps import derived_stamps, id_stem
from evalset._model.v1_messages import are_messages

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
    """Merge two versions of a set. `base` is None if both sides added the file.

    A migration to the other format is an edit too, and is kept.
    """
    try:
        return _SetMerger(base, ours, theirs).run()
    except RecursionError:
        raise EvalSetError("the JSON is nested too deeply to merge") from None


class _SetMerger:
    def __init__(self, base: State | None, ours: State, theirs: State) -> None:
        only_they_migrated = base and base.format == ours.format and ours.format != theirs.format
        target = theirs if only_they_migrated else ours  # It has the format of the result.
        self._format = target.format
        self._margin = ours.case_margin
        self._base = MergeSide(base, target) if base else None
        self._ours = MergeSide(ours, target)
        self._theirs = MergeSide(theirs, target)
        self._versions = match_versions(base.cases if base else (), ours.cases, theirs.cases)
        self._copies = CopyMaker(target.header, chain(ours.cases, theirs.cases))
        self._evaluators: list[str] = []
        self._attach_pattern = cache(AttachPattern.infer)
        self._conflicts: list[Conflict] = []

    def run(self) -> MergedSet:
        base_header = self._base.header if self._base else None
        headers = self._comparable(base_header, self._ours.header.value, self._theirs.header.value)
        merged = merge_values(*headers)
        header = _with_merged_evaluators(merged.ours, *headers)
        self._evaluators = evaluator_ids(header)

        nodes: list[Node] = []
        for versions in self._versions:
            nodes += self._merge_case(versions)
        self._report_shared_ids()

        if merged.conflicts:
            their_values = {str(path[0]): merged.theirs.get(path[0]) for path in merged.conflicts}
            copy = self._copies.wrap(their_values, "Set keys")
            nodes.append(self._report(None, merged.conflicts, _BOTH_CHANGED, copy))
        for side in (self._ours, self._theirs):
            nodes += self._report_losses(None, side.header, base_header)
        text = "".join(self._ours.state.with_header(header).chunks(nodes))
        return MergedSet(text, self._conflicts)

    def _report_shared_ids(self) -> None:
        kept = [versions for versions in self._versions if not versions.is_deleted]
        for case, other in shared_ids(kept):
            cause = f'"{other.label}" now has the id "{case.id}" too; give one of them another id'
            self._conflicts.append(Conflict(case.label, [("id",)], cause))

    def _merge_case(self, versions: CaseVersions) -> Iterator[Node]:
        """Yield the merged case, unless it is deleted, and a copy for each conflict in it."""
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
                yield self._write_case(theirs.node.peek(), ours)
                return
        yield from self._merge_changed_case(versions)

    def _merge_changed_case(self, case: CaseVersions) -> Iterator[Node]:
        """Merge a case that is new, that both sides changed, or that must be converted."""
        base = self._base.case(case.base) if self._base and case.base else None
        ours = self._ours.case(case.ours) if case.ours else None
        theirs = self._theirs.case(case.theirs) if case.theirs else None
        label = (case.ours or case.id_source).label
        present = [version for version in (ours, theirs) if version]

        if not all(version.is_usable for version in present):
            # The SDK would refuse the set, so `_report_losses` keeps such a version as a copy.
            for version in present:
                if version.is_usable:
                    yield self._write_case(version.value, case.ours)
        elif ours and theirs:
            yield from self._merge_both(case, base, ours, theirs)
        elif present:
            only = present[0]
            side = self._ours if ours else self._theirs
            if base is None:
                value = self._with_merged_criteria(only.value, side, label)
                yield self._write_case(value, case.ours)
            elif self._is_edited(base, only, side):
                yield from self._report_deleted_and_changed(
                    label, case.ours, base.value, only.value
                )
        for version in present:
            yield from self._report_losses(label, version, base)

    def _merge_both(
        self,
        case: CaseVersions,
        base: MergeVersion | None,
        ours: MergeVersion,
        theirs: MergeVersion,
    ) -> Iterator[Node]:
        """Merge a case that both sides have. In a conflict we keep ours, and copy theirs."""
        assert case.ours is not None
        label = case.ours.label
        our_value, their_value = ours.value, theirs.value
        cause = _BOTH_CHANGED
        if base is None:
            cause = "both sides added a case with this id"
            our_value = self._with_merged_criteria(our_value, self._ours, label)
            their_value = self._with_merged_criteria(their_value, self._theirs, label)
        base_value, our_value, their_value = self._comparable(base, our_value, their_value)

        kept, copied, conflicts = self._merge_fields(base_value, our_value, their_value)
        if (
            base
            and not equal(our_value, their_value, CASE)
            and self._may_be_replaced(case, base, ours, theirs)
        ):
            kept, copied = our_value, their_value
            conflicts = [()]  # The empty path stands for the whole case.
            cause = _REPLACED

        # Only a mix of both sides' messages can repeat an id, so an unmixed version stays as it is.
        is_kept_whole = conflicts and (base is None or equal(kept, our_value, CASE))
        if is_kept_whole or kept is our_value:
            kept = our_value
        else:
            kept = _with_distinct_ids(kept)
        yield self._write_case(kept, case.ours)
        if not conflicts:
            return

        if base is None or equal(copied, their_value, CASE):
            copied = their_value
        else:
            copied = _with_distinct_ids(copied)
        copy = self._copies.copy(copied, case_name(copied) or label)
        yield self._report(label, conflicts, cause, copy)

    def _merge_fields(self, base: Json, ours: Json, theirs: Json) -> Merged:
        if not SET_TRAITS[self._format].has_criteria:
            return merge_values(base, ours, theirs)
        merged = merge_values(*align_criteria((base, ours, theirs), self._evaluators))
        # It is a conflict if one side removed an evaluator's criteria, but they are still needed:
        # they hold the only copy of an expectation, or the other side edited them.
        criteria = CaseCriteria(merged.ours)
        removed = removed_entries(base, ours, theirs)
        needed = [id for id in removed if id in criteria.running_evaluators(self._evaluators)]
        if not needed:
            needed = edits_for_removed_evaluators(base, ours, theirs)
        if needed and not merged.conflicts:
            return Merged(ours, theirs, [criteria.path(id) for id in needed])
        return merged

    def _may_be_replaced(
        self, versions: CaseVersions, base: MergeVersion, ours: MergeVersion, theirs: MergeVersion
    ) -> bool:
        """Return whether one side edited the case, and the other may have reused its id."""
        base_identity, our_identity, their_identity = identities(case for case in versions if case)
        we_may_have_replaced = may_be_replaced(base_identity, our_identity)
        if we_may_have_replaced and self._is_edited(base, theirs, self._theirs):
            return True
        they_may_have_replaced = may_be_replaced(base_identity, their_identity)
        return they_may_have_replaced and self._is_edited(base, ours, self._ours)

    def _comparable(self, base: MergeVersion | None, ours: Json, theirs: Json) -> list[Json]:
        """Return the three values, without differences that only come from how tools write them."""
        base_value, ours, theirs = unify_key_styles(base.value if base else {}, ours, theirs)
        if self._base and self._base.is_converted and self._format == "v1":
            base_value = without_edited_drops(base_value, ours, theirs)
        return [base_value, ours, theirs]

    def _report_deleted_and_changed(
        self, label: str, ours: DocumentCase | None, base: Json, changed: Json
    ) -> Iterator[Node]:
        fields = _changed_fields(base, changed)
        if ours is None:
            copy = self._copies.copy(changed, label)
            yield self._report(label, fields, "they changed it and we deleted the case", copy)
        else:
            yield self._write_case(changed, ours)
            copy = self._copies.copy(base, f"{label}: deleted")
            yield self._report(label, fields, "we changed it and they deleted the case", copy)

    def _report_losses(
        self, label: str | None, version: MergeVersion, base: MergeVersion | None
    ) -> Iterator[Node]:
        """If conversion lost part of a case or the header, yield a copy of the original."""
        losses = version.losses_since(base)
        if not losses:
            return
        original = version.original if label else without(version.original, CASES_KEY)
        name = f"{label or 'Set keys'}: before conversion"
        copy = self._copies.wrap({"original": original}, name)
        cause = f"it cannot be carried to {self._format}: {losses[0].message}"
        yield self._report(label, [loss.path for loss in losses], cause, copy)

    def _with_merged_criteria(self, case: Json, side: MergeSide, label: str) -> Json:
        """Attach and detach evaluators in a new case, as the other side did in its own cases."""
        criteria = CaseCriteria(case)
        other_side = self._theirs if side is self._ours else self._ours
        if not SET_TRAITS[self._format].has_criteria or not criteria.is_readable:
            return case
        for id in self._evaluators:
            if id in side.evaluators or id in criteria.entries:
                continue
            pattern = self._attach_pattern(id, other_side.state)
            entry = pattern.criteria_for(case, side.evaluators)
            if entry is not ABSENT:
                case = set_at(case, criteria.path(id), entry)
            elif pattern.is_usual:
                self._conflicts.append(Conflict(label, [criteria.path(id)], _NO_CRITERIA))
        detached = [id for id in side.evaluators if id not in self._evaluators]
        return without_entries(case, detached, self._evaluators)

    def _is_untouched(self, base: DocumentCase, case: DocumentCase, side: MergeSide) -> bool:
        assert self._base is not None
        if side.is_converted != self._base.is_converted:
            return False
        if side.is_converted and side.evaluators != self._base.evaluators:
            return False  # The converted case has other criteria.
        return base.has_same_text(case) or equal(base.node.peek(), case.node.peek(), EXACT)

    def _is_edited(self, base: MergeVersion, version: MergeVersion, side: MergeSide) -> bool:
        """Return whether a side edited a case.

        Migrating the set, renumbering cases, and attaching or detaching evaluators do not count.
        """
        assert self._base is not None
        is_migrated = side.is_converted != self._base.is_converted
        if is_migrated:
            old, new = base.value, version.value
        else:
            old, new = base.original, version.original

        before, after = set(self._base.evaluators), set(side.evaluators)
        attached_or_detached, kept = sorted(before ^ after), list(before & after)
        old = without_entries(old, attached_or_detached, kept)
        new = without_entries(new, attached_or_detached, kept)
        if is_migrated:
            return not is_only_migrated(old, new, self._format)
        old, new = unify_key_styles(old, new)
        if isinstance(old, dict) and isinstance(new, dict):
            old, new = without(old, "id"), without(new, "id")
        return not equal(old, new, CASE)

    def _write_case(self, value: Json, ours: DocumentCase | None) -> Node:
        """Write a case, and keep as much as possible of the text of our version."""
        if ours is None or self._ours.is_converted:
            return Node(self._margin.write(value).text)
        return Node(patch(Node(ours.node.text), value, self._margin).text)

    def _report(self, case: str | None, fields: Sequence[JsonPath], cause: str, copy: Json) -> Node:
        """Record a conflict, and write the case that stores the other version."""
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


# Repairs after merging, for keys that depend on each other


def _with_merged_evaluators(merged: JsonObject, *versions: JsonObject) -> JsonObject:
    """Make `evaluatorConfigs` list the merged evaluators.

    In v1 it overrides `evaluatorRefs`, so it would hide a change that a side made only to the refs.
    """
    configs = get_field(merged, "evaluatorConfigs")
    reads_configs = SET_TRAITS[format_of(merged)].has_evaluator_configs
    if not reads_configs or not configs or not isinstance(configs, list):
        return merged
    base, ours, theirs = [{"evaluatorRefs": evaluator_ids(header)} for header in versions]
    wanted = merge_values(base, ours, theirs).ours["evaluatorRefs"]
    if set(wanted) == set(evaluator_ids(merged)):
        return merged
    by_id = {str(ref_of(config)): config for config in configs}
    return {**merged, actual_key(merged, "evaluatorConfigs"): [by_id.get(id, id) for id in wanted]}


def _with_distinct_ids(case: Json) -> Json:
    """Give a new id to each message, content part or tool call that repeats an earlier id.

    Conversion derives ids from positions, so two sides can give different messages one id.
    """
    messages = get_at(case, MESSAGES_PATH)
    if not are_messages(messages):
        return case
    places = list(_ids_in_messages(messages))
    taken = {id for _, id in places}
    stem = id_stem(f"merged {case_id(case)}")
    derived_ids = (next(derived_stamps(stem, position, date="").ids) for position in count())
    free_ids = (id for id in derived_ids if id not in taken)
    seen = set()
    for path, id in places:
        if id in seen:
            case = set_at(case, (*MESSAGES_PATH, *path), next(free_ids))
        seen.add(id)
    return case


def _ids_in_messages(value: Json, path: JsonPath = ()) -> Iterator[tuple[JsonPath, str]]:
    id_keys = ("message_id", "content_part_id", "tool_call_id")
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _ids_in_messages(item, (*path, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            if snake_case(key) in ("content_parts", "tool_calls"):
                yield from _ids_in_messages(item, (*path, key))
            elif snake_case(key) in id_keys and isinstance(item, str):
                yield (*path, key), item
