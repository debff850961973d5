"""Finds what a case expects. A v1 case has a copy for each evaluator, and they can differ."""

from collections.abc import Callable
from typing import NamedTuple

from evalset._json.values import Json, JsonObject, JsonPath, update_at
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import equal
from evalset._model.keys import actual_key, get_field
from evalset._model.messages import Format

CASE_ITSELF = ""  # the owner of a copy that is in the case's own key, and not in its criteria


class Copy(NamedTuple):
    """One place where a case stores an expectation."""

    owner: str  # the id of the evaluator whose criteria have the copy, or CASE_ITSELF
    path: JsonPath
    value: Json


class Copies(NamedTuple):
    """The copies of one expectation, in groups that agree. Edits go to the shown group."""

    groups: list[list[Copy]]  # The copies in one group have the same value.
    # This is one of the groups. If no copy is stored, it has the places for a new one instead, and
    # their value is None.
    shown: list[Copy]

    @property
    def value(self) -> Json:
        return self.shown[0].value

    @property
    def path(self) -> JsonPath:
        return self.shown[0].path

    @property
    def is_stored(self) -> bool:
        """Whether the case has at least one copy."""
        return bool(self.groups)

    @property
    def differ(self) -> bool:
        return len(self.groups) > 1

    def update(self, case: JsonObject, change: Callable[[Json], Json]) -> JsonObject:
        """Return the case with `change` applied to each of the shown copies."""
        for copy in self.shown:
            case = update_at(case, copy.path, change)
        return case


def group_copies(copies: list[Copy], owner: str | None, if_empty: list[Copy]) -> Copies:
    """Group the equal copies, and show the group that has `owner`'s copy, or else the first.

    If there are no copies, edits go to the places in `if_empty`.
    """
    groups: list[list[Copy]] = []
    for copy in copies:
        for group in groups:
            if equal(group[0].value, copy.value):
                group.append(copy)
                break
        else:
            groups.append([copy])

    for group in groups:
        if any(copy.owner == owner for copy in group):
            return Copies(groups, group)
    return Copies(groups, groups[0] if groups else if_empty)


def stored_copies(case: JsonObject, format: Format, key: str) -> list[Copy]:
    """List the copies of `expectedOutput` or `expectedAgentBehavior` that are not null.

    The case's own copy comes last.
    """
    criteria = CaseCriteria(case, format)
    copies = []
    for evaluator_id, entry in criteria.entries.items():
        value = get_field(entry, key) if isinstance(entry, dict) else None
        if value is not None:
            copies.append(Copy(evaluator_id, criteria.path(evaluator_id, key), value))
    own_value = get_field(case, key)
    if own_value is not None:
        copies.append(Copy(CASE_ITSELF, (actual_key(case, key),), own_value))
    return copies


def empty_copy(case: JsonObject, key: str) -> Copy:
    """Return the place where the case's own copy would be stored."""
    return Copy(CASE_ITSELF, (actual_key(case, key),), value=None)


def owners_text(group: list[Copy]) -> str:
    return ", ".join(copy.owner or "the case itself" for copy in group)
