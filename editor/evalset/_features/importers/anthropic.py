"""Messages of Anthropic's Messages API."""

from evalset._base.text import shorten
from evalset._features.importers.chat import SYSTEM_PROMPT, Chat
from evalset._features.importers.content_parts import parts_of, text_of, type_of
from evalset._json.values import JsonObject, get_at
from evalset._model.keys import as_bool
from evalset._model.messages import AGENT, USER, Message, Result

KIND = "Anthropic messages"
# Tools that the API runs itself have blocks like server_tool_use and web_search_tool_result.
_CALL, _RESULT = "tool_use", "tool_result"
_OWN_BLOCKS = (_CALL, _RESULT, "thinking", "document")
_METADATA_KEYS = ("id", "type", "model", "stop_reason", "stop_sequence", "usage")


def recognizes(message: JsonObject) -> bool:
    blocks = message.get("content")
    return isinstance(blocks, list) and any(
        str(get_at(block, ("type",))).endswith(_OWN_BLOCKS) for block in blocks
    )


def read(chat: Chat, role: str, message: JsonObject) -> None:
    if role == "system":
        chat.leave_out(SYSTEM_PROMPT)
        return
    if role not in ("user", "assistant"):
        raise chat.error(f'the role "{shorten(role)}" is neither user nor assistant')
    if "content" not in message:
        raise chat.error('this message has no "content"')
    chat.leave_out_keys(message, ("role", "content", *_METADATA_KEYS))
    blocks = parts_of(chat, message["content"])
    (_read_user if role == "user" else _read_assistant)(chat, blocks)


def _read_user(chat: Chat, blocks: list[JsonObject]) -> None:
    """A message with only tool results is not a user turn."""
    content = []
    for block in blocks:
        if type_of(block).endswith(_RESULT):
            _read_result(chat, block)
        else:
            content.append(block)
    if content or not blocks:
        chat.add(Message(USER, (text_of(chat, content),)))


def _read_assistant(chat: Chat, blocks: list[JsonObject]) -> None:
    """A UiPath message has its text before its calls, so text after a call starts a new one."""
    content: list[JsonObject] = []
    has_message = False
    for block in blocks:
        if type_of(block).endswith(_RESULT):
            _read_result(chat, block)
        elif type_of(block).endswith(_CALL):
            if (text := text_of(chat, content)) or not has_message:
                chat.add(Message(AGENT, (text,)))
            content, has_message = [], True
            chat.add_call(block.get("id"), block.get("name"), block.get("input"))
        else:
            content.append(block)
    if text := text_of(chat, content):
        chat.add(Message(AGENT, (text,)))


def _read_result(chat: Chat, block: JsonObject) -> None:
    value = block.get("content")
    is_error = as_bool(block.get("is_error"))
    if type_of(block) in (_RESULT, "mcp_tool_result") and isinstance(value, list | None):
        value = text_of(chat, parts_of(chat, value))
    elif str(get_at(value, ("type",))).endswith("_error"):
        is_error = True
    chat.add_result(block.get("tool_use_id"), Result(value, is_error))
