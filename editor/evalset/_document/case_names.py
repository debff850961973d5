"""Names for new cases. The SDK averages cases that share a name as one, so they must differ."""

from collections.abc import Collection, Iterable

from evalset._base.text import numbered_names, one_line

NEW_CASE = "New case"
_MAX_LENGTH = 48


def distinct_name(wanted: str, taken: Collection[str]) -> str:
    return next(name for name in numbered_names(wanted) if name not in taken)


class UniqueNames:
    """Generates many unique names, in time linear in their number."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._last_number: dict[str, int] = {}

    def take(self, wanted: str) -> str:
        """Reserve and return `wanted`, with a number added if that name is taken."""
        name = wanted
        while name in self._taken:
            number = self._last_number.get(wanted, 1) + 1
            self._last_number[wanted] = number
            name = f"{wanted} {number}"
        self._taken.add(name)
        return name


def name_from(prompt: str) -> str:
    """Make a name from the first words of a prompt."""
    start = prompt.lstrip()[: 8 * _MAX_LENGTH]  # A very long prompt must not slow down typing.
    text = one_line(" ".join(start.split()))
    if len(text) <= _MAX_LENGTH:
        return text or NEW_CASE
    whole_words = text[:_MAX_LENGTH].rpartition(" ")[0]
    if len(whole_words) > _MAX_LENGTH // 2:
        return whole_words + "…"
    return text[: _MAX_LENGTH - 1] + "…"
