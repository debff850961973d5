"""Which words of two texts differ."""

from __future__ import annotations

import re
from itertools import accumulate
from typing import NamedTuple

from evalset._base.align import gaps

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
_WORD = re.compile(
    rf"(?:[^\W{_UNSPACED}]{_ATTACHED}*+)++| +|[\U0001f1e6-\U0001f1ff]{{2}}|.{_ATTACHED}*+",
    re.DOTALL,
)


class Edit(NamedTuple):
    """Characters of the first text, and those that stand for them in the second."""

    before: range
    after: range


def words(text: str) -> list[str]:
    """Words, runs of spaces and single other characters. Joined, they give the text."""
    return _WORD.findall(text)


def word_diff(before: str, after: str) -> list[Edit]:
    """In order. All between the edits is equal; either range of an edit may be empty."""
    if before == after:
        return []
    old, new = words(before), words(after)
    old_starts = list(accumulate(map(len, old), initial=0))
    new_starts = list(accumulate(map(len, new), initial=0))
    edits: list[Edit] = []
    for gap in gaps(old, new):
        left, right = old_starts[gap.before.start], new_starts[gap.after.start]
        # A lone space between two changed words is a chance match, which would chop up a phrase.
        if edits and before[edits[-1].before.stop : left] == " ":
            last = edits.pop()
            left, right = last.before.start, last.after.start
        edits.append(
            Edit(range(left, old_starts[gap.before.stop]), range(right, new_starts[gap.after.stop]))
        )
    return edits
