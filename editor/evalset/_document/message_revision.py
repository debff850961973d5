"""Updating stored messages to match new ones, while keeping their ids, citations and other keys.

A script or a YAML file gives a whole list of messages. Each is matched with the stored message
that it is a version of, and only what differs is written there.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from evalset._base.alignment import align, by_similarity
from evalset._json.values import Json, JsonObject, without
from evalset._model.case_view import Turn
from evalset._model.equivalence import EXACT, fingerprint, with_spelling_of
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import AttachedFile, Call, ChatMessage, ItemKind, Part, PartKind
from evalset._model.stamps import fresh_stamps

T = TypeVar("T")
Item = Call | AttachedFile
_PARAGRAPH_BREAK = "\n\n"  # `ChatMessage.text` joins text parts with it.
_MIN_SIMILARITY = 0.01  # It is above 0, so the two can be paired even if they share nothing.
_COMPARED_LENGTH = 400  # For speed, only the start of a message is compared.


def continued_turns(turns: Sequence[Turn], messages: Sequence[ChatMessage]) -> list[Turn | None]:
    """Find the stored turn that each message is a version of. A new message has None."""
    stored = [turn.message for turn in turns]
    old_positions = _find_old_positions(stored, messages, _message_key, _message_similarity)
    return [None if old_position is None else turns[old_position] for old_position in old_positions]


def revise_message(turn: Turn, message: ChatMessage) -> JsonObject:
    """Return the turn's JSON with the text, calls and attachments of `message`."""
    raw, stored = turn.raw, turn.message
    if _message_key(stored) == _message_key(message):
        return raw
    texts = _split_like(stored.texts, message.text)
    for number in reversed(range(len(texts))):  # Go backwards, as an emptied part can disappear.
        if texts[number] != stored.texts[number]:
            raw = _write(turn, raw, Part("text", number), texts[number])
    raw = _revise_items(turn, raw, "call", stored.calls, message.calls)
    return _revise_items(turn, raw, "attachment", stored.attachments, message.attachments)


def _find_old_positions(
    old: Sequence[T], new: Sequence[T], key: Callable[[T], str], similarity: Callable[[T, T], float]
) -> list[int | None]:
    """Find the old position of each new item: unchanged, or else moved, or else edited."""
    old_keys, new_keys = list(map(key, old)), list(map(key, new))
    old_positions: list[int | None] = [None] * len(new)
    edited = []
    rule = by_similarity(lambda before, after: similarity(old[before], new[after]))
    for before, after in align(old_keys, new_keys, rule):
        if before is None or after is None:
            continue
        if old_keys[before] == new_keys[after]:
            old_positions[after] = before
        elif similarity(old[before], new[after]):
            edited.append((before, after))

    # An item that is unchanged but out of order was moved.
    unused: dict[str, list[int]] = {}
    for position in sorted(set(range(len(old))) - set(old_positions)):
        unused.setdefault(old_keys[position], []).append(position)
    for position, new_key in enumerate(new_keys):
        if old_positions[position] is None and unused.get(new_key):
            old_positions[position] = unused[new_key].pop(0)

    used = set(old_positions)
    for before, after in edited:
        if old_positions[after] is None and before not in used:
            old_positions[after] = before
    return old_positions


def _message_key(message: ChatMessage) -> str:
    items: list[Item] = [*message.calls, *message.attachments]
    return fingerprint([message.role, message.text, *map(_item_key, items)])


def _message_similarity(old: ChatMessage, new: ChatMessage) -> float:
    if old.role != new.role:
        return 0
    return _MIN_SIMILARITY + _overlap(_letter_pairs(old), _letter_pairs(new))


def _letter_pairs(message: ChatMessage) -> set[str]:
    """Return the pairs of adjacent letters. Words would not work for languages without spaces."""
    text = " ".join([message.text, *(call.name for call in message.calls)])
    return {text[at : at + 2] for at in range(min(len(text), _COMPARED_LENGTH))}


def _overlap(left: set[str], right: set[str]) -> float:
    return len(left & right) / max(len(left | right), 1)


def _item_parts(item: Item) -> dict[PartKind, Json]:
    if isinstance(item, AttachedFile):
        return {"attachment": item.name, "mime_type": item.mime_type, "attachment_id": item.id}
    parts: dict[PartKind, Json] = {"call": item.name, "arguments": item.arguments or {}}
    if item.result is not None:
        parts["result"] = item.result.value
        parts["error"] = bool(item.result.is_error)
    return parts


def _item_key(item: Item) -> str:
    return fingerprint(_item_parts(item), EXACT)


def _item_similarity(old: Item, new: Item) -> float:
    old_parts, new_parts = _item_parts(old), _item_parts(new)
    if old_parts.keys() != new_parts.keys():
        return 0
    return _MIN_SIMILARITY + sum(old_parts[kind] == new_parts[kind] for kind in old_parts)


def _revise_items(
    turn: Turn, raw: JsonObject, kind: ItemKind, old: Sequence[Item], new: Sequence[Item]
) -> JsonObject:
    old_positions = _find_old_positions(old, new, _item_key, _item_similarity)
    for old_position, item in zip(old_positions, new, strict=True):
        if old_position is not None:
            raw = _revise_item(turn, raw, old_position, old[old_position], item)
    if old_positions == list(range(len(old))):
        return raw

    key, positions = turn.dialect.item_indexes(raw, kind)
    stored = raw.get(key) or []
    # In v1, the list also has the text parts, which stay.
    items = [item for position, item in enumerate(stored) if position not in positions]
    for old_position, item in zip(old_positions, new, strict=True):
        if old_position is None:
            items.append(turn.dialect.build_item(item, turn.section, fresh_stamps()))
        else:
            items.append(stored[positions[old_position]])
    if not items and turn.dialect is LEGACY_MESSAGES:
        return without(raw, key)
    return {**raw, key: items}


def _revise_item(turn: Turn, raw: JsonObject, number: int, old: Item, new: Item) -> JsonObject:
    old_parts = _item_parts(old)
    for kind, value in _item_parts(new).items():
        value = with_spelling_of(old_parts[kind], value)
        if value is not old_parts[kind]:
            raw = _write(turn, raw, Part(kind, number), value)
    return raw


def _write(turn: Turn, raw: JsonObject, part: Part, value: Json) -> JsonObject:
    return turn.dialect.write(raw, turn.section, part, value, fresh_stamps())


def _split_like(old_parts: Sequence[str], text: str) -> list[str]:
    """Divide a text among a message's text parts, so that each paragraph stays in its part."""
    if len(old_parts) == 1:
        return [text]
    old_paragraphs, part_numbers = [], []
    for number, part in enumerate(old_parts):
        if not part:
            continue
        for paragraph in part.split(_PARAGRAPH_BREAK):
            old_paragraphs.append(paragraph)
            part_numbers.append(number)

    paragraphs = text.split(_PARAGRAPH_BREAK)
    paragraphs_by_part: list[list[str]] = [[] for _ in old_parts]
    part_number = 0
    for before, after in align(old_paragraphs, paragraphs, by_similarity(lambda _old, _new: 1)):
        if before is not None:
            part_number = part_numbers[before]
        if after is not None:
            paragraphs_by_part[part_number].append(paragraphs[after])
    parts = [_PARAGRAPH_BREAK.join(group) for group in paragraphs_by_part]
    if _PARAGRAPH_BREAK.join(filter(None, parts)) != text:
        # A part that has only an empty paragraph would be lost, so the first part gets it all.
        return [text] + [""] * (len(parts) - 1)
    return parts
