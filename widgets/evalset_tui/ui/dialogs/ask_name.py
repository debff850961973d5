"""Asking for a name: one of those listed, or any other that is typed."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset_tui.ui.dialogs.choose import Option, OptionLines
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.prose import Prose
from evalset_tui.ui.text_area import DialogTextArea

_MOST_LINES = 8


class AskName(Dialog[str]):
    DEFAULT_CSS = """
    AskName DialogTextArea, AskName DialogTextArea:focus {
        height: 1; border: none; padding: 0 1; margin-right: 1;
        background: $panel; scrollbar-size: 0 0;
    }
    AskName OptionLines { margin-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", show=False, priority=True),
        Binding("tab", "complete", show=False, priority=True),
        Binding("up", "step(-1)", show=False, priority=True),
        Binding("down", "step(1)", show=False, priority=True),
    ]

    def __init__(self, title: str, question: str, names: Sequence[str], initial: str = "") -> None:
        super().__init__(
            title, "enter accept · " + ("↑↓ choose · " if names else "") + "esc cancel"
        )
        self._question = Prose(question, classes="question")
        self._area = DialogTextArea(self._list_names)
        self._list: OptionLines[str] = OptionLines(self.answer)
        self._list.display = bool(names)
        self._list.styles.height = min(len(names) + 1, _MOST_LINES)  # fixed, or the frame jumps
        self._names, self._initial = names, initial

    def contents(self) -> ComposeResult:
        yield from (self._question, self._area, self._list)

    def on_mount(self) -> None:
        self._area.show(self._initial, self._names, select_all=True)
        self._list_names()

    def _list_names(self) -> None:
        """The selected one is the name shown in grey, or else what is typed."""
        completion, text = self._area.completion, self._area.exact_text
        typed = text.strip().replace("\n", " ")
        names = completion.matches if completion and text != self._initial else self._names
        options = [Option(name, name) for name in names]
        if typed and typed not in names:
            options.append(Option(typed, typed, detail="a new name"))
        wanted = (completion and completion.offer) or typed
        self._list.options = options
        self._list.cursor = next((at for at, each in enumerate(options) if each.value == wanted), 0)
        self._list.action_step(0)

    def action_step(self, step: int) -> None:
        self._area.suggestion = ""
        self._list.action_step(step)

    def action_complete(self) -> None:
        self._area.accept_completion()

    def action_accept(self) -> None:
        self._list.choose()
