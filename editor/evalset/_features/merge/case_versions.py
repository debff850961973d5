"""Matching each case across the three versions of a set."""

from collections.abc import Sequence
from typing import NamedTuple

from evalset._document.case_pairs import pair_cases
from evalset._document.state import Case, CaseKey
from evalset._features.merge.lists import merge_order


class CaseVersions(NamedTuple):
    base: Case | None
    ours: Case | None
    theirs: Case | None


def match_cases(
    base: Sequence[Case], ours: Sequence[Case], theirs: Sequence[Case]
) -> list[CaseVersions]:
    """Every case that either side has, in the merged order."""
    our_keys, their_keys = _pair(base, ours), _pair(base, theirs)
    their_keys |= _pair(
        [case for case in ours if case.key not in our_keys],
        [case for case in theirs if case.key not in their_keys],
    )
    was = {case.key: case for case in base}
    mine = {our_keys.get(case.key, case.key): case for case in ours}
    other = {their_keys.get(case.key, case.key): case for case in theirs}
    order = merge_order(list(was), list(mine), list(other))
    return [CaseVersions(was.get(key), mine.get(key), other.get(key)) for key in order]


def _pair(earlier: Sequence[Case], later: Sequence[Case]) -> dict[CaseKey, CaseKey]:
    """Maps the key of each later case to the key of its earlier version."""
    return {later[new].key: earlier[old].key for new, old in pair_cases(earlier, later).items()}
