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
    reply: list[ChatMessage] = field(default_factory=list)  # the same, with its tool results
    error: str = ""  # why there is no reply
    is_corrected: bool = False
    is_reviewed: bool = False
    case: CaseKey | None = None  # None if it was skipped

    @property
    def messages(self) -> list[ChatMessage]:
        return [ChatMessage(USER, (self.prompt,)), *filter(has_content, self.reply)]

    def forget_reply(self) -> None:
        self.answer, self.reply, self.error, self.is_corrected = None, [], "", False


def has_content(message: ChatMessage) -> bool:
    return bool(message.text.strip() or message.calls)


@dataclass
class LiveChat:
    inputs: JsonObject = field(default_factory=dict)  # sent with every prompt
    exchanges: list[LiveExchange] = field(default_factory=list)
    has_history: bool = True  # if not, each prompt is sent and recorded alone

    @property
    def unreviewed(self) -> list[LiveExchange]:
        return [each for each in self.exchanges if not each.is_reviewed]

    @property
    def current(self) -> LiveExchange | None:
        return next(iter(self.unreviewed), None)

    def before(self, exchange: LiveExchange) -> list[LiveExchange]:
        return self.exchanges[: self.exchanges.index(exchange)]

    def sent_before(self, exchange: LiveExchange) -> list[LiveExchange]:
        """Return the exchanges that are the history of this one."""
        return self.before(exchange) if self.has_history else []

    def history(self, exchange: LiveExchange) -> Iterator[ChatMessage]:
        return (message for each in self.sent_before(exchange) for message in each.messages)

    def forget_replies(self, exchange: LiveExchange) -> None:
        """Forget this reply, and the later ones if it was part of their history."""
        later = self.exchanges[self.exchanges.index(exchange) + 1 :] if self.has_history else []
        for each in (exchange, *later):
            each.forget_reply()

    def correct(self, exchange: LiveExchange, at: int, message: ChatMessage) -> None:
        """Replace one message of the reply. Without text and calls, it is removed."""
        assert exchange.answer is not None
        reply = [*exchange.reply[:at], message, *exchange.reply[at + 1 :]]
        if reply == exchange.reply:
            return
        if not (reply := list(filter(has_content, reply))):
            raise EvalSetError("The reply would be empty, and a case must expect something.")
        answer = expected_answer(reply, exchange.answer.rest)
        self.forget_replies(exchange)
        exchange.answer, exchange.reply, exchange.is_corrected = answer, reply, True
