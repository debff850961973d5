"""Registers the Simulation tab. Its code loads when it is first shown."""

from evalset_tui.shell.registry import Feature
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Session, Tab


def _rows(session: Session) -> list[Row]:
    from evalset_tui.features.simulation.tab import simulation_rows

    return simulation_rows(session)


FEATURE = Feature(tabs=[Tab("simulation", lambda session: "Simulation", _rows)])
