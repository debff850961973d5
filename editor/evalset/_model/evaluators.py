"""The evaluator files beside a set, and the criteria that each kind takes."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._json.parse import read_value
from evalset._json.values import JsonObject
from evalset._model.keys import get_field
from evalset._model.messages import Format

# The criteria key that each v1 evaluator type requires.
CRITERIA_KEY = {
    "uipath-exact-match": "expectedOutput",
    "uipath-json-similarity": "expectedOutput",
    "uipath-contains": "searchText",
    "uipath-tool-call-order": "toolCallsOrder",
    "uipath-tool-call-count": "toolCallsCount",
    "uipath-tool-call-args": "toolCalls",
    "uipath-tool-call-output": "toolOutputs",
    "uipath-binary-classification": "expectedClass",
    "uipath-multiclass-classification": "expectedClass",
    "uipath-llm-judge-output-semantic-similarity": "expectedOutput",
    "uipath-llm-judge-output-strict-json-similarity": "expectedOutput",
    "uipath-llm-judge-trajectory-similarity": "expectedAgentBehavior",
    "uipath-llm-judge-trajectory-simulation": "expectedAgentBehavior",
}
LEGACY_CRITERIA = ("expectedOutput", "expectedAgentBehavior")
CUSTOM_PREFIX = "file://"
# A legacy evaluator's "category", and the "type" of a deterministic one.
DETERMINISTIC, LLM_JUDGE, TRAJECTORY = 0, 1, 3
EXACT_MATCH, JSON_SIMILARITY, CSV_MATCH = 1, 6, 10


class Evaluator(NamedTuple):
    id: str
    path: Path
    raw: JsonObject

    @property
    def family(self) -> Format:
        return "v1" if self.raw.get("version") else "legacy"

    @property
    def name(self) -> str:
        name = self.raw.get("name") or self.config.get("name")
        return name if isinstance(name, str) and name else self.id

    @property
    def is_custom(self) -> bool:
        """Is it the project's own code?"""
        return self.family == "v1" and names_own_code(self.raw)

    @property
    def default_criteria(self) -> JsonObject | None:
        criteria = get_field(self.config, "defaultEvaluationCriteria")
        return criteria if isinstance(criteria, dict) and self.family == "v1" else None

    @property
    def config(self) -> JsonObject:
        return config if isinstance(config := get_field(self.raw, "evaluatorConfig"), dict) else {}

    @property
    def type_id(self) -> str:
        return str(get_field(self.raw, "evaluatorTypeId", ""))

    @property
    def criteria_keys(self) -> tuple[str, ...] | None:
        """What a case must give it. None for a custom or unknown type."""
        if self.family == "legacy":
            return LEGACY_CRITERIA
        return (CRITERIA_KEY[self.type_id],) if self.type_id in CRITERIA_KEY else None


def names_own_code(raw: JsonObject) -> bool:
    return str(raw.get("evaluatorSchema")).startswith(CUSTOM_PREFIX)


def evaluators_folder(set_path: Path) -> Path:
    """Where the SDK looks: beside the folder that holds the set."""
    return set_path.absolute().parent.parent / "evaluators"


def load_evaluators(set_path: Path | None) -> dict[str, Evaluator]:
    """The readable evaluators, by id. Reading one never runs its code."""
    found = {}
    for path in sorted(evaluators_folder(set_path).glob("*.json")) if set_path else ():
        try:
            raw = read_value(path)
        except EvalSetError:
            continue
        if isinstance(raw, dict) and isinstance(raw.get("id"), str):
            found[raw["id"]] = Evaluator(raw["id"], path, raw)
    return found


class SetContext(NamedTuple):
    """What converting a case needs to know of its set."""

    set_id: str
    file_name: str
    evaluator_ids: list[str]
    evaluators: Mapping[str, Evaluator]  # the files that were found; they only refine losses
