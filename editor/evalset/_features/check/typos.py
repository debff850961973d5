"""Finds the known word that a misspelt one was meant to be."""

from collections.abc import Iterable
from functools import lru_cache


def folded(key: str) -> str:
    """The same for `toolCalls`, `tool_calls` and `Tool Calls`."""
    return "".join(filter(str.isalnum, key.lower()))


def closest_matches(word: str, known: Iterable[str]) -> list[str]:
    """The known words that are nearest, if any is near enough to be a typo."""
    near = {each: edits for each in known if (edits := _edit_distance(word, each)) is not None}
    return [each for each, edits in near.items() if edits == min(near.values())]


@lru_cache(maxsize=8192)
def _edit_distance(word: str, known: str) -> int | None:
    word, known = folded(word), folded(known)
    allowed = 1 if len(known) < 8 else 2 if len(known) < 16 else 3
    return next((edits for edits in range(allowed + 1) if _is_within(word, known, edits)), None)


def _is_within(left: str, right: str, edits: int) -> bool:
    """An edit is a letter added, left out, changed, or swapped with the next."""
    if left == right or not edits or abs(len(left) - len(right)) > edits:
        return left == right
    while left[:1] == right[:1]:
        left, right = left[1:], right[1:]
    rests = [(left[1:], right), (left, right[1:]), (left[1:], right[1:])]
    if left[:2] == right[:2][::-1]:
        rests.append((left[2:], right[2:]))
    return any(_is_within(*rest, edits - 1) for rest in rests)
