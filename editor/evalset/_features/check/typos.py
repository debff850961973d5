"""Finds the known word that a misspelt one was meant to be."""

from collections.abc import Iterable
from functools import lru_cache


def folded(key: str) -> str:
    """Reduce a key, so that `toolCalls`, `tool_calls` and `Tool Calls` give the same text."""
    return "".join(filter(str.isalnum, key.lower()))


def closest_matches(word: str, known: Iterable[str]) -> list[str]:
    """List the nearest known words, if they are near enough for `word` to be a typo."""
    distances = {}
    for candidate in known:
        distance = _edit_distance(word, candidate)
        if distance is not None:
            distances[candidate] = distance
    smallest = min(distances.values(), default=0)
    return [candidate for candidate, distance in distances.items() if distance == smallest]


@lru_cache(maxsize=8192)
def _edit_distance(word: str, known: str) -> int | None:
    """Count the edits between two words. Returns None if there are too many for a typo."""
    word, known = folded(word), folded(known)
    for edits in range(_allowed_edits(known) + 1):
        if _is_within(word, known, edits):
            return edits
    return None


def _allowed_edits(word: str) -> int:
    if len(word) < 8:
        return 1
    if len(word) < 16:
        return 2
    return 3


def _is_within(left: str, right: str, edits: int) -> bool:
    """Tell whether at most this many edits turn one word into the other.

    An edit adds, removes or changes a letter, or swaps it with the next.
    """
    if left == right:
        return True
    if edits == 0 or abs(len(left) - len(right)) > edits:
        return False
    while left[:1] == right[:1]:  # Skip the start that both words share.
        left, right = left[1:], right[1:]
    after_one_edit = [(left[1:], right), (left, right[1:]), (left[1:], right[1:])]
    is_swapped = left[:2] == right[:2][::-1]
    if is_swapped:
        after_one_edit.append((left[2:], right[2:]))
    return any(_is_within(*words, edits - 1) for words in after_one_edit)
