"""A case's criteria for each evaluator. Only v1 cases have any; legacy ones read as empty."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from evalset._json.values import Json, JsonObject, JsonPath
from evalset._model.evaluator_kinds import KEY_FACTS_ID
from evalset._model.evaluators import Evaluator
from evalset._model.keys import (
    CRITERIA_KEY,
    LEGACY_CRITERIA,
    OUTPUT,
    actual_key,
    both_spellings,
    get_field,
)
from evalset._model.messages import Format


class Expectation(NamedTuple):
    """What an evaluator compares with, and where that is written."""

    path: JsonPath
    value: Json  # None if nothing is expected, which fails the case
    source: Literal["criteria", "case", "default", "none"]


def holds_facts(evaluator_id: str, entry: Json) -> bool:
    """Recognise key facts among a case's criteria, where the evaluator files are not at hand."""
    if evaluator_id.startswith(KEY_FACTS_ID):
        return True
    return isinstance(entry, dict) and not entry.keys().isdisjoint(("say", "notSay", "notCall"))


class CaseCriteria:
    def __init__(self, case: Json, format: Format = "v1") -> None:
        self._case: JsonObject = case if isinstance(case, dict) else {}
        self._format = format
        self.key = actual_key(self._case, CRITERIA_KEY)
        written = self._case.get(self.key, {})
        self.is_readable = isinstance(case, dict) and isinstance(written, dict)
        # By evaluator id. An entry is an object, or null for "use the default".
        self.entries: JsonObject = written if self.is_readable and format == "v1" else {}

    def path(self, evaluator_id: str, criterion: str | None = None) -> JsonPath:
        """Where an entry or one of its keys is, or would be, in the case's own spelling."""
        if criterion is None:
            return (self.key, evaluator_id)
        if isinstance(entry := self.entries.get(evaluator_id), dict):
            criterion = actual_key(entry, criterion)
        return (self.key, evaluator_id, criterion)

    def running(self, attached: Iterable[str]) -> list[str]:
        """The attached evaluators that score this case. In legacy, all do."""
        return [id for id in attached if self._format == "legacy" or id in self.entries]

    def fact_ids(self) -> list[str]:
        """List the evaluators for which the case has key facts. There is rarely more than one."""
        return [id for id, entry in self.entries.items() if holds_facts(id, entry)]

    def others(self) -> Iterator[tuple[JsonPath, Json]]:
        """Every criterion besides the expected output and behaviour."""
        shared = both_spellings(*LEGACY_CRITERIA)
        for id, entry in self.entries.items():
            if isinstance(entry, dict):
                yield from (((self.key, id, key), entry[key]) for key in entry if key not in shared)

    def expectation(self, evaluator: Evaluator, key: str) -> Expectation:
        """Looks where the SDK does: in the criteria, then the case, then the default."""
        entry, path = self.entries.get(evaluator.id), self.path(evaluator.id, key)
        own = Expectation((actual_key(self._case, key),), get_field(self._case, key), "case")
        has_own = key == OUTPUT and own.value is not None
        if isinstance(entry, dict) and path[-1] in entry and not (has_own and path[-1] != key):
            return Expectation(path, entry[path[-1]], "criteria")
        if self._format == "legacy" or has_own:
            return own
        if not entry and (default := evaluator.default_criteria) is not None:
            return Expectation(path[:2], get_field(default, key), "default")
        return Expectation(path[:2], None, "none")
