"""A chat with the agent. The user reviews its exchanges in order."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from evalset._base.errors import EvalSetError
from evalset._document.state import CaseKey
from evalset._features.runs.answer import Answer, expected_answer
from evalset._json.values import JsonObject
from evalset._model.messages import USER, ChatMessage


@dataclass(eq=False)
class LiveExchange:
    prompt: str
    model: str = ""  # the model that wrote the prompt
    answer: Answer | None = None  # what its case will expect; None until the agent replies
    reply: list[ChatMessage] = field(default_factory=list)  # `answer`, with its tool results
    error: str = ""  # why there is no reply
    is_corrected: bool = False
    is_reviewed: bool = False
    case: CaseKey | None = None  # the case that was recorded from it, if any

    @property
    def messages(self) -> list[ChatMessage]:
        return [ChatMessage(USER, (self.prompt,)), *filter(has_content, self.reply)]

    def forget_reply(self) -> None:
        self.answer = None
        self.reply = []
        self.error = ""
        self.is_corrected = False


def has_content(message: ChatMessage) -> bool:
    return bool(message.text.strip() or message.calls)


@dataclass
class LiveChat:
    inputs: JsonObject = field(default_factory=dict)  # sent with every prompt
    exchanges: list[LiveExchange] = field(default_factory=list)
    has_history: bool = True  # If false, each prompt is sent and recorded alone.

    @property
    def unreviewed(self) -> list[LiveExchange]:
        return [exchange for exchange in self.exchanges if not exchange.is_reviewed]

    @property
    def current(self) -> LiveExchange | None:
        """The exchange to review next."""
        unreviewed = self.unreviewed
        return unreviewed[0] if unreviewed else None

    def before(self, exchange: LiveExchange) -> list[LiveExchange]:
        return self.exchanges[: self.exchanges.index(exchange)]

    def sent_before(self, exchange: LiveExchange) -> list[LiveExchange]:
        """Return the exchanges that are the history of this one."""
        return self.before(exchange) if self.has_history else []

    def history(self, exchange: LiveExchange) -> Iterator[ChatMessage]:
        for earlier in self.sent_before(exchange):
            yield from earlier.messages

    def forget_replies(self, exchange: LiveExchange) -> None:
        """Forget this reply, and the later ones if it was part of their history."""
        if self.has_history:
            position = self.exchanges.index(exchange)
            for later in self.exchanges[position + 1 :]:
                later.forget_reply()
        exchange.forget_reply()

    def correct(self, exchange: LiveExchange, position: int, message: ChatMessage) -> None:
        """Replace one message of the reply. A message without text and calls is removed."""
        assert exchange.answer is not None
        reply = [*exchange.reply[:position], message, *exchange.reply[position + 1 :]]
        if reply == exchange.reply:
            return
        reply = list(filter(has_content, reply))
        if not reply:
            raise EvalSetError("The reply would be empty, and a case must expect something.")
        answer = expected_answer(reply, exchange.answer.other_output)
        self.forget_replies(exchange)
        exchange.answer = answer
        exchange.reply = reply
        exchange.is_corrected = True
