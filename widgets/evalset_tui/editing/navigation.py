"""Moving between panes, tabs and cases."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from evalset_tui.panes.layout import ORDER
from evalset_tui.shell.actions import FILTER, OUTLINE, PANES, PREVIEW, Action
from evalset_tui.tabs import TABS

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


def _pane(ui: EditorScreen, step: int) -> None:
    ui.panes.enter(ORDER[(ORDER.index(ui.panes.current) + step) % len(ORDER)])


def _sideways(ui: EditorScreen, step: int) -> None:
    """Along the titles, as they stand on screen: cases, each tab, preview."""
    stops = ["cases", *(tab.id for tab in TABS), "preview"]
    current, selection = ui.panes.current, ui.document.selection
    at = stops.index(selection.tab if current == "outline" else current) + step
    stop = stops[max(0, min(at, len(stops) - 1))]
    if stop in ORDER:
        ui.panes.enter(stop)
        return
    if stop != selection.tab:
        ui.select(selection.case, tab=stop)
    ui.panes.enter("outline")


def _case(ui: EditorScreen, step: int) -> None:
    ui.cases.lines.action_step(step)


def _back(ui: EditorScreen) -> None:
    ui.panes.enter("cases" if ui.panes.current == "outline" else "outline")


ACTIONS = (
    Action("next_pane", "tab", "Next pane", partial(_pane, step=1), PANES, "Pane"),
    Action("previous_pane", "shift+tab", "Previous pane", partial(_pane, step=-1)),
    Action("next_tab", "right l", "Next tab", partial(_sideways, step=1)),
    Action("previous_tab", "left h", "Previous tab", partial(_sideways, step=-1)),
    Action("back", "escape", "Back one pane", _back, OUTLINE | PREVIEW, "Back"),
    Action("next_case", "right_square_bracket", "Next case", partial(_case, step=1)),
    Action("previous_case", "left_square_bracket", "Previous case", partial(_case, step=-1)),
    Action("next_match", "down", "Next match of the filter", partial(_case, step=1), FILTER),
    Action("previous_match", "up", "Previous match of the filter", partial(_case, step=-1), FILTER),
)
