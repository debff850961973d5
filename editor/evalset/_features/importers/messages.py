"""Read a list of messages into a chat. One reader takes the shapes of all APIs."""

from collections.abc import Iterable

from evalset._base.text import shorten
from evalset._features.importers import uipath
from evalset._features.importers.chat import SYSTEM_PROMPT, Chat
from evalset._features.importers.content_parts import (
    CALL_TYPES,
    RESULT_TYPES,
    call_id,
    first_of,
    leave_out_type,
    parts_of,
    read_call,
    read_result,
    text_of,
)
from evalset._features.importers.items import SourceItem
from evalset._features.importers.message_lists import (
    CALL,
    CONTENT_KEYS,
    ROLE_KEYS,
    SYSTEM,
    TOOL,
    role_of,
)
from evalset._json.parse import parse_if_json
from evalset._json.values import Json, JsonObject, get_at
from evalset._model.answer_reader import langchain_fields
from evalset._model.messages import (
    AGENT,
    USER,
    ChatMessage,
    UnreadableError,
    as_list,
    as_object,
    as_text,
)

_METADATA_KEYS = ("id", "type", "status", "model", "stop_reason", "stop_sequence", "usage")
_LANGCHAIN_KEYS = ("response_metadata", "usage_metadata", "example")
_RESULT_ID_KEYS = ("tool_call_id", "toolCallId", "call_id")


def read_messages(chat: Chat, items: Iterable[SourceItem]) -> None:
    for item in items:
        chat.place = item.place
        try:
            _read_any_item(chat, as_object(item.value, "a message"))
        except UnreadableError as error:
            raise chat.error(str(error)) from None


def _read_any_item(chat: Chat, raw: JsonObject) -> None:
    role = role_of(raw)
    if role is None:
        _read_item_without_role(chat, raw)
    elif role == SYSTEM:
        chat.leave_out("a service message" if raw.get("role") == "service" else SYSTEM_PROMPT)
    elif role in (USER, AGENT) and uipath.recognizes(raw):
        uipath.read(chat, role, raw)
    else:
        langchain = None if "role" in raw else langchain_fields(raw)
        if langchain:
            _, raw = langchain  # its type, and the fields of the message
        _read_message(chat, role, raw)


def _read_message(chat: Chat, role: str, raw: JsonObject) -> None:
    content_key = next((key for key in CONTENT_KEYS if key in raw), "")
    if not content_key and role != AGENT:
        raise chat.error('this message has no "content"')
    content = raw.get(content_key)
    read_keys = [content_key, *ROLE_KEYS, *_METADATA_KEYS, *_LANGCHAIN_KEYS]
    if role == USER:
        _read_user(chat, parts_of(chat, content))
    elif role == AGENT:
        read_keys += ["tool_calls", "function_call"]
        if not content:
            read_keys.append("refusal")
            content = raw.get("refusal") or content
        _read_agent(chat, content, _listed_calls(raw))
    elif role == CALL:
        _read_lone_call(chat, as_object(parse_if_json(content), "a tool call"))
    elif role == TOOL:
        read_keys += ["name", *_RESULT_ID_KEYS]
        _read_tool(chat, raw, content)
    chat.leave_out_keys(raw, read_keys)


def _read_user(chat: Chat, parts: list[JsonObject]) -> None:
    """Read the tool results in a user's message. Add a user turn unless it has only those."""
    content = []
    for part in parts:
        if part["type"].endswith(RESULT_TYPES):
            read_result(chat, part)
        else:
            content.append(part)
    if content or not parts:
        chat.add(ChatMessage(USER, (text_of(chat, content),)))


def _listed_calls(raw: JsonObject) -> list[JsonObject]:
    """Return the calls that a message lists outside its content."""
    calls = as_list(raw.get("tool_calls"), '"tool_calls"')
    if not calls and raw.get("function_call"):
        calls = [raw["function_call"]]
    return [{"type": "tool_call"} | as_object(call, "a tool call") for call in calls]


def _read_agent(chat: Chat, content: Json, calls: list[JsonObject]) -> None:
    """Add the agent's text and calls to the chat.

    Text after a call starts a new message, because a UiPath message has its text before its calls.
    """
    start = len(chat.messages)

    def add_text(parts: list[JsonObject], *, needs_message: bool) -> None:
        text = text_of(chat, parts)
        has_message = len(chat.messages) > start
        if text or (needs_message and not has_message):
            chat.add(ChatMessage(AGENT, (text,)))

    # LangChain has each call both in the list and in the content.
    listed_ids = list(filter(None, map(call_id, calls)))
    text_parts: list[JsonObject] = []
    for part in parts_of(chat, content):
        if part["type"].endswith(RESULT_TYPES):
            read_result(chat, part)
        elif not part["type"].endswith(CALL_TYPES):
            text_parts.append(part)
        elif call_id(part) not in listed_ids:
            add_text(text_parts, needs_message=True)
            text_parts = []
            read_call(chat, part)
    add_text(text_parts, needs_message=bool(calls) or not isinstance(content, list))
    for call in calls:
        read_call(chat, call)


def _read_tool(chat: Chat, raw: JsonObject, content: Json) -> None:
    """Read a tool's message. Its content is one result, or a list of parts with one in each."""
    first = get_at(content, (0,))
    if isinstance(first, dict) and parts_of(chat, [first])[0]["type"].endswith(RESULT_TYPES):
        for part in parts_of(chat, content):
            result_id = call_id(part) or first_of(raw, _RESULT_ID_KEYS)
            read_result(chat, {"call_id": result_id} | part)
    else:
        read_result(chat, raw | {"content": content}, _RESULT_ID_KEYS)


def _read_item_without_role(chat: Chat, item: JsonObject) -> None:
    """Read an item with no known role, such as a call or a result of OpenAI's Responses API."""
    if name := as_text(first_of(item, ROLE_KEYS), "a role"):
        role = f'role "{shorten(name)}"'
        chat.role_errors.append(chat.error(f"the {role} is not user, assistant, tool or system"))
        chat.leave_out(f"a message with the unknown {role}")
        return
    kind = as_text(item.get("type"), "an item's type")
    if kind in CALL_TYPES:
        _read_lone_call(chat, item)
    elif kind in RESULT_TYPES:
        read_result(chat, item)
    elif kind in ("", "message"):
        raise chat.error('this message has no "role"')
    else:
        leave_out_type(chat, "an item", kind)


def _read_lone_call(chat: Chat, call: JsonObject) -> None:
    """Add a call to the agent's last message, or to a new one if that has results already."""
    last = chat.messages[-1] if chat.messages else None
    if last is None or last.role != AGENT or any(each.result for each in last.calls):
        chat.add(ChatMessage(AGENT, ("",)))
    read_call(chat, call)
