"""Building the next revision. Every change to a set goes through here."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from evalset._base.progress import track
from evalset._document.state import CaseKey, DocumentCase, DraftKey, State
from evalset._json.patch import patch
from evalset._json.values import Json, JsonPath, get_at, identical, walk
from evalset._model.case_view import CaseView
from evalset._model.tool_criteria import with_criteria_in_step


class Selection(NamedTuple):
    """Where the user is. Undo and redo bring it back."""

    case: CaseKey | None = None
    path: JsonPath | None = None  # None: the case's default row
    owner: str | None = None  # whose copy is shown where evaluators' copies differ
    tab: str = "conversation"


class Transaction:
    def __init__(self, state: State, selection: Selection) -> None:
        self.state = state
        self.selection = selection

    def value(self, key: CaseKey | None) -> Json:
        """A case, or the header if `key` is None."""
        return self.state.header if key is None else self._case(key).node.value

    def set_value(self, key: CaseKey | None, value: Json) -> None:
        """Give a case, or the header, a new value. Only what differs is rewritten."""
        state, old = self.state, self.value(key)
        if key is None:
            changed = state.with_header(value)
            self.state = state if changed.frame is state.frame else changed
            return
        case, at = self._case(key), state.position(key)
        node = patch(case.node, value, state.case_margin)
        if node is not case.node:
            assert at is not None
            cases = (*state.cases[:at], case.holding(node), *state.cases[at + 1 :])
            self.state = replace(state, cases=cases)
        self._follow_drafts(key, old, value)

    def edit_case(self, key: CaseKey, value: Json, read: Callable[[Json], CaseView]) -> None:
        """Give a case a new value, and let the criteria that repeat its expected answer follow."""
        self.set_value(key, with_criteria_in_step(self.value(key), value, read))

    def set_values(self, values: Mapping[CaseKey, Json]) -> None:
        """`set_value` for many cases, copying the list of cases once."""
        state, margin = self.state, self.state.case_margin
        nodes = {
            key: patch(self._case(key).node, value, margin)
            for key, value in track(values.items(), "updating")
        }
        changed = {key: node for key, node in nodes.items() if node is not self._case(key).node}
        drafted = {key: self.value(key) for key, _ in state.drafts if key and key in changed}
        if changed:
            cases = (c.holding(changed[c.key]) if c.key in changed else c for c in state.cases)
            self.state = replace(state, cases=tuple(cases))
        for key, old in drafted.items():
            self._follow_drafts(key, old, values[key])

    def insert(self, position: int, *values: Json) -> list[CaseKey]:
        margin, cases = self.state.case_margin, self.state.cases
        added = [DocumentCase.new(margin.write(value)) for value in values]
        self.state = self.state.with_cases([*cases[:position], *added, *cases[position:]])
        return [case.key for case in added]

    def remove(self, *keys: CaseKey) -> None:
        gone, state = set(keys), self.state
        self.state = state.with_cases([case for case in state.cases if case.key not in gone])
        self._set_drafts({at: text for at, text in state.drafts.items() if at[0] not in gone})

    def move(self, key: CaseKey, position: int) -> None:
        cases = [case for case in self.state.cases if case.key != key]
        cases.insert(position, self._case(key))
        self.state = self.state.with_cases(cases)

    def set_draft(self, key: CaseKey | None, path: JsonPath, text: str | None) -> None:
        """Keep text that is not yet a valid value beside the document; None discards it."""
        drafts = {at: draft for at, draft in self.state.drafts.items() if at != (key, path)}
        self._set_drafts(drafts if text is None else {**drafts, (key, path): text})

    def select(self, key: CaseKey | None, path: JsonPath | None = None) -> None:
        self.selection = self.selection._replace(case=key, path=path)

    def _case(self, key: CaseKey) -> DocumentCase:
        if (case := self.state.case(key)) is None:
            raise KeyError(key)
        return case

    def _set_drafts(self, drafts: dict[DraftKey, str]) -> None:
        if drafts != self.state.drafts:
            self.state = replace(self.state, drafts=drafts)

    def _follow_drafts(self, key: CaseKey, old: Json, new: Json) -> None:
        drafts = {}
        for (case, path), text in self.state.drafts.items():
            if (moved := _follow(path, old, new) if case == key else path) is not None:
                drafts[case, moved] = text
        self._set_drafts(drafts)


def _follow(path: JsonPath, old: Json, new: Json) -> JsonPath | None:
    """Where a path leads after an edit moved list items. None if its item is gone."""
    indexes = [depth for depth, step in enumerate(path) if isinstance(step, int)]
    if not indexes:
        was_deleted = get_at(new, path, ...) is ... and get_at(old, path, ...) is not ...
        return None if was_deleted else path
    depth = indexes[-1] + 1
    item = get_at(old, path[:depth])
    if get_at(new, path[:depth]) is item:
        return path
    for place, value in walk(new):
        if value is item and place[:2] == path[:2]:
            return (*place, *path[depth:])
    old_places, new_places = (_places_of(item, case, path[:2]) for case in (old, new))
    if len(old_places) == len(new_places) and path[:depth] in old_places:  # after $EDITOR or git
        return (*new_places[old_places.index(path[:depth])], *path[depth:])
    edited_in_place = all(
        isinstance(items := get_at(new, path[:at]), list)
        and len(items) == len(get_at(old, path[:at]))
        for at in indexes
    )
    return path if edited_in_place else None


def _places_of(item: Json, case: Json, start: JsonPath) -> list[JsonPath]:
    return [place for place, value in walk(case) if place[:2] == start and identical(value, item)]
