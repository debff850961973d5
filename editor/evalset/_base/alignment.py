"""Pairing the items of two versions of a list, such as turns or tool calls."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from typing import TypeAlias

from evalset._base.diff import Gap, differing_ranges

# An item's index in the earlier and in the later version. It is None where the item is missing.
Link: TypeAlias = tuple[int | None, int | None]
# Scores an earlier and a later index. A score of 0 means that the items must not be paired.
Similarity: TypeAlias = Callable[[int, int], float]
# Pairs the items between two runs of equal items.
GapRule: TypeAlias = Callable[[Gap], Iterable[Link]]

_MAX_PAIRS = 2_500  # in a larger gap, items are paired by position


def align(before: Sequence[Hashable], after: Sequence[Hashable], rule: GapRule) -> Iterator[Link]:
    """Yield every index of both versions, in order. The `rule` pairs the items that differ."""
    old = new = 0
    for gap in differing_ranges(before, after):
        yield from zip(range(old, gap.before.start), range(new, gap.after.start), strict=True)
        yield from rule(gap)
        old, new = gap.before.stop, gap.after.stop
    yield from zip(range(old, len(before)), range(new, len(after)), strict=True)


def by_position(gap: Gap) -> Iterator[Link]:
    """Pair the first item with the first, the second with the second, and so on."""
    return zip_longest(gap.before, gap.after)


def by_similarity(similarity: Similarity) -> GapRule:
    """Return the rule that finds the pairs with the highest total similarity."""
    return partial(_most_similar_pairs, similarity=similarity)


def _most_similar_pairs(gap: Gap, similarity: Similarity) -> Iterator[Link]:
    possible_pairs = len(gap.before) * len(gap.after)
    if not 1 < possible_pairs <= _MAX_PAIRS:
        yield from by_position(gap)
        return

    best: dict[tuple[int, int], float] = {}  # the highest total from this pair onward
    for old in reversed(gap.before):
        for new in reversed(gap.after):
            together = similarity(old, new) + best.get((old + 1, new + 1), 0)
            best[old, new] = max(together, best.get((old + 1, new), 0), best.get((old, new + 1), 0))

    old, new = gap.before.start, gap.after.start
    while old in gap.before and new in gap.after:
        score = similarity(old, new)
        if score and best[old, new] == score + best.get((old + 1, new + 1), 0):
            yield old, new
            old, new = old + 1, new + 1
        elif best[old, new] == best.get((old + 1, new), 0):
            yield old, None
            old += 1
        else:
            yield None, new
            new += 1
    yield from zip_longest(range(old, gap.before.stop), range(new, gap.after.stop))
