"""Three-way merging of one case, or of a header."""

from datetime import UTC, datetime
from typing import NamedTuple

from evalset._base.dates import iso_time
from evalset._features.merge.lists import interleave, merge_order
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.equivalence import CASE, DATA, EXACT, Zone, equal, fingerprint
from evalset._model.keys import snake_case

_EARLIEST = datetime.min.replace(tzinfo=UTC)
# Lists whose order does not matter, each with the key that identifies an item.
_NAMED_BY = {
    ("evaluator_refs",): "ref",
    ("evaluator_configs",): "ref",
    ("model_settings",): "id",
    ("agent_memory_settings",): "id",
    ("tools_to_simulate",): "name",
    ("mocking_strategy", "tools_to_simulate"): "name",
}


class Merged(NamedTuple):
    """Both values have every edit that merged. They differ only at the `conflicts`."""

    ours: Json
    theirs: Json
    conflicts: list[JsonPath]


def merge_values(base: Json, ours: Json, theirs: Json) -> Merged:
    merger = _Merger(we_win=True)
    value = merger.merge(base, ours, theirs, (), CASE)
    if not merger.conflicts:
        return Merged(value, value, [])
    other = _Merger(we_win=False).merge(base, ours, theirs, (), CASE)
    return Merged(value, other, merger.conflicts)


class _Merger:
    def __init__(self, *, we_win: bool) -> None:
        self.conflicts: list[JsonPath] = []
        self._we_win = we_win

    def merge(self, base: Json, ours: Json, theirs: Json, path: JsonPath, zone: Zone) -> Json:
        # A change on one side is always taken. The zone only decides between two changes.
        if equal(base, theirs, EXACT) or equal(ours, theirs, EXACT):
            return ours
        if equal(base, ours, EXACT):
            return theirs
        if all(isinstance(each, dict) for each in (base, ours, theirs)):
            return self._objects(base, ours, theirs, path, zone.of(ours))
        if isinstance(ours, list) and isinstance(theirs, list):
            merged = self._named_items(base, ours, theirs, path)
            if merged is None and isinstance(base, list):
                merged = self._items(base, ours, theirs, path, zone)
            if merged is not None:
                return merged
        was, mine, other = (
            None if each is ABSENT else fingerprint(each, zone) for each in (base, ours, theirs)
        )
        if other in (was, mine):
            return ours
        if mine == was:
            return theirs
        self.conflicts.append(path)
        return ours if self._we_win else theirs

    def _objects(
        self, base: JsonObject, ours: JsonObject, theirs: JsonObject, path: JsonPath, zone: Zone
    ) -> JsonObject:
        merged = {}
        for key in merge_order(list(base), list(ours), list(theirs)):
            was, mine, other = (each.get(key, ABSENT) for each in (base, ours, theirs))
            is_optional = zone.kind == "top" or zone.ignores_blank(key)
            if zone.is_generated(key):
                value = _merge_generated(key, was, mine, other)
            elif is_optional and _is_unset(was) and _is_unset(mine, other):
                value = _whichever_is_set(was, mine, other)
            else:
                value = self.merge(was, mine, other, (*path, key), zone.below(key))
            if value is not ABSENT:
                merged[key] = value
        return merged

    def _items(
        self, base: list[Json], ours: list[Json], theirs: list[Json], path: JsonPath, zone: Zone
    ) -> list[Json] | None:
        fingerprints = ([fingerprint(item, zone) for item in each] for each in (base, ours, theirs))
        if (origins := interleave(*fingerprints)) is None:
            return None
        merged: list[Json] = []
        for was, mine, other in origins:
            if was is not None and mine is not None and other is not None:
                place = (*path, len(merged))
                merged.append(self.merge(base[was], ours[mine], theirs[other], place, zone))
            else:
                merged.append(theirs[other or 0] if mine is None else ours[mine])
        return merged

    def _named_items(
        self, base: Json, ours: list[Json], theirs: list[Json], path: JsonPath
    ) -> list[Json] | None:
        if not (key := _NAMED_BY.get(tuple(snake_case(str(step)) for step in path))):
            return None
        versions = []
        for items in (base if isinstance(base, list) else [], ours, theirs):
            versions.append({repr(get_at(item, (key,), item)): item for item in items})
            if len(versions[-1]) != len(items):
                return None
        merged: list[Json] = []
        for name in merge_order(*map(list, versions)):
            was, mine, other = (version.get(name, ABSENT) for version in versions)
            if (item := self.merge(was, mine, other, (*path, len(merged)), DATA)) is not ABSENT:
                merged.append(item)
        return merged


def _is_unset(*values: Json) -> bool:
    """Whether any value is absent or blank. The SDK writes blanks where others omit the key."""
    return any(value is ABSENT or is_blank(value) for value in values)


def _whichever_is_set(base: Json, ours: Json, theirs: Json) -> Json:
    if not _is_unset(ours):
        return ours
    return theirs if not _is_unset(theirs) or equal(base, ours) else ours


def _merge_generated(key: str, base: Json, ours: Json, theirs: Json) -> Json:
    """Merge a generated id or date. These never conflict."""
    if key in ("updatedAt", "updated_at") and isinstance(ours, str) and isinstance(theirs, str):
        return max(ours, theirs, key=lambda text: iso_time(text) or _EARLIEST)
    if equal(base, ours) or (theirs is ABSENT and base is not ABSENT):
        return theirs
    return ours
