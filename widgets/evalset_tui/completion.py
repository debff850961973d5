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
        """The name that accepting would give. There is none before something is typed."""
        text = self._area.text
        is_new = text and text != self._first_text
        return self.matches[0] if is_new and self.matches and self.matches[0] != text else None

    @property
    def hint(self) -> str:
        lead = "tab completes: " if self.offer else "↑↓ "
        others = self.matches if self.offer else self._stepping or self._names
        return lead + " · ".join(others[:20]) if others and self.matches else ""

    def update(self) -> None:
        from evalset._features.agent.knowledge import completions

        area, text = self._area, self._area.text
        if text not in self._stepping:
            self._stepping = []
        self.matches = completions(text, self._names)
        offer = self.offer or ""
        starts_alike = bool(offer and completions(text, [offer[: len(text)]]))
        area.suggestion = offer[len(text) :] if starts_alike else ""

    def accept(self) -> bool:
        if (offer := self.offer) is not None:
            self._put(offer)
        return offer is not None

    def step(self, step: int) -> None:
        """Go through the names that match, or through all where one is there in full."""
        text = self._area.text
        self._stepping = names = self._stepping or (
            list(self._names) if text in self._names else self.matches or list(self._names)
        )
        if names:
            at = names.index(text) + step if text in names else min(step, 0)
            self._put(names[at % len(names)])

    def _put(self, name: str) -> None:
        area = self._area
        if not area.read_only:
            area.replace(name, (0, 0), area.document.end)
            area.move_cursor(area.document.end)
