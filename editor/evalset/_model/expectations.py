"""What a case expects. v1 stores it once for each evaluator, and the copies can differ."""

from collections.abc import Callable
from typing import NamedTuple

from evalset._json.values import Json, JsonObject, JsonPath, update_at
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import equal
from evalset._model.keys import actual_key, get_field
from evalset._model.messages import Format

CASE_ITSELF = ""


class Copy(NamedTuple):
    owner: str  # an evaluator's id, or CASE_ITSELF
    path: JsonPath
    value: Json


class Copies(NamedTuple):
    """The copies of one expectation, in groups that agree. Edits go to the shown group."""

    groups: list[list[Copy]]
    shown: list[Copy]  # if none is stored, where the first would go, with the value None

    @property
    def value(self) -> Json:
        return self.shown[0].value

    @property
    def path(self) -> JsonPath:
        return self.shown[0].path

    @property
    def differ(self) -> bool:
        return len(self.groups) > 1

    def update(self, case: JsonObject, change: Callable[[Json], Json]) -> JsonObject:
        for copy in self.shown:
            case = update_at(case, copy.path, change)
        return case


def group_copies(copies: list[Copy], owner: str | None, if_empty: list[Copy]) -> Copies:
    """Group the copies, showing `owner`'s. With no copies, edits go to `if_empty`."""
    groups: list[list[Copy]] = []
    for copy in copies:
        if same := next((group for group in groups if equal(group[0].value, copy.value)), None):
            same.append(copy)
        else:
            groups.append([copy])
    owned = (group for group in groups if any(copy.owner == owner for copy in group))
    return Copies(groups, next(owned, groups[0] if groups else if_empty))


def stored_copies(case: JsonObject, format: Format, key: str) -> list[Copy]:
    """Every non-null copy of `expectedOutput` or `expectedAgentBehavior`, the case's own last."""
    criteria = CaseCriteria(case, format)
    copies = [
        Copy(evaluator, criteria.path(evaluator, key), value)
        for evaluator, entry in criteria.entries.items()
        if isinstance(entry, dict) and (value := get_field(entry, key)) is not None
    ]
    if (value := get_field(case, key)) is not None:
        copies.append(Copy(CASE_ITSELF, (actual_key(case, key),), value))
    return copies


def empty_copy(case: JsonObject, key: str) -> Copy:
    return Copy(CASE_ITSELF, (actual_key(case, key),), None)


def owners_text(group: list[Copy]) -> str:
    return ", ".join(copy.owner or "the case itself" for copy in group)
