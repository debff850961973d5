"""Shows paragraphs to read, in a dialog of their own or above a question."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import ClassVar

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.styled import Paragraph
from evalset_tui.ui.bar import Bar
from evalset_tui.ui.dialogs.dialog import Answer, Dialog
from evalset_tui.ui.line_view import Line, LineView
from evalset_tui.ui.styles import SIGNS
from evalset_tui.ui.wrap import wrap


def signed_paragraph(text: str, style: str) -> Paragraph:
    """Make a paragraph for a success, a warning or an error, with its sign."""
    return Paragraph(text, style, label=SIGNS[style], label_style=style)


def bullet_list(
    items: Sequence[object], most: int = 500, *, advice_on_rest: str = ""
) -> list[Paragraph]:
    """List things to know before a decision. Items after the first `most` are only counted."""
    paragraphs = [Paragraph(str(item), label="• ", label_style="warning") for item in items[:most]]
    if len(items) > most:
        rest = f"… and {len(items) - most:,} more. {advice_on_rest}"
        paragraphs.append(Paragraph(rest.rstrip(), "muted"))
    return paragraphs


def paragraph_lines(paragraphs: Iterable[Paragraph], width: int) -> Iterator[Line]:
    """Wrap paragraphs into screen lines. Only the first line of each shows its label."""
    for text, style, label, label_style in paragraphs:
        for line in wrap(text, width - cell_len(label)):
            yield Line(((label, label_style), (line, style)))
            label = " " * cell_len(label)


class StoredLines(LineView):
    """A view that keeps all its lines in a list."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[Line] = []

    def line_count(self) -> int:
        return len(self._lines)

    def line(self, index: int) -> Line:
        return self._lines[index]


class Paragraphs(StoredLines):
    """A view that wraps paragraphs to its width."""

    def __init__(self, paragraphs: Sequence[Paragraph] = ()) -> None:
        super().__init__()
        self._paragraphs = paragraphs
        self._lines = [Line()] * len(paragraphs)
        self._wrapped_width = 0

    def show(self, paragraphs: Sequence[Paragraph]) -> None:
        self._paragraphs = paragraphs
        self._wrapped_width = -1  # so that `reflow` wraps them
        self.reflow()
        self.jump(0)

    def reflow(self) -> None:
        if self.columns != self._wrapped_width:
            self._wrapped_width = self.columns
            self._lines = list(paragraph_lines(self._paragraphs, self.columns))
        self.repaint()


class PagedText(Paragraphs):
    """Paragraphs that tell `on_reflow`, after each layout, whether there is more than fits."""

    def __init__(
        self, on_reflow: Callable[[bool], None], paragraphs: Sequence[Paragraph] = ()
    ) -> None:
        super().__init__(paragraphs)
        self._on_reflow = on_reflow

    def reflow(self) -> None:
        super().reflow()
        self.call_later(lambda: self._on_reflow(self.line_count() > self.height))


class Read(Dialog[None]):
    """A dialog that only shows text."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,q,question_mark,f1", "cancel", show=False)
    ]

    def __init__(self, title: str, paragraphs: Sequence[Paragraph]) -> None:
        super().__init__(title, "↑↓ scroll · esc close", wide=True)
        self._text = Paragraphs(paragraphs)
        self._text.can_focus = True

    def contents(self) -> ComposeResult:
        yield self._text


class PagedDialog(Dialog[Answer]):
    """A dialog with a text that the page keys scroll, while the arrow keys move in a list.

    A subclass puts `_text` and `_buttons` among its contents.
    """

    DEFAULT_CSS = "PagedDialog Bar { margin-right: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]

    def __init__(self, title: str) -> None:
        super().__init__(title, "")
        self._text, self._buttons = PagedText(self._show_paging_keys), Bar()

    def _show_paging_keys(self, has_more: bool) -> None:
        self.show_keys("pgup back · pgdn read more" if has_more else "")

    def action_page(self, direction: int) -> None:
        self._text.turn_page(direction)
