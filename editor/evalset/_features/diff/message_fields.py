"""A message as fields: its own, and those of each attachment and tool call."""

from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple, TypeAlias

from evalset._features.diff.changes import INPUT, Entry
from evalset._features.diff.comparison import MISSING, ComparedField, Comparison
from evalset._json.values import Json, JsonObject, JsonPath, get_at, is_blank, path_text, without
from evalset._model import openai_messages
from evalset._model.case_view import Turn
from evalset._model.equivalence import (
    DATA,
    GENERATED_KEYS,
    Zone,
    equal,
    fingerprint,
    without_generated,
)
from evalset._model.keys import actual_key, get_field, is_overridden
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import AGENT, USER, ItemKind, Part, PartKind
from evalset._model.openai_messages import OPENAI_MESSAGES
from evalset._model.stamps import fresh_stamps
from evalset._model.v1_messages import (
    ATTACHMENT_KEYS,
    ATTACHMENT_URI,
    CALL_KEYS,
    MESSAGE_KEYS,
    RESULT_KEYS,
    TEXT_KEYS,
)

# An attachment or a tool call, and its position among those of the message.
_Item: TypeAlias = tuple[ItemKind, int]

_LEGACY_USER = GENERATED_KEYS | {"role", "text", "attachments"}
_LEGACY_AGENT = GENERATED_KEYS | {"role", "text", "toolCalls"}
_LEGACY_FILE = GENERATED_KEYS | {"ID", "FullName", "MimeType"}
_LEGACY_CALL = GENERATED_KEYS | {"name", "arguments"}
_LEGACY_RESULT = GENERATED_KEYS | {"value", "isError"}


class Extra(NamedTuple):
    """A value that `ChatMessage` leaves out."""

    item: _Item | None  # None if it belongs to the message itself
    path: JsonPath  # from the item or the message
    value: Json


def text_name(number: int) -> str:
    """Name the field for one of a message's texts, which count from 0."""
    return f"text {number + 1}" if number else "text"


class TurnFields(NamedTuple):
    """A turn, with what its `ChatMessage` leaves out: citations, unknown keys and the like."""

    turn: Turn
    extras: list[Extra]

    @property
    def zone(self) -> Zone:
        return DATA if self.turn.section == "expected" else INPUT

    @property
    def fingerprint(self) -> Hashable:
        """Return a key that is equal for turns that mean the same."""
        role, texts, calls, attachments = self.turn.message
        zone = self.zone
        call_keys = []
        for name, arguments, result in calls:
            result_key = None
            if result is not None:
                result_key = fingerprint(result.value, zone), bool(result.is_error)
            call_keys.append((name, fingerprint(self._arguments(arguments), zone), result_key))
        extras = frozenset(
            (item, path, fingerprint(value, zone)) for item, path, value in self.extras
        )
        return role, tuple(filter(None, texts)), attachments, tuple(call_keys), extras

    def own_fields(self, *, joined: bool = False) -> dict[str, ComparedField]:
        """Return the message's own fields. With `joined`, several text parts count as one text."""
        turn, message = self.turn, self.turn.message
        tone = message.role if message.role in (USER, AGENT) else "key"
        texts = [message.text] if joined else message.texts
        fields = {}
        for number, text in enumerate(texts):
            path = turn.dialect.locate(turn.raw, Part("text", number))
            if joined:  # A revert then restores the list of all the parts.
                path = path[:1]
            entry = Entry(message.speaker, text, tone, is_prose=True)
            fields[text_name(number)] = ComparedField(entry, (path,))
        return fields | self._extra_fields(None, depth=1)

    def item_fields(self, kind: ItemKind, number: int) -> dict[str, ComparedField]:
        """Return the fields of an attachment or a tool call. Their paths start at that item."""
        turn = self.turn
        fields = {}

        def add(name: str, part: PartKind, entry: Entry) -> None:
            path = turn.dialect.locate(turn.raw, Part(part, number))
            path_in_item = path[2:]  # without the key of the list and the item's index
            fields[name] = ComparedField(entry._replace(zone=self.zone), paths=(path_in_item,))

        if kind == "attachment":
            file = turn.message.attachments[number]
            add("name", "attachment", Entry("file", file.name, "tool", depth=1, is_prose=True))
            add("type", "mime_type", Entry("type", file.mime_type, depth=2, is_prose=True))
            add("id", "attachment_id", Entry("id", file.id, depth=2, is_prose=True))
        else:
            name, arguments, result = turn.message.calls[number]
            add("name", "call", Entry("call", name, "tool", depth=1, is_prose=True))
            add("arguments", "arguments", Entry("with", self._arguments(arguments), depth=2))
            if result is not None:
                add("result", "result", Entry("gave", result.value, depth=2))
                if result.is_error:
                    add("error", "error", Entry("error", True, depth=2))
        return fields | self._extra_fields((kind, number), depth=2)

    def count(self, kind: ItemKind) -> int:
        return len(self.turn.message.calls if kind == "call" else self.turn.message.attachments)

    def _arguments(self, given: Json) -> Json:
        """Treat null as {} in an input. In an expected call they differ, for an exact match."""
        return {} if given is None and self.zone.is_input else given

    def _extra_fields(self, item: _Item | None, depth: int) -> dict[str, ComparedField]:
        """Return the extras as fields. Names get quotes, so they cannot replace other fields."""
        extras = {path_text(extra.path): extra for extra in self.extras if extra.item == item}
        fields = {}
        for name in sorted(extras):
            entry = Entry(name, extras[name].value, depth=depth, zone=self.zone)
            fields[f'"{name}"'] = ComparedField(entry, (extras[name].path,))
        return fields


def turn_fields(comparison: Comparison, turn: Turn) -> TurnFields:
    if turn.dialect is OPENAI_MESSAGES:
        extras = list(_openai_extras(turn))
    elif turn.dialect is LEGACY_MESSAGES:
        extras = list(_legacy_extras(turn))
        if comparison.across_formats:  # The SDK drops these, but passes a v1 message on unchanged.
            comparison.ignored.update(str(extra.path[-1]) for extra in extras)
            extras = []
    elif turn.section == "expected":
        extras = list(_v1_expected_extras(turn))
    else:
        extras = list(_v1_input_extras(turn))
    return TurnFields(turn, extras)


def _unknown_keys(
    holder: JsonObject, known: Collection[str], item: _Item | None, *path: str | int
) -> Iterator[Extra]:
    """Yield the keys that are unknown and not blank, or that another spelling overrides."""
    for key, value in holder.items():
        if (key not in known and not is_blank(value)) or is_overridden(holder, key):
            if key == "citations":
                value = without_generated(value)
            yield Extra(item, (*path, key), value)


def _call_extras(
    turn: Turn, call_keys: frozenset[str], result_keys: frozenset[str]
) -> Iterator[Extra]:
    for number, call in enumerate(turn.message.calls):
        raw = get_field(turn.raw, "toolCalls")[number]
        item: _Item = ("call", number)
        if call.result:
            yield from _unknown_keys(raw, call_keys | {"result"}, item)
            yield from _unknown_keys(raw["result"], result_keys, item, "result")
        else:
            yield from _unknown_keys(raw, call_keys, item)


def _legacy_extras(turn: Turn) -> Iterator[Extra]:
    known = _LEGACY_USER if turn.message.role == USER else _LEGACY_AGENT
    yield from _unknown_keys(turn.raw, known, item=None)
    for at in range(len(turn.message.attachments)):
        yield from _unknown_keys(turn.raw["attachments"][at], _LEGACY_FILE, ("attachment", at))
    yield from _call_extras(turn, _LEGACY_CALL, _LEGACY_RESULT)


def _openai_extras(turn: Turn) -> Iterator[Extra]:
    yield from _unknown_keys(turn.raw, openai_messages.MESSAGE_KEYS, item=None)
    blocks = turn.raw.get("content")
    if isinstance(blocks, list):  # Their texts are compared as the message's texts.
        layout = [without(block, "text") if isinstance(block, dict) else block for block in blocks]
        yield Extra(None, ("content",), layout)
    result_key = openai_messages.RESULT
    for number, call in enumerate(turn.raw.get(openai_messages.CALLS, ())):
        item: _Item = ("call", number)
        yield from _unknown_keys(call, openai_messages.CALL_KEYS, item)
        if not isinstance(call.get("call_id"), str):  # Any value will do, but it must be text.
            yield Extra(item, ("call_id",), call.get("call_id", MISSING))
        result = call.get(result_key, {})
        yield from _unknown_keys(result, openai_messages.RESULT_KEYS, item, result_key)


def _v1_expected_extras(turn: Turn) -> Iterator[Extra]:
    """Yield all that differs from the usual shape of a reply, because an exact match sees it."""
    if len(turn.message.texts) > 1:
        yield Extra(None, ("contentParts",), ["text"] * len(turn.message.texts))
    reply = turn.dialect.build(turn.message, "expected", fresh_stamps())
    for path, value in _differences(turn.raw, reply, path=()):
        if path[0] == "toolCalls" and len(path) > 2:  # The path leads into one of the calls.
            yield Extra(("call", int(path[1])), path[2:], value)
        else:
            yield Extra(None, path, value)


def _differences(value: Json, usual: Json, path: JsonPath) -> Iterator[tuple[JsonPath, Json]]:
    """Yield each path at which `value` differs from `usual`, and what `value` has there."""
    if isinstance(value, dict) and isinstance(usual, dict):
        for key in value | usual:
            if key in value and key in usual:
                yield from _differences(value[key], usual[key], (*path, key))
            else:
                yield (*path, key), value.get(key, MISSING)
    elif isinstance(value, list) and isinstance(usual, list) and len(value) == len(usual):
        for index, item in enumerate(value):
            yield from _differences(item, usual[index], (*path, index))
    elif not equal(value, usual):
        yield path, value


def _v1_input_extras(turn: Turn) -> Iterator[Extra]:
    yield from _unknown_keys(turn.raw, MESSAGE_KEYS, item=None)
    key = actual_key(turn.raw, "contentParts")
    usual_type = "text/plain" if turn.message.role == USER else "text/markdown"
    layout: list[Json] = []  # what each content part is
    attachments = 0
    for index, part in enumerate(turn.raw.get(key) or ()):
        text = get_at(part, ("data", "inline"))
        if isinstance(text, str):
            if text:
                layout.append("text")
            yield from _unknown_keys(part, TEXT_KEYS, None, key, index)
            yield from _unknown_keys(part["data"], ("inline",), None, key, index, "data")
            mime_type = get_field(part, "mimeType")
            if mime_type != usual_type:
                yield Extra(None, (key, index, actual_key(part, "mimeType")), mime_type)
        elif isinstance(get_at(part, ("data", "uri")), str):
            layout.append("attachment")
            yield from _v1_attachment_extras(part, ("attachment", attachments))
            attachments += 1
        else:
            layout.append(without_generated(part))

    # Usually there is at most one text, and the attachments follow it.
    only_attachments = ["attachment"] * attachments
    if layout not in (only_attachments, ["text", *only_attachments]):
        yield Extra(None, (key,), layout)
    yield from _call_extras(turn, CALL_KEYS, RESULT_KEYS)


def _v1_attachment_extras(part: JsonObject, item: _Item) -> Iterator[Extra]:
    yield from _unknown_keys(part, ATTACHMENT_KEYS, item)
    yield from _unknown_keys(part["data"], ("uri",), item, "data")
    uri = part["data"]["uri"]
    if not uri.startswith(ATTACHMENT_URI):
        yield Extra(item, ("data", "uri"), uri)
