"""Matching each case across the three versions of a set."""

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
    def latest(self) -> DocumentCase:
        """The version whose id the merged case gets."""
        base, ours, theirs = self
        case = theirs if theirs and (not ours or (base and base.id == ours.id)) else ours
        assert case is not None
        return case


def match_versions(
    base: Sequence[DocumentCase], ours: Sequence[DocumentCase], theirs: Sequence[DocumentCase]
) -> list[CaseVersions]:
    """Every case that either side has, in the merged order."""
    our_keys, their_keys = _pair(base, ours), _pair(base, theirs)
    our_new = [case for case in ours if case.key not in our_keys]
    their_new = [case for case in theirs if case.key not in their_keys]
    for at, our_at in match_cases(identities(our_new), identities(their_new)).items():
        if loaded_id(our_new[our_at].id) == loaded_id(their_new[at].id):
            their_keys[their_new[at].key] = our_new[our_at].key
    was = {case.key: case for case in base}
    mine = {our_keys.get(case.key, case.key): case for case in ours}
    other = {their_keys.get(case.key, case.key): case for case in theirs}
    order = merge_order(list(was), list(mine), list(other))
    return [CaseVersions(was.get(key), mine.get(key), other.get(key)) for key in order]


def shared_ids(cases: Sequence[CaseVersions]) -> Iterator[tuple[DocumentCase, DocumentCase]]:
    """Pairs of cases that have the same id after the merge, but not on either side."""
    first: dict[str, CaseVersions] = {}
    for case in cases:
        id = loaded_id(case.latest.id)
        other = first.setdefault(id, case)
        sides = ((case.ours, other.ours), (case.theirs, other.theirs))
        if not any(all(each and loaded_id(each.id) == id for each in side) for side in sides):
            yield case.latest, other.latest


def _pair(earlier: Sequence[DocumentCase], later: Sequence[DocumentCase]) -> dict[CaseKey, CaseKey]:
    """Maps the key of each later case to the key of its earlier version."""
    pairs = match_cases(identities(earlier), identities(later))
    return {later[new].key: earlier[old].key for new, old in pairs.items()}
