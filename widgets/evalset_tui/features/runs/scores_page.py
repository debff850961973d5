"""Every case's scores, worst first, with the reasons for the selected one."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import ClassVar

from rich.cells import cell_len
from textual.app import ComposeResult

from evalset._base.text import shorten
from evalset._features.runs.outcome import score_text
from evalset._features.runs.results import CaseResult
from evalset_tui.features.runs.page import RunPage
from evalset_tui.features.runs.service import Runs, score_style
from evalset_tui.shell.session import Session
from evalset_tui.ui.bar import Bar, Item
from evalset_tui.ui.dialogs.paragraphs import Paragraph, Paragraphs
from evalset_tui.ui.line_view import CursorView, Line, Span
from evalset_tui.ui.wrap import fit_name

_FIXED_WIDTH = 17  # the gutter, the score and the word "stale"
_CHANGE_WIDTH = 8
_NAME_WIDTHS = range(22, 61)
_COLUMN = range(7, 23)
_LONGEST_REASON = 20_000


class ScoreLines(CursorView):
    def __init__(
        self, session: Session, on_move: Callable[[], None], on_open: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session, self._on_move, self._on_open = session, on_move, on_open
        self.results = session.service(Runs).results
        self.cases = self.results.worst_first()
        self.cursor = 0
        self._evaluators = self.results.evaluators
        self._longest_name = max(cell_len(result.case.label) for result in self.cases)
        has_changes = any(result.change for result in self.cases)
        self._change_width = _CHANGE_WIDTH if has_changes else 0
        self._name_width = _NAME_WIDTHS.start
        self._widths: list[int] = []  # of as many evaluators as there is room for
        self.titles, self.means = Bar(), Bar()

    def reflow(self) -> None:
        room = self.columns - _FIXED_WIDTH - self._change_width
        shown = self._evaluators[: max(0, room - _NAME_WIDTHS.start) // _COLUMN.start]
        share = min((room - _NAME_WIDTHS.start) // max(len(shown), 1), _COLUMN[-1])
        self._widths = [max(min(cell_len(each.name) + 3, share), _COLUMN.start) for each in shown]
        wanted = min(max(self._longest_name + 1, _NAME_WIDTHS.start), _NAME_WIDTHS[-1])
        self._name_width = min(wanted, room - sum(self._widths))
        titles = [(each.title, "heading") for each in shown]
        means = [(score_text(each.value), "strong") for each in shown]
        mean, change = score_text(self.results.mean), self.results.whole_change
        for bar, spans in (
            (self.titles, self._row(("Score", "heading"), "Change", ("Case", "heading"), titles)),
            (self.means, self._row((mean, "strong"), change, ("Mean", "strong"), means)),
        ):
            bar.show([Item(((" ", "plain"), *spans))])
        self.action_step(0)

    def _row(
        self, score: Span, change: str, name: Span, scores: list[Span], is_stale: bool = False
    ) -> tuple[Span, ...]:
        change_style = {"+": "good", "-": "error", "C": "heading"}.get(change[:1], "plain")
        cells = (
            (fit_name(text, min(cell_len(text), width - 2)), style, width)
            for (text, style), width in zip(scores, self._widths, strict=False)
        )
        return (
            (f"{score[0]:>8}", score[1]),
            (change.rjust(_CHANGE_WIDTH)[: self._change_width] + "  ", change_style),
            (fit_name(name[0], self._name_width), name[1]),
            *((" " * (width - cell_len(text)) + text, style) for text, style, width in cells),
            (" stale" if is_stale else "", "warning"),
        )

    def line_count(self) -> int:
        return len(self.cases)

    def line(self, index: int) -> Line:
        result = self.cases[index]
        outcome = result.outcome
        case = self._session.document.state.case(result.case.key) or result.case
        by_id = {score.evaluator: score.value for score in outcome.scores}
        values = (by_id.get(each.evaluator) for each in self._evaluators)
        spans = self._row(
            (outcome.verdict, score_style(outcome.score, outcome.failed)),
            result.change,
            (case.label, "plain"),
            [(score_text(value), "muted" if value == 100 else "plain") for value in values],
            self._session.service(Runs).is_stale(case),
        )
        return self.item_line(spans, index == self.cursor)

    def action_step(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, len(self.cases) - 1))
        self.reveal(range(self.cursor, self.cursor + 1))
        self.repaint()
        self._on_move()

    def clicked(self, line: int, twice: bool) -> None:
        self.action_step(line - self.cursor)
        if twice:
            self._on_open()


class ScoresPage(RunPage):
    FOOTER: ClassVar[Mapping[str, str]] = {
        "scores": "close_page help go_to_case compare scores_log palette"
    }
    HELP_INTRO = "Arrows choose a case. After tab, they scroll its reasons."

    def __init__(self, session: Session) -> None:
        super().__init__(session, f"Scores: {session.service(Runs).results.summary()}")
        self._table = ScoreLines(session, self._show_reasons, partial(self.close, "go_to_case"))
        self._notes = [Paragraph(note, "warning", "! ", "warning") for note in self.runs.notes]
        self._notes += [Paragraph(note, "muted") for note in self._table.results.legend()]
        self._reasons = Paragraphs([])
        self._reasons.can_focus = True
        self._reasons.styles.margin = (1, 0, 0, 1)
        self._table.styles.height = len(self._table.cases)
        self._table.styles.max_height = "50vh"

    @property
    def result(self) -> CaseResult:
        return self._table.cases[self._table.cursor]

    def contents(self) -> ComposeResult:
        yield from (self._table.titles, self._table, self._table.means, self._reasons)

    def _show_reasons(self) -> None:
        title = Paragraph(self.result.case.label, "strong")
        self._reasons.show([title, *reasons(self.result), *self._notes])


def reasons(result: CaseResult) -> list[Paragraph]:
    """Its error, then each evaluator's score and reason, worst first."""
    outcome, paragraphs = result.outcome, []
    if outcome.error:
        style = score_style(None, outcome.failed)
        paragraphs.append(Paragraph(outcome.cause, "plain", f"{outcome.status}: ", style))
        if "\n" in outcome.error.strip():
            paragraphs.append(Paragraph(outcome.error.strip()[-_LONGEST_REASON:], "muted", "  "))
    if outcome.status != "crashed":
        for score in sorted(outcome.scores, key=lambda each: (each.value or 0, each.name)):
            name = score.name if score.scale_known else f"{score.name} (scale unknown)"
            label, style = f"{score_text(score.value):>4}  ", score_style(score.value)
            paragraphs.append(Paragraph(name, "plain", label, style))
            if reason := shorten(score.reason, _LONGEST_REASON):
                paragraphs.append(Paragraph(reason, "muted", " " * 6))
    return paragraphs
