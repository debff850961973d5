"""Reads and writes v1 messages, which are UiPath conversation messages.

New messages have their keys in the same order as those that the SDK writes.
"""

from collections.abc import Iterator

from evalset._json.values import Json, JsonObject, JsonPath, get_at, remove_at, set_at, without
from evalset._model.citations import adjust_citations
from evalset._model.dialect import result_losses, unknown_key_losses
from evalset._model.equivalence import GENERATED_KEYS
from evalset._model.keys import actual_key, as_bool, both_spellings, get_field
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

ATTACHMENT_URI = "urn:uipath:cas:file:orchestrator:"
_ROLES = {"user": USER, "assistant": AGENT}


def _known_keys(*keys: str) -> frozenset[str]:
    return GENERATED_KEYS | both_spellings(*keys)


MESSAGE_KEYS = _known_keys("role", "contentParts", "toolCalls")
TEXT_KEYS = _known_keys("mimeType", "data")
ATTACHMENT_KEYS = _known_keys("mimeType", "data", "name")
CALL_KEYS = _known_keys("name", "input", "result")
RESULT_KEYS = _known_keys("output", "isError")


def are_messages(value: Json) -> bool:
    """Whether this is a list of UiPath messages, and not an agent's own `messages` input."""
    return isinstance(value, list) and any(
        isinstance(item, dict) and actual_key(item, "contentParts") in item for item in value
    )


def _text_type(role: Json) -> str:
    return "text/plain" if role == "user" else "text/markdown"


def _parts(raw: JsonObject) -> list[Json]:
    return as_list(get_field(raw, "contentParts"), "contentParts")


def _has_data(part: Json, key: str) -> bool:
    """Whether a content part has this kind of data: "inline" for a text, "uri" for a file."""
    return isinstance(get_at(part, ("data", key)), str)


def _part_positions(raw: JsonObject, key: str) -> list[int]:
    """List the indexes of the content parts that have this kind of data."""
    return [position for position, part in enumerate(_parts(raw)) if _has_data(part, key)]


def _read_call(raw: Json, section: Section) -> Call:
    call = as_object(raw, "a tool call")
    result = None
    if section != "expected" and call.get("result") is not None:
        written = as_object(call["result"], "a tool result")
        result = Result(written.get("output"), as_bool(get_field(written, "isError")))
    return Call(as_text(call.get("name"), "a tool's name"), call.get("input"), result)


def _add_stamps(raw: JsonObject, id_key: str, section: Section, stamps: Stamps) -> JsonObject:
    """Add an id and dates to a new object, in place. Expected messages get none."""
    if section != "expected":
        raw[id_key] = next(stamps.ids)
        if id_key == "toolCallId":
            raw["timestamp"] = stamps.time
        raw["createdAt"] = raw["updatedAt"] = stamps.time
    return raw


def _text_part(role: Json, text: str, section: Section, stamps: Stamps) -> JsonObject:
    part = {"mimeType": _text_type(role), "data": {"inline": text}, "citations": []}
    return _add_stamps(part, "contentPartId", section, stamps)


def _with_text(part: JsonObject, text: str) -> Json:
    changed = set_at(part, ("data", "inline"), text)
    citations = part.get("citations")
    if isinstance(citations, list) and citations:
        old_text = part["data"]["inline"]
        return {**changed, "citations": adjust_citations(citations, old_text, text)}
    return changed


def _write_text(
    raw: JsonObject, path: JsonPath, text: str, section: Section, stamps: Stamps
) -> Json:
    """Set the text at `path`. For a message without a text, `path` is its list of parts."""
    has_no_text = len(path) == 1
    if has_no_text:
        if not text:
            return raw
        new_part = _text_part(raw.get("role"), text, section, stamps)
        return set_at(raw, path, [new_part, *_parts(raw)])

    part_path = path[:2]  # the list's key and the part's index
    old_part = get_at(raw, part_path)
    is_only_text = len(_part_positions(raw, "inline")) == 1
    if not text and is_only_text and not unknown_key_losses(old_part, TEXT_KEYS, path=()):
        return remove_at(raw, part_path)  # The SDK and agents write no part for an empty text.
    return set_at(raw, part_path, _with_text(old_part, text))


class V1Messages:
    """The `Dialect` of v1 messages."""

    def read(self, raw: Json, section: Section) -> ChatMessage:
        role = as_text(as_object(raw, "a message").get("role"), "a role")
        texts, files = [], []
        for part in _parts(raw):
            as_object(part, "a content part")
            if _has_data(part, "inline"):
                texts.append(part["data"]["inline"])
            if _has_data(part, "uri"):
                file_id = part["data"]["uri"].removeprefix(ATTACHMENT_URI)
                name = as_text(part.get("name"), "an attachment's name")
                mime_type = as_text(get_field(part, "mimeType"), "a type")
                files.append(AttachedFile(file_id, name, mime_type))
        listed = as_list(get_field(raw, "toolCalls"), "toolCalls")
        calls = tuple([_read_call(call, section) for call in listed])  # A generator is slower.
        role = _ROLES.get(role) or f'"{role}"'
        return ChatMessage(role, tuple(texts) or ("",), calls, tuple(files))

    def build(self, message: ChatMessage, section: Section, stamps: Stamps) -> JsonObject:
        role = "user" if message.role == USER else "assistant"
        # Loops are quicker here than comprehensions, each of which costs a call in Python 3.11.
        parts, calls = [], []
        for text in filter(None, message.texts):
            parts.append(_text_part(role, text, section, stamps))
        for file in message.attachments:
            parts.append(self.build_item(file, section, stamps))
        for call in message.calls:
            calls.append(self.build_item(call, section, stamps))
        raw = {"role": role, "contentParts": parts, "toolCalls": calls}
        return _add_stamps(raw, "messageId", section, stamps)

    def build_item(self, item: Call | AttachedFile, section: Section, stamps: Stamps) -> JsonObject:
        if isinstance(item, AttachedFile):
            data = {"uri": ATTACHMENT_URI + item.id}
            part = {"mimeType": item.mime_type, "data": data, "citations": [], "name": item.name}
            return _add_stamps(part, "contentPartId", section, stamps)
        call: JsonObject = {"name": item.name, "input": item.arguments}
        if item.result is not None and section != "expected":
            result: JsonObject = {"timestamp": stamps.time}
            if item.result.value is not None:
                result["output"] = item.result.value
            if item.result.is_error is not None:
                result["isError"] = item.result.is_error
            call["result"] = result
        return _add_stamps(call, "toolCallId", section, stamps)

    def item_indexes(self, raw: JsonObject, kind: ItemKind) -> tuple[str, list[int]]:
        if kind == "attachment":
            return actual_key(raw, "contentParts"), _part_positions(raw, "uri")
        calls = get_field(raw, "toolCalls") or ()
        return actual_key(raw, "toolCalls"), list(range(len(calls)))

    def locate(self, raw: JsonObject, part: Part) -> JsonPath:
        if part.item is None:
            key = actual_key(raw, "contentParts")
            text_positions = _part_positions(raw, "inline")
            if not text_positions:
                return (key,)
            return (key, text_positions[part.number], "data", "inline")

        key, positions = self.item_indexes(raw, part.item)
        position = positions[part.number]
        item = raw[key][position]
        if part.kind == "error":
            flag_key = actual_key(item.get("result") or {}, "isError")
            return (key, position, "result", flag_key)
        paths_in_item: dict[str, JsonPath] = {
            "call": ("name",),
            "arguments": ("input",),
            "result": ("result", "output"),
            "attachment": ("name",),
            "mime_type": (actual_key(item, "mimeType"),),
            "attachment_id": ("data", "uri"),
        }
        return (key, position, *paths_in_item[part.kind])

    def write(
        self, raw: JsonObject, section: Section, part: Part, value: Json, stamps: Stamps
    ) -> Json:
        path = self.locate(raw, part)
        if part.kind == "text":
            return _write_text(raw, path, value, section, stamps)
        if part.kind == "attachment_id" and get_at(raw, path).startswith(ATTACHMENT_URI):
            return set_at(raw, path, ATTACHMENT_URI + value)

        clears_error = part.kind == "error" and not value
        clears_output = part.kind == "result" and value is None
        if clears_error or clears_output:
            result_path, key = path[:-1], str(path[-1])
            result = get_at(raw, result_path) or {}
            return set_at(raw, result_path, without(result, key))
        return set_at(raw, path, value)

    def losses(self, raw: JsonObject, section: Section, message: ChatMessage) -> Iterator[Remark]:
        yield from unknown_key_losses(raw, MESSAGE_KEYS, path=())
        yield from _part_losses(raw, message)
        key = actual_key(raw, "toolCalls")
        for index, call in enumerate(raw.get(key) or ()):
            path = (key, index)
            if message.role == USER:
                yield Remark(path, "a tool call in a user message is dropped")
                continue
            yield from unknown_key_losses(call, CALL_KEYS, path)
            yield from result_losses(call, section, RESULT_KEYS, path)
            if section == "history" and call.get("result") is None:
                yield Remark(path, "a call without a result becomes a failed call")


def _part_losses(raw: JsonObject, message: ChatMessage) -> Iterator[Remark]:
    """Yield what a legacy message cannot store of the content parts."""
    key = actual_key(raw, "contentParts")
    filled_texts = list(filter(None, message.texts))
    if len(filled_texts) > 1:
        yield Remark((key,), "several text parts are joined into one")
    seen_attachment = False
    for index, part in enumerate(_parts(raw)):
        path = (key, index)
        if _has_data(part, "inline"):
            yield from unknown_key_losses(part, TEXT_KEYS, path)
            yield from unknown_key_losses(part["data"], ("inline",), (*path, "data"))
            usual_type = _text_type(message.role)
            if get_field(part, "mimeType") != usual_type:
                yield Remark((*path, "mimeType"), f"the text's type becomes {usual_type}")
            if seen_attachment:
                yield Remark(path, "the text moves in front of the attachments")
        elif not _has_data(part, "uri"):
            yield Remark(path, "a part that is neither text nor an attachment is dropped")
        elif message.role != USER:
            yield Remark(path, "an attachment in an agent message is dropped")
        else:
            seen_attachment = True
            yield from unknown_key_losses(part, ATTACHMENT_KEYS, path)
            yield from unknown_key_losses(part["data"], ("uri",), (*path, "data"))
            if not part["data"]["uri"].startswith(ATTACHMENT_URI):
                yield Remark((*path, "data", "uri"), "the URI becomes an attachment id")


V1_MESSAGES = V1Messages()
