"""The dialog that asks what a tool call returned."""

from typing import ClassVar, cast

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, shorten
from evalset._document.compose import parse_value
from evalset._json.style import INLINE
from evalset._json.write import write
from evalset._model.call_text import call_text_with_symbol
from evalset._model.messages import Call, Result
from evalset_tui.editing.result_answer import NextStep, ResultAnswer
from evalset_tui.shell.session import SessionApp
from evalset_tui.ui.controls import Checkbox, TextButton
from evalset_tui.ui.dialogs.dialog import CANCEL_KEY, Dialog
from evalset_tui.ui.key_names import key_name, short_key
from evalset_tui.ui.prose import ErrorText, Prose
from evalset_tui.ui.text_area import DialogTextArea, problem_text

_OPTIONAL = "You can leave it empty. It is saved only if the chat goes on after this answer."


class AskResult(Dialog[ResultAnswer]):
    """Asks for a tool's result. As in a field, escape keeps what was typed."""

    DEFAULT_CSS = """
    AskResult DialogTextArea, AskResult DialogTextArea:focus {
        height: auto; max-height: 35vh; border: none; padding: 0 1; margin: 0 1 1 0;
        background: $panel; scrollbar-size: 0 0;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "enter", show=False, priority=True),
        Binding("ctrl+j,shift+enter", "break_line", show=False, priority=True),
        Binding("up", "line(-1)", show=False, priority=True),
        Binding("down", "line(1)", show=False, priority=True),
    ]

    def __init__(
        self,
        call: Call,
        position: str = "",
        earlier: Result | None = None,
        *,
        is_optional: bool = False,
        offers_another: bool = False,
        has_error_flag: bool = True,
    ) -> None:
        """Set up the question about one call.

        `position` is a text such as " (1 of 2)". `offers_another` adds a button for one more call.
        """
        super().__init__(f"Result of {call.name or 'the tool call'}{position}", "")
        call_line = one_line(shorten(call_text_with_symbol(call), 180))
        note = _OPTIONAL if is_optional else ""
        self._question = Prose(f"{call_line}\nWhat did it return? {note}", classes="question")
        self._earlier = earlier
        self._earlier_text = write(earlier.value, INLINE) if earlier else ""
        self._area = DialogTextArea(self._on_typed)
        self._area.placeholder = " text or JSON"
        was_error = bool(earlier and earlier.is_error)
        self._error_box = Checkbox("The tool failed: this is an error", was_error)
        self._error_box.display = has_error_flag
        self._another_button = TextButton("+ Add another call to this message", self._add_another)
        self._another_button.display = offers_another
        self._problem = ErrorText()
        self._was_warned = False

    @property
    def has_unsaved_input(self) -> bool:
        return bool(self._area.exact_text) or self._error_box.value

    def contents(self) -> ComposeResult:
        yield from (
            self._question,
            self._area,
            self._error_box,
            self._another_button,
            self._problem,
        )

    def on_mount(self) -> None:
        self._area.show(self._earlier_text, select_all=True)
        self.on_descendant_focus()

    def on_descendant_focus(self) -> None:
        hints = ["enter done", "space switch" if self._error_box.has_focus else "tab next"]
        if call_keys := self._keys("call_tool"):
            hints.append(f"{short_key(call_keys[0])} another call")
        self.show_keys(" · ".join([*hints, f"{CANCEL_KEY} leave"]))

    def on_key(self, event: events.Key) -> None:
        if key_name(event.key) in self._keys("call_tool"):
            self._add_another()
        elif key_name(event.key) in self._keys("save"):
            self._finish(NextStep.SAVE)
        elif event.character and event.is_printable and event.key != "space":
            # People switch the error on first, and then type it.
            self.set_focus(self._area)
            self._area.type_text(event.character)

    def _keys(self, action_id: str) -> list[str]:
        """Return an action's keys. They work only for a call that is being added to the case."""
        if not self._another_button.display:
            return []
        return cast(SessionApp, self.app).keymap.keys(action_id, "field")

    def _on_typed(self) -> None:
        self._was_warned = False
        self._problem.display = False

    def _result(self) -> Result | None:
        text = self._area.exact_text
        is_error = self._error_box.value or None  # with None, no flag is written
        if self._earlier and text == self._earlier_text:
            return Result(self._earlier.value, is_error)
        if not text and not is_error:
            return None
        return Result(parse_value(text), is_error)

    def _finish(self, next_step: NextStep) -> None:
        try:
            self.answer(ResultAnswer(self._result(), next_step))
        except EvalSetError as error:
            self._problem.show(problem_text(error))

    def _add_another(self) -> None:
        self._finish(NextStep.ANOTHER_CALL)

    def action_enter(self) -> None:
        self._finish(NextStep.ANOTHER_CALL if self._another_button.has_focus else NextStep.GO_ON)

    def action_cancel(self) -> None:
        if self._was_warned:
            self.answer(ResultAnswer(self._earlier, NextStep.LEAVE))
            return
        try:
            self.answer(ResultAnswer(self._result(), NextStep.LEAVE))
        except EvalSetError as error:
            self._was_warned = True
            self._problem.show(f"{problem_text(error)}\nPress {CANCEL_KEY} again to discard it.")

    def action_break_line(self) -> None:
        self._area.type_text("\n")

    def action_line(self, step: int) -> None:
        if self._area.has_focus and self._area.move_line(step):
            return
        if step > 0:
            self.focus_next()
        else:
            self.focus_previous()
