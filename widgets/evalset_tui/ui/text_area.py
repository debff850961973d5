"""What the editor's field and the dialogs' text areas have in common."""

from collections.abc import Callable, Sequence

from textual.widgets.text_area import Edit, EditResult, Location

from evalset._base.errors import EvalSetError
from evalset._base.text import visible
from evalset_tui.ui.completion import Completion
from evalset_tui.ui.textual_private.text_area import BaseTextArea

_LONGEST_WRAPPED_LINE = 5000  # wrapping a longer one takes too long for each key


class ExactTextArea(BaseTextArea):
    """Shows a safe placeholder for each character that TextArea would change or the terminal obey.

    The exact text is kept separately, with the same offsets, and edited together with it.
    """

    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False
        self.exact_text = ""
        self.completion: Completion | None = None

    @property
    def selected_text(self) -> str:
        start, end = sorted(map(self.exact_offset, self.selection))
        return self.exact_text[start:end]

    def load_exact_text(self, text: str) -> None:
        self.exact_text = text
        self.load_text("")  # or a change of `soft_wrap` would wrap the old text
        self.soft_wrap = max(map(len, text.split("\n"))) <= _LONGEST_WRAPPED_LINE
        self.load_text(visible(text))

    def edit(self, edit: Edit) -> EditResult:
        typed = plain_newlines(edit.text)
        start, end = self.exact_offset(edit.top), self.exact_offset(edit.bottom)
        if self.exact_text[start - 1 : start + 1] == "\r\n":  # do not split a line end
            top = (edit.top[0], edit.top[1] - 1)
            edit.from_location, edit.to_location = top, top if start == end else edit.bottom
            start, end = start - 1, end - (start == end)
        removed = self.exact_text[start:end]
        self.exact_text = self.exact_text[:start] + typed + self.exact_text[end:]
        edit.text = visible(typed)
        if len(typed) > _LONGEST_WRAPPED_LINE:
            self.soft_wrap &= max(map(len, typed.split("\n"))) <= _LONGEST_WRAPPED_LINE
        result = super().edit(edit)
        self.history.clear()  # its undo would not update `exact_text`
        return EditResult(result.end_location, removed)  # which is what a cut copies

    def exact_offset(self, location: Location) -> int:
        row, column = location
        return sum(map(len, self.document.lines[:row])) + row + column

    def accept_completion(self) -> bool:
        return self.replace_all(self.completion.offer if self.completion else None)

    def replace_all(self, text: str | None) -> bool:
        if text is None or self.read_only:
            return False
        self.replace(text, (0, 0), self.document.end)
        self.move_cursor(self.document.end)
        return True

    def action_cursor_right(self, select: bool = False) -> None:
        at_end = self.cursor_at_end_of_text and not select
        if not (at_end and self.accept_completion()):
            self.suggestion = ""
            super().action_cursor_right(select)


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def problem_text(error: EvalSetError) -> str:
    """What is wrong with typed text, and where in it."""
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
        self.completion = Completion(names, text) if names else None

    def edit(self, edit: Edit) -> EditResult:
        result = super().edit(edit)
        if self.completion:
            self.completion.update(self.exact_text)
            self.suggestion = self.completion.suggestion
        self._on_typed()
        return result
