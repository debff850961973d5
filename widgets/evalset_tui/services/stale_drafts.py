"""A draft of a whole case, or of all its inputs, lacks the edits made to its parts afterwards."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset._document.state import Case, DraftKey
from evalset._json.values import Json, JsonPath, get_at, identical
from evalset_tui.tabs.rows import Note

if TYPE_CHECKING:
    from evalset_tui.editor import Editor

_WARNING = "A draft of this case lacks your later edits, and finishing it would replace them."


class StaleDrafts:
    def __init__(self, ui: Editor) -> None:
        self._ui = ui
        self._began_from: dict[DraftKey, Json] = {}
        self._state = self._told = ui.document.state
        ui.notes.append(self._notes)
        ui.watchers.append(self._watch)

    def _stale(self, case: Case | None) -> list[JsonPath]:
        self._catch_up()
        drafts = self._ui.document.state.drafts
        return [
            path
            for (key, path), value in self._began_from.items()
            if case and key == case.key and (key, path) in drafts
            if not identical(value, get_at(case.node.value, path))
        ]

    def _notes(self, case: Case | None) -> list[Note]:
        return [Note(path, _WARNING, "warning", "details") for path in self._stale(case)]

    def _watch(self) -> None:
        ui = self._ui
        if self._told is not ui.document.state and self._stale(ui.case):
            ui.say(_WARNING, "warning")
        self._told = ui.document.state

    def _catch_up(self) -> None:
        if (state := self._ui.document.state) is self._state:
            return
        earlier, self._state = self._state, state
        for (key, path), text in state.drafts.items():
            was, case = earlier.case(key), state.case(key)
            if (
                was
                and case
                and was.node is not case.node
                and earlier.drafts.get((key, path)) != text
            ):
                self._began_from.pop((key, path), None)  # a form writes both at once
        # What stands in a list is a tool call's JSON, which has no parts to edit apart.
        self._began_from = {
            (key, path): self._began_from.get((key, path), get_at(case.node.value, path))
            for key, path in state.drafts
            if (case := state.case(key)) and all(isinstance(step, str) for step in path)
        }
