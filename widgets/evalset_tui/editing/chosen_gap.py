"""How the coverage view asks for generated cases, without importing that feature."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset_tui.shell.session import Session

if TYPE_CHECKING:
    from evalset._features.coverage.survey import Gap


class ChosenGap:
    """A service of the session. It holds the gap until the "generate" action takes it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._gap: Gap | None = None

    def generate_for(self, gap: Gap) -> None:
        self._gap = gap
        self._session.run_action("generate")

    def take(self) -> Gap | None:
        gap, self._gap = self._gap, None
        return gap
