"""A dialog that asks for one line of text."""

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
        """Set up the question. `check` returns what is wrong with an answer, or None.

        An empty answer is accepted only if `if_empty` says what it means.
        """
        hints = [f"enter accept, or {if_empty} if empty" if if_empty else "enter accept"]
        if suggester:
            hints.append("→ complete")
        hints.append("esc cancel")
        super().__init__(title, " · ".join(hints), wide=suggester is not None)
        self._question = Prose(question, classes="question")
        self._input = LineInput(initial, suggester=suggester)
        self._problem = ErrorText()
        self._check = check
        self._if_empty = if_empty

    def contents(self) -> ComposeResult:
        yield from (self._question, self._input, self._problem)

    def on_input_submitted(self) -> None:
        text = self._input.value.strip()
        problem = self._problem_with(text)
        if problem:
            self._problem.show(problem)
        else:
            self.answer(text)

    def _problem_with(self, text: str) -> str | None:
        if not text:
            return None if self._if_empty else "Type something."
        return self._check(text) if self._check else None
