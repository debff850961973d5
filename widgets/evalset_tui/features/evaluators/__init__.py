"""The tab for evaluators and criteria. Its code loads when it is first shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset_tui.shell.rows import Row, Tab

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


def _rows(ui: EditorScreen) -> list[Row]:
    from evalset_tui.features.evaluators.tab import evaluator_rows

    return evaluator_rows(ui)


TAB = Tab("evaluators", lambda ui: "Evaluators", _rows)
