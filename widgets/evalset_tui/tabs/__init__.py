"""Tabs."""

from evalset_tui.editing import conversation_tab, details_tab
from evalset_tui.features import evaluators, simulation

TABS = (conversation_tab.TAB, simulation.TAB, evaluators.TAB, details_tab.TAB)
TAB_BY_ID = {tab.id: tab for tab in TABS}
