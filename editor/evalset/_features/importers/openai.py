"""Messages of OpenAI's Chat Completions API, and the items of its Responses API."""

from contextlib import suppress

from evalset._base.errors import EvalSetError
from evalset._base.text import shorten
from evalset._features.importers.chat import SYSTEM_PROMPT, THINKING, Chat
from evalset._features.importers.content_parts import parts_of, text_of
from evalset._json.parse import parse
from evalset._json.values import Json, JsonObject
from evalset._model.messages import AGENT, USER, Message, Result, as_list, as_object, as_text

KIND = "OpenAI messages"
_KNOWN_KEYS = ("role", "content", "id", "type", "status")


def recognizes(message: JsonObject) -> bool:
    is_reply = message.get("role") in ("tool", "function")
    return is_reply or bool(message.get("tool_calls") or message.get("function_call"))


def read(chat: Chat, role: str, message: JsonObject) -> None:
    if role in ("system", "developer"):
        chat.leave_out(SYSTEM_PROMPT)
        return
    if role != "assistant" and "content" not in message:
        raise chat.error('this message has no "content"')
    text = text_of(chat, parts_of(chat, message.get("content")))
    if role == "user":
        chat.add(Message(USER, (text,)))
        chat.leave_out_keys(message, _KNOWN_KEYS)
    elif role == "assistant":
        chat.add(Message(AGENT, (text or as_text(message.get("refusal"), "a refusal"),)))
        _read_calls(chat, message)
        known = (*_KNOWN_KEYS, "tool_calls", "function_call")
        chat.leave_out_keys(message, known if text else (*known, "refusal"))
    elif role in ("tool", "function"):
        chat.add_result(message.get("tool_call_id"), Result(text), message.get("name"))
        chat.leave_out_keys(message, (*_KNOWN_KEYS, "tool_call_id", "name"))
    else:
        raise chat.error(f'the role "{shorten(role)}" is not user, assistant, tool or system')


def read_item(chat: Chat, item: JsonObject) -> None:
    """The Responses API lists calls, results and thinking between the messages, without a role."""
    kind = as_text(item.get("type"), "an item's type")
    if kind in ("function_call", "custom_tool_call"):
        last = chat.messages[-1] if chat.messages else None
        if last is None or last.role != AGENT or any(call.result for call in last.calls):
            chat.add(Message(AGENT, ("",)))
        arguments = _arguments(chat, item) if kind == "function_call" else _custom(chat, item)
        chat.add_call(item.get("call_id"), item.get("name"), arguments)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        text = text_of(chat, parts_of(chat, item.get("output")))
        chat.add_result(item.get("call_id"), Result(text))
    elif kind == "reasoning":
        chat.leave_out(THINKING)
    elif kind.endswith(("_call", "_call_output")) or kind.startswith("mcp_"):
        chat.leave_out(f'an item of type "{shorten(kind)}"')
    else:
        raise chat.error('this message has no "role"')


def _custom(chat: Chat, call: JsonObject) -> Json:
    chat.note('the text given to a custom tool becomes its argument "input"')
    return {"input": call.get("input")}


def _read_calls(chat: Chat, message: JsonObject) -> None:
    calls = as_list(message.get("tool_calls"), '"tool_calls"')
    if not calls and message.get("function_call"):
        calls = [{"function": message["function_call"]}]
    for call in calls:
        if as_object(call, "a tool call").get("type") == "custom":
            custom = as_object(call.get("custom"), '"custom"')
            chat.add_call(call.get("id"), custom.get("name"), _custom(chat, custom))
        else:
            function = as_object(call.get("function"), 'a tool call\'s "function"')
            chat.add_call(call.get("id"), function.get("name"), _arguments(chat, function))
            chat.leave_out_keys(function, ("name", "arguments"))


def _arguments(chat: Chat, function: JsonObject) -> Json:
    """The API passes on whatever the model wrote, so real chats contain invalid JSON here."""
    if not isinstance(written := function.get("arguments"), str):
        return written
    with suppress(EvalSetError):
        if isinstance(arguments := parse(written.strip() or "null"), dict | None):
            return arguments
    name = shorten(str(function.get("name")))
    chat.note(f'the arguments of "{name}" are not a JSON object; the text is kept as "input"')
    return {"input": written}
