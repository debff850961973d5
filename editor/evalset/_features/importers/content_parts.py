"""The parts of a message: text, tool calls and results, under the names that APIs give them."""

from collections.abc import Iterable

from evalset._base.text import shorten
from evalset._features.importers.chat import THINKING, Chat
from evalset._json.parse import parse_if_json
from evalset._json.values import Json, JsonObject, get_at, kind_of
from evalset._model.keys import as_bool, snake_case
from evalset._model.messages import Result, as_object, as_text

# Compare these with `endswith`: an API's built-in tools have types like "web_search_tool_result".
CALL_TYPES = ("tool_use", "tool_call", "function_call", "custom_tool_call", "mcp_call")
RESULT_TYPES = (
    "tool_result",
    "function_response",
    "tool_call_response",
    "function_call_output",
    "custom_tool_call_output",
)
_TEXT_TYPES = ("text", "input_text", "output_text", "refusal")
_NOT_KEPT = {
    **dict.fromkeys(("image", "image_url", "input_image"), "an image"),
    **dict.fromkeys(("file", "input_file", "file_data", "inline_data"), "a file"),
    **dict.fromkeys(("thinking", "redacted_thinking", "reasoning", "reasoning_content"), THINKING),
    "input_audio": "audio",
    "document": "a document",
}
_ID_KEYS = ("call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "id")
_NAME_KEYS = ("name", "toolName", "tool_name")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters")
_RESULT_KEYS = ("content", "output", "result", "response", "tool_result")
_CALL_KEYS = (*_ID_KEYS, *_NAME_KEYS, *_ARGUMENT_KEYS, "type", "status", "output", "cache_control")


def first_of(holder: JsonObject, keys: Iterable[str]) -> Json:
    """Return the first value under these keys that is not null."""
    for key in keys:
        if holder.get(key) is not None:
            return holder[key]
    return None


def parts_of(chat: Chat, content: Json) -> list[JsonObject]:
    """Return a message's content as a list of parts, each with a "type"."""
    if content is None:
        return []
    if isinstance(content, str):
        content = [content]
    if not isinstance(content, list):
        raise chat.error(f'"content" must be text or a list of parts, not {kind_of(content)}')
    parts = []
    for item in content:
        part = {"text": item} if isinstance(item, str) else as_object(item, "a part")
        parts.append(_with_type(part))
    return parts


def _with_type(part: JsonObject) -> JsonObject:
    """Return the part with a "type" in snake case.

    Gemini and Bedrock write no type. Their parts are `{"text": ...}` or `{"toolUse": {...}}`.
    """
    if kind := as_text(part.get("type"), "a part's type"):
        return part | {"type": kind.replace("-", "_")}
    if part.get("text") is not None:
        return {"type": "thinking"} if part.get("thought") else part | {"type": "text"}
    for key, value in part.items():
        if isinstance(value, dict):
            return value | {"type": snake_case(key)}
    first_key = next((key for key in part if part[key] is not None), "")
    return {"type": snake_case(first_key)}


def text_of(chat: Chat, parts: list[JsonObject]) -> str:
    """Join the text parts, and add a note for every other part."""
    texts = []
    for part in parts:
        kind = part["type"]
        if kind not in _TEXT_TYPES:
            leave_out_type(chat, "a part", kind)
            continue
        keys = ("refusal",) if kind == "refusal" else ("text", "content")
        text = first_of(part, keys)
        if text is None:
            raise chat.error(f'a part of type "{kind}" has no "{keys[0]}"')
        texts.append(as_text(text, "a part's text"))
        chat.leave_out_keys(part, ("type", *keys, "id", "cache_control"))
    # Citations split a text into parts in mid-sentence.
    has_citations = any(part.get("citations") for part in parts)
    separator = "" if has_citations else "\n\n"
    return separator.join(filter(None, texts))


def leave_out_type(chat: Chat, noun: str, kind: str) -> None:
    chat.leave_out(_NOT_KEPT.get(kind, f'{noun} of type "{shorten(kind)}"'))


def call_id(call: Json) -> Json:
    return first_of(as_object(call, "a tool call"), _ID_KEYS)


def read_call(chat: Chat, call: JsonObject) -> None:
    """Add a call to the agent's last message."""
    body = as_object(first_of(call, ("function", "custom", "tool_call")) or call, "a tool call")
    name, arguments = first_of(body, _NAME_KEYS), first_of(body, _ARGUMENT_KEYS)
    if str(call.get("type")).startswith("custom"):
        chat.note('the text given to a custom tool becomes its argument "input"')
        arguments = {"input": arguments}
    elif isinstance(arguments, str):
        arguments = _parsed_arguments(chat, name, arguments)
    own_id = call_id(call) or call_id(body)
    chat.add_call(own_id, name, arguments)
    chat.leave_out_keys(body, (*_CALL_KEYS, "error"))
    if error := body.get("error"):  # an MCP call has its own result
        chat.add_result(own_id, Result(error, is_error=True), name)
    elif body.get("output") is not None:
        chat.add_result(own_id, Result(body["output"]), name)


def _parsed_arguments(chat: Chat, name: Json, text: str) -> Json:
    """Parse a call's arguments. A model may write invalid JSON, or JSON that is encoded twice."""
    arguments = parse_if_json(text.strip() or "null")
    if isinstance(arguments, str):
        arguments = parse_if_json(arguments)
    if isinstance(arguments, dict | None):
        return arguments
    problem = f'the arguments of "{shorten(str(name))}" are not a JSON object'
    chat.note(f'{problem}; the text is kept as "input"')
    return {"input": text}


def read_result(chat: Chat, holder: JsonObject, id_keys: Iterable[str] = _ID_KEYS) -> None:
    value = first_of(holder, _RESULT_KEYS)
    is_error = as_bool(first_of(holder, ("is_error", "isError")))
    if holder.get("status") == "error" or str(get_at(value, ("type",))).endswith("_error"):
        is_error = True
    result = Result(_result_value(chat, value), is_error)
    chat.add_result(first_of(holder, id_keys), result, first_of(holder, _NAME_KEYS))


def _result_value(chat: Chat, value: Json) -> Json:
    """Turn a list of parts into text. Anything else is the tool's own JSON, and is kept."""
    if value is None:
        return ""
    if not isinstance(value, list):
        return value
    if len(value) == 1 and isinstance(value[0], dict) and list(value[0]) == ["json"]:
        return value[0]["json"]
    if all(map(_is_part, value)):
        return text_of(chat, parts_of(chat, value))
    return value


def _is_part(item: Json) -> bool:
    if not isinstance(item, dict):
        return False
    if item.get("type") in _TEXT_TYPES or list(item) == ["text"]:
        return isinstance(item.get("text"), str)
    has_data = any(key in item for key in ("source", "image_url", "file", "file_id"))
    return has_data and str(item.get("type")) in _NOT_KEPT
