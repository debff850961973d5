"""The pages of the latest results: the table of all scores, and one case's comparison."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.text import shorten
from evalset._document.state import CaseKey
from evalset._features.runs.results import CaseResult
from evalset._model.case_view import CaseView
from evalset_tui.features.runs.adopt import view_of_case
from evalset_tui.features.runs.details import result_details
from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.features.runs.page import RunPage
from evalset_tui.features.runs.score_lines import ScoreLines, ScoreRow
from evalset_tui.features.runs.triage import adopt_whole, go_to_answer, next_or_previous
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
        self.table = ScoreLines(self._show_details, self.go_to_case)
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

    def go_to_case(self) -> None:
        self.close(partial(go_to_answer, key=self.case_key))

    def _show_details(self) -> None:
        row = self.table.rows[self.table.cursor]
        self._details.show([heading(row.name, "strong"), *self.details(row), *self.notes])


class ScoresPage(TablePage):
    """Every case's scores, worst first, with the differences of the selected case."""

    FOOTER: ClassVar[Mapping[str, str]] = {
        "scores": "close_page help go_to_case adopt_and_next compare scores_rerun scores_log"
        " scores_history undo palette"
    }

    def __init__(self, session: Session) -> None:
        results = session.service(LatestResults).results
        super().__init__(session, f"Scores: {results.summary()}")
        self._results = results
        self._order = results.worst_first()
        self.notes += [heading(f"! {note}", "warning") for note in results.notes]
        self.notes += [heading(note, "muted") for note in results.legend()]

    def on_mount(self) -> None:
        self.show_rows(self.latest.table_cursor)

    def show_rows(self, selected: CaseKey | None) -> None:
        """Fill the table. The rows keep their order while the page is open, whatever is adopted."""
        rows: list[ScoreRow] = []
        cursor = 0
        for result in self._order:
            row = self._row(result)
            if row is None:
                continue
            if result.case.key == selected:
                cursor = len(rows)
            rows.append(row)
        if rows:
            self.table.show(self._results, rows, cursor)
        else:  # an undo removed all their cases
            self.close()

    async def adopt_and_next(self) -> None:
        if not self.session.document.state.case(self.case_key):
            return
        self.session.select(self.case_key)
        message = await adopt_whole(self.session)
        if message:
            self.show_rows(self.case_key)
            self.go_to_failure(1)
            self.session.say(message, "good")

    def go_to_failure(self, step: int) -> None:
        table = self.table
        failures = [index for index, row in enumerate(table.rows) if row.status.needs_attention]
        if failures:
            target = next_or_previous(failures, table.cursor, step)
            table.action_step(target - table.cursor)

    def undo(self) -> None:
        self.session.run_action("undo")
        self.show_rows(self.session.document.selection.case)

    def _row(self, result: CaseResult) -> ScoreRow | None:
        case = self.session.document.state.case(result.case.key)
        if case is None:
            return None
        status = self.latest.status(case)
        if status is None:
            return None
        return ScoreRow(result, case.label, status, self.latest.trend(case.key))

    def details(self, row: ScoreRow) -> Iterable[Pair]:
        case = self.session.document.state.case(row.result.case.key)
        view = view_of_case(self.session, case) if case else None
        return result_details(view, row.result, row.status)


class ComparePage(RunPage):
    """The expected response beside the one that the agent gave."""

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
        verdict, _ = status.badge
        super().__init__(session, f"{shorten(session.case.label, 50)}: {verdict}")
        self._pairs = list(result_details(view, result, status))
        self._sides = SideBySide()
        self._sides.can_focus = True

    def contents(self) -> ComposeResult:
        yield self._sides

    def on_mount(self) -> None:
        self._sides.show(self._pairs)

    def action_scroll(self, step: int) -> None:
        self._sides.jump(self._sides.top + step)
