"""Matches each case across the three versions of a set."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalset._document.case_matching import identities, match_cases
from evalset._document.state import CaseKey, DocumentCase
from evalset._features.merge.lists import merge_order
from evalset._model.header import loaded_id


class CaseVersions(NamedTuple):
    base: DocumentCase | None
    ours: DocumentCase | None
    theirs: DocumentCase | None

    @property
    def is_deleted(self) -> bool:
        """Whether at least one side deleted the case."""
        return self.base is not None and (self.ours is None or self.theirs is None)

    @property
    def id_source(self) -> DocumentCase:
        """The version whose id the merged case gets."""
        if self.ours is None:
            assert self.theirs is not None
            return self.theirs
        we_kept_the_id = self.base is not None and self.base.id == self.ours.id
        if self.theirs is not None and we_kept_the_id:
            return self.theirs
        return self.ours


def match_versions(
    base: Sequence[DocumentCase], ours: Sequence[DocumentCase], theirs: Sequence[DocumentCase]
) -> list[CaseVersions]:
    """Return the versions of every case that either side has, in the merged order."""
    our_keys, their_keys = _earlier_keys(base, ours), _earlier_keys(base, theirs)

    # Both sides added the same case if two new cases match and have the same id.
    our_new = [case for case in ours if case.key not in our_keys]
    their_new = [case for case in theirs if case.key not in their_keys]
    for their_index, our_index in match_cases(identities(our_new), identities(their_new)).items():
        our_case, their_case = our_new[our_index], their_new[their_index]
        if loaded_id(our_case.id) == loaded_id(their_case.id):
            their_keys[their_case.key] = our_case.key

    in_base = {case.key: case for case in base}
    in_ours = {our_keys.get(case.key, case.key): case for case in ours}
    in_theirs = {their_keys.get(case.key, case.key): case for case in theirs}
    order = merge_order(list(in_base), list(in_ours), list(in_theirs))
    return [CaseVersions(in_base.get(key), in_ours.get(key), in_theirs.get(key)) for key in order]


def shared_ids(cases: Sequence[CaseVersions]) -> Iterator[tuple[DocumentCase, DocumentCase]]:
    """Yield the pairs of cases that have the same id after the merge, but not on either side."""
    first_with_id: dict[str, CaseVersions] = {}
    for case in cases:
        id = loaded_id(case.id_source.id)
        first = first_with_id.setdefault(id, case)
        is_shared_in_ours = _has_id(case.ours, id) and _has_id(first.ours, id)
        is_shared_in_theirs = _has_id(case.theirs, id) and _has_id(first.theirs, id)
        if not is_shared_in_ours and not is_shared_in_theirs:
            yield case.id_source, first.id_source


def _has_id(case: DocumentCase | None, id: str) -> bool:
    return case is not None and loaded_id(case.id) == id


def _earlier_keys(
    earlier: Sequence[DocumentCase], later: Sequence[DocumentCase]
) -> dict[CaseKey, CaseKey]:
    """Map the key of each later case to the key of its earlier version."""
    pairs = match_cases(identities(earlier), identities(later))
    return {later[new].key: earlier[old].key for new, old in pairs.items()}
