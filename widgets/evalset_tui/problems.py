"""Marks what the SDK would refuse, working in the background."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from evalset._document.state import Case, CaseKey, State
from evalset._formats.model import Remark
from evalset._formats.validate import case_problems, header_problems
from evalset._json.tree import Node
from evalset_tui.draw.lines import Span
from evalset_tui.tabs.rows import Note

if TYPE_CHECKING:
    from evalset_tui.editor import Editor


class Problems:
    def __init__(self, ui: Editor) -> None:
        self._ui = ui
        self._state: State | None = None
        self._found: dict[CaseKey | None, tuple[Node, list[Remark]]] = {}
        self._busy = False
        ui.notes.append(self._notes)
        ui.badges.append(self._badge)
        ui.watchers.append(self._watch)
        ui.call_after_refresh(self._watch)

    def _notes(self, case: Case | None) -> list[Note]:
        _, remarks = self._found.get(case.key if case else None, (None, []))
        return [Note(path, f"UiPath refuses this: {message}", "error") for path, message in remarks]

    def _badge(self, case: Case) -> Span | None:
        found = self._found.get(case.key)
        return ("✗", "error") if found and found[1] else None

    def _watch(self) -> None:
        if not self._busy and self._state is not self._ui.document.state:
            self._busy = True
            self._ui.run_worker(self._check())

    async def _check(self) -> None:
        await self._ui.host.in_slices(self._steps())
        self._busy = False
        self._ui.redraw()

    def _steps(self) -> Iterator[None]:
        self._state = state = self._ui.document.state
        self._found[None] = (state.frame, header_problems(state.header))
        for case in state.cases:
            if (known := self._found.get(case.key)) is None or known[0] is not case.node:
                self._found[case.key] = (case.node, case_problems(case.node.peek(), state.format))
                yield
