"""Applying recorded edits to a set. Changes made to the set since then are never overwritten."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.case_names import UniqueNames
from evalset._document.document import Document
from evalset._document.recovery.record import Base, Draft, Moved, Record, RecoveredCase
from evalset._document.recovery.recorder import digest
from evalset._document.state import CaseKey, DocumentCase, DraftKey, State, read_state
from evalset._json.limits import CASE_DEPTH
from evalset._json.parse import parse
from evalset._json.patch import patch
from evalset._json.tree import Node
from evalset._json.values import ABSENT, Json, without
from evalset._model.equivalence import equal
from evalset._model.header import CASES_KEY
from evalset._model.keys import actual_key
from evalset._model.stamps import new_id


class Restoration(NamedTuple):
    state: State
    first_case: CaseKey | None  # the first case that was restored
    conflicts: list[str]  # what was changed on both sides, and how it was resolved
    is_complete: bool  # It is False if a conflict left an edit out.


def has_changed(record: Record, document: Document) -> bool:
    """Whether the set is no longer the one that the edits were made to."""
    return document.dirty or document.on_disk is None or document.on_disk.sha256 != record["sha256"]


def restore(record: Record, document: Document) -> Restoration | None:
    """Apply the edits. Return None if the set has changed and is now in another format."""
    recorded = read_state(record["header"]["text"])
    is_same_set = not has_changed(record, document)
    if not is_same_set and recorded.format != document.format:
        return None
    restorer = _Restorer(document, is_same_set)
    restorer.restore_header(record, recorded)
    restorer.restore_cases(record)
    return restorer.result()


def recorded_cases_only(record: Record) -> State:
    """Make a set of only the recorded cases."""
    state = read_state(record["header"]["text"] + "\n")
    cases = [DocumentCase.new(_node(entry)) for entry in record["cases"]]
    drafts = _drafts(None, record["header"]["drafts"])
    for case, entry in zip(cases, record["cases"], strict=True):
        drafts |= _drafts(case.key, entry["drafts"])
    return replace(state.with_cases(cases), drafts=drafts)


def save_recorded_cases(record: Record, path: Path) -> Document:
    """Write just the recorded cases, as a new set."""
    state = recorded_cases_only(record)
    header = {**state.header, "id": new_id()}
    key = actual_key(header, "fileName")
    if key in header:
        header[key] = path.name
    document = Document(state.with_header(header))
    document.save(path)
    return document


class _Restorer:
    """Builds the restored state. `is_same_set` means the set is unchanged since the edits."""

    def __init__(self, document: Document, is_same_set: bool) -> None:
        state = document.state
        self._document = document
        self._is_same_set = is_same_set
        self._state = state
        self._cases = {case.key: case for case in state.cases}
        self._order = list(self._cases)
        self._drafts = dict(state.drafts)
        self._names = UniqueNames(case.name for case in state.cases)
        self._by_id: dict[str, list[DocumentCase]] = {}
        for case in state.cases:
            self._by_id.setdefault(case.id, []).append(case)
        self._restored_keys: set[CaseKey] = set()
        self._conflicts: list[str] = []
        self._is_complete = True

    def restore_header(self, record: Record, recorded: State) -> None:
        self._drafts |= _drafts(None, record["header"]["drafts"])
        state = self._state
        if self._is_same_set:
            if recorded.frame.text != state.frame.text:
                self._state = replace(state, frame=recorded.frame)
            return
        base = read_state(record["header"]["base"]).header
        header = dict(state.header)
        for key in without(base | recorded.header, CASES_KEY):
            original = base.get(key, ABSENT)
            wanted = recorded.header.get(key, ABSENT)
            current = header.get(key, ABSENT)
            if equal(original, wanted) or equal(current, wanted):
                continue
            if not equal(current, original):
                self._conflicts.append(f'The set\'s "{key}" changed too. Yours is left out.')
                self._is_complete = False
            elif wanted is ABSENT:
                del header[key]
            else:
                header[key] = wanted
        self._state = state.with_header(header)

    def restore_cases(self, record: Record) -> None:
        self._reorder(record["order"])
        for base in record["removed"]:
            self._remove(base)
        added = []
        for entry in record["cases"]:
            addition = self._restore_case(entry)
            if addition is not None:
                added.append(addition)
        self._order = [key for key in self._order if key in self._cases]
        for position, case in sorted(added, key=lambda each: each[0]):
            self._cases[case.key] = case
            self._order.insert(position, case.key)

    def result(self) -> Restoration:
        state, before = self._state, self._document.state
        cases = tuple(self._cases[key] for key in self._order)
        if cases != state.cases:
            state = state.with_cases(cases)
        drafts = {
            (key, path): text
            for (key, path), text in self._drafts.items()
            if key is None or state.case(key)
        }
        state = replace(state, drafts=drafts)
        if state.cases is before.cases and state.frame == before.frame and drafts == before.drafts:
            state = before  # Nothing changed, and the same object shows that to the caller.
        first = next((key for key in self._order if key in self._restored_keys), None)
        return Restoration(state, first, self._conflicts, self._is_complete)

    def _find(self, place: Base | Moved) -> DocumentCase | None:
        """Find a recorded case by its position if the set is unchanged, or else by its id."""
        if self._is_same_set:
            cases, position = self._state.cases, place["position"]
            if 0 <= position < len(cases) and cases[position].id == place["id"]:
                return cases[position]
            raise EvalSetError("it refers to a case that is not in the set")
        same_id = self._remaining_with_id(place["id"])
        if len(same_id) > 1:
            for case in same_id:
                if self._digest(case) == place.get("sha256"):
                    return case
        return same_id[0] if same_id else None

    def _remaining_with_id(self, case_id: str) -> list[DocumentCase]:
        return [case for case in self._by_id.get(case_id, ()) if case.key in self._cases]

    def _digest(self, case: DocumentCase) -> str:
        return digest(self._document.stamper.as_last_stamped(case))

    def _is_unchanged(self, case: DocumentCase, base: Base) -> bool:
        return self._is_same_set or self._digest(case) == base["sha256"]

    def _reorder(self, order: list[Moved]) -> None:
        """Put the recorded cases in the recorded order. Any other case stays where it is."""
        found = map(self._find, order)
        # A dict keeps the order, drops repeats and is fast to search.
        recorded_keys = dict.fromkeys(case.key for case in found if case is not None)
        # Each place that has a recorded case gets the next one in the recorded order.
        remaining = iter(recorded_keys)
        self._order = [next(remaining) if key in recorded_keys else key for key in self._order]

    def _remove(self, base: Base) -> None:
        case = self._find(base)
        if case is None:
            return
        if self._is_unchanged(case, base):
            self._cases.pop(case.key, None)
        else:
            self._conflicts.append(f'You deleted "{case.label}", but it changed since. It stays.')

    def _restore_case(self, entry: RecoveredCase) -> tuple[int, DocumentCase] | None:
        """Change the entry's case if that is safe. Otherwise return a case to add, and where."""
        node, base, position = _node(entry), entry["base"], entry["position"]
        case = self._find(base) if base else None
        # An earlier entry may have used the same case, since ids can repeat.
        if base and case and case.key not in self._restored_keys and self._is_unchanged(case, base):
            if node.text != case.node.text:
                self._cases[case.key] = case.with_node(node)
            self._mark_restored(case, entry)
            return None
        restored = DocumentCase.new(node)
        same_id = [] if self._is_same_set else self._remaining_with_id(restored.id)
        for other in same_id:
            if equal(_unstamped(other.node.peek()), _unstamped(node.value)):
                self._mark_restored(other, entry)  # The edit is in the set already.
                return None
        if case or same_id:
            restored = self._renamed_copy(restored)
            other = case or same_id[0]
            position = (self._state.position(other.key) or 0) + 1
            self._conflicts.append(
                f'"{other.label}" changed too. Yours is added as "{restored.label}".'
            )
        elif base:
            self._conflicts.append(f'"{restored.label}" was deleted since. Yours is added again.')
        self._mark_restored(restored, entry)
        return position, restored

    def _mark_restored(self, case: DocumentCase, entry: RecoveredCase) -> None:
        self._restored_keys.add(case.key)
        self._drafts |= _drafts(case.key, entry["drafts"])

    def _renamed_copy(self, case: DocumentCase) -> DocumentCase:
        value = case.node.value
        if not isinstance(value, dict):
            return case
        value = {**value, "id": new_id(), "name": self._names.take(f"{case.name} (restored)")}
        return case.with_node(patch(case.node, value, self._state.case_margin))


def _node(entry: RecoveredCase) -> Node:
    return Node(entry["text"].strip(), parse(entry["text"], CASE_DEPTH))


def _drafts(key: CaseKey | None, drafts: list[Draft]) -> dict[DraftKey, str]:
    return {(key, tuple(draft["path"])): draft["text"] for draft in drafts}


def _unstamped(case: Json) -> Json:
    return without(case, "updatedAt", "updated_at") if isinstance(case, dict) else case
