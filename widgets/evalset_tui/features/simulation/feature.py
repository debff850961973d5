"""Registers the Simulation tab. Its code loads when it is first shown."""

from evalset_tui.shell.registry import Feature, tab_action
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Session, Tab


def _rows(session: Session) -> list[Row]:
    from evalset_tui.features.simulation.tab import simulation_rows

    return simulation_rows(session)


_SHOW = tab_action(
    "simulation",
    "Simulate tools or inputs: the Simulation tab",
    words="mock, mocks, mocking, mockito, fake, stub",
)
FEATURE = Feature(
    "Simulation", [_SHOW], tabs=[Tab("simulation", title=lambda session: "Simulation", rows=_rows)]
)
