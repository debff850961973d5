"""Three-way merging of lists, by content (messages) or by name (cases, keys)."""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

from evalset._base.diff import common_affixes, longest_increasing_subsequence


class Alignment(NamedTuple):
    """How the positions of one side map to those of the base."""

    kept: dict[int, int]  # where each base item is now, changed or not
    added: dict[int, range]  # new items, by the base position that they precede


class Origin(NamedTuple):
    """Where an item of the merged list is in each version."""

    base: int | None
    ours: int | None
    theirs: int | None


def interleave(
    base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]
) -> list[Origin] | None:
    """The merged list, given fingerprints. None if the two sides conflict."""
    mine, other = _align(base, ours), _align(base, theirs)
    merged: list[Origin] = []
    added_by_one: set[str] = set()
    removed_by_both: set[str] = set()
    for at in range(len(base) + 1):
        our_new, their_new = mine.added.get(at, ()), other.added.get(at, ())
        merged += [Origin(None, i, None) for i in our_new]
        if our_new and their_new:
            if [ours[i] for i in our_new] != [theirs[i] for i in their_new]:
                return None
        elif our_new or their_new:
            kept = other.kept if our_new else mine.kept
            if 0 < at < len(base) and at - 1 not in kept and at not in kept:
                return None  # inserted into a range that the other side removed
            merged += [Origin(None, None, i) for i in their_new]
            added_by_one.update([ours[i] for i in our_new], [theirs[i] for i in their_new])
        if at == len(base):
            break
        here, there = mine.kept.get(at), other.kept.get(at)
        if here is not None and there is not None:
            merged.append(Origin(at, here, there))
        elif here is not None or there is not None:
            if (theirs[there or 0] if here is None else ours[here]) != base[at]:
                return None  # removed by one and changed by the other
        elif _replacement(mine, at, ours) != _replacement(other, at, theirs):
            return None
        else:
            removed_by_both.add(base[at])
    # One side moved an item that the other removed, or moved somewhere else.
    return None if added_by_one & removed_by_both else merged


def _replacement(alignment: Alignment, at: int, side: Sequence[str]) -> list[str]:
    """The items that replace the run of removed items around position `at`."""
    while at > 0 and at - 1 not in alignment.kept:
        at -= 1
    return [side[i] for i in alignment.added.get(at, ())]


def _align(base: Sequence[str], side: Sequence[str]) -> Alignment:
    head, tail = common_affixes(base, side)
    old, new = base[head : len(base) - tail], side[head : len(side) - tail]
    if len(old) == len(new) and not _has_shifted(old, new):
        return Alignment({at: at for at in range(len(base))}, {})
    kept = {at: at for at in range(head)}
    kept.update((len(base) - 1 - n, len(side) - 1 - n) for n in range(tail))
    added = {}
    for _, old_start, old_stop, start, stop in SequenceMatcher(None, old, new).get_opcodes():
        places = range(head + start, head + stop)
        if old_stop - old_start == len(places):
            kept.update(zip(range(head + old_start, head + old_stop), places, strict=True))
        elif places:
            added[head + old_start] = places
    return Alignment(kept, added)


def _has_shifted(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether any item moved, rather than being edited in place."""
    differing = [(before, after) for before, after in zip(old, new, strict=True) if before != after]
    return bool({before for before, _ in differing} & {after for _, after in differing})


Name = TypeVar("Name", bound=Hashable)


def merge_order(base: Sequence[Name], ours: Sequence[Name], theirs: Sequence[Name]) -> list[Name]:
    """Every name of either side, with both sides' additions and moves. Ours go first."""
    our_unmoved, their_unmoved = _unmoved(base, ours), _unmoved(base, theirs)
    anchors = our_unmoved & their_unmoved
    in_ours, in_theirs = set(ours), set(theirs)
    placed_by_them = (in_theirs - in_ours) | ((our_unmoved & in_theirs) - their_unmoved)

    following: dict[Name | None, list[Name]] = {}
    anchor: Name | None = None
    for name in theirs:
        if name in anchors:
            anchor = name
        elif name in placed_by_them:
            following.setdefault(anchor, []).append(name)

    merged: list[Name] = []
    anchor = None
    for name in ours:
        if name in anchors:
            merged += following.get(anchor, ())
            anchor = name
        if name not in placed_by_them:
            merged.append(name)
    return merged + following.get(anchor, [])


def _unmoved(base: Sequence[Name], side: Sequence[Name]) -> set[Name]:
    """The largest set of names that are still in the base's order."""
    position = {name: at for at, name in enumerate(base)}
    kept = [name for name in side if name in position]
    return {kept[at] for at in longest_increasing_subsequence([position[name] for name in kept])}
