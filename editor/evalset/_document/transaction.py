"""Building the next revision. Every change to a set goes through here."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from evalset._base.progress import track
from evalset._document.state import CaseKey, DocumentCase, DraftKey, State
from evalset._json.patch import patch
from evalset._json.values import ABSENT, Json, JsonPath, get_at, identical, walk
from evalset._model.case_view import CaseView
from evalset._model.tool_criteria import with_synced_criteria


class Selection(NamedTuple):
    """Where the user is. Undo and redo bring it back."""

    case: CaseKey | None = None
    path: JsonPath | None = None  # None selects the case's default row.
    owner: str | None = None  # Where the evaluators' copies differ, this one's copy is shown.
    tab: str = "conversation"


class Transaction:
    def __init__(self, state: State, selection: Selection) -> None:
        self.state = state
        self.selection = selection

    def value(self, key: CaseKey | None) -> Json:
        """Return the value of a case, or of the header if `key` is None."""
        return self.state.header if key is None else self._case(key).node.value

    def set_value(self, key: CaseKey | None, value: Json) -> None:
        """Give a case, or the header, a new value. Only what differs is rewritten."""
        state = self.state
        if key is None:
            changed = state.with_header(value)
            if changed.frame is not state.frame:
                self.state = changed
            return
        case = self._case(key)
        old = case.node.value
        node = patch(case.node, value, state.case_margin)
        if node is not case.node:
            position = state.position(key)
            assert position is not None
            cases = (*state.cases[:position], case.with_node(node), *state.cases[position + 1 :])
            self.state = replace(state, cases=cases)
        self._update_draft_paths(key, old, value)

    def edit_case(self, key: CaseKey, value: Json, read: Callable[[Json], CaseView]) -> None:
        """Give a case a new value, and update the criteria that repeat its expected answer."""
        self.set_value(key, with_synced_criteria(self.value(key), value, read))

    def set_values(self, values: Mapping[CaseKey, Json]) -> None:
        """Do what `set_value` does for many cases, but copy the list of cases only once."""
        state = self.state
        margin = state.case_margin
        changed: dict[CaseKey, DocumentCase] = {}
        for key, value in track(values.items(), "updating"):
            case = self._case(key)
            node = patch(case.node, value, margin)
            if node is not case.node:
                changed[key] = case.with_node(node)
        if not changed:
            return
        # Only the cases that have drafts need their old values.
        old_values = {
            key: self.value(key) for key, _ in state.drafts if key is not None and key in changed
        }
        cases = tuple(changed.get(case.key, case) for case in state.cases)
        self.state = replace(state, cases=cases)
        for key, old in old_values.items():
            self._update_draft_paths(key, old, values[key])

    def insert(self, position: int, *values: Json) -> list[CaseKey]:
        margin, cases = self.state.case_margin, self.state.cases
        added = [DocumentCase.new(margin.write(value)) for value in values]
        self.state = self.state.with_cases([*cases[:position], *added, *cases[position:]])
        return [case.key for case in added]

    def remove(self, *keys: CaseKey) -> None:
        removed = set(keys)
        state = self.state
        self.state = state.with_cases([case for case in state.cases if case.key not in removed])
        self._set_drafts(
            {(key, path): text for (key, path), text in state.drafts.items() if key not in removed}
        )

    def move(self, key: CaseKey, position: int) -> None:
        cases = [case for case in self.state.cases if case.key != key]
        cases.insert(position, self._case(key))
        self.state = self.state.with_cases(cases)

    def set_draft(self, key: CaseKey | None, path: JsonPath, text: str | None) -> None:
        """Keep text that is not yet a valid value as a draft. None discards the draft."""
        drafts = dict(self.state.drafts)
        drafts.pop((key, path), None)
        if text is not None:
            drafts[key, path] = text
        self._set_drafts(drafts)

    def select(self, key: CaseKey | None, path: JsonPath | None = None) -> None:
        self.selection = self.selection._replace(case=key, path=path)

    def _case(self, key: CaseKey) -> DocumentCase:
        case = self.state.case(key)
        if case is None:
            raise KeyError(key)
        return case

    def _set_drafts(self, drafts: dict[DraftKey, str]) -> None:
        if drafts != self.state.drafts:
            self.state = replace(self.state, drafts=drafts)

    def _update_draft_paths(self, key: CaseKey, old: Json, new: Json) -> None:
        """Keep each draft of an edited case with its field, which may have moved or be gone."""
        drafts = {}
        for (case, path), text in self.state.drafts.items():
            new_path = _path_after_edit(path, old, new) if case == key else path
            if new_path is not None:
                drafts[case, new_path] = text
        self._set_drafts(drafts)


def _path_after_edit(path: JsonPath, old: Json, new: Json) -> JsonPath | None:
    """Find where a path leads after an edit that may move list items. None means it is gone."""
    list_depths = [depth for depth, step in enumerate(path) if isinstance(step, int)]
    if not list_depths:
        was_deleted = not _has_path(new, path) and _has_path(old, path)
        return None if was_deleted else path

    # Follow the innermost list item on the path. An edit in the editor keeps it the same object.
    item_depth = list_depths[-1] + 1
    item_path, inner_path = path[:item_depth], path[item_depth:]
    section = path[:2]  # The item is looked for only here, as in ("inputs", "messages").
    item = get_at(old, item_path)
    if get_at(new, item_path) is item:
        return path
    for place, value in walk(new):
        if value is item and place[:2] == section:
            return (*place, *inner_path)

    # After $EDITOR or git, the objects are new, so look for equal ones.
    old_places = _places_of(item, old, section)
    new_places = _places_of(item, new, section)
    if len(old_places) == len(new_places) and item_path in old_places:
        return (*new_places[old_places.index(item_path)], *inner_path)

    # If every list kept its length, the item itself was edited.
    for depth in list_depths:
        items = get_at(new, path[:depth])
        if not isinstance(items, list) or len(items) != len(get_at(old, path[:depth])):
            return None
    return path


def _has_path(value: Json, path: JsonPath) -> bool:
    return get_at(value, path, ABSENT) is not ABSENT


def _places_of(item: Json, case: Json, section: JsonPath) -> list[JsonPath]:
    return [place for place, value in walk(case) if place[:2] == section and identical(value, item)]
