"""The one text area in which every field is typed."""

from rich.style import Style
from rich.text import Text
from textual.content import Content
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult, Location, Selection

from evalset._base.text import one_line, shorten
from evalset_tui.shell.open_field import OpenField
from evalset_tui.shell.session import Session
from evalset_tui.ui.json_text import tokens
from evalset_tui.ui.styles import resolve_style
from evalset_tui.ui.text_area import ExactTextArea, plain_newlines, problem_text
from evalset_tui.ui.wrap import line_breaks

_LONGEST_COLOURED_LINE = 20_000


class FieldEditor(ExactTextArea):
    _shown: OpenField | None = None

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.display = False
        self._session = session

    def redraw(self) -> None:
        opened = self._session.field
        if opened and (opened is not self._shown or opened.text != self.exact_text):
            self._load(opened)
        self._shown = opened
        if self.display != (opened is not None):
            self.display = opened is not None
        if opened:
            self._show_status(opened)

    def _load(self, opened: OpenField) -> None:
        self._shown = None  # so that loading does not count as moving the cursor
        self.read_only, self.completion = self._session.document.read_only, opened.completion
        self.load_exact_text(opened.text)
        self.selection = Selection(*map(self._location_of, opened.selection))
        self.suggestion = opened.completion.suggestion if opened.completion else ""
        title = opened.field.title
        self.border_title = Content(one_line(shorten(title[:1].upper() + title[1:])))
        self.call_after_refresh(self.scroll_cursor_visible)

    def _location_of(self, offset: int) -> Location:
        before = self.exact_text[:offset]
        return before.count("\n"), len(before) - before.rfind("\n") - 1

    def wanted_height(self, width: int) -> int:
        """As tall as the text with room to grow, and at most 40% of the screen."""
        starts = (line[: 20 * width] for line in self.document.lines[:100])
        lines = sum(len(line_breaks(line, width - 3)) for line in starts)
        room = 2 if self._shown and self._shown.field.kind == "line" else 6
        return max(min(lines + room, self.screen.size.height * 2 // 5), 3)

    def edit(self, edit: Edit) -> EditResult:
        # The other panes are updated here and not on `Changed`, which would wait for a frame.
        opened = self._shown
        if opened and opened.field.kind == "line":
            edit.text = plain_newlines(edit.text).strip("\n").replace("\n", " ")
        with self.prevent(TextArea.Changed, TextArea.SelectionChanged):
            result = super().edit(edit)
        if opened and self.exact_text != opened.text:
            opened.type(self.exact_text)
            self.watch_selection()
            if opened.completion:
                self.suggestion = opened.completion.suggestion
            self._session.refresh()
        return result

    def watch_selection(self) -> None:
        if self._shown:
            start, end = map(self.exact_offset, self.selection)
            self._shown.selection = (start, end)

    def adjust_key(self, text: str, start: Location) -> str:
        """A new line of JSON is indented."""
        if text != "\n" or not (self._shown and self._shown.is_json):
            return text
        line = self.document[start[0]][: start[1]]
        indent = " " * (len(line) - len(line.lstrip()))
        return f"\n{indent}  " if line.rstrip().endswith(("{", "[")) else f"\n{indent}"

    def action_cursor_up(self, select: bool = False) -> None:
        if self.completion and not select:
            self.replace_all(self.completion.step(-1))
        else:
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if self.completion and not select:
            self.replace_all(self.completion.step(1))
        else:
            super().action_cursor_down(select)

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        event.stop()

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        if self._shown and self._shown.is_json and len(line) <= _LONGEST_COLOURED_LINE:
            for start, end, style in tokens(line.plain):
                line.stylize(Style(color=resolve_style(self, style).color), start, end)
            problem = self._shown.problem
            if problem and problem.column and problem.line == line_index + 1:
                column = min(problem.column, len(line))
                mark = resolve_style(self, "error") + Style(bold=True, underline=True, reverse=True)
                line.stylize(mark, max(column - 1, 0), column)
        return line

    def _show_status(self, opened: OpenField) -> None:
        text = ""
        if opened.problem:
            text = f"✗ {problem_text(opened.problem)}"
        elif opened.is_json:
            text = "✓ valid JSON"
        elif opened.completion:
            text = opened.completion.hint(self._session.key("accept_line"))
        elif opened.text.endswith("\n"):
            text = f"↵ ends with a line break; {self._session.key('leave_field')} leaves the field"
        if self.border_subtitle != (subtitle := Content(one_line(text))).markup:
            self.border_subtitle = subtitle
        self.set_class(opened.problem is not None, "-invalid")
