"""The tabs of the middle pane. Each turns the selected case into rows."""

from evalset_tui.tabs import conversation, details, evaluators, simulation

TABS = (
    conversation.TAB,
    simulation.TAB,
    evaluators.TAB,
    details.TAB,
)
TAB_BY_ID = {tab.id: tab for tab in TABS}
