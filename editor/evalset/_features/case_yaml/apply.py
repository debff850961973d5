"""Changing a set as a YAML file says. Everything is checked before anything changes."""

from dataclasses import dataclass, field

from evalset._base.progress import track
from evalset._base.text import quoted
from evalset._document.case_names import name_from
from evalset._document.document import Document
from evalset._document.state import CaseKey, DocumentCase
from evalset._document.transaction import Transaction
from evalset._features.case_yaml.describe import FACT_KEYS, describe_case
from evalset._features.case_yaml.entry_edits import CASE_KEYS, Entry, edit_case
from evalset._features.case_yaml.syntax import YamlValue, read_yaml
from evalset._formats.blank import blank_case
from evalset._formats.validation import case_problems
from evalset._json.values import Json, JsonObject, Number, walk
from evalset._model.equivalence import equal
from evalset._model.header import loaded_id
from evalset._model.messages import UnreadableError

# People also write the British spelling, and the keys under which facts are stored.
_OTHER_SPELLINGS = {"behaviour": "behavior"} | {stored: key for key, stored in FACT_KEYS.items()}
_ENTRY_KEYS = dict.fromkeys(["id", "delete", *CASE_KEYS, *_OTHER_SPELLINGS])


@dataclass
class YamlChanges:
    changed: dict[CaseKey, JsonObject] = field(default_factory=dict)
    added: list[JsonObject] = field(default_factory=list)
    removed: list[CaseKey] = field(default_factory=list)
    entries: dict[CaseKey, Entry] = field(default_factory=dict)  # of the existing cases
    # The cases whose facts were updated to match a new answer. The YAML still has the old facts.
    with_updated_facts: list[DocumentCase] = field(default_factory=list)

    def apply(self, transaction: Transaction) -> None:
        transaction.set_values(self.changed)
        if self.added:
            transaction.insert(len(transaction.state.cases), *self.added)
        if self.removed:
            transaction.remove(*self.removed)


def plan_changes(document: Document, text: str) -> YamlChanges:
    """Compute what the YAML changes. Raises `EvalSetError` with the line of the first mistake."""
    root = read_yaml(text)
    if not isinstance(root.content, dict) or "cases" not in root.content:
        raise root.error('it must start with "cases:", as evalset export SET --as yaml writes it')
    members = root.members("the file", known=["cases"])
    items = members["cases"].items('"cases"')

    planner = _Planner(document)
    new_items = []
    for item in track(items, "reading"):
        entry = _read_entry(item)
        if "id" in entry:
            planner.change(item, entry)
        else:
            new_items.append((item, entry))
    for item, entry in new_items:  # last, so they can reuse the name of a removed case
        planner.add(item, entry)
    return planner.changes


def _read_entry(item: YamlValue) -> Entry:
    entry: Entry = {}
    for written, member in item.members("a case", _ENTRY_KEYS).items():
        key = _OTHER_SPELLINGS.get(written, written)
        if key in entry:
            raise member.error(f"the key {quoted(key)} is there twice, in two spellings")
        entry[key] = member
    return entry


class _Planner:
    def __init__(self, document: Document) -> None:
        self.changes = YamlChanges()
        self._document = document
        self._context = document.context
        self._by_id: dict[str, list[DocumentCase]] = {}
        self._ids_by_name: dict[str, set[str]] = {}
        for case in document.cases:
            self._by_id.setdefault(loaded_id(case.id), []).append(case)
            self._ids_by_name.setdefault(case.name, set()).add(case.id)

    def change(self, item: YamlValue, entry: Entry) -> None:
        case = self._find(entry.pop("id"))
        self.changes.entries[case.key] = entry
        if _pop_delete_flag(entry):
            self.changes.removed.append(case.key)
            self._ids_by_name[case.name].discard(case.id)
            return
        old = case.node.peek()
        new = self._edited(old, item, entry, is_new=False)
        if new is old:
            return
        self.changes.changed[case.key] = new
        self._ids_by_name[case.name].discard(case.id)
        self._ids_by_name.setdefault(str(new.get("name")), set()).add(case.id)
        if self._were_facts_updated(old, new, entry):
            self.changes.with_updated_facts.append(case)

    def add(self, item: YamlValue, entry: Entry) -> None:
        if _pop_delete_flag(entry):
            raise item.error('to delete a case, give its "id"')
        is_chat = "prompt" in entry
        if not is_chat and "inputs" not in entry:
            raise item.error(
                'a new case needs a "prompt" or "inputs"; to change one, give its "id"'
            )
        if not is_chat and "name" not in entry:
            raise item.error('a new case needs a "name"')
        name = name_from(entry["prompt"].text('"prompt"')) if is_chat else ""
        blank = blank_case(name, self._document.format, self._context, conversation=is_chat)
        case = self._edited(blank, item, entry, is_new=True)

        # A name that is in use is refused, so applying a file twice does not add its cases twice.
        ids = self._ids_by_name.setdefault(case["name"], set())
        if ids:
            advice = "give this one another name"
            other_id = min(ids)
            if other_id:
                advice += f', or to change that case add "id: {other_id}"'
            raise item.error(f"a case is already named {quoted(case['name'])}; {advice}")
        ids.add("")  # a new case has no id that the user could write in the YAML
        self.changes.added.append(case)

    def _find(self, id_value: YamlValue) -> DocumentCase:
        id = id_value.text('"id"')
        found = self._by_id.get(loaded_id(id), []) if id else []
        if not found:
            advice = 'leave out "id" to add a case'
            if self._ids_by_name.get(id):
                advice = f"the case with that name has the id {min(self._ids_by_name[id])}"
            raise id_value.error(f"no case has the id {quoted(id)}; {advice}")
        if len(found) > 1:
            advice = "the editor's list of problems can give them new ones"
            raise id_value.error(
                f"{len(found)} cases of the set have the id {quoted(id)}; {advice}"
            )
        if found[0].key in self.changes.entries:
            advice = 'leave out "id" to add a copy'
            raise id_value.error(f"the id {quoted(id)} is there twice; {advice}")
        return found[0]

    def _edited(
        self, old: JsonObject, item: YamlValue, entry: Entry, *, is_new: bool
    ) -> JsonObject:
        try:
            new = edit_case(self._document.read_case(old), entry, self._context, is_new=is_new)
        except UnreadableError as error:
            raise item.error(f"this case cannot be read: {error}; repair it as JSON") from None
        if new is old:
            return new
        format = self._document.format
        known = {problem.message for problem in case_problems(old, format)}
        for problem in case_problems(new, format):
            if problem.message not in known:
                raise item.error(f"UiPath would refuse this case: {problem.message}")
        added_numbers = _non_finite_numbers(new) - _non_finite_numbers(old)
        if not added_numbers:
            return new
        for member in entry.values():
            if _non_finite_numbers(member.as_json()) & added_numbers:
                raise member.error("JSON has no .nan or .inf; put it in quotes if it is text")
        return new

    def _were_facts_updated(self, old: Json, new: Json, entry: Entry) -> bool:
        """Tell whether the new answer changed facts that the user did not edit in the entry."""
        keys = entry.keys() & FACT_KEYS.keys()
        if not keys:
            return False
        before = describe_case(self._document.read_case(old), self._context)
        after = describe_case(self._document.read_case(new), self._context)
        for key in keys:
            is_unedited = equal(entry[key].as_json(), before.get(key))
            if is_unedited and not equal(before.get(key), after.get(key)):
                return True
        return False


def _pop_delete_flag(entry: Entry) -> bool:
    """Remove "delete" from the entry, and return whether it was true."""
    return "delete" in entry and entry.pop("delete").flag('"delete"')


def _non_finite_numbers(value: Json) -> set[str]:
    """Find NaN and Infinity. A case may keep them, but an edit must not add them."""
    numbers = [item for _, item in walk(value) if isinstance(item, Number)]
    return {number.literal for number in numbers if number.literal[-1].isalpha()}
