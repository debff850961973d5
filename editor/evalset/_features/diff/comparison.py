"""Comparing named values ("facts"), and collecting the resulting rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from evalset._features.diff.changes import (
    Change,
    Entry,
    Place,
    Revert,
    Row,
    cannot_revert,
    kind_of_change,
)
from evalset._json.values import (
    ABSENT,
    Json,
    JsonObject,
    JsonPath,
    get_at,
    path_text,
    set_or_remove,
)
from evalset._model.equivalence import DATA, Zone, equal
from evalset._model.keys import snake_case
from evalset._model.messages import Remark

MISSING = "(missing)"  # shown for a required value that is absent


class Fact(NamedTuple):
    entry: Entry
    paths: tuple[JsonPath, ...]  # all that a revert must restore, the main one first


Facts: TypeAlias = Mapping[str, Fact]  # by the field name that a change reports


def fact(label: str, value: Json, *paths: JsonPath, zone: Zone = DATA) -> Fact:
    return Fact(Entry(label, value, zone=zone), paths)


def key_facts(holder: JsonObject, path: JsonPath = (), zone: Zone = DATA) -> Facts:
    return {key: fact(key, holder[key], (*path, key), zone=zone) for key in sorted(holder)}


def spellings(*keys: str) -> tuple[JsonPath, ...]:
    return tuple((each,) for key in keys for each in dict.fromkeys((key, snake_case(key))))


def put(value: Json, paths: Iterable[JsonPath], holder: Json) -> Json:
    """Set `value` at each path, or remove what is there if it is ABSENT."""
    for path in paths:
        holder = set_or_remove(holder, path, value)
    return holder


def restore(source: Json, paths: Iterable[JsonPath], holder: Json) -> Json:
    """Make `holder` like `source` at each path."""
    for path in paths:
        holder = put(get_at(source, path, ABSENT), [path], holder)
    return holder


def restore_branches(source: Json, paths: Iterable[JsonPath], holder: Json) -> Json:
    """Like `restore`, but a parent that is missing on one side is restored as a whole."""
    for path in paths:
        for depth in range(1, len(path)):
            parents = [get_at(side, path[:depth]) for side in (source, holder)]
            if not all(isinstance(parent, dict | list) for parent in parents):
                is_item = isinstance(path[depth - 1], int)  # a list item: restore the list
                path = path[: depth - 1 if is_item else depth]
                break
        holder = restore(source, [path], holder)
    return holder


class Comparison:
    def __init__(self, *, across: bool = False, context: bool = False) -> None:
        self.across = across  # the versions are in different formats
        self.context = context  # rows that are the same on both sides are kept too
        self.rows: list[Row] = []
        self.ignored: set[str] = set()  # keys that the SDK drops, and that were not compared

    @property
    def has_changes(self) -> bool:
        return any(row.change for row in self.rows)

    def same(self, place: Place, *entries: Entry) -> None:
        if self.context:
            self.rows.append(Row(place, entries, entries))

    def differ(
        self,
        place: Place,
        old: Entry | None,
        new: Entry | None,
        path: JsonPath | None = None,
        revert: Revert | None = None,
    ) -> None:
        before, after = (old.value if old else ABSENT), (new.value if new else ABSENT)
        change = Change(kind_of_change(before, after), place, before, after, path, revert)
        if (place.section, place.field, change.kind) == ("case", "name", "changed"):
            change = change._replace(kind="renamed")
        self.rows.append(Row(place, [old] if old else [], [new] if new else [], change))

    def compare(
        self,
        place: Place,
        before: Facts,
        after: Facts,
        revert: Callable[[str, tuple[JsonPath, ...]], Revert | None],
        base: JsonPath = (),
    ) -> None:
        """`revert` is given a fact's name and paths, which start at `base`."""
        for name in {**after, **before}:
            old, new = before.get(name), after.get(name)
            if old and new and equal(old.entry.value, new.entry.value, new.entry.zone):
                if self.context:
                    self.rows.append(Row(place.at(name), [old.entry], [new.entry]))
                continue
            paths = tuple(dict.fromkeys(path for each in (new, old) if each for path in each.paths))
            self.differ(
                place.at(name),
                old.entry if old else None,
                new.entry if new else None,
                (*base, *paths[0]),
                revert(name, paths),
            )

    def compare_keys(self, place: Place, before: Facts, after: Facts, source: Json) -> None:
        """Facts whose paths mean the same in both versions. `source` is the earlier one."""
        self.compare(place, before, after, lambda _, paths: partial(restore, source, paths))


def compare_errors(
    comparison: Comparison,
    section: str,
    source: Json,
    before: Sequence[Remark],
    after: Sequence[Remark],
    verdicts: tuple[str, str, str] = ("the SDK", "loads it", "refuses the set"),
) -> None:
    """Report that only one version is valid. `source` is the earlier version."""
    if bool(before) == bool(after):
        return
    reader, accepts, refuses = verdicts
    for path, message in (*before, *after):
        entries = Entry(reader, accepts), Entry(reader, f"{refuses}: {message}")
        old, new = entries if after else entries[::-1]
        revert = cannot_revert if comparison.across else partial(restore_branches, source, [path])
        comparison.differ(Place(section, field=path_text(path)), old, new, path, revert)
