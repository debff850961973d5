"""An audit's findings: one row for each cause, above the answers that show it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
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
from evalset_tui.ui.wrap import fit

_LINE_STYLES = {LineKind.EXPECTED: "good", LineKind.ACTUAL: "error", LineKind.ERROR: "error"}
_MOST_ROWS = 6
_SAVES_FILES = " If the evaluator is new, its files are saved at once."


class CauseList(ItemList):
    def __init__(self, rows: Sequence[tuple[str, str, str]], on_move: Callable[[], None]) -> None:
        """Each row is a title, its style and a detail."""
        super().__init__(on_move)
        self._rows = rows

    def line_count(self) -> int:
        return len(self._rows)

    def line(self, index: int) -> Line:
        title, style, detail = self._rows[index]
        width = max(len(row[0]) for row in self._rows) + 2
        spans = (
            (title.ljust(width), style),
            (fit(detail, max(self.columns - width - 1, 1)), "muted"),
        )
        return self.item_line(spans, index == self.cursor)


class AuditDialog(PagedDialog[DocumentCase | FindingGroup | int]):
    """Returns a case to open, a group whose remedy to apply, or a new pass score."""

    DEFAULT_CSS = """
    AuditDialog CauseList { margin-top: 1; }
    AuditDialog .done { color: $text-success; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "turn(-1)", show=False, priority=True),
        Binding("right,l", "turn(1)", show=False, priority=True),
        Binding("r", "remedy", show=False),
        Binding("t", "threshold", show=False),
        Binding("enter", "open", show=False),
        Binding("q", "cancel", show=False),
    ]

    def __init__(self, audit: Audit, done: str, *, can_edit: bool) -> None:
        """`done` says what was changed since the last audit."""
        super().__init__("Audit: would a wrong answer pass, or a right one fail?")
        self._audit, self._can_edit, self._example = audit, can_edit, 0
        self._warnings = list(report.warnings(audit))
        rows = [
            (f"✗ {report.group_title(group)}", "error", group.cause.text) for group in audit.groups
        ]
        if rows and self._warnings:
            rows.append((f"! {pluralize(len(self._warnings), 'note')}", "warning", ""))
        self._done, self._summary = Prose(done, classes="done"), Prose()
        self._list = CauseList(rows, self._show_group)
        self._done.display, self._list.display = bool(done), bool(rows)
        # Set here because the app's style sheet, which overrides DEFAULT_CSS, sizes every dialog.
        self._list.set_styles(f"height: {min(len(rows), _MOST_ROWS)};")
        if rows:
            self._frame.set_styles("height: 100%;")
            self._text.set_styles("height: 1fr; max-height: 100%; margin: 1 0 0 0;")

    def contents(self) -> ComposeResult:
        yield from (self._done, self._summary, self._list, self._text, self._buttons)

    def on_mount(self) -> None:
        sign = "" if self._audit.groups else "! "
        if report.is_wholly_sound(self._audit):
            sign = "✓ "
        self._summary.update(report.summary(self._audit), sign)
        self._show_group()

    @property
    def _group(self) -> FindingGroup | None:
        groups, at = self._audit.groups, self._list.cursor
        return groups[at] if at < len(groups) else None

    @property
    def _finding(self) -> AuditFinding | None:
        return self._group.findings[self._example] if self._group else None

    def _show_group(self, example: int = 0) -> None:
        self._example, group = example, self._group
        notes = [Paragraph(text, label="! ", label_style="warning") for text in self._warnings]
        self._text.show(list(self._paragraphs(group)) if group else notes)
        buttons = []
        if group and group.remedy and self._can_edit:
            buttons.append(key_hint("r", "Apply remedy", self.action_remedy))
        if score := self._audit.threshold:
            buttons.append(key_hint("t", f"Pass at {score}", self.action_threshold))
        if group:
            buttons.append(key_hint("enter", "Open case", self.action_open))
        if group and group.findings[1:]:
            buttons.append(key_hint("→", "Next", partial(self.action_turn, 1)))
        self._buttons.show([*buttons, key_hint(CANCEL_KEY, "Close", self.action_cancel)])

    def _paragraphs(self, group: FindingGroup) -> Iterator[Paragraph]:
        finding = group.findings[self._example]
        yield Paragraph(group.cause.text, label="Cause   ", label_style="heading")
        saves = _SAVES_FILES if group.remedy is RemedyKind.KEY_FACTS else ""
        yield Paragraph(group.advice + saves, label="Remedy  ", label_style="heading")
        if score := self._audit.threshold:
            advice = f"Raise the pass score to {score}, which no wrong answer reaches."
            yield Paragraph(advice, label="Or      ", label_style="heading")
        yield Paragraph()
        place = f"{self._example + 1:,} of {len(group.findings):,}  "
        yield Paragraph(report.finding_title(finding), "strong", place, "muted")
        for line in report.finding_lines(finding):
            yield Paragraph(line.text, _LINE_STYLES.get(line.kind, "plain"))

    def action_turn(self, step: int) -> None:
        if group := self._group:
            self._show_group((self._example + step) % len(group.findings))

    def action_remedy(self) -> None:
        if (group := self._group) and group.remedy and self._can_edit:
            self.answer(group)

    def action_threshold(self) -> None:
        if self._audit.threshold:
            self.answer(self._audit.threshold)

    def action_open(self) -> None:
        self.answer(self._finding.case if self._finding else None)
