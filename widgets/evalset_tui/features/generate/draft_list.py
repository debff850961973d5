"""The list of drafts, with the user's decision on each."""

from collections.abc import Callable
from typing import Literal, TypeAlias

from evalset._features.generate.cases import GeneratedCase
from evalset_tui.ui.line_view import ItemList, Line
from evalset_tui.ui.wrap import fit

Decision: TypeAlias = Literal["keep", "reject"]
_SIGNS = {"keep": ("✓ ", "good"), "reject": ("✗ ", "error"), None: ("· ", "muted")}


class DraftList(ItemList):
    def __init__(self, drafts: list[GeneratedCase], on_move: Callable[[], None]) -> None:
        """`drafts` grows while the model writes."""
        super().__init__(on_move)
        self.drafts = drafts
        self.decisions: dict[int, Decision] = {}

    @property
    def kept(self) -> list[GeneratedCase]:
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
