"""Completes a name while it is typed."""

from collections.abc import Iterable, Sequence

_MOST_LISTED = 20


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
    def _best_match(self) -> str:
        return self.matches[0] if self.matches else ""

    @property
    def offer(self) -> str | None:
        """The name that accepting would give. It starts with what was just typed."""
        best = self._best_match
        if self._text in ("", self._first_text, best):
            return None
        return best if _normalize(best).startswith(_normalize(self._text)) else None

    @property
    def suggestion(self) -> str:
        """The part of the offer that is not typed yet."""
        return (self.offer or "")[len(self._text) :]

    def hint(self, accept_key: str) -> str:
        """Return the line under the field, which lists names and says how to get them."""
        if not self.matches:
            return ""
        if self.offer:
            return f"{accept_key} completes: " + " · ".join(self.matches[:_MOST_LISTED])
        best = self._best_match
        if self._text != best and _normalize(self._text) == _normalize(best):
            return f"↓ uses the agent's spelling: {best}"
        return "↑↓ " + " · ".join(self._candidates()[:_MOST_LISTED])

    def name_at(self, hint_line: str, index: int) -> str | None:
        """Find the name that covers the character at `index` in a line of the hint."""
        for name in sorted(self._names, key=len, reverse=True):
            if name in hint_line[max(index - len(name) + 1, 0) : index + len(name)]:
                return name
        return None

    def step(self, step: int) -> str | None:
        """Return the next name (1) or the previous one (-1)."""
        names = self._candidates()
        self._cycle = names
        if not names:
            return None
        if self._text in names:
            return names[(names.index(self._text) + step) % len(names)]
        return names[-1] if step < 0 else names[0]

    def _candidates(self) -> list[str]:
        """List the names for the arrow keys. If the text is already a name, list every name."""
        if self._cycle:
            return self._cycle
        if self.matches and self._text not in self._names:
            return self.matches
        return list(self._names)


def _normalize(name: str) -> str:
    """Prepare a name for comparison: capitals do not count, and a space equals `_`."""
    return name.casefold().replace(" ", "_")


def completions(typed: str, names: Iterable[str]) -> list[str]:
    """List the names that contain what is typed, the closest first."""
    wanted = _normalize(typed)

    def rank(name: str) -> int:
        if name == typed:
            return 0
        if _normalize(name) == wanted:
            return 1
        return 2 if _normalize(name).startswith(wanted) else 3

    return sorted((name for name in names if wanted in _normalize(name)), key=rank)
