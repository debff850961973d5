"""The list of drafts, with the user's decision on each."""

from collections.abc import Callable
from typing import Literal, TypeAlias

from evalset._features.generate.cases import Draft
from evalset_tui.ui.line_view import CursorView, Line
from evalset_tui.ui.wrap import fit

Decision: TypeAlias = Literal["keep", "reject"]
_SIGNS = {"keep": ("✓ ", "good"), "reject": ("✗ ", "error"), None: ("· ", "muted")}


class DraftList(CursorView):
    def __init__(self, drafts: list[Draft], on_move: Callable[[], None]) -> None:
        """`drafts` grows while the model writes."""
        super().__init__()
        self.drafts, self._on_move = drafts, on_move
        self.decisions: dict[int, Decision] = {}
        self.cursor = 0

    @property
    def kept(self) -> list[Draft]:
        return [draft for at, draft in enumerate(self.drafts) if self.decisions.get(at) == "keep"]

    @property
    def undecided(self) -> list[int]:
        return [at for at in range(len(self.drafts)) if at not in self.decisions]

    def line_count(self) -> int:
        return len(self.drafts)

    def line(self, index: int) -> Line:
        draft, decision = self.drafts[index], self.decisions.get(index)
        name = fit(draft.name, self.columns - 5), "muted" if decision == "reject" else "plain"
        warning = " !" if draft.warnings else "", "warning"
        return self.item_line((_SIGNS[decision], name, warning), index == self.cursor)

    def action_step(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, len(self.drafts) - 1))
        self.reveal(range(self.cursor, self.cursor + 1))
        self._on_move()

    def clicked(self, line: int, twice: bool) -> None:
        self.action_step(line - self.cursor)
