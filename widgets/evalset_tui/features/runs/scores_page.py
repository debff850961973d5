"""Every case's scores, worst first, with the differences of the selected one."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult

from evalset._document.state import CaseKey
from evalset._features.runs.results import CaseResult
from evalset_tui.features.runs.adopt import view_of_case
from evalset_tui.features.runs.details import result_details
from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.features.runs.page import RunPage
from evalset_tui.features.runs.score_lines import ScoreLines, ScoreRow
from evalset_tui.features.runs.triage import adopt_whole, next_index
from evalset_tui.shell.session import Session
from evalset_tui.ui.side_by_side import Pair, SideBySide, heading


class TablePage(RunPage):
    """A table of scores above the details of the row under its cursor."""

    DEFAULT_CSS = """
    TablePage ScoreLines { max-height: 35vh; }
    TablePage SideBySide { height: 1fr; }
    """
    HELP_INTRO = "Arrows choose a case. After tab, they scroll its details."

    def __init__(self, session: Session, title: str) -> None:
        super().__init__(session, title)
        self.table = ScoreLines(self._show_details, partial(self.close, "go_to_case"))
        self.notes: list[Pair] = []
        self._details = SideBySide()
        self._details.can_focus = True

    @property
    def case_key(self) -> CaseKey:
        return self.table.rows[self.table.cursor].result.case.key

    def contents(self) -> ComposeResult:
        yield from (self.table.titles, self.table, self.table.means, self._details)

    def details(self, row: ScoreRow) -> Iterable[Pair]:
        raise NotImplementedError

    def _show_details(self) -> None:
        row = self.table.rows[self.table.cursor]
        self._details.show([heading(row.name, "strong"), *self.details(row), *self.notes])


class ScoresPage(TablePage):
    FOOTER: ClassVar[Mapping[str, str]] = {
        "scores": "close_page help go_to_case adopt_and_next compare scores_rerun scores_log"
        " scores_history undo palette"
    }

    def __init__(self, session: Session) -> None:
        results = session.service(LatestResults).results
        super().__init__(session, f"Scores: {results.summary()}")
        self._results, self._order = results, results.worst_first()
        self.notes += [heading(f"! {note}", "warning") for note in results.notes]
        self.notes += [heading(note, "muted") for note in results.legend()]

    def on_mount(self) -> None:
        self.show_rows(self.latest.table_cursor)

    def show_rows(self, selected: CaseKey | None) -> None:
        """The rows keep their order while the page is open, whatever is adopted."""
        rows = list(filter(None, map(self._row, self._order)))
        if not rows:  # an undo removed their cases
            self.close()
            return
        cursor = next((at for at, row in enumerate(rows) if row.result.case.key == selected), 0)
        self.table.show(self._results, rows, cursor)

    async def adopt_and_next(self) -> None:
        if not self.session.document.state.case(self.case_key):
            return
        self.session.select(self.case_key)
        if done := await adopt_whole(self.session):
            self.show_rows(self.case_key)
            self.go_to_failure(1)
            self.session.say(done, "good")

    def go_to_failure(self, step: int) -> None:
        rows = self.table.rows
        found = [at for at, row in enumerate(rows) if row.status.needs_attention]
        if found:
            self.table.action_step(next_index(found, self.table.cursor, step) - self.table.cursor)

    def undo(self) -> None:
        self.session.run_action("undo")
        self.show_rows(self.session.document.selection.case)

    def _row(self, result: CaseResult) -> ScoreRow | None:
        case = self.session.document.state.case(result.case.key)
        if case is None or (status := self.latest.status(case)) is None:
            return None
        return ScoreRow(result, case.label, status, self.latest.trend(case.key))

    def details(self, row: ScoreRow) -> Iterable[Pair]:
        case = self.session.document.state.case(row.result.case.key)
        return result_details(case and view_of_case(self.session, case), row.result, row.status)
