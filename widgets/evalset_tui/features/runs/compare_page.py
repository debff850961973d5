"""The expected response beside the one that the agent gave."""

from collections.abc import Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.text import shorten
from evalset._features.runs.results import CaseResult
from evalset._model.case_view import CaseView
from evalset_tui.features.runs.details import result_details
from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.features.runs.page import RunPage
from evalset_tui.shell.session import Session
from evalset_tui.ui.side_by_side import SideBySide


class ComparePage(RunPage):
    FOOTER: ClassVar[Mapping[str, str]] = {
        "compare": "close_page help adopt continue_case run_cases scores palette"
    }
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll(1)", show=False),
        Binding("k", "scroll(-1)", show=False),
    ]

    def __init__(self, session: Session, view: CaseView, result: CaseResult) -> None:
        assert session.case is not None
        status = session.service(LatestResults).status(session.case)
        assert status is not None
        super().__init__(session, f"{shorten(session.case.label, 50)}: {status.badge[0]}")
        self._pairs = list(result_details(view, result, status))
        self._sides = SideBySide()
        self._sides.can_focus = True

    def contents(self) -> ComposeResult:
        yield self._sides

    def on_mount(self) -> None:
        self._sides.show(self._pairs)

    def action_scroll(self, step: int) -> None:
        self._sides.jump(self._sides.top + step)
