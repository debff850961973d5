"""The chat as lines, with a mark beside the exchange that is under review."""

from collections.abc import Iterator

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

_MARK, _NO_MARK = ("▌", "hotkey"), (" ", "plain")


class Transcript(StoredLines):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._talk = session, session.service(Talk)
        self._height = 0

    def reflow(self) -> None:
        """If anything changed, scroll to the exchange that is new, or is next to review."""
        chat, width = self._talk.chat, self.columns - 1
        if width <= 0:
            return
        shown = None if self._talk.waiting_for else chat.current
        lines, span = list(_marked(self._introduction(), width, False)), range(1)
        for exchange in chat.exchanges:
            lines.append(Line())
            start = len(lines)
            lines += _marked(self._paragraphs(exchange), width, exchange is chat.current)
            if exchange is (shown or chat.exchanges[-1]):
                span = range(start, len(lines))
        if lines != self._lines or self._height != self.height:
            self._lines, self._height = lines, self.height
            self.reveal(span, span[-1])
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
        notes = [f"asked by {exchange.model}"] if exchange.model else []
        notes += ["corrected, so the agent may fail it"] if exchange.is_corrected else []
        yield Paragraph(" · ".join([text, *notes]), style, f"{sign:>6} ", style)

    def _status(self, exchange: LiveExchange) -> tuple[str, str, str]:
        talk = self._talk
        if exchange.is_reviewed:
            case = self._session.document.state.case(exchange.case)
            if case is None:
                stays = "; it stays in the history" if talk.chat.has_history else ""
                return f"Not a case{stays}", "muted", "-"
            return f'Added as "{case.label}"', "good", "✓"
        if exchange.error:
            return f"No reply: {exchange.error}", "error", "✗"
        if exchange.answer is None:
            if exchange is not talk.chat.current and exchange is not talk.chat.exchanges[-1]:
                return "To be asked again, with the changed history", "muted", "…"
            return ("Waiting for the reply" if talk.waiting_for else "No reply yet"), "muted", "…"
        if not any(map(has_content, exchange.reply)):
            return "The reply is empty", "warning", "!"
        if exchange is talk.reviewable:
            return "Is this the right reply?", "warning", "?"
        return "Not reviewed yet", "muted", "?"


def _marked(paragraphs: Iterator[Paragraph], width: int, is_marked: bool) -> Iterator[Line]:
    for line in paragraph_lines(paragraphs, width):
        yield Line((_MARK if is_marked else _NO_MARK, *line.spans))
