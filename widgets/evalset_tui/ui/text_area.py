"""The text area that the editor's field is built on, and the one that dialogs use."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.widgets.text_area import Edit, EditResult, Location, Selection

from evalset._base.errors import EvalSetError
from evalset._base.text import visible
from evalset_tui.ui.completion import NameCompletion
from evalset_tui.ui.text_keys import text_bindings, word_at
from evalset_tui.ui.textual_private.text_area import BaseTextArea

_LONGEST_WRAPPED_LINE = 5000  # wrapping a longer one takes too long for each key
_KEYS = {
    "ctrl+a": "select_all",
    "ctrl+home": "cursor_text_start",
    "ctrl+end": "cursor_text_end",
    "ctrl+shift+home": "cursor_text_start(True)",
    "ctrl+shift+end": "cursor_text_end(True)",
    "ctrl+delete": "delete_word_right",
}


class ExactTextArea(BaseTextArea, inherit_bindings=False):
    """A text area that never changes a character of the user's text.

    It shows a placeholder for each character that `TextArea` would change or the terminal would
    obey. The exact text is kept separately, with the same offsets, and gets the same edits.
    """

    BINDINGS: ClassVar[list[BindingType]] = text_bindings(BaseTextArea.BINDINGS, _KEYS)

    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False
        self.exact_text = ""
        self.completion: NameCompletion | None = None

    @property
    def selected_text(self) -> str:
        start, end = sorted(map(self.exact_offset, self.selection))
        return self.exact_text[start:end]

    def load_exact_text(self, text: str) -> None:
        self.exact_text = text
        self.load_text("")  # otherwise, changing `soft_wrap` would wrap the old text
        self.soft_wrap = _can_wrap(text)
        self.load_text(visible(text))

    def edit(self, edit: Edit) -> EditResult:
        typed = plain_newlines(edit.text)
        start, end = self.exact_offset(edit.top), self.exact_offset(edit.bottom)
        if self.exact_text[start - 1 : start + 1] == "\r\n":
            # The edit would split a line end, so it starts one character earlier.
            row, column = edit.top
            top, bottom = (row, column - 1), edit.bottom
            if start == end:
                bottom = top
                end -= 1
            start -= 1
            edit.from_location, edit.to_location = top, bottom
        removed = self.exact_text[start:end]
        self.exact_text = self.exact_text[:start] + typed + self.exact_text[end:]
        edit.text = visible(typed)
        if len(typed) > _LONGEST_WRAPPED_LINE:
            self.soft_wrap = self.soft_wrap and _can_wrap(typed)
        height = self.wrapped_document.height
        result = super().edit(edit)
        if self.wrapped_document.height > height:  # TextArea scrolled before it knew its new size
            self.scroll_cursor_visible()
        self.history.clear()  # its undo would not update `exact_text`
        return EditResult(result.end_location, removed)  # a cut copies the removed text

    def exact_offset(self, location: Location) -> int:
        row, column = location
        line_start = sum(map(len, self.document.lines[:row])) + row  # with the line breaks
        return line_start + column

    def select_offsets(self, start: int, end: int) -> None:
        """Select a part of the exact text. The cursor goes to `end`."""
        self.selection = Selection(self._location_of(start), self._location_of(end))

    def _location_of(self, offset: int) -> Location:
        before = self.exact_text[:offset]
        return before.count("\n"), len(before) - before.rfind("\n") - 1

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if event.chain == 2:
            offset = self.exact_offset(self.cursor_location)
            self.select_offsets(*word_at(self.exact_text, offset))
        elif event.chain > 2:
            self.select_line(self.cursor_location[0])

    def action_cursor_text_start(self, select: bool = False) -> None:
        self.move_cursor((0, 0), select=select)

    def action_cursor_text_end(self, select: bool = False) -> None:
        self.move_cursor(self.document.end, select=select)

    def accept_completion(self) -> bool:
        return self.replace_all(self.completion.offer if self.completion else None)

    def replace_all(self, text: str | None) -> bool:
        """Replace the whole text. Return False if `text` is None or the area is read-only."""
        if text is None or self.read_only:
            return False
        self.replace(text, (0, 0), self.document.end)
        self.move_cursor(self.document.end)
        return True

    def action_cursor_right(self, select: bool = False) -> None:
        if self.cursor_at_end_of_text and not select and self.accept_completion():
            return
        self.suggestion = ""
        super().action_cursor_right(select)


def _can_wrap(text: str) -> bool:
    return max(map(len, text.split("\n"))) <= _LONGEST_WRAPPED_LINE


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def problem_text(error: EvalSetError) -> str:
    """Say what is wrong with typed text, and where in the text it is."""
    place = f"line {error.line}, column {error.column}: " if error.column else ""
    return place + error.message.removeprefix("invalid JSON: ")


class DialogTextArea(ExactTextArea):
    def __init__(self, on_typed: Callable[[], None]) -> None:
        super().__init__()
        self._on_typed = on_typed

    def show(self, text: str, names: Sequence[str] = (), *, select_all: bool = False) -> None:
        self.completion, self.suggestion = None, ""
        self.load_exact_text(text)
        self.move_cursor(self.document.end)
        if select_all:
            self.select_all()
        self.completion = NameCompletion(names, text) if names else None

    def edit(self, edit: Edit) -> EditResult:
        result = super().edit(edit)
        if self.completion:
            self.completion.update(self.exact_text)
            self.suggestion = self.completion.suggestion
        self._on_typed()
        return result

    def type_text(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def move_line(self, step: int) -> bool:
        """Move the cursor up or down. Return False if there is no line in that direction."""
        if step < 0 and not self.navigator.is_first_wrapped_line(self.cursor_location):
            self.action_cursor_up()
            return True
        if step > 0 and not self.navigator.is_last_wrapped_line(self.cursor_location):
            self.action_cursor_down()
            return True
        return False
