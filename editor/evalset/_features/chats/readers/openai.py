"""Messages of OpenAI's Chat Completions API."""

from __future__ import annotations

from contextlib import suppress

from evalset._base.errors import EvalSetError
from evalset._base.text import shorten
from evalset._features.chats.chat import SYSTEM_PROMPT, Chat
from evalset._features.chats.readers.content import parts_of, text_of
from evalset._formats.model import AGENT, USER, Message, Result, as_list, as_object, as_text
from evalset._json.parse import parse
from evalset._json.values import Json, JsonObject

KIND = "OpenAI messages"
_READ = ("role", "content", "id", "type")


def is_sign(message: JsonObject) -> bool:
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
        chat.leave_out_keys(message, _READ)
    elif role == "assistant":
        chat.add(Message(AGENT, (text or as_text(message.get("refusal"), "a refusal"),)))
        _read_calls(chat, message)
        chat.leave_out_keys(
            message, (*_READ, "tool_calls", "function_call", "" if text else "refusal")
        )
    elif role in ("tool", "function"):
        chat.add_result(message.get("tool_call_id"), Result(text), message.get("name"))
        chat.leave_out_keys(message, (*_READ, "tool_call_id", "name"))
    else:
        raise chat.error(f'the role "{shorten(role)}" is none of user, assistant, tool and system')


def _read_calls(chat: Chat, message: JsonObject) -> None:
    calls = as_list(message.get("tool_calls"), '"tool_calls"')
    if not calls and message.get("function_call"):
        calls = [{"function": message["function_call"]}]
    for call in calls:
        if as_object(call, "a tool call").get("type") == "custom":
            custom = as_object(call.get("custom"), '"custom"')
            chat.add_call(call.get("id"), custom.get("name"), {"input": custom.get("input")})
            chat.note('the text given to a custom tool becomes its argument "input"')
        else:
            function = as_object(call.get("function"), 'a tool call\'s "function"')
            chat.add_call(call.get("id"), function.get("name"), _arguments(chat, function))
            chat.leave_out_keys(function, ("name", "arguments"))


def _arguments(chat: Chat, function: JsonObject) -> Json:
    """The API hands on whatever text the model wrote, so real chats hold some that is no JSON."""
    if not isinstance(written := function.get("arguments"), str):
        return written
    with suppress(EvalSetError):
        if isinstance(arguments := parse(written.strip() or "null"), dict | None):
            return arguments
    name = shorten(str(function.get("name")))
    chat.note(f'the arguments of "{name}" are no JSON object; their text becomes its "input"')
    return {"input": written}
