"""Find where two sequences or two texts differ, in close to linear time.

`difflib` alone is quadratic or worse, so it only gets the short stretches between anchors.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, compress, count
from operator import ne
from typing import NamedTuple

_SMALL = 40_000  # difflib is quick if the product of the two lengths is at most this
_ANCHOR_LENGTHS = (1, 4, 16)  # single Chinese characters or digits are rarely unique; runs are
_DEPTH = 4  # how many times a stretch may be split at anchors


class Gap(NamedTuple):
    """A range of old items and the range that replaces it. One of them may be empty."""

    before: range
    after: range


def differing_ranges(before: Sequence[Hashable], after: Sequence[Hashable]) -> list[Gap]:
    """List the differences in order. Everything between them is equal."""
    return list(_gaps(tuple(before), tuple(after), 0, 0, _DEPTH))


def _gaps(
    old: tuple[Hashable, ...], new: tuple[Hashable, ...], left: int, right: int, depth: int
) -> Iterator[Gap]:
    """Yield the differences of two stretches, which start at `left` and `right` in the whole."""
    start, end = common_affixes(old, new)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    left, right = left + start, right + start
    if not old and not new:
        return
    if old and new and len(old) * len(new) <= _SMALL:
        matcher = SequenceMatcher(None, old, new, autojunk=False)
        for tag, i, i_end, j, j_end in matcher.get_opcodes():
            if tag != "equal":
                yield Gap(range(left + i, left + i_end), range(right + j, right + j_end))
        return

    anchors = _anchors(old, new) if old and new and depth else []
    if anchors:
        i = j = 0
        for next_i, next_j in (*anchors, (len(old), len(new))):
            if next_i > i or next_j > j:
                yield from _gaps(old[i:next_i], new[j:next_j], left + i, right + j, depth - 1)
            i, j = next_i + 1, next_j + 1
    else:
        yield Gap(range(left, left + len(old)), range(right, right + len(new)))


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
        left, right = old_starts[gap.before.start], new_starts[gap.after.start]
        # A lone space between two changed words is a chance match, which would chop up a phrase.
        if edits and before[edits[-1].before.stop : left] == " ":
            last = edits.pop()
            left, right = last.before.start, last.after.start
        left_end, right_end = old_starts[gap.before.stop], new_starts[gap.after.stop]
        edits.append(Gap(range(left, left_end), range(right, right_end)))
    return edits
