"""A dialog that asks for a name. The user chooses a listed name or types another."""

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
        keys = "enter accept · ↑↓ choose · esc cancel" if names else "enter accept · esc cancel"
        super().__init__(title, keys)
        self._question = Prose(question, classes="question")
        self._area = DialogTextArea(self._list_names)
        self._list: OptionLines[str] = OptionLines(self.answer)
        self._list.display = bool(names)
        # The height is fixed, so that the frame does not jump while the user types.
        self._list.styles.height = min(len(names) + 1, _MOST_LINES)
        self._names, self._initial = names, initial

    def contents(self) -> ComposeResult:
        yield from (self._question, self._area, self._list)

    def on_mount(self) -> None:
        self._area.show(self._initial, self._names, select_all=True)
        self._list_names()

    def _list_names(self) -> None:
        """List the matching names. Select the one offered in grey, or else what is typed."""
        completion, text = self._area.completion, self._area.exact_text
        typed = text.strip().replace("\n", " ")
        names = self._names
        if completion and text != self._initial:
            names = completion.matches
        options = [Option(name, name) for name in names]
        if typed and typed not in names:
            options.append(Option(typed, typed, detail="a new name"))

        selected = completion.offer if completion and completion.offer else typed
        values = [option.value for option in options]
        self._list.options = options
        self._list.cursor = values.index(selected) if selected in values else 0
        self._list.reflow()

    def action_step(self, step: int) -> None:
        self._area.suggestion = ""
        self._list.action_step(step)

    def action_complete(self) -> None:
        self._area.accept_completion()

    def action_accept(self) -> None:
        self._list.choose()
