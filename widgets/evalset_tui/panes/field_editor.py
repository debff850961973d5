"""The one text area in which every field is typed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.style import Style
from rich.text import Text
from textual.content import Content
from textual.document._document import EditResult, Location
from textual.document._edit import Edit
from textual.geometry import Region
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widgets import TextArea

from evalset._base.errors import EvalSetError
from evalset._base.memo import Memo
from evalset._base.text import one_line, shorten
from evalset._document.fields import Field, problem_with, type_into
from evalset_tui.editing.agent_catalog import knowledge
from evalset_tui.ui.completion import Completion
from evalset_tui.ui.json_text import tokens
from evalset_tui.ui.styles import resolve_style
from evalset_tui.ui.text_area import ExactTextArea, plain_newlines, problem_text
from evalset_tui.ui.wrap import line_breaks

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen

_LONGEST_COLOURED_LINE = 20_000


class FieldEditor(ExactTextArea):
    _styled: object = None  # the theme that holds the present colours

    def __init__(self, ui: EditorScreen) -> None:
        super().__init__()
        self.display = False
        self.field: Field | None = None
        self.problem: EvalSetError | None = None
        self.was_typed_in = False
        self._ui = ui
        self._run = object()
        self._memo = Memo()  # of the case as it was when the typing began
        self._return_to = "outline"

    @property
    def is_open(self) -> bool:
        return self.field is not None

    @property
    def is_json(self) -> bool:
        return self.field is not None and self.field.kind == "json"

    @property
    def is_one_line(self) -> bool:
        """Enter has no use here: it holds a name, or a whole number, word or quoted text."""
        if self.is_json:
            return self.problem is None and self.exact_text.lstrip()[:1] not in "[{"
        return self.field is not None and self.field.kind == "line"

    @property
    def text_before_cursor(self) -> str | None:
        return self.exact_text[: self.exact_offset(self.cursor_location)] if self.is_open else None

    def open(self, field: Field, *, select_all: bool = False) -> None:
        """Start typing in a field, or go on with its draft."""
        ui = self._ui
        draft = ui.document.state.drafts.get(field.draft_key(ui.document))
        self.field = None
        self._run, self._return_to = object(), ui.panes.current
        self._memo = ui.memo.copy()
        self.read_only = ui.host.read_only
        self.load_exact_text(field.text if draft is None else draft)
        self.field, self.was_typed_in = field, False
        self._start_completion(field)
        self.border_title = Content(one_line(shorten(field.title[:1].upper() + field.title[1:])))
        self._make_room(field)
        self.problem = None if draft is None else problem_with(ui.document, field, draft)
        self._show_problem()
        self.display = True
        ui.notice.clear()
        ui.panes.fit()
        ui.set_focus(self, scroll_visible=False)
        self.move_cursor(self.document.end)
        if select_all:
            self.select_all()
        self.call_after_refresh(self.scroll_cursor_visible)
        ui.redraw()

    def current_field(self) -> Field | None:
        """The open field, with the value that it has in the document now."""
        if self.field is None or self.problem is not None:
            return self.field
        return self.field.holding(self.exact_text)

    def close(self) -> None:
        """Leave the field. What was typed is in the document already."""
        if self.field is None:
            return
        self.field = None
        if self._ui.focused is self:
            self._ui.panes.enter(self._return_to)
        self.display = False
        self._ui.panes.fit()
        if self.problem is not None:
            self._ui.say(
                "Kept as a draft. The file keeps the old value until it is valid.", "warning"
            )

    def edit(self, edit: Edit) -> EditResult:
        # The other panes are updated here and not on `Changed`, which would wait for a frame.
        if self.field is not None and self.field.kind == "line":
            edit.text = plain_newlines(edit.text).strip("\n").replace("\n", " ")
        if not self._ui.document.continues(self._run):
            self.field = self.current_field()
        before = self.exact_text
        with self.prevent(TextArea.Changed, TextArea.SelectionChanged):
            result = super().edit(edit)
        if self.field is not None and self.exact_text != before:
            ui, self.was_typed_in = self._ui, True
            self.problem = type_into(
                ui.document, self.field, self.exact_text, self._run, self._memo
            )
            if self.completion:
                self.completion.update()
            self._show_problem()
            ui.redraw()
        return result

    def _replace_via_keyboard(
        self, insert: str, start: Location, end: Location
    ) -> EditResult | None:
        if insert == "\n" and self.is_json:
            line = self.document[min(start, end)[0]][: min(start, end)[1]]
            insert += " " * (len(line) - len(line.lstrip()))
            insert += "  " if line.rstrip().endswith(("{", "[")) else ""
        return super()._replace_via_keyboard(insert, start, end)

    def _start_completion(self, field: Field) -> None:
        row, self.completion, self.suggestion = self._ui.row, None, ""
        if row and row.part and row.part.kind == "call" and row.path == field.path:
            self.completion = Completion(self, knowledge(self._ui).tool_names("call"))

    def action_cursor_up(self, select: bool = False) -> None:
        if self.completion and not select:
            self.completion.step(-1)
        else:
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if self.completion and not select:
            self.completion.step(1)
        else:
            super().action_cursor_down(select)

    def on_text_area_selection_changed(self, event: TextArea.SelectionChanged) -> None:
        event.stop()
        self._ui.preview.redraw()

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        event.stop()

    def render_lines(self, crop: Region) -> list[Strip]:
        # TextArea would work out its theme again for every key.
        if self._styled is self._theme:
            return ScrollView.render_lines(self, crop)
        self._styled = self._theme
        return super().render_lines(crop)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._styled = None

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        if self.is_json and len(line) <= _LONGEST_COLOURED_LINE:
            for start, end, style in tokens(line.plain):
                line.stylize(Style(color=resolve_style(self, style).color), start, end)
            problem = self.problem
            if problem and problem.column and problem.line == line_index + 1:
                column = min(problem.column, len(line))
                mark = resolve_style(self, "error") + Style(bold=True, underline=True, reverse=True)
                line.stylize(mark, max(column - 1, 0), column)
        return line

    def _make_room(self, field: Field) -> None:
        """As tall as the text with room to grow, and at most 40% of the screen."""
        ui = self._ui
        width = max(ui.size.width - 2 if ui.panes.single else ui.outline.size.width, 40)
        starts = (line[: 20 * width] for line in self.document.lines[:100])
        lines = sum(len(line_breaks(line, width - 3)) for line in starts)
        height = min(lines + (2 if field.kind == "line" else 6), ui.size.height * 2 // 5)
        self.styles.height = height = max(height, 3)
        ui.panes.styles.grid_rows = f"1fr {height}"

    def _show_problem(self) -> None:
        problem, text = self.problem, ""
        if problem is not None:
            text = f"✗ {problem_text(problem)}"
        elif self.is_json:
            text = "✓ valid JSON"
        elif self.completion:
            text = self.completion.hint
        elif self.exact_text.endswith("\n"):
            text = f"↵ ends with a line break; {self._ui.key('leave_field')} leaves the field"
        if self.border_subtitle != (subtitle := Content(one_line(text))).markup:
            self.border_subtitle = subtitle
        self.set_class(problem is not None, "-invalid")
