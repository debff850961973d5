"""Describes conflicts, and makes the "... (theirs)" cases that store the other side's version."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evalset._base.text import numbered_names
from evalset._document.state import DocumentCase
from evalset._formats.blank import minimal_case
from evalset._json.values import Json, JsonObject, JsonPath, path_text
from evalset._model.keys import evaluator_at
from evalset._model.stamps import derived_stamps, id_stem

_MAX_FIELDS = 5


class Conflict(NamedTuple):
    case: str | None  # None if the conflict is in the set's own keys
    fields: Sequence[JsonPath]
    cause: str
    copy: str = ""  # the name of the case that stores the other version, if there is one

    def __str__(self) -> str:
        place = "the set" if self.case is None else f'case "{self.case}"'
        fields = [path_text(path) for path in _collapse_evaluators(self.fields) if path]
        if len(fields) > _MAX_FIELDS:
            fields[_MAX_FIELDS:] = [f"and {len(fields) - _MAX_FIELDS:,} more"]
        text = ", ".join([place, *fields]) + f": {self.cause}"
        return f'{text}; see the case "{self.copy}"' if self.copy else text


def _collapse_evaluators(paths: Sequence[JsonPath]) -> list[JsonPath]:
    """Name a field that several evaluators share only once, with * for the evaluator."""
    groups: dict[JsonPath, set[JsonPath]] = {}
    for path in paths:
        pattern = path
        if len(path) > 2 and evaluator_at(path) is not None:
            pattern = (path[0], "*", *path[2:])
        groups.setdefault(pattern, set()).add(path)
    collapsed = []
    for pattern, group in groups.items():
        collapsed.append(pattern if len(group) > 1 else group.pop())
    return collapsed


class CopyMaker:
    """Gives each copy an unused id and name. Merging again gives the same ones."""

    def __init__(self, header: JsonObject, cases: Iterable[DocumentCase]) -> None:
        self._header = header
        self._taken: set[str] = set()
        for case in cases:
            self._taken.update((case.id.lower(), case.name))

    def copy(self, case: Json, label: str) -> JsonObject:
        """Return the case with a new id, and the name "LABEL (theirs)"."""
        if not isinstance(case, dict):
            return self.wrap({"case": case}, label)
        name = self._take_first_free(f"{numbered} (theirs)" for numbered in numbered_names(label))
        id = self._take_first_free(derived_stamps(id_stem(name), position=0, date="").ids)
        return {**case, "id": id, "name": name}

    def wrap(self, contents: JsonObject, label: str) -> JsonObject:
        """Store data that is not a valid case in the inputs of a new, valid case."""
        return self.copy(minimal_case(self._header, contents), label)

    def _take_first_free(self, candidates: Iterable[str]) -> str:
        free = next(candidate for candidate in candidates if candidate not in self._taken)
        self._taken.add(free)
        return free
