"""Find where two sequences or two texts differ, in close to linear time.

`difflib` alone is quadratic or worse, so it only gets the short parts between anchors. An anchor
is an item, or a run of items, that occurs exactly once in each sequence.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, compress, count
from operator import ne
from typing import NamedTuple

_MAX_DIFFLIB_SIZE = 40_000  # difflib is quick up to this product of the two lengths
# A single Chinese character or digit is rarely unique, so longer runs are tried too.
_ANCHOR_LENGTHS = (1, 4, 16)
_MAX_SPLITS = 4  # how many times a part may be split at anchors


class Gap(NamedTuple):
    """A range of old items and the range that replaces it. One of them may be empty."""

    before: range
    after: range


def differing_ranges(before: Sequence[Hashable], after: Sequence[Hashable]) -> list[Gap]:
    """List the differences in order. Everything between them is equal."""
    return list(
        _gaps(tuple(before), tuple(after), old_start=0, new_start=0, splits_left=_MAX_SPLITS)
    )


def _gaps(
    old: tuple[Hashable, ...],
    new: tuple[Hashable, ...],
    old_start: int,
    new_start: int,
    splits_left: int,
) -> Iterator[Gap]:
    """Yield the differences of two parts, which begin at these positions in the whole sequences."""
    prefix_length, suffix_length = common_affixes(old, new)
    old = old[prefix_length : len(old) - suffix_length]
    new = new[prefix_length : len(new) - suffix_length]
    old_start += prefix_length
    new_start += prefix_length
    if not old and not new:
        return
    if old and new and len(old) * len(new) <= _MAX_DIFFLIB_SIZE:
        matcher = SequenceMatcher(None, old, new, autojunk=False)
        for tag, i, i_end, j, j_end in matcher.get_opcodes():
            if tag != "equal":
                before = range(old_start + i, old_start + i_end)
                after = range(new_start + j, new_start + j_end)
                yield Gap(before, after)
        return

    anchors = _anchors(old, new) if old and new and splits_left else []
    if anchors:
        i = j = 0
        ends = (len(old), len(new))  # These close the part after the last anchor.
        for next_i, next_j in (*anchors, ends):
            if next_i > i or next_j > j:
                yield from _gaps(
                    old[i:next_i], new[j:next_j], old_start + i, new_start + j, splits_left - 1
                )
            i, j = next_i + 1, next_j + 1
    else:
        yield Gap(range(old_start, old_start + len(old)), range(new_start, new_start + len(new)))


def common_affixes(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[int, int]:
    """Count the items that are equal at the start, and then those that are equal at the end."""
    start = _shared_start(old, new)
    return start, _shared_start(old[start:][::-1], new[start:][::-1])


def _shared_start(old: Sequence[Hashable], new: Sequence[Hashable]) -> int:
    differing_positions = compress(count(), map(ne, old, new))  # much faster than a loop
    return next(differing_positions, min(len(old), len(new)))


def _anchors(old: tuple[Hashable, ...], new: tuple[Hashable, ...]) -> list[tuple[int, int]]:
    """Pair the positions of runs of items that occur once on each side, and in the same order."""
    for length in _ANCHOR_LENGTHS:
        in_old, in_new = _unique_runs(old, length), _unique_runs(new, length)
        pairs = [(at, in_new[run]) for run, at in in_old.items() if run in in_new]
        if pairs:
            in_order = longest_increasing_subsequence([at for _, at in pairs])
            return [pairs[index] for index in in_order]
    return []


def _unique_runs(items: tuple[Hashable, ...], length: int) -> dict[Hashable, int]:
    """Map each run of `length` items that occurs only once to its position."""
    shifted = [items[offset:] for offset in range(length)]
    runs = list(zip(*shifted, strict=False))
    counts = Counter(runs)
    return {run: at for at, run in enumerate(runs) if counts[run] == 1}


def longest_increasing_subsequence(numbers: Sequence[int]) -> list[int]:
    """Return the indexes of a longest increasing subsequence: the items that stayed in order."""
    lows: list[int] = []  # for each length, the lowest number that ends such a subsequence
    ends: list[int] = []  # the indexes of those numbers
    previous: list[int] = []  # for each number, the index before it in its subsequence, or -1
    for index, number in enumerate(numbers):
        length = bisect_left(lows, number)
        previous.append(ends[length - 1] if length else -1)
        if length == len(lows):
            lows.append(number)
            ends.append(index)
        else:
            lows[length] = number
            ends[length] = index

    result = []
    index = ends[-1] if ends else -1
    while index >= 0:
        result.append(index)
        index = previous[index]
    return result[::-1]


# Thai, Lao, Myanmar, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff"
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
# Accents, vowel signs, skin tones and joined emoji stay with the character that they change.
_ATTACHED = (
    "(?:[\u0300-\u036f\u0900-\u0963\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u20e3\u3099\u309a"
    "\ufe00-\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.)"
)
# This pattern is compiled on first use, since its large ranges would delay every start.
_WORD = rf"(?s)(?:[^\W{_UNSPACED}]{_ATTACHED}*+)++| +|[\U0001f1e6-\U0001f1ff]{{2}}|.{_ATTACHED}*+"


WordEdit = Gap  # its ranges count characters


def split_words(text: str) -> list[str]:
    """Split a text into words, runs of spaces and single other characters. Nothing is lost."""
    return re.findall(_WORD, text)


def word_diff(before: str, after: str) -> list[WordEdit]:
    """List the character ranges of the changed words, in order."""
    if before == after:
        return []
    old, new = split_words(before), split_words(after)
    old_starts = list(accumulate(map(len, old), initial=0))
    new_starts = list(accumulate(map(len, new), initial=0))
    edits: list[WordEdit] = []
    for gap in differing_ranges(old, new):
        old_start, new_start = old_starts[gap.before.start], new_starts[gap.after.start]
        # A lone space between two changed words matches only by chance, so join the two edits.
        if edits and before[edits[-1].before.stop : old_start] == " ":
            last = edits.pop()
            old_start, new_start = last.before.start, last.after.start
        old_end, new_end = old_starts[gap.before.stop], new_starts[gap.after.stop]
        edits.append(Gap(range(old_start, old_end), range(new_start, new_end)))
    return edits
