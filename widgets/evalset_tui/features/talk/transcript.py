"""Draws the chat, with a mark beside the exchange that is under review."""

from collections.abc import Iterator
from typing import NamedTuple

from evalset._base.styled import Paragraph
from evalset._base.text import shorten
from evalset._features.talk.chat import LiveExchange, has_content
from evalset._json.style import INLINE
from evalset._json.write import write
from evalset_tui.editing.message_paragraphs import message_paragraphs
from evalset_tui.features.talk.service import Talk
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.paragraphs import StoredLines, paragraph_lines, signed_paragraph
from evalset_tui.ui.line_view import Line

_MARK = ("▌", "hotkey")
_NO_MARK = (" ", "plain")


class _ExchangeStatus(NamedTuple):
    text: str
    style: str
    sign: str


class Transcript(StoredLines):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._talk = session.service(Talk)
        self._height = 0

    def reflow(self) -> None:
        """If anything changed, scroll to the exchange that is new, or is next to review."""
        chat, width = self._talk.chat, self.columns - 1
        if width <= 0:
            return
        to_review = None if self._talk.waiting_for else chat.current
        lines = list(_marked(self._introduction(), width, is_marked=False))
        lines_to_reveal = range(1)  # the first line, if the chat is empty
        for exchange in chat.exchanges:
            lines.append(Line())
            start = len(lines)
            lines += _marked(self._paragraphs(exchange), width, exchange is chat.current)
            if exchange is (to_review or chat.exchanges[-1]):
                lines_to_reveal = range(start, len(lines))
        if lines != self._lines or self._height != self.height:
            self._lines = lines
            self._height = self.height
            self.reveal(lines_to_reveal, lines_to_reveal[-1])
        self.repaint()

    def _introduction(self) -> Iterator[Paragraph]:
        context = self._session.document.context
        tools = "The agent's tools really run."
        if context.usual_simulation():
            tools = "Tools that most of this set's cases simulate are simulated; others really run."
        yield Paragraph(f"Each reply that you accept becomes a case. {tools}", "muted")
        if not self._talk.chat.has_history:
            text = (
                "UiPath gives this agent no history when it is evaluated. It answers each message "
                "alone, and each case has only that message."
            )
            yield signed_paragraph(text, "warning")
        if inputs := self._talk.chat.inputs:
            text = shorten(write(inputs, INLINE), 300)
            yield Paragraph(f"Other inputs, from the case that was selected: {text}", "muted")
        if not context.evaluator_ids:
            text = "This set has no evaluator, so nothing will score the cases yet."
            yield signed_paragraph(text, "warning")

    def _paragraphs(self, exchange: LiveExchange) -> Iterator[Paragraph]:
        yield from message_paragraphs(exchange.messages)
        text, style, sign = self._status(exchange)
        parts = [text]
        if exchange.model:
            parts.append(f"asked by {exchange.model}")
        if exchange.is_corrected:
            parts.append("corrected, so the agent may fail it")
        yield Paragraph(" · ".join(parts), style, label=f"{sign:>6} ", label_style=style)

    def _status(self, exchange: LiveExchange) -> _ExchangeStatus:
        talk = self._talk
        if exchange.is_reviewed:
            case = self._session.document.state.case(exchange.case)
            if case is None:
                stays = "; it stays in the history" if talk.chat.has_history else ""
                return _ExchangeStatus(f"Not a case{stays}", "muted", "-")
            return _ExchangeStatus(f'Added as "{case.label}"', "good", "✓")
        if exchange.error:
            return _ExchangeStatus(f"No reply: {exchange.error}", "error", "✗")
        if exchange.answer is None:
            if exchange is not talk.chat.current and exchange is not talk.chat.exchanges[-1]:
                return _ExchangeStatus("To be asked again, with the changed history", "muted", "…")
            text = "Waiting for the reply" if talk.waiting_for else "No reply yet"
            return _ExchangeStatus(text, "muted", "…")
        if not any(map(has_content, exchange.reply)):
            return _ExchangeStatus("The reply is empty", "warning", "!")
        if exchange is talk.reviewable:
            return _ExchangeStatus("Is this the right reply?", "warning", "?")
        return _ExchangeStatus("Not reviewed yet", "muted", "?")


def _marked(paragraphs: Iterator[Paragraph], width: int, is_marked: bool) -> Iterator[Line]:
    for line in paragraph_lines(paragraphs, width):
        yield Line((_MARK if is_marked else _NO_MARK, *line.spans))
