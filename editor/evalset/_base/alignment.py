"""Pairing the turns or calls of two versions."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import TypeAlias

from evalset._base.diff import Gap, differing_ranges

Link: TypeAlias = tuple[int | None, int | None]
Similarity: TypeAlias = Callable[[int, int], float]  # 0 means that they must not be paired

_MAX_PAIRS = 2_500  # in a larger gap, items are paired by position


def align(
    before: Sequence[Hashable], after: Sequence[Hashable], similarity: Similarity
) -> Iterator[Link]:
    """Every index of both sides, in order. Unequal items are paired by similarity."""
    old = new = 0
    for gap in differing_ranges(before, after):
        yield from zip(range(old, gap.before.start), range(new, gap.after.start), strict=True)
        size = len(gap.before) * len(gap.after)
        if 1 < size <= _MAX_PAIRS:
            yield from _best_pairs(gap, similarity)
        else:
            yield from zip_longest(gap.before, gap.after)
        old, new = gap.before.stop, gap.after.stop
    yield from zip(range(old, len(before)), range(new, len(after)), strict=True)


def _best_pairs(gap: Gap, similarity: Similarity) -> Iterator[Link]:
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
