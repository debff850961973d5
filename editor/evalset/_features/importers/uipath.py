"""UiPath conversation messages, and the messages of legacy sets."""

from evalset._base.text import shorten
from evalset._features.importers.chat import Chat
from evalset._formats.message_extras import message_extras
from evalset._json.values import Json, JsonObject, get_at
from evalset._model.dialect import Dialect
from evalset._model.keys import actual_key, get_field
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import AGENT, USER, ChatMessage, as_list
from evalset._model.v1_messages import ATTACHMENT_URI, V1_MESSAGES


def recognizes(raw: JsonObject) -> bool:
    if actual_key(raw, "contentParts") in raw:
        return True
    return "role" in raw and "content" not in raw and bool(raw.keys() & {"text", "toolCalls"})


def read(chat: Chat, role: str, raw: JsonObject) -> None:
    """Add a message to the chat. `role` is `USER` or `AGENT`."""
    dialect: Dialect
    parts_key = actual_key(raw, "contentParts")
    if "text" in raw and parts_key not in raw:
        dialect = LEGACY_MESSAGES
        raw = raw | {"role": role}
    else:
        dialect = V1_MESSAGES
        parts = [part for part in as_list(raw.get(parts_key), parts_key) if _can_keep(chat, part)]
        raw = raw | {parts_key: parts, "role": USER if role == USER else "assistant"}
    message = dialect.read(raw, "history")
    for detail in message_extras(dialect, raw, "history", message):
        chat.leave_out(detail)
    if role == USER:
        chat.add(ChatMessage(USER, (message.text,), attachments=message.attachments))
    else:
        calls = (chat.checked_call(*call) for call in message.calls)
        chat.add(ChatMessage(AGENT, (message.text,), tuple(calls)))


def _can_keep(chat: Chat, part: Json) -> bool:
    """Tell whether an agent can read this part. If not, note that it is left out.

    Agents ignore inline data that is not text, and files that are not in Orchestrator.
    """
    if not isinstance(part, dict):
        return True  # the dialect reports the error
    mime_type = str(get_field(part, "mimeType", "text/plain"))
    uri = get_at(part, ("data", "uri"))
    if str(uri).startswith(ATTACHMENT_URI) or (uri is None and mime_type.startswith("text/")):
        return True
    chat.leave_out(f'a part of type "{shorten(mime_type)}"')
    return False
