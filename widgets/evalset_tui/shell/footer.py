"""The last line: the few keys that matter where the focus is."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from evalset_tui.shell.actions import Action, has_case
from evalset_tui.ui.bar import Bar, Item, key_hint

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen

_MOST = 12
# By place, the most needed first: a narrow screen keeps those.
RANKED = {
    "cases": "help save clear_filter open_case compare new_case compose quit run_cases filter"
    " import scores palette undo save_as rename_case duplicate_case delete_case",
    "outline": "help save discard_draft edit quit compare add add_tool_call run_cases delete"
    " toggle_error fork_case form back palette undo continue_case compose new_case import",
    "preview": "help save preview_format toggle_ids fold_preview back quit save_as palette"
    " next_pane",
    "field": "help save leave_field next_turn call_tool break_line form next_field undo run_cases"
    " peek quit palette",
    "filter": "help save accept_filter clear_filter quit palette",
}
_AT_THE_END = {"save": 1, "save_as": 2, "palette": 3, "help": 4, "quit": 5}
# These keys always answer, if only to say why not. They are shown when they would do something.
_IS_OF_USE: dict[str, Callable[[EditorScreen], object]] = {
    "save": lambda ui: not ui.host.read_only,
    "save_as": lambda ui: not ui.host.read_only,
    "compose": lambda ui: not ui.view or ui.view.is_conversation,
    "scores": lambda ui: ui.runs.by_case or ui.runs.last,
    "undo": lambda ui: ui.document.can_undo,
    "run_cases": has_case,
    "compare": lambda ui: ui.runs.selected,
    "fork_case": lambda ui: ui.row and ui.row.turn and ui.row.turn.section == "history",
    "import": lambda ui: not ui.document.cases,
}


class Footer(Bar):
    def __init__(self, ui: EditorScreen) -> None:
        super().__init__()
        self._ui = ui
        self._hints: dict[object, list[tuple[Action, Item, int]]] = {}

    def redraw(self) -> None:
        ui, place = self._ui, self._ui.place
        wanted = place, ui.row.hints if ui.row and place == "outline" else ()
        if wanted not in self._hints:
            self._hints[wanted] = self._hints_for(place, dict(wanted[1]))
        room, shown = ui.app.size.width + 1, []  # the last one's trailing space may be cut
        for action, item, width in self._hints[wanted]:
            is_of_use = _IS_OF_USE.get(action.id)
            if width <= room and action.is_available(ui) and (not is_of_use or is_of_use(ui)):
                room -= width
                shown.append((_AT_THE_END.get(action.id, 0), item))
        self.show([item for _, item in sorted(shown[:_MOST], key=lambda each: each[0])])

    def _hints_for(self, place: str, words: dict[str, str]) -> list[tuple[Action, Item, int]]:
        from evalset_tui.actions import BY_ID

        hints = []
        for action in (BY_ID[name] for name in RANKED[place].split()):
            word = words.get(action.id, action.hint)
            if word and (keys := self._ui.host.keymap.keys(action.id, place)):
                item = key_hint(keys[0], word, partial(self._ui.run, action.run))
                hints.append((action, item, item.width))
        return hints
