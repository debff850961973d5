"""A message as facts: its own, and those of each attachment and tool call."""

from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

from evalset._features.diff.changes import Entry
from evalset._features.diff.comparison import Comparison, Fact
from evalset._json.values import Json, JsonObject, JsonPath, get_at, is_blank, path_text
from evalset._model.case_view import Turn
from evalset._model.equivalence import GENERATED_KEYS, fingerprint, without_generated
from evalset._model.keys import actual_key, get_field, is_overridden
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import AGENT, USER, ItemKind, Part, PartKind
from evalset._model.v1_messages import (
    ATTACHMENT_KEYS,
    ATTACHMENT_URI,
    CALL_KEYS,
    MESSAGE_KEYS,
    RESULT_KEYS,
    TEXT_KEYS,
)

# The item that an extra belongs to (None: the message), its path from there, and its value.
Extra = tuple[tuple[ItemKind, int] | None, JsonPath, Json]


_MISSING = "(missing)"
_CALL = CALL_KEYS - {"result"}  # on an expected call, a result is an extra
_LEGACY_USER = GENERATED_KEYS | {"role", "text", "attachments"}
_LEGACY_AGENT = GENERATED_KEYS | {"role", "text", "toolCalls"}
_LEGACY_FILE = GENERATED_KEYS | {"ID", "FullName", "MimeType"}
_LEGACY_CALL = GENERATED_KEYS | {"name", "arguments"}
_LEGACY_RESULT = GENERATED_KEYS | {"value", "isError"}


class TurnFacts(NamedTuple):
    """A turn, with what its `Message` leaves out: citations, unknown keys and the like."""

    turn: Turn
    extras: list[Extra]

    @property
    def mark(self) -> Hashable:
        """Equal for turns that mean the same."""
        role, texts, calls, attachments = self.turn.message
        return (
            role,
            tuple(filter(None, texts)),
            attachments,
            tuple(
                (
                    name,
                    fingerprint(_arguments(given)),
                    result and (fingerprint(result[0]), bool(result[1])),
                )
                for name, given, result in calls
            ),
            frozenset((item, path, fingerprint(value)) for item, path, value in self.extras),
        )

    def own_facts(self, *, joined: bool = False) -> dict[str, Fact]:
        """With `joined`, several text parts count as one text."""
        turn, message, facts = self.turn, self.turn.message, {}
        speaker = {USER: "User", AGENT: "Agent"}.get(message.role, message.role)
        tone = message.role if message.role in (USER, AGENT) else "key"
        for number, text in enumerate([message.text] if joined else message.texts):
            path = turn.dialect.locate(turn.raw, Part("text", number))
            entry = Entry(speaker, text, tone, is_prose=True)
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
            entries["arguments"] = ("arguments", Entry("with", _arguments(arguments), depth=2))
            if result is not None:
                entries["result"] = ("result", Entry("gave", result.value, depth=2))
                if result.is_error:
                    entries["error"] = ("error", Entry("error", True, depth=2))
        facts = {
            name: Fact(entry, (turn.dialect.locate(turn.raw, Part(part, number))[2:],))
            for name, (part, entry) in entries.items()
        }
        return facts | self._extra_facts((kind, number), 2)

    def count(self, kind: ItemKind) -> int:
        return len(self.turn.message.calls if kind == "call" else self.turn.message.attachments)

    def _extra_facts(self, item: tuple[ItemKind, int] | None, depth: int) -> dict[str, Fact]:
        extras = {path_text(path): (path, value) for its, path, value in self.extras if its == item}
        return {
            f'"{name}"': Fact(Entry(name, value, depth=depth), (path,))
            for name, (path, value) in sorted(extras.items())
        }


def turn_facts(comparison: Comparison, turn: Turn) -> TurnFacts:
    if turn.dialect is not LEGACY_MESSAGES:
        gaps = _missing_lists(turn) if turn.section == "expected" and not comparison.across else ()
        return TurnFacts(turn, [*_v1_extras(turn), *gaps])
    extras = list(_legacy_extras(turn))
    if comparison.across:  # the SDK drops these, whereas it hands a v1 message on as it is
        comparison.ignored.update(str(path[-1]) for _, path, _ in extras)
        return TurnFacts(turn, [])
    return TurnFacts(turn, extras)


def _arguments(given: Json) -> Json:
    return {} if given is None else given


def _strays(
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
        strays = _strays(raw, known, ("call", number))
        if call.result is not None:
            strays = [stray for stray in strays if stray[1] != ("result",)]
            strays += _strays(raw["result"], in_result, ("call", number), "result")
        yield from strays


def _legacy_extras(turn: Turn) -> Iterator[Extra]:
    yield from _strays(turn.raw, _LEGACY_USER if turn.message.role == USER else _LEGACY_AGENT, None)
    for number in range(len(turn.message.attachments)):
        yield from _strays(turn.raw["attachments"][number], _LEGACY_FILE, ("attachment", number))
    yield from _call_extras(turn, _LEGACY_CALL, _LEGACY_RESULT)


def _missing_lists(turn: Turn) -> Iterator[Extra]:
    """An agent's answer always has these, so an exact match fails without them."""
    if get_field(turn.raw, "toolCalls") is None:
        yield None, (actual_key(turn.raw, "toolCalls"),), _MISSING
    key = actual_key(turn.raw, "contentParts")
    for index, part in enumerate(turn.raw.get(key) or ()):
        if get_at(part, ("data", "inline")) and part.get("citations") is None:
            yield None, (key, index, "citations"), _MISSING


def _v1_extras(turn: Turn) -> Iterator[Extra]:
    yield from _strays(turn.raw, MESSAGE_KEYS, None)
    key = actual_key(turn.raw, "contentParts")
    usual_type = "text/plain" if turn.message.role == USER else "text/markdown"
    layout: list[Json] = []
    files = 0
    for index, part in enumerate(turn.raw.get(key) or ()):
        if isinstance(text := get_at(part, ("data", "inline")), str):
            layout += ["text"] if text else []
            yield from _strays(part, TEXT_KEYS, None, key, index)
            yield from _strays(part["data"], ("inline",), None, key, index, "data")
            if (mime_type := get_field(part, "mimeType")) != usual_type:
                yield None, (key, index, actual_key(part, "mimeType")), mime_type
        elif isinstance(uri := get_at(part, ("data", "uri")), str):
            layout.append("attachment")
            yield from _strays(part, ATTACHMENT_KEYS, ("attachment", files))
            yield from _strays(part["data"], ("uri",), ("attachment", files), "data")
            if not uri.startswith(ATTACHMENT_URI):
                yield ("attachment", files), ("data", "uri"), uri
            files += 1
        else:
            layout.append(without_generated(part))
    if layout[layout[:1] == ["text"] :] != ["attachment"] * files:  # not text, then attachments
        yield None, (key,), layout
    yield from _call_extras(turn, _CALL, RESULT_KEYS)
