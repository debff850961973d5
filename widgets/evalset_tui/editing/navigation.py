"""The actions that move between panes, tabs and cases."""

from functools import partial

from evalset_tui.shell.actions import FILTER, OUTLINE, PANES, PREVIEW, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import PANE_ORDER, Actions, Session


def _step_pane(session: Session, step: int) -> None:
    index = PANE_ORDER.index(session.pane) + step
    session.enter(PANE_ORDER[index % len(PANE_ORDER)])


def _step_tab(session: Session, step: int) -> None:
    """Move along the titles in screen order: cases, each tab, preview."""
    stops = ["cases", *session.tabs, "preview"]
    selection = session.document.selection
    current = selection.tab if session.pane == "outline" else session.pane
    index = stops.index(current) + step
    stop = stops[max(0, min(index, len(stops) - 1))]
    if stop in PANE_ORDER:
        session.enter(stop)
        return
    if stop != selection.tab:
        session.select_in_case(tab=stop)
    session.enter("outline")


def _back(session: Session) -> None:
    session.enter("cases" if session.pane == "outline" else "outline")


ACTIONS: Actions = (
    Action("next_pane", "tab", "Next pane", partial(_step_pane, step=1), PANES, hint="Pane"),
    Action("previous_pane", "shift+tab", "Previous pane", partial(_step_pane, step=-1)),
    Action("next_tab", "right", "Next tab", partial(_step_tab, step=1)),
    Action("previous_tab", "left", "Previous tab", partial(_step_tab, step=-1)),
    Action(
        "back", "escape", "Back one pane", _back, OUTLINE | PREVIEW, hint="Back", meaning="close"
    ),
    Action("next_case", "ctrl+down ]", "Next case", partial(Session.step_case, step=1)),
    Action("previous_case", "ctrl+up [", "Previous case", partial(Session.step_case, step=-1)),
    Action(
        "next_match", "down", "Next match of the filter", partial(Session.step_case, step=1), FILTER
    ),
    Action(
        "previous_match",
        "up",
        "Previous match of the filter",
        partial(Session.step_case, step=-1),
        FILTER,
    ),
)


FEATURE = Feature("Navigation", ACTIONS)
