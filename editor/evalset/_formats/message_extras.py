"""The content of a UiPath message other than its role, text, attachments, calls and results."""

from collections.abc import Iterator

from evalset._base.text import shorten
from evalset._json.values import JsonObject, get_at
from evalset._model.dialect import Dialect
from evalset._model.keys import snake_case
from evalset._model.messages import USER, ChatMessage, Section


def message_extras(
    dialect: Dialect, raw: JsonObject, section: Section, message: ChatMessage
) -> Iterator[str]:
    """Describes each item with a phrase that can be followed by "is left out"."""
    for path, _ in dialect.losses(raw, section, message):
        last = path[-1]
        if isinstance(last, str):
            is_joined = len(path) == 1 and snake_case(last) == "content_parts"
            yield "the division of a text into parts" if is_joined else f'"{shorten(last)}"'
        elif snake_case(str(path[0])) == "tool_calls":
            if message.role == USER:
                yield "a tool call in a user message"
        elif isinstance(get_at(raw, (*path, "data", "inline")), str):
            yield "the order of text and attachments"
        else:
            yield "a part that is neither text nor a user's attachment"
