"""The tab for simulated tools and generated inputs. Its code loads when it is first shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset_tui.shell.rows import Row, Tab

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


def _rows(ui: EditorScreen) -> list[Row]:
    from evalset_tui.features.simulation.tab import simulation_rows

    return simulation_rows(ui)


TAB = Tab("simulation", lambda ui: "Simulation", _rows)
