"""Asking what a tool call returned."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, pluralize, shorten, visible
from evalset._document.compose import parse_value
from evalset._document.state import CaseKey
from evalset._json.style import INLINE
from evalset._json.write import write
from evalset._model.messages import Call, Message, Result
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.prose import ErrorText, Prose

_WHY = "This call needs a result before the chat can continue."


class _ResultInput(Input):
    def on_paste(self, event: events.Paste) -> None:
        """An Input would keep only the first line. As JSON, any value fits on one."""
        if event.text.isprintable():
            return
        event.prevent_default()
        event.stop()
        start, end = sorted(self.selection)
        pasted = event.text.replace("\r\n", "\n").replace("\r", "\n")
        text = self.value[:start] + pasted + self.value[end:]
        try:
            value = parse_value(text)
        except EvalSetError:
            value = text
        self.value = write(value, INLINE)
        self.cursor_position = len(self.value)


class AskResult(Dialog[Result]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+r", "toggle_error", show=False)]

    def __init__(self, call: Call, position: str, cancel: str, earlier: Result | None) -> None:
        """`position` is such as " (1 of 2)", and `cancel` says what escape does."""
        keys = f"enter accept · ^r error or success · esc {cancel}"
        super().__init__(f"Result of {call.name or 'the tool call'}{position}", keys)
        self._call = one_line(shorten(f"⚙ {call.name}  {write(call.arguments, INLINE)}", 180))
        self._is_error = bool(earlier and earlier.is_error)
        self._question = Prose(self._asking(), classes="question")
        offered = visible(write(earlier.value, INLINE)) if earlier else ""
        self._input = _ResultInput(offered, placeholder="text or JSON", compact=True)
        self._earlier, self._offered = earlier, offered
        self._input.cursor_blink = False
        self._problem = ErrorText()

    def contents(self) -> ComposeResult:
        yield from (self._question, self._input, self._problem)

    def _asking(self) -> str:
        question = "✗ It failed. With what error?" if self._is_error else "→ What did it return?"
        return f"{_WHY}\n\n{self._call}\n{question}"

    def action_toggle_error(self) -> None:
        self._is_error = not self._is_error
        self._question.update(self._asking())

    def on_input_submitted(self) -> None:
        try:
            text, earlier = self._input.value, self._earlier
            value = earlier.value if earlier and text == self._offered else parse_value(text)
            self.answer(Result(value, self._is_error or None))
        except EvalSetError as error:
            self._problem.show(error.message)


async def ask_results(
    session: Session, response: Sequence[Message], cancel: str = "cancel"
) -> list[Message] | None:
    """The response with a result for every call, or None if the user gives up."""
    from evalset._document.branches import unanswered_calls, with_results

    calls = unanswered_calls(response)
    results: list[Result] = []
    typed = session.service(_typed_results)
    for number, call in enumerate(calls, 1):
        position = f" ({number} of {len(calls)})" if len(calls) > 1 else ""
        key = session.document.selection.case, number, call.name
        dialog = AskResult(call, position, cancel, typed.get(key))
        if (result := await session.ask(dialog)) is None:
            tell_results_left_out(session, len(results))
            return None
        typed[key] = result
        results.append(result)
    return with_results(response, results)


def tell_results_left_out(session: Session, count: int) -> None:
    if count:
        key = session.key("continue_case", "outline")
        session.say(
            f"{pluralize(count, 'tool result')} left out: only the history holds results."
            f" Continue with {key} to be offered what you typed.",
            "warning",
        )


def _typed_results(session: Session) -> dict[tuple[CaseKey | None, int, str], Result]:
    """Results as last typed, by case and call, so that none has to be typed twice."""
    return {}
