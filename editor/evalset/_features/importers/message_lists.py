"""Recognise messages by their shape, and take them out of what they are wrapped in."""

import unicodedata
from collections.abc import Iterable, Iterator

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


def role_of(raw: JsonObject) -> str | None:
    """Return one of the values of `ROLES`, or None if the message has no known role."""
    for key in ROLE_KEYS:
        if key in raw:
            return role_named(str(raw[key]))
    langchain = langchain_fields(raw)
    if not langchain:
        return None
    message_type, _ = langchain
    return role_named(str(message_type))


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
    """Return the messages of a value that is one chat or one message, or else an empty list."""
    if isinstance(item.value, dict):
        return [item] if is_message(item.value) else []
    if not isinstance(item.value, list):
        return []
    if not any(isinstance(member, dict) for member in item.value):
        return []
    last_key = item.path[-1] if item.path else None
    return as_one_chat(item.members(), has_exchanges=last_key == "exchanges")


def first_chat(cells: Iterable[SourceItem]) -> list[SourceItem]:
    """Return the messages of the first cell that has any."""
    for cell in cells:
        if messages := find_messages(cell):
            return messages
    return []


def as_one_chat(items: list[SourceItem], *, has_exchanges: bool = False) -> list[SourceItem]:
    """Return the messages in a list of messages, UiPath exchanges or ADK invocations."""
    keys: set[str] = set()
    for item in items:
        if isinstance(item.value, dict):
            keys.update(item.value)
    messages: list[SourceItem] = []
    if has_exchanges or ("messages" in keys and keys & both_spellings("exchangeId")):
        for exchange in _oldest_first(items):
            messages += exchange.at("messages").members()
        return messages
    if keys & both_spellings("userContent"):
        for invocation in items:
            messages += _invocation_messages(invocation)
        return messages
    messages = [_unwrapped(item) for item in items]
    return messages if any(is_message(message.value) for message in messages) else []


def kind_of_messages(messages: list[SourceItem]) -> str:
    """Name the API whose shape the messages have."""
    objects = [item.value for item in messages if isinstance(item.value, dict)]
    if any(raw.keys() & {"contentParts", "content_parts", "toolCalls"} for raw in objects):
        return "UiPath messages"
    if any("role" not in raw and langchain_fields(raw) for raw in objects):
        return "LangChain messages"
    if any("parts" in raw for raw in objects):
        return "Gemini messages"
    if any(map(_has_anthropic_part, objects)):
        return "Anthropic messages"
    if any("role" in raw and "content" in raw for raw in objects):
        return "OpenAI messages"
    return "chat messages"


def _has_anthropic_part(raw: JsonObject) -> bool:
    first_types = [get_at(raw, ("content", index, "type")) for index in range(3)]
    return "tool_use" in first_types or "thinking" in first_types


def _unwrapped(item: SourceItem) -> SourceItem:
    """Return the message inside an API's choice or a log's event, or else the item itself."""
    for key in ("message", "content"):
        if get_at(item.value, (key, "role")):
            return item.at(key)
    return item


def _oldest_first(exchanges: list[SourceItem]) -> list[SourceItem]:
    """Reverse the exchanges if the newest is first, as UiPath's API can list them."""
    times = [get_at(each.value, ("createdAt",)) for each in exchanges]
    is_reversed = len(times) > 1 and all(times) and str(times[0]) > str(times[-1])
    return exchanges[::-1] if is_reversed else exchanges


def _field(item: SourceItem, key: str) -> SourceItem:
    """Step into a key, whether it is written in camel case or in snake case."""
    return item.at(actual_key(item.value, key) if isinstance(item.value, dict) else key)


def _invocation_messages(invocation: SourceItem) -> Iterator[SourceItem]:
    """Yield the messages of one turn of an ADK eval case, in which roles are optional."""

    def message(role: str, place: SourceItem, parts: Json) -> SourceItem:
        if not place.value:
            place = invocation
        return place._replace(value={"role": role, "parts": parts})

    prompt = _field(invocation, "userContent")
    yield message("user", prompt, prompt.at("parts").value)
    steps = _field(invocation, "intermediateData")
    for key, part_key in (("toolUses", "functionCall"), ("toolResponses", "functionResponse")):
        parts = [{part_key: step.value} for step in _field(steps, key).members()]
        if parts:
            yield message("model", steps, parts)
    events = [event.at("content") for event in _field(steps, "invocationEvents").members()]
    for content in (*events, _field(invocation, "finalResponse")):
        if parts := content.at("parts").value:
            yield message("model", content, parts)
