"""The frame that every dialog has."""

from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.screen import ModalScreen
from textual.style import Style

from evalset._base.text import one_line, shorten
from evalset_tui.ui.key_names import key_event

Answer = TypeVar("Answer")
CANCEL_KEY = "esc"  # the same in every dialog; it cannot be remapped


class Dialog(ModalScreen[Answer | None]):
    """A modal dialog. Its answer is None after escape or a click outside it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", show=False)]

    def __init__(self, title: str, keys: str, *, wide: bool = False) -> None:
        super().__init__(classes="dialog")
        self._frame = Container(classes="frame -wide" if wide else "frame")
        self._frame.border_title = Content(one_line(shorten(title, 70)))
        self.show_keys(keys)

    def show_keys(self, keys: str) -> None:
        """Show hints such as "enter choose · esc cancel". A click on one presses its key."""
        hints = [_clickable_hint(hint) for hint in keys.split(" · ")]
        self._frame.border_subtitle = Content(" · ").join(hints)

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from self.contents()

    def contents(self) -> ComposeResult:
        raise NotImplementedError

    def answer(self, answer: Answer | None) -> None:
        if self.is_active:  # a double click must not dismiss the screen below as well
            self.dismiss(answer)

    def action_cancel(self) -> None:
        self.answer(None)

    def on_click(self, event: events.Click) -> None:
        if event.chain > 1:  # it may be the double click that opened this dialog
            return
        if not self._frame.region.contains_point(event.screen_offset):
            self.action_cancel()
        elif key := self.get_style_at(*event.screen_offset).meta.get("key"):
            # The app runs the bindings. It must be the sender, as a message stops at its sender.
            self.app.post_message(key_event(key).set_sender(self.app))


def _clickable_hint(hint: str) -> Content:
    key, space, label = hint.partition(" ")
    text = Content.assemble((key, "bold $text-accent"), space + label)
    if key == "…":  # it stands for more keys, and cannot be pressed
        return text
    return text.stylize(Style.from_meta({"key": key}))
