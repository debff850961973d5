"""What the screen knows of the agent. It is gathered when first needed."""

from __future__ import annotations

from itertools import accumulate
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from evalset._features.agent.catalog import AgentCatalog
    from evalset_tui.screen import EditorScreen

_AT_ONCE = 2000  # about 150 cases; the rest of a large set is read between keys
_known: WeakKeyDictionary[EditorScreen, AgentCatalog] = WeakKeyDictionary()


def knowledge(ui: EditorScreen) -> AgentCatalog:
    """Brought up to date, so it is for a command to call and not for a redraw."""
    from evalset._features.agent.catalog import AgentCatalog

    if (known := _known.get(ui)) is None:
        known = _known[ui] = AgentCatalog(ui.document)
    else:
        known.project = ui.document.workspace.agent()
    steps = known.study()
    if any(cost > _AT_ONCE for cost in accumulate(steps)):
        ui.run_worker(ui.host.in_slices(steps), group="knowledge", exclusive=True)
    return known
