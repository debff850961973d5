"""Which case is which in the three versions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from evalset._document.state import Case, CaseKey
from evalset._features.merge.lists import merge_order
from evalset._model.equivalence import fingerprint
from evalset._model.header import loaded_id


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
    """The earlier key of each later case. Content, name and then order tell equal ids apart."""
    groups: dict[str, tuple[list[Case], list[Case]]] = {}
    for side, cases in enumerate((earlier, later)):
        for case in cases:
            groups.setdefault(loaded_id(case.id), ([], []))[side].append(case)
    marks: tuple[Callable[[Case], object], ...] = (
        lambda case: fingerprint(case.node.peek(), "top"),
        lambda case: case.name,
        lambda case: None,
    )
    pairs: dict[CaseKey, CaseKey] = {}
    for old, new in groups.values():
        for mark in marks if old and new and len(old) + len(new) > 2 else marks[-1:]:
            waiting: dict[object, list[Case]] = {}
            for case in reversed(old):
                waiting.setdefault(mark(case), []).append(case)
            taken = set()
            for case in new:
                if case.key not in pairs and (found := waiting.get(mark(case))):
                    pairs[case.key] = found.pop().key
                    taken.add(pairs[case.key])
            old = [case for case in old if case.key not in taken]
    return pairs
