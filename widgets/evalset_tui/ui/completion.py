"""Completing a name in a text area."""

from __future__ import annotations

from collections.abc import Sequence

from textual.widgets import TextArea


class Completion:
    """Offers the rest of the best name in grey. Nothing changes until it is accepted."""

    def __init__(self, area: TextArea, names: Sequence[str]) -> None:
        self._area = area
        self._names = names
        self._first_text = area.text
        self._stepping: list[str] = []
        self.matches: list[str] = []
        self.update()

    @property
    def offer(self) -> str | None:
        """The name that accepting would give: one that starts with what was just typed."""
        from evalset._features.agent.catalog import folded

        text, best = self._area.text, next(iter(self.matches), "")
        is_new = text not in ("", self._first_text, best)
        return best if is_new and folded(best).startswith(folded(text)) else None

    @property
    def hint(self) -> str:
        from evalset._features.agent.catalog import folded

        text, best = self._area.text, next(iter(self.matches), "")
        if not self.offer and text != best and folded(text) == folded(best):
            return f"↓ spells it as the agent does: {best}"
        lead = "enter takes: " if self.offer else "↑↓ "
        names = self.matches if self.offer else self._to_step_through()
        return lead + " · ".join(names[:20]) if self.matches else ""

    def update(self) -> None:
        from evalset._features.agent.catalog import completions

        area, text = self._area, self._area.text
        if text not in self._stepping:
            self._stepping = []
        self.matches = completions(text, self._names)
        area.suggestion = (self.offer or "")[len(text) :]

    def accept(self) -> bool:
        if (offer := self.offer) is not None:
            self._put(offer)
        return offer is not None

    def step(self, step: int) -> None:
        """Go through the names that match, or through all where one is there in full."""
        text = self._area.text
        self._stepping = names = self._to_step_through()
        if names:
            at = names.index(text) + step if text in names else min(step, 0)
            self._put(names[at % len(names)])

    def _to_step_through(self) -> list[str]:
        matches = [] if self._area.text in self._names else self.matches
        return self._stepping or matches or list(self._names)

    def _put(self, name: str) -> None:
        area = self._area
        if not area.read_only:
            area.replace(name, (0, 0), area.document.end)
            area.move_cursor(area.document.end)
