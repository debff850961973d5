"""Turns messages into paragraphs to read, with the same symbols as the conversation tab."""

from collections.abc import Iterable, Iterator

from evalset._base.styled import Paragraph
from evalset._base.text import shorten
from evalset._json.write import text_or_json
from evalset._model.call_text import call_text_with_symbol, result_label
from evalset._model.messages import USER, ChatMessage
from evalset_tui.shell.rows import TEXT_INDENT

_LONGEST_RESULT = 600


def message_paragraphs(messages: Iterable[ChatMessage]) -> Iterator[Paragraph]:
    for message in messages:
        label = f"{message.speaker} ".ljust(TEXT_INDENT)
        if message.text:
            speaker_style = "user" if message.role == USER else "agent"
            yield Paragraph(message.text, "plain", label=label, label_style=speaker_style)
            label = " " * TEXT_INDENT
        for call in message.calls:
            yield Paragraph(call_text_with_symbol(call), "tool", label=label, label_style="agent")
            label = " " * TEXT_INDENT
            if call.result:
                text = shorten(text_or_json(call.result.value), _LONGEST_RESULT)
                label_style = "error" if call.result.is_error else "muted"
                yield Paragraph(
                    text,
                    "muted",
                    label=f"{label}  {result_label(call.result)}",
                    label_style=label_style,
                )
