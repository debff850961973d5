"""Completing a name while it is typed."""

from collections.abc import Iterable, Sequence


class NameCompletion:
    """Offers the best name for a text. Nothing changes until the offer is accepted."""

    def __init__(self, names: Sequence[str], text: str) -> None:
        self._names, self._first_text = names, text
        self._cycle: list[str] = []  # the names that the arrow keys go through
        self.update(text)

    def update(self, text: str) -> None:
        self._text = text
        if text not in self._cycle:
            self._cycle = []
        self.matches = completions(text, self._names)

    @property
    def offer(self) -> str | None:
        """The name that accepting would give: one that starts with what was just typed."""
        text, best = self._text, next(iter(self.matches), "")
        is_new = text not in ("", self._first_text, best)
        return best if is_new and _fold(best).startswith(_fold(text)) else None

    @property
    def suggestion(self) -> str:
        return (self.offer or "")[len(self._text) :]

    def hint(self, accept_key: str) -> str:
        text, best = self._text, next(iter(self.matches), "")
        if not self.offer and text != best and _fold(text) == _fold(best):
            return f"↓ uses the agent's spelling: {best}"
        lead = f"{accept_key} completes: " if self.offer else "↑↓ "
        names = self.matches if self.offer else self._candidates()
        return lead + " · ".join(names[:20]) if self.matches else ""

    def name_at(self, hint_line: str, index: int) -> str | None:
        """The name that has the character at `index` in a line of the hint."""
        for name in sorted(self._names, key=len, reverse=True):
            if name in hint_line[max(index - len(name) + 1, 0) : index + len(name)]:
                return name
        return None

    def step(self, step: int) -> str | None:
        """The next or previous match. If the text is a whole name, all names count."""
        self._cycle = names = self._candidates()
        at = names.index(self._text) + step if self._text in names else min(step, 0)
        return names[at % len(names)] if names else None

    def _candidates(self) -> list[str]:
        matches = [] if self._text in self._names else self.matches
        return self._cycle or matches or list(self._names)


def _fold(name: str) -> str:
    """For completion, capitals do not count and a space is as good as `_`."""
    return name.casefold().replace(" ", "_")


def completions(typed: str, names: Iterable[str]) -> list[str]:
    """Names that start with what is typed, then those that hold it."""
    wanted = _fold(typed)
    found = [name for name in names if wanted in _fold(name)]
    return sorted(
        found,
        key=lambda name: (
            name != typed,
            _fold(name) != wanted,
            not _fold(name).startswith(wanted),
        ),
    )
