"""A message as facts: its own, and those of each attachment and tool call."""

from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

from evalset._features.diff.changes import INPUT, Entry
from evalset._features.diff.comparison import MISSING, Comparison, Fact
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

# A value that `ChatMessage` leaves out: the item that it belongs to (None for the message),
# its path from there, and the value.
Extra = tuple[tuple[ItemKind, int] | None, JsonPath, Json]

_LEGACY_USER = GENERATED_KEYS | {"role", "text", "attachments"}
_LEGACY_AGENT = GENERATED_KEYS | {"role", "text", "toolCalls"}
_LEGACY_FILE = GENERATED_KEYS | {"ID", "FullName", "MimeType"}
_LEGACY_CALL = GENERATED_KEYS | {"name", "arguments"}
_LEGACY_RESULT = GENERATED_KEYS | {"value", "isError"}


class TurnFacts(NamedTuple):
    """A turn, with what its `ChatMessage` leaves out: citations, unknown keys and the like."""

    turn: Turn
    extras: list[Extra]

    @property
    def zone(self) -> Zone:
        return DATA if self.turn.section == "expected" else INPUT

    @property
    def fingerprint(self) -> Hashable:
        """Equal for turns that mean the same."""
        (role, texts, calls, attachments), zone = self.turn.message, self.zone
        return (
            role,
            tuple(filter(None, texts)),
            attachments,
            tuple(
                (
                    name,
                    fingerprint(self._arguments(given), zone),
                    result and (fingerprint(result.value, zone), bool(result.is_error)),
                )
                for name, given, result in calls
            ),
            frozenset((item, path, fingerprint(value, zone)) for item, path, value in self.extras),
        )

    def own_facts(self, *, joined: bool = False) -> dict[str, Fact]:
        """With `joined`, several text parts count as one text."""
        turn, message, facts = self.turn, self.turn.message, {}
        tone = message.role if message.role in (USER, AGENT) else "key"
        for number, text in enumerate([message.text] if joined else message.texts):
            path = turn.dialect.locate(turn.raw, Part("text", number))
            entry = Entry(message.speaker, text, tone, is_prose=True)
            name = f"text {number + 1}" if number else "text"
            facts[name] = Fact(entry, (path[:1] if joined else path,))
        return facts | self._extra_facts(None, 1)

    def item_facts(self, kind: ItemKind, number: int) -> dict[str, Fact]:
        """Their paths start at the item."""
        turn, entries = self.turn, dict[str, tuple[PartKind, Entry]]()
        if kind == "attachment":
            file = turn.message.attachments[number]
            entries["name"] = ("attachment", Entry("file", file.name, "tool", 1, True))
            entries["type"] = ("mime_type", Entry("type", file.mime_type, "key", 2, True))
            entries["id"] = ("attachment_id", Entry("id", file.id, "key", 2, True))
        else:
            name, arguments, result = turn.message.calls[number]
            entries["name"] = ("call", Entry("call", name, "tool", 1, True))
            entries["arguments"] = ("arguments", Entry("with", self._arguments(arguments), depth=2))
            if result is not None:
                entries["result"] = ("result", Entry("gave", result.value, depth=2))
                if result.is_error:
                    entries["error"] = ("error", Entry("error", True, depth=2))
        facts = {}
        for name, (part, entry) in entries.items():
            path = turn.dialect.locate(turn.raw, Part(part, number))
            facts[name] = Fact(entry._replace(zone=self.zone), (path[2:],))
        return facts | self._extra_facts((kind, number), 2)

    def count(self, kind: ItemKind) -> int:
        return len(self.turn.message.calls if kind == "call" else self.turn.message.attachments)

    def _arguments(self, given: Json) -> Json:
        """For the agent, null means no arguments. An exact match distinguishes the two."""
        return {} if given is None and self.zone.is_input else given

    def _extra_facts(self, item: tuple[ItemKind, int] | None, depth: int) -> dict[str, Fact]:
        extras = {path_text(path): (path, value) for of, path, value in self.extras if of == item}
        return {
            f'"{name}"': Fact(Entry(name, value, depth=depth, zone=self.zone), (path,))
            for name, (path, value) in sorted(extras.items())
        }


def turn_facts(comparison: Comparison, turn: Turn) -> TurnFacts:
    if turn.dialect is OPENAI_MESSAGES:
        return TurnFacts(turn, list(_openai_extras(turn)))
    if turn.dialect is not LEGACY_MESSAGES:
        find_extras = _expected_extras if turn.section == "expected" else _input_extras
        return TurnFacts(turn, list(find_extras(turn)))
    extras = list(_legacy_extras(turn))
    if comparison.across:  # the SDK drops these, but passes a v1 message on unchanged
        comparison.ignored.update(str(path[-1]) for _, path, _ in extras)
        return TurnFacts(turn, [])
    return TurnFacts(turn, extras)


def _unknown_keys(
    holder: JsonObject, known: Collection[str], item: tuple[ItemKind, int] | None, *path: str | int
) -> list[Extra]:
    return [
        (item, (*path, key), without_generated(holder[key]) if key == "citations" else holder[key])
        for key in holder
        if (key not in known and not is_blank(holder[key])) or is_overridden(holder, key)
    ]


def _call_extras(turn: Turn, known: frozenset[str], in_result: frozenset[str]) -> Iterator[Extra]:
    for number, call in enumerate(turn.message.calls):
        raw = get_field(turn.raw, "toolCalls")[number]
        yield from _unknown_keys(
            raw, known | {"result"} if call.result else known, ("call", number)
        )
        if call.result:
            yield from _unknown_keys(raw["result"], in_result, ("call", number), "result")


def _legacy_extras(turn: Turn) -> Iterator[Extra]:
    known = _LEGACY_USER if turn.message.role == USER else _LEGACY_AGENT
    yield from _unknown_keys(turn.raw, known, None)
    for at in range(len(turn.message.attachments)):
        yield from _unknown_keys(turn.raw["attachments"][at], _LEGACY_FILE, ("attachment", at))
    yield from _call_extras(turn, _LEGACY_CALL, _LEGACY_RESULT)


def _openai_extras(turn: Turn) -> Iterator[Extra]:
    yield from _unknown_keys(turn.raw, openai_messages.MESSAGE_KEYS, None)
    blocks = turn.raw.get("content")
    if isinstance(blocks, list):  # their texts are compared as the message's
        layout = [without(block, "text") if isinstance(block, dict) else block for block in blocks]
        yield None, ("content",), layout
    result_key = openai_messages.RESULT
    for number, call in enumerate(turn.raw.get(openai_messages.CALLS, ())):
        item: tuple[ItemKind, int] = ("call", number)
        yield from _unknown_keys(call, openai_messages.CALL_KEYS, item)
        if not isinstance(call.get("call_id"), str):  # its value is free, but it must be text
            yield item, ("call_id",), call.get("call_id", MISSING)
        result = call.get(result_key, {})
        yield from _unknown_keys(result, openai_messages.RESULT_KEYS, item, result_key)


def _expected_extras(turn: Turn) -> Iterator[Extra]:
    """An exact match is literal, so every deviation from the shape of an agent's reply counts."""
    if len(turn.message.texts) > 1:
        yield None, ("contentParts",), ["text"] * len(turn.message.texts)
    reply = turn.dialect.build(turn.message, "expected", fresh_stamps())
    for path, value in _deviations(turn.raw, reply, ()):
        if path[0] == "toolCalls" and len(path) > 2:
            yield ("call", int(path[1])), path[2:], value
        else:
            yield None, path, value


def _deviations(value: Json, usual: Json, path: JsonPath) -> Iterator[tuple[JsonPath, Json]]:
    if isinstance(value, dict) and isinstance(usual, dict):
        for key in value | usual:
            if key in value and key in usual:
                yield from _deviations(value[key], usual[key], (*path, key))
            else:
                yield (*path, key), value.get(key, MISSING)
    elif isinstance(value, list) and isinstance(usual, list) and len(value) == len(usual):
        for index, pair in enumerate(zip(value, usual, strict=True)):
            yield from _deviations(*pair, (*path, index))
    elif not equal(value, usual):
        yield path, value


def _input_extras(turn: Turn) -> Iterator[Extra]:
    yield from _unknown_keys(turn.raw, MESSAGE_KEYS, None)
    key = actual_key(turn.raw, "contentParts")
    usual_type = "text/plain" if turn.message.role == USER else "text/markdown"
    layout: list[Json] = []
    files = 0
    for index, part in enumerate(turn.raw.get(key) or ()):
        if isinstance(text := get_at(part, ("data", "inline")), str):
            layout += ["text"] if text else []
            yield from _unknown_keys(part, TEXT_KEYS, None, key, index)
            yield from _unknown_keys(part["data"], ("inline",), None, key, index, "data")
            if (mime_type := get_field(part, "mimeType")) != usual_type:
                yield None, (key, index, actual_key(part, "mimeType")), mime_type
        elif isinstance(uri := get_at(part, ("data", "uri")), str):
            layout.append("attachment")
            yield from _unknown_keys(part, ATTACHMENT_KEYS, ("attachment", files))
            yield from _unknown_keys(part["data"], ("uri",), ("attachment", files), "data")
            if not uri.startswith(ATTACHMENT_URI):
                yield ("attachment", files), ("data", "uri"), uri
            files += 1
        else:
            layout.append(without_generated(part))
    if layout not in (usual := ["attachment"] * files, ["text", *usual]):
        yield None, (key,), layout
    yield from _call_extras(turn, CALL_KEYS, RESULT_KEYS)
