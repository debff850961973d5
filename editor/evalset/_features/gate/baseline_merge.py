"""Merging two versions of a baseline case by case, for the git merge driver."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from evalset._base.text import quoted
from evalset._document.case_matching import CasePlace
from evalset._features.gate.baseline_file import BaselineCase, BaselineSet, match_versions

Value = TypeVar("Value")
# The key of a set or a line is its place in the common ancestor. The key of an added set is its
# file. The key of an added line is its set's key, its id, its name, and a number for repeats.
_SetKey: TypeAlias = int | str
_LineKey: TypeAlias = CasePlace | tuple[_SetKey, str, str, int]


class MergedBaseline(NamedTuple):
    sets: list[BaselineSet]
    conflicts: list[str]


class _BaselineLine(NamedTuple):
    """A case's line in one version."""

    set_key: _SetKey
    set: BaselineSet
    case: BaselineCase

    @property
    def scoring(self) -> BaselineCase:
        """The line without its id and name. It comes from one run, so it is merged as a whole."""
        return self.case.model_copy(update={"id": "", "name": ""})


class _BaselineVersion(NamedTuple):
    sets: dict[_SetKey, BaselineSet]
    lines: dict[_LineKey, _BaselineLine]


def merge_baselines(
    base: Sequence[BaselineSet], ours: Sequence[BaselineSet], theirs: Sequence[BaselineSet]
) -> MergedBaseline:
    """Merge two versions. After a conflict the result is still valid, with the stricter choice."""
    return _Merge(_keyed(base, base), _keyed(ours, base), _keyed(theirs, base)).result()


def _keyed(sets: Sequence[BaselineSet], base: Sequence[BaselineSet]) -> _BaselineVersion:
    """Give each set and line the key that it has in all three versions."""
    match = match_versions(base, sets)
    version = _BaselineVersion(sets={}, lines={})
    for position, saved in enumerate(sets):
        set_key = match.sets.get(position, saved.file)
        version.sets[set_key] = saved
        for index, case in enumerate(saved.cases):
            place = CasePlace(position, index)
            key: _LineKey | None = place if sets is base else match.lines.get(place)
            copies = 0
            while key is None or key in version.lines:  # a set may repeat a case
                key = (set_key, case.id.lower(), case.name, copies)
                copies += 1
            version.lines[key] = _BaselineLine(set_key, saved, case)
    return version


def _pick(base: Value, ours: Value, theirs: Value) -> Value:
    """Take the side that changed the value. If both did, take ours."""
    return theirs if ours == base else ours


def _pick_by_key(
    base: Mapping[str, Value], ours: Mapping[str, Value], theirs: Mapping[str, Value]
) -> dict[str, Value]:
    merged = {}
    for key in sorted({*ours, *theirs}):
        value = _pick(base.get(key), ours.get(key), theirs.get(key))
        if value is not None:
            merged[key] = value
    return merged


class _Merge:
    def __init__(
        self, base: _BaselineVersion, ours: _BaselineVersion, theirs: _BaselineVersion
    ) -> None:
        self._base, self._ours, self._theirs = base, ours, theirs
        self._conflicts: list[str] = []
        self._sets = {key: self._merge_settings(key) for key in ours.sets | theirs.sets}

    def result(self) -> MergedBaseline:
        for key in self._ours.lines | self._theirs.lines:
            self._merge_line(key)
        by_file: dict[str, BaselineSet] = {}
        for set_key, saved in self._sets.items():
            is_in_both = set_key in self._ours.sets and set_key in self._theirs.sets
            is_removed = set_key in self._base.sets and not is_in_both
            if is_removed and not saved.cases:
                continue
            if saved.file in by_file:
                self._conflicts.append(f"{saved.file}: each side has another set there; kept one")
            else:
                by_file[saved.file] = saved
        return MergedBaseline(list(by_file.values()), self._conflicts)

    def _merge_settings(self, key: _SetKey) -> BaselineSet:
        """Merge a set, without its cases.

        No conflict is reported here. It is reported for each line that does not fit the result.
        """
        sides = [side.sets[key] for side in (self._ours, self._theirs) if key in side.sets]
        ours, theirs = sides[0], sides[-1]  # the same set, if only one side has it
        base = self._base.sets.get(key, theirs)
        merged: dict[str, Any] = {"cases": []}
        for field in ("file", "id", "entry_point", "judge_model", "skipped_evaluators"):
            merged[field] = _pick(
                getattr(base, field), getattr(ours, field), getattr(theirs, field)
            )
        for field in ("evaluators", "guessed_maximums"):
            merged[field] = _pick_by_key(
                getattr(base, field), getattr(ours, field), getattr(theirs, field)
            )
        return BaselineSet(**merged)

    def _merge_line(self, key: _LineKey) -> None:
        base = self._base.lines.get(key)
        sides = [side.lines[key] for side in (self._ours, self._theirs) if key in side.lines]
        changed = [line for line in sides if base is None or line.scoring != base.scoring]
        ours, theirs = sides[0], sides[-1]  # the same line, if only one side has it
        conflict = ""
        if base is not None and len(sides) == 1:
            if not changed:
                return  # one side removed it, and the other left it alone
            conflict = "one side removed it, and the other changed its scores; kept the line"
        elif len(changed) == 2 and ours.scoring != theirs.scoring:
            conflict = "both sides changed its scores; kept the higher ones"

        base = base or theirs
        saved = self._sets[_pick(base.set_key, ours.set_key, theirs.set_key)]
        candidates = changed or sides
        usable = [line for line in candidates if _is_valid_in(saved, line)]
        if usable:
            best = max(usable, key=lambda line: line.case.score or 0)
            labels = {
                "id": _pick(base.case.id, ours.case.id, theirs.case.id),
                "name": _pick(base.case.name, ours.case.name, theirs.case.name),
            }
            kept = best.case.with_evaluators(saved.evaluators)
            saved.cases.append(kept.model_copy(update=labels))
            if conflict and len(usable) < len(changed):
                conflict = "both sides changed its scores; kept those of the merged evaluators"
        else:
            conflict = "it was scored with other evaluators or another model; dropped the line"
        if conflict:
            self._conflicts.append(f"case {quoted(ours.case.label)} in {saved.file}: {conflict}")


def _is_valid_in(merged: BaselineSet, line: _BaselineLine) -> bool:
    """Whether the line was scored in the way that the merged set claims."""
    source = line.set
    if (source.entry_point, source.judge_model) != (merged.entry_point, merged.judge_model):
        return False
    for id, maximum in merged.guessed_maximums.items():
        if source.guessed_maximums.get(id, maximum) != maximum:
            return False
    for id, digest in merged.evaluators.items():
        if id not in source.evaluators:
            return False
        if id in line.case.scores and source.evaluators[id] != digest:
            return False
    return not line.case.scores or not line.case.scores.keys().isdisjoint(merged.evaluators)
