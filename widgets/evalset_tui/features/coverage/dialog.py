"""The coverage view. Each bar counts some cases, and choosing it shows them."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.styled import Paragraph
from evalset._features.coverage.survey import CoverageBar, CoverageSection, Gap
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.dialogs.paragraphs import paragraph_lines
from evalset_tui.ui.line_view import CursorView, Line
from evalset_tui.ui.wrap import fit

_INITIAL_WIDTH = 60  # until the view knows its size
_MARGINS = 5  # the gutter, and the spaces between the columns


class _BarRow(NamedTuple):
    number: int  # the bar's place among the bars of all sections
    cases_when_full: int  # the number of cases that fills the bar


class CoverageLines(CursorView):
    """The sections, with a cursor that moves from bar to bar.

    It draws only the visible lines, because a set can have thousands of near-duplicate prompts.
    """

    def __init__(
        self,
        sections: Sequence[CoverageSection],
        gaps: Sequence[Gap],
        on_choice: Callable[[CoverageBar | Gap], None],
    ) -> None:
        """Set up the view. It offers to generate cases for each of the `gaps`."""
        super().__init__()
        self._sections = sections
        self._gaps = gaps
        self._on_choice = on_choice
        self._bars: list[CoverageBar] = []
        for section in sections:
            self._bars += section.bars
        self._most_cases = max(len(bar.cases) for bar in self._bars)
        self._count_width = len(f"{self._most_cases:,}")
        self._note_width = max(cell_len(bar.note) for bar in self._bars)
        self._cursor = 0
        self._lay_out(_INITIAL_WIDTH)

    def _lay_out(self, width: int) -> None:
        self._rows: list[Line | _BarRow] = []
        self._bar_lines: list[int] = []  # the line of each bar
        self._gap_at_line: dict[int, Gap] = {}
        for section in self._sections:
            if self._rows:
                self._rows.append(Line())
            self._add_section(section, width)

    def _add_section(self, section: CoverageSection, width: int) -> None:
        self._rows.append(Line(((f" {section.title.upper()}", "heading"),)))
        for _ in section.bars:
            row = _BarRow(len(self._bar_lines), section.full_scale or self._most_cases)
            self._bar_lines.append(len(self._rows))
            self._rows.append(row)

        gap = section.gap
        if section.remark:
            sign, style = (" ! ", "warning") if gap else (" ", "muted")
            remark = Paragraph(section.remark, style, label=sign, label_style=style)
            self._rows += paragraph_lines([remark], width - 1)
        if gap and gap in self._gaps:
            self._gap_at_line[len(self._rows)] = gap
            key = f" {self._gaps.index(gap) + 1} "
            self._rows.append(Line(((key, "hotkey"), ("Generate cases for this gap", "key"))))

    def reflow(self) -> None:
        self._lay_out(self.columns)
        self.action_step(0)  # scrolls back to the cursor

    def line_count(self) -> int:
        return len(self._rows)

    def line(self, index: int) -> Line:
        row = self._rows[index]
        if isinstance(row, Line):
            return row
        bar = self._bars[row.number]
        count = len(bar.cases)
        room = self.columns - self._count_width - self._note_width - _MARGINS
        bar_width = max(room * 2 // 5, 1)
        filled = max(round(bar_width * count / row.cases_when_full), 1) if count else 0
        spans = (
            (fit(bar.label, room - bar_width) + " ", "plain"),
            ("▇" * filled, "key"),
            ("·" * (bar_width - filled), "muted"),
            (f" {count:>{self._count_width},} ", "strong"),
            (bar.note, "muted"),
        )
        return self.item_line(spans, row.number == self._cursor)

    def action_step(self, step: int) -> None:
        lines = self._bar_lines
        last = len(lines) - 1
        cursor = max(0, min(self._cursor + step, last))
        self._cursor = cursor
        # Also reveal the headings and remarks around the bar, which cannot be selected.
        start = lines[cursor - 1] + 1 if cursor > 0 else 0
        stop = lines[cursor + 1] if cursor < last else len(self._rows)
        self.reveal(range(start, stop), lines[cursor])
        self.repaint()

    def clicked(self, line: int, twice: bool) -> None:
        row = self._rows[line]
        if line in self._gap_at_line:
            self._on_choice(self._gap_at_line[line])
        elif isinstance(row, _BarRow):
            self._cursor = row.number
            self.repaint()
            self.choose()

    def choose(self) -> None:
        self._on_choice(self._bars[self._cursor])


class Coverage(Dialog[CoverageBar | Gap]):
    """Shows the coverage. It returns the bar or the gap that the user chose."""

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
