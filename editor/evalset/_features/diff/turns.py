"""Comparing the turns of one section."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from evalset._base.alignment import Similarity, align, by_similarity
from evalset._base.diff import split_words
from evalset._features.diff.changes import (
    Change,
    Entry,
    Place,
    Revert,
    Row,
    cannot_revert,
    kind_of_change,
)
from evalset._features.diff.comparison import Comparison, Fields, restore_branches
from evalset._features.diff.message_fields import TurnFields, text_name, turn_fields
from evalset._features.diff.splices import Splice, Splicer
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, update_at
from evalset._model.case_view import Turn
from evalset._model.dialect import Dialect
from evalset._model.messages import AGENT, USER, ChatMessage, ItemKind, Part
from evalset._model.openai_messages import OPENAI_MESSAGES
from evalset._model.stamps import fresh_stamps

_ROLES = (USER, AGENT)
_COMPARED_LENGTH = 2000  # Turns are paired by this many of their first characters.
_LEAST_SIMILARITY = 0.1  # It is above 0, so that two with nothing in common can still be a pair.
_SAME_NAME_BONUS = 2  # An item's name matters more than any other of its fields.
_ITEMS: dict[ItemKind, str] = {"attachment": "attachment", "call": "tool call"}


class _AlignedPair(NamedTuple):
    """The indexes of a turn or an item in both versions. None means that a version lacks it."""

    old: int | None
    new: int | None
    position: int  # where it is in the later version, or where it would be restored

    @property
    def number(self) -> int:
        """Return the number to show. What was removed keeps its earlier number."""
        if self.new is None and self.old is not None:
            return self.old + 1
        return self.position + 1


class _WholeValue(NamedTuple):
    """A turn or an item that is reported as one change, and not field by field."""

    entries: list[Entry]  # to show
    value: Json  # for JSON output


def compare_turns(
    comparison: Comparison,
    place: Place,
    before: Sequence[Turn],
    after: Sequence[Turn],
    dialect: Dialect,
    splicer: Splicer,
) -> None:
    """Pair the turns and compare them. `dialect` and `splicer` are those of the later version."""
    olds = [turn_fields(comparison, turn) for turn in before]
    news = olds if after is before else [turn_fields(comparison, turn) for turn in after]
    old_keys = [each.fingerprint for each in olds]
    new_keys = [each.fingerprint for each in news]
    if old_keys == new_keys and not comparison.with_unchanged:
        return

    for pair in _aligned(old_keys, new_keys, _turn_similarity(before, after)):
        old, new = pair.old, pair.new
        here = place._replace(turn=pair.number)
        if old is None or new is None or before[old].message.role != after[new].message.role:
            earlier = None if old is None else olds[old]
            later = None if new is None else news[new]
            splice = Splice(pair.position, removes=later is not None)
            revert = _turn_revert(earlier, splice, dialect, splicer)
            # A removed turn has no path, so the nearest later turn gives it.
            path = after[min(pair.position, len(after) - 1)].path if after else None
            _differ(comparison, here, _whole_turn(earlier), _whole_turn(later), path, revert)
        elif old_keys[old] != new_keys[new]:
            _TurnPair(comparison, here, olds[old], news[new], splicer).compare()
        elif comparison.with_unchanged:
            comparison.same(here, *_whole_turn(news[new]).entries)


def _turn_similarity(before: Sequence[Turn], after: Sequence[Turn]) -> Similarity:
    """Rate pairs of turns by the words and tools that they share. Only equal roles can pair."""

    @cache
    def words(text: str) -> set[str]:
        return set(split_words(text[:_COMPARED_LENGTH])) - {" "}

    def terms(message: ChatMessage) -> set[str]:
        return words(message.text) | {call.name for call in message.calls}

    def similarity(old: int, new: int) -> float:
        old_message, new_message = before[old].message, after[new].message
        if old_message.role != new_message.role:
            return 0
        old_terms, new_terms = terms(old_message), terms(new_message)
        all_terms = old_terms | new_terms
        shared_part = len(old_terms & new_terms) / len(all_terms) if all_terms else 0
        return _LEAST_SIMILARITY + shared_part

    return similarity


def _aligned(
    before: Sequence[Hashable], after: Sequence[Hashable], similarity: Similarity
) -> Iterator[_AlignedPair]:
    position = 0
    for old, new in align(before, after, by_similarity(similarity)):
        yield _AlignedPair(old, new, position)
        if new is not None:
            position += 1


def _turn_revert(
    earlier: TurnFields | None, splice: Splice, dialect: Dialect, splicer: Splicer
) -> Revert:
    """Return the function that applies `splice` and inserts the earlier turn, if there is one."""
    if earlier is None:
        return partial(splicer, splice)
    turn = earlier.turn
    raw = _as_stored(turn, dialect)
    is_converted = raw is not turn.raw
    if is_converted and turn.message.role not in _ROLES:
        return cannot_revert
    return partial(splicer, splice._replace(raw=raw, opens_exchange=turn.opens_exchange))


def _as_stored(turn: Turn, dialect: Dialect) -> JsonObject:
    """Return the turn's message as `dialect` stores it."""
    if turn.dialect is dialect:
        return turn.raw
    message = turn.message
    if dialect is OPENAI_MESSAGES:
        # This is never saved, because a chat in another form is reverted as a whole.
        message = message._replace(attachments=())
    return dialect.build(message, turn.section, fresh_stamps())


def _whole(fields: Fields | None) -> _WholeValue:
    if fields is None:
        return _WholeValue([], ABSENT)
    entries = [field.entry for field in fields.values()]
    # The names of extras are in quotes, which JSON output does not need.
    value = {name.strip('"'): field.entry.value for name, field in fields.items()}
    return _WholeValue(entries, value)


def _whole_turn(fields: TurnFields | None) -> _WholeValue:
    if fields is None:
        return _WholeValue([], ABSENT)
    entries, own_values = _whole(fields.own_fields())
    value = {"role": fields.turn.message.role, **own_values}
    for kind in _ITEMS:
        for number in range(fields.count(kind)):
            item = _whole(fields.item_fields(kind, number))
            entries += item.entries
            value.setdefault(kind + "s", []).append(item.value)
    return _WholeValue(entries, value)


def _differ(
    comparison: Comparison,
    place: Place,
    old: _WholeValue,
    new: _WholeValue,
    path: JsonPath | None,
    revert: Revert,
) -> None:
    change = Change(kind_of_change(old.value, new.value), place, old.value, new.value, path, revert)
    comparison.rows.append(Row(place, old.entries, new.entries, change))


class _TurnPair:
    """Compares one turn in both versions, field by field."""

    def __init__(
        self,
        comparison: Comparison,
        place: Place,
        old: TurnFields,
        new: TurnFields,
        splicer: Splicer,
    ) -> None:
        self._comparison = comparison
        self._place = place
        self._old = old
        self._new = new
        self._splicer = splicer
        self._old_raw = _as_stored(old.turn, new.turn.dialect)  # Reverts copy from this.

    def compare(self) -> None:
        self._compare_own_fields()
        for kind in _ITEMS:
            self._compare_items(kind)

    def _compare_own_fields(self) -> None:
        turn = self._new.turn
        old_texts = self._old.turn.message.texts
        joined = len(old_texts) != len(turn.message.texts)
        text_numbers = {}
        if not joined:
            text_numbers = {text_name(number): number for number in range(len(old_texts))}

        def make_revert(name: str, paths: tuple[JsonPath, ...]) -> Revert:
            if name not in text_numbers:
                return self._in_case(partial(restore_branches, self._old_raw, paths))
            number = text_numbers[name]
            part, text = Part("text", number), old_texts[number]
            write = turn.dialect.write
            return self._in_case(lambda raw: write(raw, turn.section, part, text, fresh_stamps()))

        old_fields = self._old.own_fields(joined=joined)
        new_fields = self._new.own_fields(joined=joined)
        self._comparison.compare(self._place, old_fields, new_fields, make_revert, base=turn.path)

    def _compare_items(self, kind: ItemKind) -> None:
        """Pair the attachments or the tool calls, and compare them."""
        olds = [self._old.item_fields(kind, number) for number in range(self._old.count(kind))]
        news = [self._new.item_fields(kind, number) for number in range(self._new.count(kind))]
        old_keys = [_fingerprint(fields) for fields in olds]
        new_keys = [_fingerprint(fields) for fields in news]

        def similarity(old: int, new: int) -> float:
            same_name = olds[old]["name"].entry == news[new]["name"].entry
            bonus = _SAME_NAME_BONUS if same_name else 0
            return _LEAST_SIMILARITY + bonus + len(old_keys[old] & new_keys[new])

        # A slot is an item's index in the message's list, which can hold other things too.
        turn = self._new.turn
        key, slots = turn.dialect.item_indexes(turn.raw, kind)
        old_key, old_slots = turn.dialect.item_indexes(self._old_raw, kind)
        old_items = [self._old_raw[old_key][slot] for slot in old_slots]
        for pair in _aligned(old_keys, new_keys, similarity):
            old, new = pair.old, pair.new
            place = self._place.at(f"{_ITEMS[kind]} {pair.number}")
            if pair.position < len(slots):
                slot = slots[pair.position]
            else:
                slot = len(turn.raw.get(key) or ())
            path = turn.path_of((key, slot))
            # The slice is empty if the later format cannot store the earlier item.
            restored = [] if old is None else old_items[old : old + 1]
            if old is None or new is None:
                revert = self._in_case(partial(_splice_items, key, slot, new is not None, restored))
                earlier = None if old is None else olds[old]
                later = None if new is None else news[new]
                _differ(self._comparison, place, _whole(earlier), _whole(later), path, revert)
            else:
                old_item = restored[0] if restored else {}
                revert_item = partial(self._revert_item, (key, slot), old_item)
                self._comparison.compare(place, olds[old], news[new], revert_item, path)

    def _revert_item(
        self, item_path: JsonPath, old_item: Json, _name: str, paths: Sequence[JsonPath]
    ) -> Revert:
        restore_item = partial(restore_branches, old_item, paths)
        return self._in_case(lambda raw: update_at(raw, item_path, restore_item))

    def _in_case(self, change: Revert) -> Revert:
        """Turn a change of the later message into a change of its case."""
        turn = self._new.turn

        def change_case(case: Json) -> Json:
            return self._splicer(Splice(turn.number, removes=True, raw=change(turn.raw)), case)

        return change_case


def _fingerprint(fields: Fields) -> frozenset[tuple[str, str]]:
    return frozenset((name, field.entry.fingerprint) for name, field in fields.items())


def _splice_items(
    key: str, slot: int, removes: bool, added: list[Json], raw: JsonObject
) -> JsonObject:
    items = raw.get(key) or []
    end = slot + 1 if removes else slot
    return {**raw, key: [*items[:slot], *added, *items[end:]]}
