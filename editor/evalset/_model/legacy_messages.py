"""Reads and writes messages in the legacy format. The SDK accepts no snake case inside them."""

from collections.abc import Iterator

from evalset._json.values import Json, JsonObject, JsonPath, get_at, set_at, without
from evalset._model.dialect import result_losses, unknown_key_losses
from evalset._model.keys import as_bool
from evalset._model.messages import (
    AGENT,
    USER,
    AttachedFile,
    Call,
    ChatMessage,
    ItemKind,
    Part,
    Remark,
    Result,
    Section,
    as_list,
    as_object,
    as_text,
)
from evalset._model.stamps import Stamps

_LIST_KEYS = {"call": "toolCalls", "attachment": "attachments"}
_INVALID = -1  # the count of fields if the model refuses the message, so that any other count wins
_ATTACHMENT_KEYS = ("ID", "FullName", "MimeType")
_PART_PATHS: dict[str, JsonPath] = {
    "call": ("name",),
    "arguments": ("arguments",),
    "result": ("result", "value"),
    "error": ("result", "isError"),
    "attachment": ("FullName",),
    "mime_type": ("MimeType",),
    "attachment_id": ("ID",),
}


def role_of(raw: JsonObject, section: Section) -> Json:
    """Return the role that the SDK gives a message. The SDK guesses if none is written."""
    if "role" in raw:
        return raw["role"]
    if section != "history":
        return USER if section == "prompt" else AGENT
    # pydantic picks the valid model that sets more fields, and the user model on a tie.
    return AGENT if _count_agent_fields(raw) > _count_user_fields(raw) else USER


def _count_user_fields(raw: JsonObject) -> int:
    """Count the fields that only the SDK's model of a user message would set."""
    files = raw.get("attachments")
    if not isinstance(files, list | None):
        return _INVALID
    total = 1 if "attachments" in raw else 0
    for file in files or ():
        if not all(isinstance(get_at(file, (key,)), str) for key in _ATTACHMENT_KEYS):
            return _INVALID
        total += len(_ATTACHMENT_KEYS)
    return total


def _count_agent_fields(raw: JsonObject) -> int:
    """Count the fields that only the SDK's model of an agent message would set."""
    calls = raw.get("toolCalls")
    if not isinstance(calls, list | None):
        return _INVALID
    total = 1 if "toolCalls" in raw else 0
    for call in calls or ():
        if not _is_valid_history_call(call):
            return _INVALID
        total += 4  # the name, the arguments, the result and its value
        if "isError" in call["result"]:
            total += 1
    return total


def _is_valid_history_call(call: Json) -> bool:
    result = get_at(call, ("result",))
    return (
        isinstance(result, dict)
        and "value" in result
        and isinstance(call.get("name"), str)
        and isinstance(call.get("arguments"), dict)
    )


def _read_call(raw: Json, section: Section) -> Call:
    call = as_object(raw, "a tool call")
    result = None
    if section == "history" and call.get("result") is not None:
        written = as_object(call["result"], "a tool result")
        result = Result(written.get("value"), as_bool(written.get("isError")))
    return Call(as_text(call.get("name"), "a tool's name"), call.get("arguments"), result)


def _read_attachment(raw: Json) -> AttachedFile:
    file = as_object(raw, "an attachment")
    return AttachedFile(
        id=as_text(file.get("ID"), "ID"),
        name=as_text(file.get("FullName"), "FullName"),
        mime_type=as_text(file.get("MimeType"), "MimeType"),
    )


def _list_key(message: ChatMessage) -> str:
    return "attachments" if message.role == USER else "toolCalls"


class LegacyMessages:
    """The `Dialect` of legacy messages."""

    def read(self, raw: Json, section: Section) -> ChatMessage:
        role = role_of(as_object(raw, "a message"), section)
        texts = (as_text(raw.get("text"), "a message's text"),)
        if role == USER:
            files = as_list(raw.get("attachments"), "attachments")
            if not files:
                return ChatMessage(USER, texts)
            return ChatMessage(USER, texts, attachments=tuple(map(_read_attachment, files)))
        calls = []
        for call in as_list(raw.get("toolCalls"), "toolCalls"):
            calls.append(_read_call(call, section))
        return ChatMessage(AGENT if role == AGENT else f'"{role}"', texts, tuple(calls))

    def build(self, message: ChatMessage, section: Section, stamps: Stamps) -> JsonObject:
        raw: JsonObject = {"role": message.role, "text": message.text}
        items = message.attachments if message.role == USER else message.calls
        if items:
            raw[_list_key(message)] = [self.build_item(item, section, stamps) for item in items]
        return raw

    def build_item(self, item: Call | AttachedFile, section: Section, stamps: Stamps) -> JsonObject:
        if isinstance(item, AttachedFile):
            return {"ID": item.id, "FullName": item.name, "MimeType": item.mime_type}
        raw: JsonObject = {"name": item.name, "arguments": item.arguments or {}}
        if section == "history":
            # A result is required here. Agents treat a call without one as a call that failed.
            result = item.result or Result(value=None, is_error=True)
            raw["result"] = {"value": result.value}
            if result.is_error is not None:
                raw["result"]["isError"] = result.is_error
        return raw

    def item_indexes(self, raw: JsonObject, kind: ItemKind) -> tuple[str, list[int]]:
        key = _LIST_KEYS[kind]
        items = raw.get(key) or ()
        return key, list(range(len(items)))

    def locate(self, raw: JsonObject, part: Part) -> JsonPath:
        if part.item is None:
            return ("text",)
        return (_LIST_KEYS[part.item], part.number, *_PART_PATHS[part.kind])

    def write(
        self, raw: JsonObject, section: Section, part: Part, value: Json, stamps: Stamps
    ) -> Json:
        path = self.locate(raw, part)
        changed = set_at(raw, path, value)
        if part.kind != "error":
            return changed
        result_path = path[:-1]
        result = get_at(changed, result_path)
        if "value" not in result:  # The SDK requires this key.
            result = {"value": None, **result}
        if not value:
            result = without(result, "isError")
        return set_at(changed, result_path, result)

    def losses(self, raw: JsonObject, section: Section, message: ChatMessage) -> Iterator[Remark]:
        key = _list_key(message)
        yield from unknown_key_losses(raw, ("role", "text", key), path=())
        for index, item in enumerate(raw.get(key) or ()):
            if message.role == USER:
                yield from unknown_key_losses(item, _ATTACHMENT_KEYS, (key, index))
            else:
                yield from unknown_key_losses(item, ("name", "arguments", "result"), (key, index))
                yield from result_losses(item, section, ("value", "isError"), (key, index))


LEGACY_MESSAGES = LegacyMessages()
