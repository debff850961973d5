"""The tab for evaluators and criteria. Its code loads when it is first shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset_tui.tabs.rows import Row, Tab

if TYPE_CHECKING:
    from evalset_tui.editor import Editor


def _rows(ui: Editor) -> list[Row]:
    from evalset_tui.tabs.evaluators.set_rows import evaluator_rows

    return evaluator_rows(ui)


TAB = Tab("evaluators", lambda ui: "Evaluators", _rows)
