"""Comparing named values ("fields"), and collecting the resulting rows."""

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


class ComparedField(NamedTuple):
    """A value that is compared as a whole, and where it is stored."""

    entry: Entry
    paths: tuple[JsonPath, ...]  # all that a revert must restore, the main one first


Fields: TypeAlias = Mapping[str, ComparedField]  # by the field name that a change reports


def make_field(label: str, value: Json, *paths: JsonPath, zone: Zone = DATA) -> ComparedField:
    return ComparedField(Entry(label, value, zone=zone), paths)


def fields_by_key(holder: JsonObject, path: JsonPath = (), zone: Zone = DATA) -> Fields:
    return {key: make_field(key, holder[key], (*path, key), zone=zone) for key in sorted(holder)}


def spellings(*keys: str) -> tuple[JsonPath, ...]:
    """Return the paths of top-level keys, in camel case and in snake case."""
    paths: list[JsonPath] = []
    for key in keys:
        paths.append((key,))
        if snake_case(key) != key:
            paths.append((snake_case(key),))
    return tuple(paths)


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
    """Work like `restore`. If a path's parent is missing on one side, restore the whole parent."""
    for path in paths:
        holder = restore(source, [_branch_to_restore(source, path, holder)], holder)
    return holder


def _branch_to_restore(source: Json, path: JsonPath, holder: Json) -> JsonPath:
    for depth in range(1, len(path)):
        parent_path = path[:depth]
        parents = get_at(source, parent_path), get_at(holder, parent_path)
        if not all(isinstance(parent, dict | list) for parent in parents):
            is_list_item = isinstance(parent_path[-1], int)  # Then the whole list is restored.
            return parent_path[:-1] if is_list_item else parent_path
    return path


class Comparison:
    """Collects the rows while two versions of a case or a header are compared."""

    def __init__(self, *, across_formats: bool = False, with_unchanged: bool = False) -> None:
        self.across_formats = across_formats  # The versions are in different formats.
        self.with_unchanged = with_unchanged  # Rows that are the same on both sides are kept too.
        self.rows: list[Row] = []
        self.ignored: set[str] = set()  # keys that the SDK drops, and that were not compared

    @property
    def has_changes(self) -> bool:
        return any(row.change for row in self.rows)

    def same(self, place: Place, *entries: Entry) -> None:
        """Record that both versions have these entries."""
        if self.with_unchanged:
            self.rows.append(Row(place, entries, entries))

    def differ(
        self,
        place: Place,
        old: Entry | None,
        new: Entry | None,
        path: JsonPath | None = None,
        revert: Revert | None = None,
    ) -> None:
        """Record a change. None stands for a version that has no such value."""
        before = old.value if old else ABSENT
        after = new.value if new else ABSENT
        change = Change(kind_of_change(before, after), place, before, after, path, revert)
        if (place.section, place.field, change.kind) == ("case", "name", "changed"):
            change = change._replace(kind="renamed")
        self.rows.append(Row(place, [old] if old else [], [new] if new else [], change))

    def compare(
        self,
        place: Place,
        before: Fields,
        after: Fields,
        make_revert: Callable[[str, tuple[JsonPath, ...]], Revert | None],
        base: JsonPath = (),
    ) -> None:
        """Compare fields by name.

        `make_revert` makes the function that undoes a change. It is given the field's name and its
        paths, which start at `base`.
        """
        removed_names = [name for name in before if name not in after]
        for name in [*after, *removed_names]:
            old, new = before.get(name), after.get(name)
            if old and new and equal(old.entry.value, new.entry.value, new.entry.zone):
                if self.with_unchanged:
                    self.rows.append(Row(place.at(name), [old.entry], [new.entry]))
                continue
            old_paths = old.paths if old else ()
            new_paths = new.paths if new else ()
            paths = tuple(dict.fromkeys(new_paths + old_paths))  # without duplicates
            self.differ(
                place.at(name),
                old.entry if old else None,
                new.entry if new else None,
                (*base, *paths[0]),
                make_revert(name, paths),
            )

    def compare_keys(self, place: Place, before: Fields, after: Fields, source: Json) -> None:
        """Compare fields, and revert each by copying it from `source`, the earlier version."""
        self.compare(place, before, after, lambda _, paths: partial(restore, source, paths))


class ValidityWording(NamedTuple):
    """Who reads a version, and what to say if they accept it or refuse it."""

    reader: str
    accepts: str
    refuses: str


_SDK_WORDING = ValidityWording(reader="the SDK", accepts="loads it", refuses="refuses the set")


def compare_validity(
    comparison: Comparison,
    section: str,
    source: Json,
    old_errors: Sequence[Remark],
    new_errors: Sequence[Remark],
    wording: ValidityWording = _SDK_WORDING,
) -> None:
    """Report it if only one version is valid. `source` is the earlier version."""
    if bool(old_errors) == bool(new_errors):
        return
    for path, message in (*old_errors, *new_errors):
        accepted = Entry(wording.reader, wording.accepts)
        refused = Entry(wording.reader, f"{wording.refuses}: {message}")
        old, new = (accepted, refused) if new_errors else (refused, accepted)
        revert: Revert = partial(restore_branches, source, [path])
        if comparison.across_formats:
            revert = cannot_revert
        comparison.differ(Place(section, field=path_text(path)), old, new, path, revert)
