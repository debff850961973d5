"""Corrects one part of a reply: a message's text, or a tool call's arguments."""

from typing import NamedTuple

from evalset._document.compose import parse_arguments
from evalset._model.call_text import arguments_text, call_text_with_symbol
from evalset._model.equivalence import equal
from evalset._model.messages import Call, ChatMessage
from evalset_tui.ui.dialogs.choose import Option


class Correction(NamedTuple):
    message: ChatMessage
    position: int  # the index of the message in the reply
    call_index: int | None = None  # which tool call to correct, or None for the message's text

    @property
    def text(self) -> str:
        if self.call_index is None:
            return self.message.text
        return arguments_text(self.message.calls[self.call_index])

    @property
    def title(self) -> str:
        if self.call_index is None:
            return "What the agent should say"
        return f"Arguments of {self.message.calls[self.call_index].name} (empty removes the call)"

    def apply(self, text: str) -> ChatMessage:
        """Return the corrected message. A call with new arguments loses its old result."""
        if text == self.text:
            return self.message
        if self.call_index is None:
            return self.message._replace(texts=(text,))
        calls = list(self.message.calls)
        if not text.strip():
            del calls[self.call_index]
        else:
            arguments = parse_arguments(text.strip())
            if not equal(arguments, calls[self.call_index].arguments):
                calls[self.call_index] = Call(calls[self.call_index].name, arguments)
        return self.message._replace(calls=tuple(calls))


def correction_options(reply: list[ChatMessage]) -> list[Option[Correction]]:
    """List the parts of a reply. The last message is first, as it is most often wrong."""
    options = []
    for position, message in reversed(list(enumerate(reply))):
        if message.text or position == len(reply) - 1:
            options.append(Option(message.text or "(no text)", Correction(message, position)))
        for number, call in enumerate(message.calls):
            part = Correction(message, position, number)
            options.append(Option(call_text_with_symbol(call), part))
    return options
