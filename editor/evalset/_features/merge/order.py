"""Merging two orders of the same named things: cases, keys or evaluators."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TypeVar

from evalset._base.align import longest_rise

Name = TypeVar("Name", bound=Hashable)


def merge_order(base: Sequence[Name], ours: Sequence[Name], theirs: Sequence[Name]) -> list[Name]:
    """All that either side has, with both sides' additions and moves. Ours go first."""
    our_still, their_still = _unmoved(base, ours), _unmoved(base, theirs)
    anchors = our_still & their_still
    in_ours, in_theirs = set(ours), set(theirs)
    placed_by_them = (in_theirs - in_ours) | ((our_still & in_theirs) - their_still)

    behind: dict[Name | None, list[Name]] = {}
    anchor: Name | None = None
    for name in theirs:
        if name in anchors:
            anchor = name
        elif name in placed_by_them:
            behind.setdefault(anchor, []).append(name)

    merged: list[Name] = []
    anchor = None
    for name in ours:
        if name in anchors:
            merged += behind.get(anchor, ())
            anchor = name
        if name not in placed_by_them:
            merged.append(name)
    return merged + behind.get(anchor, [])


def _unmoved(base: Sequence[Name], side: Sequence[Name]) -> set[Name]:
    """The most names that are still in the base's order."""
    position = {name: at for at, name in enumerate(base)}
    kept = [name for name in side if name in position]
    return {kept[index] for index in longest_rise([position[name] for name in kept])}
