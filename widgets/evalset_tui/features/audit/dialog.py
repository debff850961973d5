"""An audit's findings: one row for each cause, above the answers that show it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.styled import Paragraph
from evalset._base.text import one_line, pluralize
from evalset._document.state import DocumentCase
from evalset._features.audit import report
from evalset._features.audit.findings import Audit, AuditFinding, FindingGroup
from evalset._features.audit.remedies import RemedyKind
from evalset._features.runs.explanation import LineKind
from evalset_tui.ui.bar import key_hint
from evalset_tui.ui.dialogs.dialog import CANCEL_KEY
from evalset_tui.ui.dialogs.paragraphs import PagedDialog
from evalset_tui.ui.line_view import ItemList, Line
from evalset_tui.ui.prose import Prose
from evalset_tui.ui.tables import rich_lines

_LINE_STYLES = {LineKind.EXPECTED: "good", LineKind.ACTUAL: "error", LineKind.ERROR: "error"}
_MOST_ROWS = 6
_SAVES_FILES = " If the evaluator is new, its files are saved at once."


class CauseRow(NamedTuple):
    title: str
    style: str
    detail: str = ""


class CauseList(ItemList):
    """A table of the causes, with a cursor."""

    def __init__(self, rows: Sequence[CauseRow], on_move: Callable[[], None]) -> None:
        super().__init__(on_move)
        self._table = Table.grid(padding=(0, 2, 0, 0), expand=True)
        self._table.add_column(no_wrap=True)
        self._table.add_column(no_wrap=True, ratio=1)
        for title, style, detail in rows:
            self._table.add_row(Text(one_line(title), style), Text(one_line(detail), "muted"))
        self._lines = [Line()] * len(rows)

    def reflow(self) -> None:
        self._lines = rich_lines(self._table, self.columns - 1)  # The gutter takes one cell.
        self.repaint()

    def line_count(self) -> int:
        return self._table.row_count

    def line(self, index: int) -> Line:
        return self.item_line(self._lines[index].spans, index == self.cursor)


class AuditDialog(PagedDialog[DocumentCase | FindingGroup | int]):
    """Shows an audit. It returns a case to open, a group to apply a remedy to, or a pass score."""

    DEFAULT_CSS = """
    AuditDialog CauseList { margin-top: 1; }
    AuditDialog .last-change { color: $text-success; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "step_example(-1)", show=False, priority=True),
        Binding("right,l", "step_example(1)", show=False, priority=True),
        Binding("r", "remedy", show=False),
        Binding("t", "threshold", show=False),
        Binding("enter", "open", show=False),
        Binding("q", "cancel", show=False),
    ]

    def __init__(self, audit: Audit, last_change: str, *, can_edit: bool) -> None:
        """Set up the dialog. `last_change` says what was changed since the last audit."""
        super().__init__("Audit: would a wrong answer pass, or a right one fail?")
        self._audit = audit
        self._can_edit = can_edit
        self._example_index = 0  # the index of the shown finding in its group
        self._warnings = list(report.warnings(audit))
        rows = []
        for group in audit.groups:
            rows.append(CauseRow(f"✗ {report.group_title(group)}", "error", group.cause.text))
        if rows and self._warnings:
            rows.append(CauseRow(f"! {pluralize(len(self._warnings), 'note')}", "warning"))

        self._last_change = Prose(last_change, classes="last-change")
        self._last_change.display = bool(last_change)
        self._summary = Prose()
        self._list = CauseList(rows, self._show_group)
        self._list.display = bool(rows)
        # Set here because the app's style sheet, which overrides DEFAULT_CSS, sizes every dialog.
        self._list.set_styles(f"height: {min(len(rows), _MOST_ROWS)};")
        if rows:
            self._frame.set_styles("height: 100%;")
            self._text.set_styles("height: 1fr; max-height: 100%; margin: 1 0 0 0;")

    def contents(self) -> ComposeResult:
        yield from (self._last_change, self._summary, self._list, self._text, self._buttons)

    def on_mount(self) -> None:
        if report.is_sound_for_any_wording(self._audit):
            sign = "✓ "
        elif self._audit.groups:
            sign = ""
        else:
            sign = "! "
        self._summary.update(report.summary(self._audit), sign)
        self._show_group()

    @property
    def _group(self) -> FindingGroup | None:
        """The group under the cursor. It is None on the row of notes, and if there are no rows."""
        groups = self._audit.groups
        cursor = self._list.cursor
        return groups[cursor] if cursor < len(groups) else None

    @property
    def _finding(self) -> AuditFinding | None:
        return self._group.findings[self._example_index] if self._group else None

    def _show_group(self, example: int = 0) -> None:
        self._example_index = example
        group = self._group
        if group:
            self._text.show(list(self._paragraphs(group)))
        else:
            notes = [Paragraph(text, label="! ", label_style="warning") for text in self._warnings]
            self._text.show(notes)

        buttons = []
        if group and group.remedy and self._can_edit:
            buttons.append(key_hint("r", "Apply remedy", self.action_remedy))
        if score := self._audit.suggested_pass_score:
            buttons.append(key_hint("t", f"Pass at {score}", self.action_threshold))
        if group:
            buttons.append(key_hint("enter", "Open case", self.action_open))
        if group and len(group.findings) > 1:
            buttons.append(key_hint("→", "Next", partial(self.action_step_example, 1)))
        self._buttons.show([*buttons, key_hint(CANCEL_KEY, "Close", self.action_cancel)])

    def _paragraphs(self, group: FindingGroup) -> Iterator[Paragraph]:
        finding = group.findings[self._example_index]
        yield Paragraph(group.cause.text, label="Cause   ", label_style="heading")
        file_note = _SAVES_FILES if group.remedy is RemedyKind.KEY_FACTS else ""
        yield Paragraph(group.advice + file_note, label="Remedy  ", label_style="heading")
        if score := self._audit.suggested_pass_score:
            advice = f"Raise the pass score to {score}, which no wrong answer reaches."
            yield Paragraph(advice, label="Or      ", label_style="heading")
        yield Paragraph()
        place = f"{self._example_index + 1:,} of {len(group.findings):,}  "
        yield Paragraph(report.finding_title(finding), "strong", label=place, label_style="muted")
        for line in report.finding_lines(finding):
            yield Paragraph(line.text, _LINE_STYLES.get(line.kind, "plain"))

    def action_step_example(self, step: int) -> None:
        if group := self._group:
            self._show_group((self._example_index + step) % len(group.findings))

    def action_remedy(self) -> None:
        group = self._group
        if group and group.remedy and self._can_edit:
            self.answer(group)

    def action_threshold(self) -> None:
        if self._audit.suggested_pass_score:
            self.answer(self._audit.suggested_pass_score)

    def action_open(self) -> None:
        self.answer(self._finding.case if self._finding else None)
