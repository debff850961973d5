"""A preview of changes to many cases, in which some can be skipped."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import ClassVar

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.styled import Span
from evalset._base.text import one_line, pluralize, shorten
from evalset._document.state import CaseKey
from evalset._features.bulk.text_changes import TextChange
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.line_view import CursorView, Line
from evalset_tui.ui.prose import Prose
from evalset_tui.ui.wrap import fit, fit_end, fit_name

_LINES_EACH = 3
_INDENT = "    "


def summary(changes: Sequence[TextChange]) -> str:
    places = pluralize(sum(change.matches for change in changes), "place")
    return f"{places} in {pluralize(len({change.case.key for change in changes}), 'case')}"


class ChangeLines(CursorView):
    def __init__(
        self,
        changes: Sequence[TextChange],
        files: Mapping[CaseKey, str],
        on_toggle: Callable[[], None],
    ) -> None:
        super().__init__()
        self._changes, self._on_toggle = changes, on_toggle
        self._files = files
        self._cursor = 0
        self._skipped: set[int] = set()

    @property
    def chosen(self) -> list[TextChange]:
        return [change for at, change in enumerate(self._changes) if at not in self._skipped]

    def line_count(self) -> int:
        return _LINES_EACH * len(self._changes)

    def line(self, index: int) -> Line:
        at, row = divmod(index, _LINES_EACH)
        change, is_skipped = self._changes[at], at in self._skipped
        spans: tuple[Span, ...]
        if row == 0:
            count = f" · {change.matches}×" if change.matches > 1 else ""
            place = one_line(f" · {change.place}{count}")
            if change.case.key in self._files:
                place += one_line(f" · in {shorten(self._files[change.case.key], 30)}")
            name = fit_name(change.case.label, self.columns - 5 - cell_len(place)).rstrip()
            box = "[ ] " if is_skipped else "[x] "
            spans = ((box, "hotkey"), (name, "strong"), (place, "muted"))
        elif row == 2 and is_skipped:
            spans = ((f"{_INDENT}  stays as it is", "muted"),)
        else:
            sign = (f"{_INDENT}- ", "error") if row == 1 else (f"{_INDENT}+ ", "good")
            spans = (sign, *_excerpt(change, self.columns - len(_INDENT) - 3, is_new=row == 2))
        return self.item_line(spans, at == self._cursor)

    def action_step(self, step: int) -> None:
        self._cursor = max(0, min(self._cursor + step, len(self._changes) - 1))
        self.reveal(range(self._cursor * _LINES_EACH, (self._cursor + 1) * _LINES_EACH))
        self.repaint()

    def action_page(self, direction: int) -> None:
        self.action_step(direction * max(1, self.size.height // _LINES_EACH))

    def clicked(self, line: int, twice: bool) -> None:
        self._cursor = line // _LINES_EACH
        self.toggle(step=0)

    def toggle(self, step: int) -> None:
        self._skipped ^= {self._cursor}
        self._on_toggle()
        self.action_step(step)

    def toggle_all(self) -> None:
        self._skipped = set() if self._skipped else set(range(len(self._changes)))
        self._on_toggle()
        self.repaint()


def _excerpt(change: TextChange, room: int, *, is_new: bool) -> Iterator[Span]:
    """The text from a little before its first match, as far as fits."""
    lead = max(room // 3, room - sum(map(len, change.pieces[1:9])) - len(change.replacement))
    for at, piece in enumerate(change.pieces):
        if at == 0:
            text, style = fit_end(piece[-4 * room :], lead), "plain"
        elif at % 2:
            text, style = (change.replacement, "added") if is_new else (piece, "removed")
        else:
            text, style = piece, "plain"
        text = one_line(text[: 4 * room + 1])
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
        """`files` names the file of each case that is not in the open set."""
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
