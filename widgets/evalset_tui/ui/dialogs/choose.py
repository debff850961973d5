"""Choosing one of several things: by its key, or by typing to filter."""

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
from evalset._model.messages import FORMATS, Format
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.dialogs.paragraphs import PagedText, bullet_list
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.line_view import FAR, CursorView, Line
from evalset_tui.ui.wrap import fit, fit_end, line_breaks

Value = TypeVar("Value")

_MOST_LINES = 5


class Option(NamedTuple, Generic[Value]):
    label: str
    value: Value
    key: str = ""  # chooses it at once, where there is no filter
    detail: str = ""
    is_path: bool = False  # if it is too long, show its end
    is_heading: bool = False  # it names the options below it, and cannot be chosen


class OptionLines(CursorView, Generic[Value], can_focus=False):
    def __init__(self, on_choice: Callable[[Value], None]) -> None:
        super().__init__()
        self.options: Sequence[Option[Value]] = ()
        self.cursor = 0
        self._on_choice = on_choice

    def line_count(self) -> int:
        return len(self.options) + self._extra_lines() or 1

    def line(self, index: int) -> Line:
        if not self.options:
            return Line(((" Nothing matches.", "muted"),))
        at = self._option_at(index)
        label, _, _, _, is_path, is_heading = self.options[at]
        if is_heading:
            return Line(((fit(label, self.columns), "heading"),))
        key, room, detail = self._split_width(self.options[at])
        if at == self.cursor and (lines := self._wrapped_label()):
            label = lines[index - at]
            if index > at:
                key, detail = " " * len(key), ""
        label = fit(fit_end(label, room) if is_path else label, room)
        spans = ((key, "hotkey"), (label, "plain"), (detail, "muted"))
        return self.item_line(spans, at == self.cursor)

    def _split_width(self, option: Option[Value]) -> tuple[str, int, str]:
        """The text before a label, the width for the label, and the text after it."""
        key = f"{option.key:<3}" if self.options[0].key else ""
        room = self.columns - 2 - len(key)
        most = max(room // 2, room - cell_len(option.label) - 2)
        detail = option.detail and "  " + fit(option.detail, min(cell_len(option.detail), most))
        return key, room - cell_len(detail), detail

    def _wrapped_label(self) -> list[str]:
        """The selected label, wrapped, if it needs several lines. Other labels are cut."""
        if self.cursor >= len(self.options) or self.columns <= 0:
            return []
        option = self.options[self.cursor]
        room = self._split_width(option)[1]
        label = one_line(option.label[: room * (_MOST_LINES + 1)])
        if option.is_path or cell_len(label) <= room:
            return []
        spans = line_breaks(label, room, room - 2)
        if len(spans) > _MOST_LINES:  # the last one takes the rest, and is cut when drawn
            spans[_MOST_LINES - 1 :] = [(spans[_MOST_LINES - 1][0], len(label))]
        return [("  " if start else "") + label[start:end].rstrip() for start, end in spans]

    def _extra_lines(self) -> int:
        return max(len(self._wrapped_label()) - 1, 0)

    def _option_at(self, line: int) -> int:
        return line if line <= self.cursor else max(line - self._extra_lines(), self.cursor)

    def reflow(self) -> None:
        self.action_step(0)

    def action_step(self, step: int) -> None:
        at = max(0, min(self.cursor + step, len(self.options) - 1))
        if self._is_heading(at):
            at += -1 if step < 0 and at > 0 else 1
        self.cursor = at
        top = at - 1 if self._is_heading(at - 1) else at
        self.reveal(range(top, at + self._extra_lines() + 1))
        self.repaint()

    def _is_heading(self, at: int) -> bool:
        return 0 <= at < len(self.options) and self.options[at].is_heading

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
        """With a `filter_hint`, typing filters the options."""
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
        self.show_keys(f"enter choose · {'pgdn read more · ' if has_more else ''}esc cancel")

    def contents(self) -> ComposeResult:
        yield from filter(None, (self._body, self._filter, self._list))

    def on_mount(self) -> None:
        self._list.action_step(0)

    def on_input_changed(self, event: LineInput.Changed) -> None:
        self._list.options = self.matching(event.value)
        self._list.cursor = 0
        self._list.action_step(0)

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
    options = [Option("Cancel", False, "c"), Option("Replace it", True, "r")]
    return Choose("Replace the file?", options, [Paragraph(f"{path} exists.")])


def choose_format(title: str, first: Format, remark_on_first: str = "") -> Choose[Format]:
    options = [
        Option(each + remark_on_first if each == first else each, each, each[0], _USED_BY[each])
        for each in sorted(FORMATS, key=lambda each: each != first)
    ]
    return Choose(title, options)


def confirm_losses(title: str, losses: Sequence[object], advice_on_rest: str = "") -> Choose[bool]:
    options = [Option("Cancel", False, "c"), Option("Accept the losses and continue", True, "a")]
    return Choose(title, options, bullet_list(losses, advice_on_rest=advice_on_rest))
