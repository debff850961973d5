"""Asking what a tool call returned."""

from collections.abc import Sequence
from typing import ClassVar, TypeAlias

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, pluralize, shorten, visible
from evalset._document.branches import unanswered_calls, with_results
from evalset._document.compose import parse_value
from evalset._document.state import CaseKey
from evalset._json.style import INLINE
from evalset._json.write import write
from evalset._model.messages import Call, Message, Result
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.prose import ErrorText, Prose
from evalset_tui.ui.text_area import plain_newlines

_NEEDED = "This call needs a result before the chat can continue."
_OPTIONAL = "The result is needed only if the chat continues after this answer."
_ResultKey: TypeAlias = tuple[CaseKey | None, int, str]  # the case, and the call's number and name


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
        self._question = Prose(self._asking(), classes="question")
        offered = visible(write(earlier.value, INLINE)) if earlier else ""
        self._input = _ResultInput(offered, placeholder="text or JSON")
        self._earlier, self._offered = earlier, offered
        self._problem = ErrorText()

    def contents(self) -> ComposeResult:
        yield from (self._question, self._input, self._problem)

    def _asking(self) -> str:
        question = "✗ It failed. With what error?" if self._is_error else "→ What did it return?"
        return f"{_OPTIONAL if self._can_skip else _NEEDED}\n\n{self._call}\n{question}"

    def action_toggle_error(self) -> None:
        self._is_error = not self._is_error
        self._question.update(self._asking())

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


async def ask_results(session: Session, response: Sequence[Message]) -> list[Message] | None:
    """The response with a result for every call, or None if the user gives up."""
    calls, typed = _calls(session, response), session.service(_typed_results)
    for number, (key, call) in enumerate(calls.items(), 1):
        position = f" ({number} of {len(calls)})" if len(calls) > 1 else ""
        if (result := await session.ask(AskResult(call, position, typed.get(key)))) is None:
            return None
        typed[key] = result
    return with_results(response, [typed[key] for key in calls])


async def ask_newest_result(session: Session) -> None:
    """For the call that was just composed. An expected call has no result, so it is kept aside."""
    key, call = _expected_calls(session).popitem()
    session.service(_typed_results).pop(key, None)
    await _ask_optional(session, key, call)


async def ask_missing_results(session: Session) -> None:
    typed = session.service(_typed_results)
    for key, call in _expected_calls(session).items():
        if key not in typed and not await _ask_optional(session, key, call):
            return


async def _ask_optional(session: Session, key: _ResultKey, call: Call) -> bool:
    """False if the user skips it."""
    if (result := await session.ask(AskResult(call, "", None, can_skip=True))) is not None:
        session.service(_typed_results)[key] = result
    return result is not None


def with_typed_results(session: Session) -> tuple[list[Message], list[Call]]:
    """The expected response as history, and the calls that got an empty result for lack of one."""
    calls, typed = _expected_calls(session), session.service(_typed_results)
    results = [typed.get(key, Result("")) for key in calls]
    missing = [call for key, call in calls.items() if key not in typed]
    return with_results(_expected(session), results), missing


def typed_results(session: Session) -> list[Result | None]:
    """What was typed for each call of the expected response."""
    return list(map(session.service(_typed_results).get, _expected_calls(session)))


def tell_results_left_out(session: Session) -> None:
    if count := len(list(filter(None, typed_results(session)))):
        key = session.key("continue_case", "outline")
        session.say(
            f"{pluralize(count, 'tool result')} left out: an expected response cannot hold results."
            f" Continue the case with {key} to use what you typed."
        )


def _expected(session: Session) -> list[Message]:
    return [turn.message for turn in session.view.expected] if session.view else []


def _expected_calls(session: Session) -> dict[_ResultKey, Call]:
    return _calls(session, _expected(session))


def _calls(session: Session, response: Sequence[Message]) -> dict[_ResultKey, Call]:
    case = session.document.selection.case
    return {(case, at, call.name): call for at, call in enumerate(unanswered_calls(response))}


def _typed_results(session: Session) -> dict[_ResultKey, Result]:
    """Results as last typed, so that none has to be typed twice."""
    return {}
