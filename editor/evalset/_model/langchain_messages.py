"""Reading LangChain messages, which a LangGraph agent returns and LangChain's tools export."""

from evalset._json.parse import parse_if_json
from evalset._json.values import Json, JsonObject, get_at
from evalset._model.messages import (
    AGENT,
    USER,
    Call,
    Message,
    Result,
    UnreadableError,
    as_list,
    as_object,
    as_text,
)

_TYPES = ("human", "ai", "tool", "system")
_ROLES = {"human": USER, "ai": AGENT}


def message_fields(raw: Json) -> tuple[str, JsonObject] | None:
    """A message's type and fields, whether it is flat or from `messages_to_dict` or `dumpd`."""
    name, fields = get_at(raw, ("type",)), get_at(raw, ("data",), raw)
    if name == "constructor" and isinstance(path := raw.get("id"), list) and path:
        name, fields = path[-1], raw.get("kwargs")
    kind = str(name).removesuffix("Chunk").removesuffix("Message").lower()
    is_message = kind in _TYPES and isinstance(fields, dict) and "content" in fields
    return (kind, fields) if is_message else None


def are_langchain_messages(value: Json) -> bool:
    kinds = (message_fields(raw) for raw in value) if isinstance(value, list) else ()
    return any(found and found[0] in _ROLES for found in kinds)


def read_langchain_messages(raws: list[Json]) -> list[Message]:
    """A tool message becomes the result of its call. Raises `UnreadableError`."""
    messages: list[Message] = []
    waiting: list[tuple[Json, int, int]] = []  # a call's id, message and position
    for number, raw in enumerate(raws, 1):
        if (found := message_fields(raw)) is None:
            raise UnreadableError(f"message {number} is not a LangChain message")
        kind, fields = found
        if kind != "tool":
            calls = as_list(fields.get("tool_calls"), "tool_calls")
            role = _ROLES.get(kind, f'"{kind}"')
            messages.append(Message(role, (_text(fields["content"]),), tuple(map(_call, calls))))
            # The latest message first, since scripted and local models repeat their ids.
            waiting[:0] = [(call.get("id"), len(messages) - 1, at) for at, call in enumerate(calls)]
        elif place := next((w for w in waiting if w[0] == fields.get("tool_call_id")), None):
            waiting.remove(place)
            _, index, at = place
            calls = list(messages[index].calls)
            calls[at] = calls[at]._replace(result=_result(fields))
            messages[index] = messages[index]._replace(calls=tuple(calls))
    return messages


def langchain_reply(output: Json) -> list[Message] | None:
    """What the agent said after the last human message. None if the output has another shape."""
    if not are_langchain_messages(raws := get_at(output, ("messages",))):
        return None
    kinds = [found and found[0] for found in map(message_fields, raws)]
    start = max((at + 1 for at, kind in enumerate(kinds) if kind == "human"), default=0)
    return [each for each in read_langchain_messages(raws[start:]) if each.role == AGENT]


def _text(content: Json) -> str:
    """Blocks of other kinds, such as the model's reasoning, are not part of the text."""
    if not isinstance(content, list):
        return as_text(content, "a message's content")
    texts = (each.get("text") if _is_text_block(each) else each for each in content)
    return "".join(text for text in texts if isinstance(text, str))


def _is_text_block(block: Json) -> bool:
    return isinstance(block, dict) and block.get("type") == "text"


def _call(raw: Json) -> Call:
    call = as_object(raw, "a tool call")
    return Call(as_text(call.get("name"), "a tool's name"), call.get("args") or {})


def _result(fields: JsonObject) -> Result:
    content = fields["content"]
    if isinstance(content, list) and content and all(map(_is_text_block, content)):
        content = _text(content)
    return Result(parse_if_json(content), fields.get("status") == "error" or None)
