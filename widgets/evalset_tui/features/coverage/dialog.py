"""The coverage view: bars that lead to their cases."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._features.coverage.survey import CoverageBar, CoverageSection, Gap
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.line_view import CursorView, Line
from evalset_tui.ui.wrap import fit, wrap


class CoverageLines(CursorView):
    def __init__(
        self,
        sections: Sequence[CoverageSection],
        gaps: Sequence[Gap],
        on_choice: Callable[[CoverageBar | Gap], None],
    ) -> None:
        """`gaps` are those for which to offer generated cases."""
        super().__init__()
        self._sections, self._gaps, self._on_choice = sections, gaps, on_choice
        self._bars = [bar for section in sections for bar in section.bars]
        self._total = max(len(bar.cases) for bar in self._bars)
        self._digits = len(f"{self._total:,}")
        self._note_width = max(cell_len(bar.note) for bar in self._bars)
        self._cursor = 0
        self._lay_out(60)

    def _lay_out(self, width: int) -> None:
        self._rows: list[Line | tuple[int, int]] = []  # a line, or (bar index, count at 100%)
        self._bar_rows: list[int] = []
        self._gap_rows: dict[int, Gap] = {}
        for title, bars, remark, gap, full in self._sections:
            if self._rows:
                self._rows.append(Line())
            self._rows.append(Line(((f" {title.upper()}", "heading"),)))
            for _ in bars:
                self._rows.append((len(self._bar_rows), full or self._total))
                self._bar_rows.append(len(self._rows) - 1)
            prefix = " ! " if gap else " "
            for text in wrap(remark, width - len(prefix) - 1) if remark else ():
                self._rows.append(Line(((prefix + text, "warning" if gap else "muted"),)))
                prefix = " " * len(prefix)
            if gap and gap in self._gaps:
                self._gap_rows[len(self._rows)] = gap
                key = f" {self._gaps.index(gap) + 1} "
                self._rows.append(Line(((key, "hotkey"), ("Generate cases for this gap", "key"))))

    def reflow(self) -> None:
        self._lay_out(self.columns)
        self.action_step(0)

    def line_count(self) -> int:
        return len(self._rows)

    def line(self, index: int) -> Line:
        if isinstance(row := self._rows[index], Line):
            return row
        number, full = row
        label, cases, note = self._bars[number]
        available = self.columns - self._digits - self._note_width - 5
        width = max(available * 2 // 5, 1)
        filled = max(round(width * len(cases) / full), 1) if cases else 0
        spans = (
            (fit(label, available - width) + " ", "plain"),
            ("▇" * filled, "key"),
            ("·" * (width - filled), "muted"),
            (f" {len(cases):>{self._digits},} ", "strong"),
            (note, "muted"),
        )
        return self.item_line(spans, number == self._cursor)

    def action_step(self, step: int) -> None:
        rows = self._bar_rows
        self._cursor = at = max(0, min(self._cursor + step, len(rows) - 1))
        # Also reveal the headings and remarks around it, which cannot be selected.
        start = rows[at - 1] + 1 if at else 0
        stop = rows[at + 1] if at + 1 < len(rows) else len(self._rows)
        self.reveal(range(start, stop), rows[at])
        self.repaint()

    def clicked(self, line: int, twice: bool) -> None:
        if line in self._gap_rows:
            self._on_choice(self._gap_rows[line])
        elif not isinstance(row := self._rows[line], Line):
            self._cursor = row[0]
            self.repaint()
            self.choose()

    def choose(self) -> None:
        self._on_choice(self._bars[self._cursor])


class Coverage(Dialog[CoverageBar | Gap]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", show=False),
        Binding("q", "cancel", show=False),
    ]

    def __init__(self, sections: Sequence[CoverageSection], *, can_generate: bool) -> None:
        super().__init__("Coverage", "enter show its cases · esc close", wide=True)
        self._gaps = [section.gap for section in sections if section.gap and can_generate]
        self._lines = CoverageLines(sections, self._gaps, self.answer)
        self._lines.styles.max_height = "80vh"

    def contents(self) -> ComposeResult:
        yield self._lines

    def on_mount(self) -> None:
        self._lines.repaint()

    def on_key(self, event: events.Key) -> None:
        for number, gap in enumerate(self._gaps, 1):
            if event.character == str(number):
                self.answer(gap)

    def action_choose(self) -> None:
        self._lines.choose()
