"""Asking for one line of text."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.suggester import Suggester

from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.prose import ErrorText, Prose


class Ask(Dialog[str]):
    def __init__(
        self,
        title: str,
        question: str,
        initial: str = "",
        *,
        check: Callable[[str], str | None] | None = None,
        suggester: Suggester | None = None,
        if_empty: str = "",
    ) -> None:
        """`check` says what is wrong with an answer. An empty one needs a meaning in `if_empty`."""
        accept = f"enter accept, or {if_empty} if empty · " if if_empty else "enter accept · "
        keys = accept + ("→ complete · " if suggester else "") + "esc cancel"
        super().__init__(title, keys, wide=suggester is not None)
        self._question = Prose(question, classes="question")
        self._input = LineInput(initial, suggester=suggester)
        self._problem = ErrorText()
        self._check = check
        self._if_empty = if_empty

    def contents(self) -> ComposeResult:
        yield from (self._question, self._input, self._problem)

    def on_input_submitted(self) -> None:
        text = self._input.value.strip()
        problem = (self._check(text) if self._check else None) if text else "Type something."
        if problem and (text or not self._if_empty):
            self._problem.show(problem)
        else:
            self.answer(text)
