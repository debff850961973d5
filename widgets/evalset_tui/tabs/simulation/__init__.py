"""The tab for simulated tools and generated inputs. Its code loads when it is first shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset_tui.tabs.rows import Row, Tab

if TYPE_CHECKING:
    from evalset_tui.editor import Editor


def _rows(ui: Editor) -> list[Row]:
    from evalset_tui.tabs.simulation.settings_rows import simulation_rows

    return simulation_rows(ui)


TAB = Tab("simulation", lambda ui: "Simulation", _rows)
