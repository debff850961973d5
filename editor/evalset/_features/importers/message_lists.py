"""Recognising messages by their shape, and taking them out of what they are wrapped in."""

import unicodedata
from collections.abc import Iterator

from evalset._features.importers.content_parts import CALL_TYPES, RESULT_TYPES
from evalset._features.importers.items import SourceItem
from evalset._json.values import Json, JsonObject, get_at
from evalset._model.answer_reader import langchain_fields
from evalset._model.keys import actual_key, both_spellings
from evalset._model.messages import AGENT, USER

SYSTEM, TOOL, CALL = "system", "tool", "call"
ROLES = {
    **dict.fromkeys(("user", "human", "customer", "me"), USER),
    **dict.fromkeys(("assistant", "agent", "ai", "model", "gpt", "bot", "chatbot"), AGENT),
    **dict.fromkeys(("system", "developer", "service"), SYSTEM),
    **dict.fromkeys(("tool", "function", "observation", "ipython", "tool_response"), TOOL),
    **dict.fromkeys(("function_call", "tool_call"), CALL),
}
ROLE_KEYS = ("role", "from", "speaker", "sender", "author")
CONTENT_KEYS = ("content", "parts", "text", "value", "message", "utterance")
_BODY_KEYS = {*CONTENT_KEYS, *both_spellings("contentParts", "toolCalls", "functionCall")}
_KINDS = {
    "UiPath": lambda raw: bool(raw.keys() & {"contentParts", "content_parts", "toolCalls"}),
    "LangChain": lambda raw: "role" not in raw and langchain_fields(raw) is not None,
    "Gemini": lambda raw: "parts" in raw,
    "Anthropic": lambda raw: any(
        get_at(raw, ("content", at, "type")) in ("tool_use", "thinking") for at in range(3)
    ),
    "OpenAI": lambda raw: "role" in raw and "content" in raw,
}


def role_of(raw: JsonObject) -> str | None:
    """One of `ROLES`' values, or None if the message has no role that is known."""
    names = [raw[key] for key in ROLE_KEYS if key in raw] or (langchain_fields(raw) or [None])
    return role_named(str(names[0]))


def role_named(name: str) -> str | None:
    return ROLES.get(unicodedata.normalize("NFKC", name).strip().rstrip(".:").lower())


def is_message(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    if "role" in value and value.keys() & {"content", "contentParts"}:
        return True
    if role_of(value):
        return bool(value.keys() & _BODY_KEYS or langchain_fields(value))
    return str(value.get("type")) in (*CALL_TYPES, *RESULT_TYPES) and "call_id" in value


def find_messages(item: SourceItem) -> list[SourceItem]:
    """The messages of a value that is one chat, or one message. Otherwise none."""
    if isinstance(item.value, dict):
        return [item] if is_message(item.value) else []
    if not isinstance(item.value, list) or not any(isinstance(it, dict) for it in item.value):
        return []
    return as_one_chat(item.members(), has_exchanges=item.path[-1:] == ("exchanges",))


def as_one_chat(items: list[SourceItem], *, has_exchanges: bool = False) -> list[SourceItem]:
    keys = {key for item in items if isinstance(item.value, dict) for key in item.value}
    if has_exchanges or ("messages" in keys and keys & both_spellings("exchangeId")):
        return [each for item in _oldest_first(items) for each in item.at("messages").members()]
    if keys & both_spellings("userContent"):
        return [message for item in items for message in _in_invocation(item)]
    messages = [_unwrapped(item) for item in items]
    return messages if any(is_message(each.value) for each in messages) else []


def kind_of_messages(messages: list[SourceItem]) -> str:
    raws = [item.value for item in messages if isinstance(item.value, dict)]
    kinds = (name for name, has_shape in _KINDS.items() if any(map(has_shape, raws)))
    return f"{next(kinds, 'chat')} messages"


def _unwrapped(item: SourceItem) -> SourceItem:
    """An API's choices and a log's events each wrap one message."""
    keys = (key for key in ("message", "content") if get_at(item.value, (key, "role")))
    return item.at(key) if (key := next(keys, None)) else item


def _oldest_first(exchanges: list[SourceItem]) -> list[SourceItem]:
    """UiPath's API can list the newest exchange first."""
    times = [get_at(each.value, ("createdAt",)) for each in exchanges]
    is_reversed = len(times) > 1 and all(times) and str(times[0]) > str(times[-1])
    return exchanges[::-1] if is_reversed else exchanges


def _field(item: SourceItem, key: str) -> SourceItem:
    return item.at(actual_key(item.value, key) if isinstance(item.value, dict) else key)


def _in_invocation(invocation: SourceItem) -> Iterator[SourceItem]:
    """One turn of an ADK eval case. Its roles are optional."""

    def message(role: str, place: SourceItem, parts: Json) -> SourceItem:
        return (place if place.value else invocation)._replace(value={"role": role, "parts": parts})

    prompt, steps = _field(invocation, "userContent"), _field(invocation, "intermediateData")
    yield message("user", prompt, prompt.at("parts").value)
    for key, part_key in (("toolUses", "functionCall"), ("toolResponses", "functionResponse")):
        if parts := [{part_key: each.value} for each in _field(steps, key).members()]:
            yield message("model", steps, parts)
    events = [each.at("content") for each in _field(steps, "invocationEvents").members()]
    for content in (*events, _field(invocation, "finalResponse")):
        if parts := content.at("parts").value:
            yield message("model", content, parts)
