"""Conflicts, and the cases named "... (theirs)" that hold their other side."""

from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

from evalset._document.state import Case
from evalset._formats.blank import minimal_case
from evalset._json.values import Json, JsonObject, JsonPath, path_text
from evalset._model.keys import evaluator_at
from evalset._model.stamps import derived_stamps, id_stem

_FIELDS_NAMED = 5


class Conflict(NamedTuple):
    case: str | None  # None: in the set's own keys
    fields: Sequence[JsonPath]
    cause: str
    copy: str  # the name of the case that holds the other version

    def __str__(self) -> str:
        subject = "the set" if self.case is None else f'case "{self.case}"'
        fields = [path_text(path) for path in _without_copies(self.fields) if path]
        if len(fields) > _FIELDS_NAMED:
            fields[_FIELDS_NAMED:] = [f"and {len(fields) - _FIELDS_NAMED:,} more"]
        return f'{", ".join([subject, *fields])}: {self.cause}; see the case "{self.copy}"'


def _without_copies(paths: Sequence[JsonPath]) -> list[JsonPath]:
    """A field that several evaluators hold is named once, with * for the evaluator."""
    alike: dict[JsonPath, set[JsonPath]] = {}
    for path in paths:
        is_copy = len(path) > 2 and evaluator_at(path) is not None
        alike.setdefault((path[0], "*", *path[2:]) if is_copy else path, set()).add(path)
    return [common if len(found) > 1 else found.pop() for common, found in alike.items()]


class CopyMaker:
    """Gives copies ids and names that no case has, and the same ones at every run."""

    def __init__(self, header: JsonObject, cases: Iterable[Case]) -> None:
        self._header = header
        self._taken = {text for case in cases for text in (case.id.lower(), case.name)}

    def copy(self, case: Json, label: str) -> JsonObject:
        if not isinstance(case, dict):
            return self.holder({"case": case}, label)
        names = chain([f"{label} (theirs)"], (f"{label} {n} (theirs)" for n in count(2)))
        name = self._take(names)
        id = self._take(derived_stamps(id_stem(name), 0, "").ids)
        return {**case, "id": id, "name": name}

    def holder(self, contents: JsonObject, label: str) -> JsonObject:
        """A valid case whose inputs hold what cannot be a case itself."""
        return self.copy(minimal_case(self._header, contents), label)

    def _take(self, candidates: Iterable[str]) -> str:
        free = next(each for each in candidates if each not in self._taken)
        self._taken.add(free)
        return free
