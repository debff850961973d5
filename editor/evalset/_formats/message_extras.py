"""Names what a UiPath message has besides its role, text, attachments, calls and results."""

from collections.abc import Iterator

from evalset._base.text import shorten
from evalset._json.values import JsonObject, JsonPath, get_at
from evalset._model.dialect import Dialect
from evalset._model.keys import snake_case
from evalset._model.messages import USER, ChatMessage, Section


def message_extras(
    dialect: Dialect, raw: JsonObject, section: Section, message: ChatMessage
) -> Iterator[str]:
    """Name each extra, in words that fit the sentence "... is left out"."""
    for loss in dialect.losses(raw, section, message):
        phrase = _describe_extra(loss.path, raw, message)
        if phrase:
            yield phrase


def _describe_extra(path: JsonPath, raw: JsonObject, message: ChatMessage) -> str | None:
    """Name the content at the path of a conversion loss. Return None if it is not an extra."""
    top_key = snake_case(str(path[0]))
    if len(path) == 1 and top_key == "content_parts":
        return "the division of a text into parts"
    if isinstance(path[-1], str):
        return f'"{shorten(path[-1])}"'
    if top_key == "tool_calls":
        # For an agent's call, the loss only says that it has no result. That is not an extra.
        return "a tool call in a user message" if message.role == USER else None
    if isinstance(get_at(raw, (*path, "data", "inline")), str):
        return "the order of text and attachments"
    return "a part that is neither text nor a user's attachment"
