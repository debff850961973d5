"""Merges three versions of a list, by content (messages) or by name (cases, keys)."""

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
    """Merge three lists of fingerprints. Return None if the two sides conflict."""
    our_alignment, their_alignment = _align(base, ours), _align(base, theirs)
    merged: list[Origin] = []
    added_by_one: set[str] = set()
    removed_by_both: set[str] = set()
    for position in range(len(base) + 1):
        # First take the new items that come before this item of the base.
        our_new = our_alignment.added.get(position, ())
        their_new = their_alignment.added.get(position, ())
        we_added = [ours[index] for index in our_new]
        they_added = [theirs[index] for index in their_new]
        merged += [Origin(base=None, ours=index, theirs=None) for index in our_new]
        if we_added and they_added:
            if we_added != they_added:
                return None
        elif we_added or they_added:
            other_kept = their_alignment.kept if we_added else our_alignment.kept
            is_between_items = 0 < position < len(base)
            if is_between_items and position - 1 not in other_kept and position not in other_kept:
                return None  # One side inserted into a range that the other side removed.
            merged += [Origin(base=None, ours=None, theirs=index) for index in their_new]
            added_by_one.update(we_added, they_added)
        if position == len(base):
            break

        # Then take the item itself. It conflicts if one side removed it and the other changed it.
        in_ours = our_alignment.kept.get(position)
        in_theirs = their_alignment.kept.get(position)
        if in_ours is not None and in_theirs is not None:
            merged.append(Origin(position, in_ours, in_theirs))
        elif in_ours is not None:
            if ours[in_ours] != base[position]:
                return None
        elif in_theirs is not None:
            if theirs[in_theirs] != base[position]:
                return None
        else:
            our_replacement = _replacement(our_alignment, position, ours)
            if our_replacement != _replacement(their_alignment, position, theirs):
                return None
            removed_by_both.add(base[position])

    if added_by_one & removed_by_both:
        return None  # One side moved an item that the other removed, or moved somewhere else.
    return merged


def _replacement(alignment: Alignment, position: int, side: Sequence[str]) -> list[str]:
    """Return the items that replace the run of removed items around a position of the base."""
    while position > 0 and position - 1 not in alignment.kept:
        position -= 1
    return [side[index] for index in alignment.added.get(position, ())]


def _align(base: Sequence[str], side: Sequence[str]) -> Alignment:
    head, tail = common_affixes(base, side)
    old, new = base[head : len(base) - tail], side[head : len(side) - tail]
    if len(old) == len(new) and not _has_shifted(old, new):
        return Alignment(kept={position: position for position in range(len(base))}, added={})
    kept = {position: position for position in range(head)}
    for from_end in range(1, tail + 1):
        kept[len(base) - from_end] = len(side) - from_end
    added = {}
    for _, old_start, old_stop, start, stop in SequenceMatcher(None, old, new).get_opcodes():
        places = range(head + start, head + stop)
        if old_stop - old_start == len(places):
            kept.update(zip(range(head + old_start, head + old_stop), places, strict=True))
        elif places:
            added[head + old_start] = places
    return Alignment(kept, added)


def _has_shifted(old: Sequence[str], new: Sequence[str]) -> bool:
    """Return whether any item moved, rather than being edited in place."""
    removed, added = set(), set()
    for before, after in zip(old, new, strict=True):
        if before != after:
            removed.add(before)
            added.add(after)
    return bool(removed & added)


Name = TypeVar("Name", bound=Hashable)


def merge_order(base: Sequence[Name], ours: Sequence[Name], theirs: Sequence[Name]) -> list[Name]:
    """Order the names of both sides, with both sides' additions and moves. Ours go first.

    An anchor is a name that neither side moved. A name that their side added or moved goes after
    the same anchor as in their version.
    """
    our_unmoved, their_unmoved = _unmoved(base, ours), _unmoved(base, theirs)
    anchors = our_unmoved & their_unmoved
    in_ours, in_theirs = set(ours), set(theirs)
    moved_only_by_them = (our_unmoved & in_theirs) - their_unmoved
    placed_by_them = (in_theirs - in_ours) | moved_only_by_them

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
    """Return the largest set of names that are still in the base's order."""
    base_positions = {name: position for position, name in enumerate(base)}
    kept = [name for name in side if name in base_positions]
    in_order = longest_increasing_subsequence([base_positions[name] for name in kept])
    return {kept[index] for index in in_order}
