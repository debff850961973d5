"""The dialogs of replacing: the question, and a preview in which changes can be skipped."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from evalset._base.styled import Span
from evalset._base.text import one_line, pluralize, shorten
from evalset._document.state import CaseKey
from evalset._features.bulk.replace import Query
from evalset._features.bulk.text_changes import TextChange
from evalset_tui.ui.controls import Checkbox
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.line_view import CursorView, Line
from evalset_tui.ui.prose import ErrorText, Prose
from evalset_tui.ui.wrap import fit, fit_end, fit_name

_LINES_PER_CHANGE = 3  # a change has a title, its old text and its new text
_INDENT = "    "
_MOST_CHARACTERS_PER_CELL = 4  # a letter and its combining marks share one cell
_PIECES_MEASURED = 8  # enough to estimate how much text follows the first match


class ReplaceRequest(NamedTuple):
    query: Query
    in_project: bool = False  # also in the project's other sets


class AskReplace(Dialog[ReplaceRequest]):
    DEFAULT_CSS = """
    AskReplace .spaced { margin-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", show=False, priority=True),
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
    ]

    def __init__(self, request: ReplaceRequest, problem: str = "") -> None:
        super().__init__(
            "Replace in all cases", "enter continue · tab next · space toggle · esc cancel"
        )
        query = request.query
        self._find = LineInput(query.find)
        self._replacement = LineInput(query.replacement, placeholder="nothing")
        self._match_case = Checkbox("Match case", query.match_case)
        self._whole_words = Checkbox("Whole words only", query.whole_words)
        self._in_project = Checkbox("In every set of the project", request.in_project)
        self._match_case.add_class("spaced")
        self._problem = ErrorText(problem)

    def contents(self) -> ComposeResult:
        yield Static("Find")
        yield self._find
        yield Static("Replace with", classes="spaced")
        yield self._replacement
        yield self._match_case
        yield self._whole_words
        yield self._in_project
        yield self._problem

    def action_accept(self) -> None:
        if not self._find.value:
            self._problem.show("Type the text to find.")
            self.set_focus(self._find)
        elif self.focused is self._find:
            self.set_focus(self._replacement)
        else:
            query = Query(
                find=self._find.value,
                replacement=self._replacement.value,
                match_case=self._match_case.value,
                whole_words=self._whole_words.value,
            )
            self.answer(ReplaceRequest(query, self._in_project.value))


def summary(changes: Sequence[TextChange]) -> str:
    places = pluralize(sum(change.match_count for change in changes), "place")
    case_keys = {change.case.key for change in changes}
    return f"{places} in {pluralize(len(case_keys), 'case')}"


class ChangeLines(CursorView):
    def __init__(
        self,
        changes: Sequence[TextChange],
        files: Mapping[CaseKey, str],
        on_toggle: Callable[[], None],
    ) -> None:
        super().__init__()
        self._changes = changes
        self._on_toggle = on_toggle
        self._files = files
        self._cursor = 0
        self._skipped: set[int] = set()

    @property
    def chosen(self) -> list[TextChange]:
        return [change for index, change in enumerate(self._changes) if index not in self._skipped]

    def line_count(self) -> int:
        return _LINES_PER_CHANGE * len(self._changes)

    def line(self, index: int) -> Line:
        change_index, row = divmod(index, _LINES_PER_CHANGE)
        change = self._changes[change_index]
        is_skipped = change_index in self._skipped
        room = self.columns - len(_INDENT) - 3  # the gutter, the sign and a space
        spans: tuple[Span, ...]
        if row == 0:
            spans = self._title(change, is_skipped)
        elif row == 1:
            spans = ((f"{_INDENT}- ", "error"), *_excerpt(change, room, is_new=False))
        elif is_skipped:
            spans = ((f"{_INDENT}  stays as it is", "muted"),)
        else:
            spans = ((f"{_INDENT}+ ", "good"), *_excerpt(change, room, is_new=True))
        return self.item_line(spans, change_index == self._cursor)

    def _title(self, change: TextChange, is_skipped: bool) -> tuple[Span, ...]:
        place = f" · {change.place}"
        if change.match_count > 1:
            place += f" · {change.match_count}×"
        if change.case.key in self._files:
            place += f" · in {shorten(self._files[change.case.key], 30)}"
        place = one_line(place)
        name = fit_name(change.case.label, self.columns - 5 - cell_len(place)).rstrip()
        box = "[ ] " if is_skipped else "[x] "
        return (box, "hotkey"), (name, "strong"), (place, "muted")

    def action_step(self, step: int) -> None:
        self._cursor = max(0, min(self._cursor + step, len(self._changes) - 1))
        self.reveal(range(self._cursor * _LINES_PER_CHANGE, (self._cursor + 1) * _LINES_PER_CHANGE))
        self.repaint()

    def action_page(self, direction: int) -> None:
        self.action_step(direction * max(1, self.size.height // _LINES_PER_CHANGE))

    def clicked(self, line: int, twice: bool) -> None:
        self._cursor = line // _LINES_PER_CHANGE
        self.toggle(step=0)

    def toggle(self, step: int) -> None:
        """Skip or include the change under the cursor. Then move the cursor by `step`."""
        self._skipped ^= {self._cursor}
        self._on_toggle()
        self.action_step(step)

    def toggle_all(self) -> None:
        if self._skipped:
            self._skipped = set()
        else:
            self._skipped = set(range(len(self._changes)))
        self._on_toggle()
        self.repaint()


def _excerpt(change: TextChange, room: int, *, is_new: bool) -> Iterator[Span]:
    """Yield the old or new text, from a little before its first match, as far as it fits.

    The change's pieces alternate between unchanged text and matches. A long piece is cut before
    it is measured, to save time.
    """
    following = change.pieces[1 : 1 + _PIECES_MEASURED]
    rest_length = sum(len(piece) for piece in following) + len(change.replacement)
    room_before_match = max(room // 3, room - rest_length)
    for index, piece in enumerate(change.pieces):
        is_match = index % 2 == 1
        most_characters = _MOST_CHARACTERS_PER_CELL * room
        if index == 0:
            text, style = fit_end(piece[-most_characters:], room_before_match), "plain"
        elif is_match and is_new:
            text, style = change.replacement, "added"
        elif is_match:
            text, style = piece, "removed"
        else:
            text, style = piece, "plain"
        text = one_line(text[: most_characters + 1])
        if cell_len(text) > room:
            yield fit(text, room), style
            return
        yield text, style
        room -= cell_len(text)


class PreviewChanges(Dialog[list[TextChange]]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", show=False),
        Binding("space", "toggle_one", show=False),
        Binding("asterisk", "toggle_all", show=False),
    ]

    def __init__(
        self, title: str, changes: Sequence[TextChange], note: str, files: Mapping[CaseKey, str]
    ) -> None:
        """Set up the preview. `files` names the file of each case that is not in the open set."""
        super().__init__(title, "enter change · space skip · * all · esc cancel", wide=True)
        self._note = note
        self._summary = Prose(classes="question")
        self._lines = ChangeLines(changes, files, self._show_summary)
        self._show_summary()

    def contents(self) -> ComposeResult:
        yield from (self._summary, self._lines)

    def on_mount(self) -> None:
        self._lines.repaint()

    def _show_summary(self) -> None:
        self._summary.update(f"{summary(self._lines.chosen)} will change. {self._note}")

    def action_toggle_one(self) -> None:
        self._lines.toggle(step=1)

    def action_toggle_all(self) -> None:
        self._lines.toggle_all()

    def action_accept(self) -> None:
        self.answer(self._lines.chosen)
