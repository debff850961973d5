"""The `content` of OpenAI's and Anthropic's messages: text, or a list of typed parts."""

from evalset._base.text import shorten
from evalset._features.importers.chat import THINKING, Chat
from evalset._json.values import Json, JsonObject, kind_of
from evalset._model.messages import as_object, as_text

_TEXT_KEYS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_NOT_KEPT = {
    "image": "an image",
    "image_url": "an image",
    "input_image": "an image",
    "input_audio": "audio",
    "file": "a file",
    "input_file": "a file",
    "document": "a document",
    "thinking": THINKING,
    "redacted_thinking": THINKING,
}


def parts_of(chat: Chat, content: Json) -> list[JsonObject]:
    if not isinstance(content, str | list | None):
        raise chat.error(f'"content" must be text or a list of parts, not {kind_of(content)}')
    items = [content] if isinstance(content, str) else content or []
    return [
        {"type": "text", "text": item} if isinstance(item, str) else as_object(item, "a part")
        for item in items
    ]


def type_of(part: JsonObject) -> str:
    return as_text(part.get("type"), "a part's type")


def text_of(chat: Chat, parts: list[JsonObject]) -> str:
    """The text parts as one text. All else is noted."""
    texts = []
    for part in parts:
        kind = type_of(part)
        if key := _TEXT_KEYS.get(kind):
            if part.get(key) is None:
                raise chat.error(f'a part of type "{kind}" has no "{key}"')
            texts.append(as_text(part[key], "a part's text"))
            chat.leave_out_keys(part, ("type", key, "cache_control"))
        elif not kind:
            raise chat.error('a part of "content" has no "type"')
        else:
            chat.leave_out(_NOT_KEPT.get(kind, f'a part of type "{shorten(kind)}"'))
    # Citations cut a text into parts in the middle of its sentences.
    is_cut = any(part.get("citations") for part in parts)
    return ("" if is_cut else "\n\n").join(filter(None, texts))
