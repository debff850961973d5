"""The `content` of OpenAI's and Anthropic's messages: text, or a list of typed parts."""

from evalset._base.text import shorten
from evalset._features.importers.chat import THINKING, Chat
from evalset._json.values import Json, JsonObject, kind_of
from evalset._model.messages import as_object, as_text

_TEXT_KEYS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_NOT_KEPT = {
    **dict.fromkeys(("image", "image_url", "input_image"), "an image"),
    **dict.fromkeys(("file", "input_file"), "a file"),
    **dict.fromkeys(("thinking", "redacted_thinking"), THINKING),
    "input_audio": "audio",
    "document": "a document",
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
    """Join the text parts, and add a note for every other part."""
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
    # Citations split a text into parts in mid-sentence.
    has_citations = any(part.get("citations") for part in parts)
    return ("" if has_citations else "\n\n").join(filter(None, texts))
