"""Which known key a stray one was meant to be."""

from collections.abc import Iterable
from functools import lru_cache


def folded(key: str) -> str:
    """The same for `toolCalls`, `tool_calls` and `Tool Calls`."""
    return "".join(filter(str.isalnum, key.lower()))


def closest_matches(word: str, known: Iterable[str]) -> list[str]:
    """The known words that are nearest, if any is near enough to be a slip of the fingers."""
    near = {each: slips for each in known if (slips := _typo_count(word, each)) is not None}
    return [each for each, slips in near.items() if slips == min(near.values())]


@lru_cache(maxsize=8192)
def _typo_count(word: str, known: str) -> int | None:
    word, known = folded(word), folded(known)
    allowed = 1 if len(known) < 8 else 2 if len(known) < 16 else 3
    return next((slips for slips in range(allowed + 1) if _within(word, known, slips)), None)


def _within(left: str, right: str, slips: int) -> bool:
    """A slip is a letter added, left out, changed, or swapped with the next."""
    if left == right or not slips or abs(len(left) - len(right)) > slips:
        return left == right
    while left[:1] == right[:1]:
        left, right = left[1:], right[1:]
    rests = [(left[1:], right), (left, right[1:]), (left[1:], right[1:])]
    if left[:2] == right[:2][::-1]:
        rests.append((left[2:], right[2:]))
    return any(_within(*rest, slips - 1) for rest in rests)
