"""The one text area in which every field is typed. The outline lays it over the field's row."""

from rich.style import Style
from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult, Location

from evalset._base.styled import Span
from evalset._base.text import one_line, shorten
from evalset_tui.shell.open_field import OpenField
from evalset_tui.shell.session import Session
from evalset_tui.ui.json_text import tokens
from evalset_tui.ui.styles import resolve_style
from evalset_tui.ui.text_area import ExactTextArea, plain_newlines, problem_text
from evalset_tui.ui.text_keys import word_at

_LONGEST_COLOURED_LINE = 20_000


class FieldEditor(ExactTextArea):
    _shown: OpenField | None = None
    _columns = 0
    _placed_region = Region()
    _opening_click: int | None = None  # the offset in the text of the click that opened the field
    _clicked_screen_y: int | None = None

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
            self.set_class(opened.problem is not None, "-invalid")

    def _load(self, opened: OpenField) -> None:
        self._shown = None  # so that loading does not count as moving the cursor
        self.read_only = self._session.document.read_only
        self.completion = opened.completion
        self.load_exact_text(opened.text)
        self.select_offsets(*opened.selection)
        self._opening_click = self._clicked_screen_y = None
        self.suggestion = opened.completion.suggestion if opened.completion else ""
        self.placeholder = Content(f" {one_line(shorten(opened.field.title))}")
        if self.display:  # otherwise `on_show` scrolls
            self.call_after_refresh(self.scroll_cursor_visible)

    def click_at(self, start: int, end: int, screen_y: int) -> None:
        """Select from where the opening click began to where it ended."""
        self._opening_click = end
        self.select_offsets(start, end)
        self._clicked_screen_y = screen_y
        self.call_after_refresh(self._scroll_to_click)

    def on_show(self) -> None:
        self._scroll_to_click()
        self.scroll_cursor_visible()

    def on_resize(self) -> None:
        self._scroll_to_click()  # `on_show` is not called when another field was open before

    def _scroll_to_click(self) -> None:
        """Keep the clicked line of a tall field under the mouse, once the field has its place."""
        if self._clicked_screen_y is None:
            return
        cursor_line = self.wrapped_document.location_to_offset(self.cursor_location).y
        top = cursor_line - (self._clicked_screen_y - self.region.y)
        self.scroll_to(y=top, animate=False, force=True, immediate=True)
        self.scroll_cursor_visible()

    def complete_double_click(self) -> bool:
        """Select the word of the opening click. The text may have moved under the mouse since."""
        if self._opening_click is None:
            return False
        self.select_offsets(*word_at(self.exact_text, self._opening_click))
        return True

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2 and self.complete_double_click():
            event.prevent_default()
        self._opening_click = None

    @property
    def wrap_width(self) -> int:
        """The width to wrap at. It is known before the layout, so the row can grow at once."""
        return max(self._columns - 1, 0) if self.soft_wrap else 0

    def height_at(self, columns: int) -> int:
        """Wrap the text for this width, and return its number of lines."""
        if columns != self._columns:
            self._columns = columns
            self.wrapped_document.wrap(self.wrap_width, self.indent_width)
        return self.wrapped_document.height

    def place(self, region: Region) -> None:
        if region != self._placed_region:
            self._placed_region = region
            self.styles.offset = region.offset
            self.styles.width = region.width
            self.styles.height = region.height

    def edit(self, edit: Edit) -> EditResult:
        # The other panes are updated here and not on `Changed`, which would wait for a frame.
        opened = self._shown
        self._clicked_screen_y = None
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
        if self._shown and text == "\n":
            return self._shown.line_break(self.exact_offset(start))
        return text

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
        """Colour a line of JSON, and mark the place of a syntax error."""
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

    def status(self) -> Span:
        """Return the message to show under the text."""
        opened = self._shown
        if opened and opened.problem:
            hint = ' (or choose "Store as plain text")' if opened.field.as_plain_text else ""
            return f"✗ {problem_text(opened.problem)}{hint}", "error"
        if opened and opened.is_json:
            return "✓ valid JSON", "good"
        if opened and opened.completion:
            return opened.completion.hint(self._session.key("accept_line")), "muted"
        return "", "muted"
