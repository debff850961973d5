"""Merges three versions of one case, or of a header."""

from datetime import UTC, datetime
from typing import NamedTuple

from evalset._base.dates import iso_time
from evalset._features.merge.lists import interleave, merge_order
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.equivalence import CASE, DATA, EXACT, Zone, equal, fingerprint
from evalset._model.keys import snake_case

_EARLIEST = datetime.min.replace(tzinfo=UTC)
# The order of these lists does not matter. Each is given with the key that identifies an item.
_NAMED_BY = {
    ("evaluator_refs",): "ref",
    ("evaluator_configs",): "ref",
    ("model_settings",): "id",
    ("agent_memory_settings",): "id",
    ("tools_to_simulate",): "name",
    ("mocking_strategy", "tools_to_simulate"): "name",
}


class Merged(NamedTuple):
    """Two merged values. Both have every edit that merged, and differ only at the `conflicts`."""

    ours: Json
    theirs: Json
    conflicts: list[JsonPath]


def merge_values(base: Json, ours: Json, theirs: Json) -> Merged:
    merger = _Merger(prefer_ours=True)
    value = merger.merge(base, ours, theirs, path=(), zone=CASE)
    if not merger.conflicts:
        return Merged(value, value, conflicts=[])
    other = _Merger(prefer_ours=False).merge(base, ours, theirs, path=(), zone=CASE)
    return Merged(value, other, merger.conflicts)


class _Merger:
    """Merges values. In every conflict it takes the value of the same side."""

    def __init__(self, *, prefer_ours: bool) -> None:
        self.conflicts: list[JsonPath] = []
        self._prefer_ours = prefer_ours

    def merge(self, base: Json, ours: Json, theirs: Json, path: JsonPath, zone: Zone) -> Json:
        # If only one side changed the value, take that change, however small it is.
        # The zone, which says what differences to ignore, matters only if both changed it.
        if equal(base, theirs, EXACT) or equal(ours, theirs, EXACT):
            return ours
        if equal(base, ours, EXACT):
            return theirs
        if isinstance(base, dict) and isinstance(ours, dict) and isinstance(theirs, dict):
            return self._merge_objects(base, ours, theirs, path, zone.for_keys_of(ours))
        if isinstance(ours, list) and isinstance(theirs, list):
            merged = self._merge_by_name(base, ours, theirs, path)
            if merged is None and isinstance(base, list):
                merged = self._merge_by_content(base, ours, theirs, path, zone)
            if merged is not None:
                return merged

        base_meaning = _fingerprint_or_none(base, zone)
        our_meaning = _fingerprint_or_none(ours, zone)
        their_meaning = _fingerprint_or_none(theirs, zone)
        if their_meaning in (base_meaning, our_meaning):
            return ours
        if our_meaning == base_meaning:
            return theirs
        self.conflicts.append(path)
        return ours if self._prefer_ours else theirs

    def _merge_objects(
        self, base: JsonObject, ours: JsonObject, theirs: JsonObject, path: JsonPath, zone: Zone
    ) -> JsonObject:
        merged = {}
        for key in merge_order(list(base), list(ours), list(theirs)):
            base_value = base.get(key, ABSENT)
            our_value = ours.get(key, ABSENT)
            their_value = theirs.get(key, ABSENT)
            is_optional = zone.kind == "top" or zone.ignores_blank(key)
            is_unset_on_a_side = _is_unset(our_value) or _is_unset(their_value)
            if zone.is_generated(key):
                value = _merge_generated(key, base_value, our_value, their_value)
            elif is_optional and _is_unset(base_value) and is_unset_on_a_side:
                value = _whichever_is_set(base_value, our_value, their_value)
            else:
                value = self.merge(
                    base_value, our_value, their_value, (*path, key), zone.for_value_at(key)
                )
            if value is not ABSENT:
                merged[key] = value
        return merged

    def _merge_by_content(
        self, base: list[Json], ours: list[Json], theirs: list[Json], path: JsonPath, zone: Zone
    ) -> list[Json] | None:
        """Merge lists whose order matters. Return None if the two sides conflict."""
        origins = interleave(
            [fingerprint(item, zone) for item in base],
            [fingerprint(item, zone) for item in ours],
            [fingerprint(item, zone) for item in theirs],
        )
        if origins is None:
            return None
        merged: list[Json] = []
        for in_base, in_ours, in_theirs in origins:
            if in_base is not None and in_ours is not None and in_theirs is not None:
                place = (*path, len(merged))
                item = self.merge(base[in_base], ours[in_ours], theirs[in_theirs], place, zone)
                merged.append(item)
            elif in_ours is not None:
                merged.append(ours[in_ours])
            elif in_theirs is not None:
                merged.append(theirs[in_theirs])
        return merged

    def _merge_by_name(
        self, base: Json, ours: list[Json], theirs: list[Json], path: JsonPath
    ) -> list[Json] | None:
        """Merge a list from `_NAMED_BY`. Return None for other lists, or if a name repeats."""
        name_key = _NAMED_BY.get(tuple(snake_case(str(step)) for step in path))
        if not name_key:
            return None
        base_items = _by_name(base if isinstance(base, list) else [], name_key)
        our_items = _by_name(ours, name_key)
        their_items = _by_name(theirs, name_key)
        if base_items is None or our_items is None or their_items is None:
            return None
        merged: list[Json] = []
        for name in merge_order(list(base_items), list(our_items), list(their_items)):
            item = self.merge(
                base_items.get(name, ABSENT),
                our_items.get(name, ABSENT),
                their_items.get(name, ABSENT),
                (*path, len(merged)),
                DATA,
            )
            if item is not ABSENT:
                merged.append(item)
        return merged


def _fingerprint_or_none(value: Json, zone: Zone) -> str | None:
    return None if value is ABSENT else fingerprint(value, zone)


def _by_name(items: list[Json], name_key: str) -> dict[str, Json] | None:
    """Index the items by name, or return None if a name repeats. A bare value is its own name."""
    named = {repr(get_at(item, (name_key,), item)): item for item in items}
    return named if len(named) == len(items) else None


def _is_unset(value: Json) -> bool:
    """Return whether a value is absent or blank. The SDK writes blanks where others omit a key."""
    return value is ABSENT or is_blank(value)


def _whichever_is_set(base: Json, ours: Json, theirs: Json) -> Json:
    if not _is_unset(ours):
        return ours
    if not _is_unset(theirs) or equal(base, ours):
        return theirs
    return ours


def _merge_generated(key: str, base: Json, ours: Json, theirs: Json) -> Json:
    """Merge a generated id or date. These never conflict."""
    if key in ("updatedAt", "updated_at") and isinstance(ours, str) and isinstance(theirs, str):
        return max(ours, theirs, key=lambda text: iso_time(text) or _EARLIEST)
    if equal(base, ours) or (theirs is ABSENT and base is not ABSENT):
        return theirs
    return ours
