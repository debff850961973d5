"""Comparing the turns of one section."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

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
from evalset._features.diff.comparison import Comparison, Facts, restore_branches
from evalset._features.diff.message_facts import TurnFacts, turn_facts
from evalset._features.diff.splices import Splice, Splicer
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, update_at
from evalset._model.case_view import Turn
from evalset._model.dialect import Dialect
from evalset._model.messages import AGENT, USER, ItemKind, Part
from evalset._model.openai_messages import OPENAI_MESSAGES
from evalset._model.stamps import fresh_stamps

_ROLES = (USER, AGENT)
_ITEMS: dict[ItemKind, str] = {"attachment": "attachment", "call": "tool call"}


def compare_turns(
    comparison: Comparison,
    place: Place,
    before: Sequence[Turn],
    after: Sequence[Turn],
    dialect: Dialect,
    splicer: Splicer,
) -> None:
    """`dialect` and `splicer` say how the later version stores these turns."""
    olds = [turn_facts(comparison, turn) for turn in before]
    news = olds if after is before else [turn_facts(comparison, turn) for turn in after]
    old_keys, new_keys = [each.fingerprint for each in olds], [each.fingerprint for each in news]
    if old_keys == new_keys and not comparison.context:
        return
    words = cache(lambda text: set(split_words(text[:2000])) - {" "})

    def similarity(old: int, new: int) -> float:
        one, other = before[old].message, after[new].message
        ours, theirs = (words(m.text) | {call.name for call in m.calls} for m in (one, other))
        return 0.1 + len(ours & theirs) / (len(ours | theirs) or 1) if one.role == other.role else 0

    for position, number, old, new in _aligned(old_keys, new_keys, similarity):
        here = place._replace(turn=number)
        if old is None or new is None or before[old].message.role != after[new].message.role:
            earlier = None if old is None else olds[old]
            later = None if new is None else news[new]
            raw = _as_stored(earlier.turn, dialect) if earlier else None
            opens = bool(earlier and earlier.turn.opens_exchange)
            revert: Revert = partial(splicer, Splice(position, later is not None, raw, opens))
            if earlier and raw is not earlier.turn.raw and earlier.turn.message.role not in _ROLES:
                revert = cannot_revert
            path = after[min(position, len(after) - 1)].path if after else None
            _differ(comparison, here, _whole_turn(earlier), _whole_turn(later), path, revert)
        elif old_keys[old] != new_keys[new]:
            _TurnPair(comparison, here, olds[old], news[new], splicer).compare()
        elif comparison.context:
            comparison.same(here, *_whole_turn(news[new])[0])


def _aligned(
    before: Sequence[Hashable], after: Sequence[Hashable], similarity: Similarity
) -> Iterator[tuple[int, int, int | None, int | None]]:
    """Each pair, after its position in the later version and the number to show for it."""
    position = 0
    for old, new in align(before, after, by_similarity(similarity)):
        yield position, (position if old is None or new is not None else old) + 1, old, new
        position += 0 if new is None else 1


def _as_stored(turn: Turn, dialect: Dialect) -> JsonObject:
    if turn.dialect is dialect:
        return turn.raw
    if dialect is OPENAI_MESSAGES:  # never saved: a chat in another form is reverted as a whole
        return dialect.build(turn.message._replace(attachments=()), turn.section, fresh_stamps())
    return dialect.build(turn.message, turn.section, fresh_stamps())


def _whole(facts: Facts | None) -> tuple[list[Entry], Json]:
    """The entries to show, and the value for JSON output."""
    if facts is None:
        return [], ABSENT
    entries = {name.strip('"'): fact.entry for name, fact in facts.items()}
    return [each.entry for each in facts.values()], {n: e.value for n, e in entries.items()}


def _whole_turn(turn: TurnFacts | None) -> tuple[list[Entry], Json]:
    if turn is None:
        return [], ABSENT
    entries, value = _whole(turn.own_facts())
    value = {"role": turn.turn.message.role, **value}
    for kind in _ITEMS:
        for number in range(turn.count(kind)):
            more, item = _whole(turn.item_facts(kind, number))
            entries += more
            value.setdefault(kind + "s", []).append(item)
    return entries, value


def _differ(
    comparison: Comparison,
    place: Place,
    old: tuple[list[Entry], Json],
    new: tuple[list[Entry], Json],
    path: JsonPath | None,
    revert: Revert,
) -> None:
    change = Change(kind_of_change(old[1], new[1]), place, old[1], new[1], path, revert)
    comparison.rows.append(Row(place, old[0], new[0], change))


@dataclass
class _TurnPair:
    """One turn in both versions."""

    comparison: Comparison
    place: Place
    old: TurnFacts
    new: TurnFacts
    splicer: Splicer

    def __post_init__(self) -> None:
        self.turn = self.new.turn
        self.source = _as_stored(self.old.turn, self.turn.dialect)

    def edit(self, change: Revert) -> Revert:
        """Turn a change of the later message into a change of its case."""
        turn = self.turn
        return lambda case: self.splicer(Splice(turn.number, True, change(turn.raw)), case)

    def compare(self) -> None:
        turn, texts = self.turn, self.old.turn.message.texts
        joined = len(texts) != len(turn.message.texts)
        numbers = {f"text {n + 1}" if n else "text": n for n in range(len(texts)) if not joined}

        def revert(name: str, paths: tuple[JsonPath, ...]) -> Revert:
            if name not in numbers:
                return self.edit(partial(restore_branches, self.source, paths))
            part, text = Part("text", numbers[name]), texts[numbers[name]]
            write = turn.dialect.write
            return self.edit(lambda raw: write(raw, turn.section, part, text, fresh_stamps()))

        facts = [each.own_facts(joined=joined) for each in (self.old, self.new)]
        self.comparison.compare(self.place, facts[0], facts[1], revert, turn.path)
        for kind in _ITEMS:
            self._compare_items(kind)

    def _compare_items(self, kind: ItemKind) -> None:
        olds, news = (
            [side.item_facts(kind, number) for number in range(side.count(kind))]
            for side in (self.old, self.new)
        )
        old_keys, new_keys = list(map(_fingerprint, olds)), list(map(_fingerprint, news))

        def similarity(old: int, new: int) -> float:
            same_name = olds[old]["name"].entry == news[new]["name"].entry
            return (2.1 if same_name else 0.1) + len(old_keys[old] & new_keys[new])

        key, slots = self.turn.dialect.slots(self.turn.raw, kind)
        source_key, source_slots = self.turn.dialect.slots(self.source, kind)
        sources = [self.source[source_key][slot] for slot in source_slots]
        for position, number, old, new in _aligned(old_keys, new_keys, similarity):
            place = self.place.at(f"{_ITEMS[kind]} {number}")
            slot = slots[position] if position < len(slots) else len(self.turn.raw.get(key) or ())
            source = sources[old : old + 1] if old is not None else []
            path = self.turn.path_of((key, slot))
            if old is None or new is None:
                revert = self.edit(partial(_spliced, key, slot, new is not None, source))
                earlier = None if old is None else olds[old]
                later = None if new is None else news[new]
                _differ(self.comparison, place, _whole(earlier), _whole(later), path, revert)
            else:
                revert_item = partial(self._revert_item, (key, slot), source[0] if source else {})
                self.comparison.compare(place, olds[old], news[new], revert_item, path)

    def _revert_item(self, at: JsonPath, item: Json, _: str, paths: Sequence[JsonPath]) -> Revert:
        return self.edit(lambda raw: update_at(raw, at, partial(restore_branches, item, paths)))


def _fingerprint(facts: Facts) -> frozenset[tuple[str, str]]:
    return frozenset((name, fact.entry.fingerprint) for name, fact in facts.items())


def _spliced(key: str, slot: int, removes: bool, added: list[Json], raw: JsonObject) -> JsonObject:
    items = raw.get(key) or []
    return {**raw, key: [*items[:slot], *added, *items[slot + removes :]]}
