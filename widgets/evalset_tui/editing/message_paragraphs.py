"""Messages as paragraphs to read, with the signs of the conversation tab."""

from collections.abc import Iterable, Iterator

from evalset._base.styled import Paragraph
from evalset._base.text import shorten
from evalset._json.style import INLINE
from evalset._json.write import write
from evalset._model.messages import USER, Message
from evalset_tui.shell.rows import TEXT_INDENT

_LONGEST_RESULT = 600


def message_paragraphs(messages: Iterable[Message]) -> Iterator[Paragraph]:
    for message in messages:
        label = f"{message.speaker} ".ljust(TEXT_INDENT)
        if message.text:
            yield Paragraph(
                message.text, "plain", label, "user" if message.role == USER else "agent"
            )
            label = " " * TEXT_INDENT
        for name, arguments, result in message.calls:
            yield Paragraph(f"⚙ {name}  {write(arguments, INLINE)}", "tool", label, "agent")
            label = " " * TEXT_INDENT
            if result:
                value = result.value
                text = value if isinstance(value, str) else write(value, INLINE)
                sign, style = ("✗ error ", "error") if result.is_error else ("→ ", "muted")
                yield Paragraph(shorten(text, _LONGEST_RESULT), "muted", f"{label}  {sign}", style)
