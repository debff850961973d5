"""A dialog for choosing one of several options, by its key or by typing to filter."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, TypeVar

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.styled import Paragraph
from evalset._base.text import one_line
from evalset._document.search import fuzzy_order
from evalset._model.messages import Format, other_format
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.dialogs.paragraphs import PagedText, bullet_list
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.line_view import FAR, CursorView, Line
from evalset_tui.ui.wrap import cut_to, fit, fit_end, line_breaks

Value = TypeVar("Value")

_MOST_LINES = 5  # for the label of the selected option


class Option(NamedTuple, Generic[Value]):
    label: str
    value: Value
    key: str = ""  # it chooses the option at once, in a dialog without a filter
    detail: str = ""
    is_path: bool = False  # a path that is too long shows its end
    is_heading: bool = False  # it names the options below it, and cannot be chosen


class _OptionColumns(NamedTuple):
    """The texts before and after an option's label, and the width that they leave for it."""

    key: str
    label_width: int
    detail: str


class OptionLines(CursorView, Generic[Value], can_focus=False):
    """The list of options. The selected label is wrapped, and the others are cut."""

    def __init__(self, on_choice: Callable[[Value], None]) -> None:
        super().__init__()
        self.options: Sequence[Option[Value]] = ()
        self.cursor = 0
        self._on_choice = on_choice

    def line_count(self) -> int:
        return max(len(self.options) + self._extra_lines(), 1)

    def line(self, index: int) -> Line:
        if not self.options:
            return Line(((" Nothing matches.", "muted"),))
        position = self._option_at(index)
        option = self.options[position]
        if option.is_heading:
            return Line(((fit(option.label, self.columns), "heading"),))

        key, label_width, detail = self._columns_of(option)
        label = option.label
        is_selected = position == self.cursor
        wrapped = self._wrapped_label() if is_selected else []
        if wrapped:
            label = wrapped[index - position]
            if index > position:
                key, detail = " " * len(key), ""
        if option.is_path:
            label = fit_end(label, label_width)
        spans = ((key, "hotkey"), (fit(label, label_width), "plain"), (detail, "muted"))
        return self.item_line(spans, is_selected)

    def _columns_of(self, option: Option[Value]) -> _OptionColumns:
        key = f"{option.key:<3}" if self.options[0].key else ""
        room = self.columns - 2 - len(key)
        detail = ""
        if option.detail:
            widest_detail = max(room // 2, room - cell_len(option.label) - 2)
            detail = "  " + cut_to(option.detail, widest_detail)
        return _OptionColumns(key, room - cell_len(detail), detail)

    def _wrapped_label(self) -> list[str]:
        """Return the lines of the selected label, or none if it takes only one line."""
        if self.cursor >= len(self.options) or self.columns <= 0:
            return []
        option = self.options[self.cursor]
        width = self._columns_of(option).label_width
        label = one_line(option.label[: width * (_MOST_LINES + 1)])
        if option.is_path or cell_len(label) <= width:
            return []
        breaks = line_breaks(label, width, width - 2)
        if len(breaks) > _MOST_LINES:  # the last line takes the rest, and is cut when it is drawn
            last_start, _ = breaks[_MOST_LINES - 1]
            breaks[_MOST_LINES - 1 :] = [(last_start, len(label))]
        first, *rest = [label[start:end].rstrip() for start, end in breaks]
        return [first] + ["  " + line for line in rest]

    def _extra_lines(self) -> int:
        return max(len(self._wrapped_label()) - 1, 0)

    def _option_at(self, line: int) -> int:
        if line <= self.cursor:
            return line
        return max(line - self._extra_lines(), self.cursor)

    def reflow(self) -> None:
        self.action_step(0)  # scrolls to the cursor, and moves it off a heading

    def action_step(self, step: int) -> None:
        cursor = max(0, min(self.cursor + step, len(self.options) - 1))
        if self._is_heading(cursor):
            can_go_up = step < 0 and cursor > 0
            cursor += -1 if can_go_up else 1
        self.cursor = cursor
        top = cursor - 1 if self._is_heading(cursor - 1) else cursor
        self.reveal(range(top, cursor + self._extra_lines() + 1))
        self.repaint()

    def _is_heading(self, position: int) -> bool:
        return 0 <= position < len(self.options) and self.options[position].is_heading

    def clicked(self, line: int, twice: bool) -> None:
        # Ignore the second half of a double click that opened this list.
        if not twice and not self._is_heading(self._option_at(line)):
            self.cursor = self._option_at(line)
            self.choose()

    def choose(self) -> None:
        if self.options:
            self._on_choice(self.options[self.cursor].value)


class Choose(Dialog[Value]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,shift+tab", "step(-1)", show=False, priority=True),
        Binding("down,tab", "step(1)", show=False, priority=True),
        Binding("home", f"step({-FAR})", show=False),
        Binding("end", f"step({FAR})", show=False),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
        Binding("enter", "choose", show=False, priority=True),
    ]

    def __init__(
        self,
        title: str,
        options: Sequence[Option[Value]],
        body: Sequence[Paragraph] = (),
        *,
        filter_hint: str = "",
    ) -> None:
        """Set up the choice. With a `filter_hint`, typing filters the options."""
        super().__init__(title, "", wide=bool(filter_hint) or len(body) > 4)
        self._show_paging_key(has_more=False)
        self._options = options
        self._body = PagedText(self._show_paging_key, body) if body else None
        self._list: OptionLines[Value] = OptionLines(self.answer)
        self._list.options = options
        self._filter = None
        if filter_hint:
            self._filter = LineInput(placeholder=filter_hint)
            self.add_class("-filtered")

    def _show_paging_key(self, has_more: bool) -> None:
        paging = "pgdn read more · " if has_more else ""
        self.show_keys(f"enter choose · {paging}esc cancel")

    def contents(self) -> ComposeResult:
        yield from filter(None, (self._body, self._filter, self._list))

    def on_mount(self) -> None:
        self._list.reflow()

    def on_input_changed(self, event: LineInput.Changed) -> None:
        self._list.options = self.matching(event.value)
        self._list.cursor = 0
        self._list.reflow()

    def matching(self, query: str) -> Sequence[Option[Value]]:
        labels = [f"{option.label} {option.detail}" for option in self._options]
        return [self._options[index] for index in fuzzy_order(query, labels)]

    def on_key(self, event: events.Key) -> None:
        if self._filter is not None:
            return
        for option in self._options:
            if option.key and option.key == event.character:
                self.answer(option.value)

    def action_step(self, step: int) -> None:
        self._list.action_step(step)

    def action_page(self, direction: int) -> None:
        if self._body is not None and self._body.max_scroll_y:
            self._body.turn_page(direction)
        else:
            self._list.action_page(direction)

    def action_choose(self) -> None:
        self._list.choose()


_USED_BY = {"legacy": "low-code agents, Studio Web", "v1": "coded agents"}


def confirm_replace(path: Path) -> Choose[bool]:
    options = [Option("Cancel", False, key="c"), Option("Replace it", True, key="r")]
    return Choose("Replace the file?", options, [Paragraph(f"{path} exists.")])


def choose_format(title: str, first: Format, remark_on_first: str = "") -> Choose[Format]:
    second = other_format(first)
    options: list[Option[Format]] = [
        Option(first + remark_on_first, first, key=first[0], detail=_USED_BY[first]),
        Option(second, second, key=second[0], detail=_USED_BY[second]),
    ]
    return Choose(title, options)


def confirm_losses(title: str, losses: Sequence[object], advice_on_rest: str = "") -> Choose[bool]:
    options = [
        Option("Cancel", False, key="c"),
        Option("Accept the losses and continue", True, key="a"),
    ]
    return Choose(title, options, bullet_list(losses, advice_on_rest=advice_on_rest))
