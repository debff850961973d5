"""The dialog that asks what a tool call returned."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, shorten, visible
from evalset._document.compose import parse_value
from evalset._json.style import INLINE
from evalset._json.write import write
from evalset._model.messages import Call, Result
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.prose import ErrorText, Prose
from evalset_tui.ui.text_area import plain_newlines

_NEEDED = "This call needs a result before the chat can continue."

_OPTIONAL = "The result is needed only if the chat continues after this answer."


class _ResultInput(LineInput):
    def on_paste(self, event: events.Paste) -> None:
        """Keep pasted line breaks: as JSON, any value fits on one line."""
        if event.text.isprintable():
            return
        event.prevent_default()
        event.stop()
        start, end = sorted(self.selection)
        text = self.value[:start] + plain_newlines(event.text) + self.value[end:]
        try:
            value = parse_value(text)
        except EvalSetError:
            value = text
        self.value = write(value, INLINE)
        self.cursor_position = len(self.value)


class AskResult(Dialog[Result]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+r", "toggle_error", show=False)]

    def __init__(
        self, call: Call, position: str, earlier: Result | None, *, can_skip: bool = False
    ) -> None:
        """`position` is such as " (1 of 2)"."""
        keys = f"enter accept · ^r error or success · esc {'skip' if can_skip else 'cancel'}"
        super().__init__(f"Result of {call.name or 'the tool call'}{position}", keys)
        self._call = one_line(shorten(f"⚙ {call.name}  {write(call.arguments, INLINE)}", 180))
        self._can_skip = can_skip
        self._is_error = bool(earlier and earlier.is_error)
        self._question = Prose(self._question_text(), classes="question")
        offered = visible(write(earlier.value, INLINE)) if earlier else ""
        self._input = _ResultInput(offered, placeholder="text or JSON")
        self._earlier, self._offered = earlier, offered
        self._problem = ErrorText()

    def contents(self) -> ComposeResult:
        yield from (self._question, self._input, self._problem)

    def _question_text(self) -> str:
        question = "✗ It failed. With what error?" if self._is_error else "→ What did it return?"
        return f"{_OPTIONAL if self._can_skip else _NEEDED}\n\n{self._call}\n{question}"

    def action_toggle_error(self) -> None:
        self._is_error = not self._is_error
        self._question.update(self._question_text())

    def on_input_submitted(self) -> None:
        if self._can_skip and not (self._input.value or self._is_error):
            self.answer(None)
            return
        try:
            text, earlier = self._input.value, self._earlier
            value = earlier.value if earlier and text == self._offered else parse_value(text)
            self.answer(Result(value, self._is_error or None))
        except EvalSetError as error:
            self._problem.show(error.message)
