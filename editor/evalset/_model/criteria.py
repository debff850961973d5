"""Reads a case's criteria for each evaluator. Only v1 cases have any."""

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
    value: Json  # This is None if nothing is expected, and then the case fails.
    source: Literal["criteria", "case", "default", "none"]


def holds_facts(evaluator_id: str, entry: Json) -> bool:
    """Whether this entry of a case's criteria has key facts. No evaluator file is needed."""
    if evaluator_id.startswith(KEY_FACTS_ID):
        return True
    return isinstance(entry, dict) and ("say" in entry or "notSay" in entry or "notCall" in entry)


class CaseCriteria:
    """The criteria of one case. They are empty for a legacy case or a malformed case."""

    def __init__(self, case: Json, format: Format = "v1") -> None:
        self._case: JsonObject = case if isinstance(case, dict) else {}
        self._format = format
        self.key = actual_key(self._case, CRITERIA_KEY)
        written = self._case.get(self.key, {})
        self.is_readable = isinstance(case, dict) and isinstance(written, dict)
        # The keys are evaluator ids. An entry is an object, or null for "use the default".
        self.entries: JsonObject = written if self.is_readable and format == "v1" else {}

    def path(self, evaluator_id: str, criterion: str | None = None) -> JsonPath:
        """Return where an evaluator's entry, or one key of it, is or would be in the case."""
        if criterion is None:
            return (self.key, evaluator_id)
        entry = self.entries.get(evaluator_id)
        if isinstance(entry, dict):
            criterion = actual_key(entry, criterion)
        return (self.key, evaluator_id, criterion)

    def running_evaluators(self, attached: Iterable[str]) -> list[str]:
        """List the attached evaluators that score this case. In a legacy set, all of them do."""
        if self._format == "legacy":
            return list(attached)
        return [evaluator_id for evaluator_id in attached if evaluator_id in self.entries]

    def fact_ids(self) -> list[str]:
        """List the evaluators for which the case has key facts. There is rarely more than one."""
        return [id for id, entry in self.entries.items() if holds_facts(id, entry)]

    def besides_output_and_behavior(self) -> Iterator[tuple[JsonPath, Json]]:
        """Yield the path and value of every other criterion, such as a search text."""
        shared_keys = both_spellings(*LEGACY_CRITERIA)
        for evaluator_id, entry in self.entries.items():
            if not isinstance(entry, dict):
                continue
            for key, value in entry.items():
                if key not in shared_keys:
                    yield (self.key, evaluator_id, key), value

    def expectation(self, evaluator: Evaluator, key: str) -> Expectation:
        """Look for a value as the SDK does: in the criteria, then the case, then the default."""
        entry = self.entries.get(evaluator.id)
        own_path = (actual_key(self._case, key),)
        own = Expectation(own_path, get_field(self._case, key), source="case")
        has_own_output = key == OUTPUT and own.value is not None
        if isinstance(entry, dict):
            # The SDK copies the case's own output into an entry that lacks the camel-case key.
            # A snake-case key in the entry is then ignored.
            spelling = key if has_own_output else actual_key(entry, key)
            if spelling in entry:
                return Expectation(self.path(evaluator.id, key), entry[spelling], source="criteria")
        if self._format == "legacy" or has_own_output:
            return own

        entry_path = self.path(evaluator.id)
        if not entry and evaluator.default_criteria is not None:
            default = get_field(evaluator.default_criteria, key)
            return Expectation(entry_path, default, source="default")
        return Expectation(entry_path, value=None, source="none")
