"""Reads an evaluator file in the same way for both formats."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at
from evalset._model.evaluator_kinds import (
    CRITERIA,
    KEY_FACTS,
    OWN_KINDS,
    SAME_ANSWER,
    V1_KINDS,
    Criterion,
    EvaluatorKind,
    legacy_kind,
)
from evalset._model.format_traits import EVALUATOR_TRAITS, EvaluatorTraits
from evalset._model.frameworks import InputForm
from evalset._model.keys import (
    BEHAVIOR,
    LEGACY_CRITERIA,
    OUTPUT,
    as_bool,
    both_spellings,
    get_field,
)
from evalset._model.messages import Format

CUSTOM_PREFIX = "file://"
MAX_SCORE = "maxScore"  # This setting of a custom evaluator is evalset's own. The SDK ignores it.
# One step of a target such as `items[0].name` is an index in brackets, or a key.
_TARGET_STEP = re.compile(r"\[(\d{1,9})\]|([^.\[\]]+)")


@dataclass(frozen=True)
class Evaluator:
    """An evaluator file. Its properties accept any JSON, since the file may be invalid."""

    id: str
    path: Path
    raw: JsonObject

    @cached_property
    def family(self) -> Format:
        """The format of the file, which need not be the format of the set."""
        return "v1" if self.raw.get("version") else "legacy"

    @property
    def traits(self) -> EvaluatorTraits:
        return EVALUATOR_TRAITS[self.family]

    @property
    def name(self) -> str:
        name = self.raw.get("name") or self.config.get("name")
        return name if isinstance(name, str) and name else self.id

    @property
    def is_custom(self) -> bool:
        """Whether the evaluator is the project's own code."""
        return self.family == "v1" and names_own_code(self.raw)

    @property
    def default_criteria(self) -> JsonObject | None:
        criteria = get_field(self.config, "defaultEvaluationCriteria")
        return criteria if isinstance(criteria, dict) and self.family == "v1" else None

    @property
    def config(self) -> JsonObject:
        config = get_field(self.raw, "evaluatorConfig")
        return config if isinstance(config, dict) else {}

    @property
    def type_id(self) -> str:
        return str(get_field(self.raw, "evaluatorTypeId", ""))

    @cached_property
    def kind(self) -> EvaluatorKind | None:
        """The row in the table of kinds. The user's own code and unknown types have none."""
        if self.family == "legacy":
            return legacy_kind(self.raw.get("category"), self.raw.get("type"))
        if self.is_custom:
            class_name = self.raw["evaluatorSchema"].rpartition(":")[2]
            return next((kind for kind in OWN_KINDS.values() if kind.id == class_name), None)
        return V1_KINDS.get(self.type_id)

    @cached_property
    def criterion(self) -> Criterion | None:
        """The value of a case that decides the score, if that is known."""
        if self.kind is not None:
            return self.kind.criterion
        return CRITERIA[OUTPUT] if self.family == "legacy" else None

    @cached_property
    def criterion_key(self) -> str | None:
        """The key of the criterion, if that is known."""
        return self.criterion.key if self.criterion else None

    @property
    def reads_output(self) -> bool:
        """Whether the evaluator scores by the case's expected output."""
        return self.criterion_key == OUTPUT

    @property
    def reads_behavior(self) -> bool:
        """Whether the evaluator scores by the case's expected behaviour."""
        return self.criterion_key == BEHAVIOR

    @property
    def reads_calls(self) -> bool:
        """Whether the evaluator scores by criteria about tool calls."""
        return self.criterion is not None and self.criterion.is_about_calls

    @property
    def has_derived_criteria(self) -> bool:
        """Whether the criteria can be derived from the expected response's tool calls."""
        return self.criterion is not None and self.criterion.is_derived

    @property
    def searches_text(self) -> bool:
        """Whether the evaluator looks for a text in the output."""
        return self.criterion is not None and self.criterion.is_searched_for

    @property
    def is_classifier(self) -> bool:
        """Whether the evaluator compares the output with the name of a class."""
        return self.criterion is not None and self.criterion.is_class_name

    @property
    def criteria_keys(self) -> tuple[str, ...] | None:
        """The keys that a case's criteria must have, or None for a custom or unknown type."""
        if self.family == "legacy":
            return LEGACY_CRITERIA
        if self.reads_facts:
            return ()
        kind = self.kind or V1_KINDS.get(self.type_id)
        return (kind.criterion.key,) if kind else None

    @property
    def is_exact(self) -> bool:
        return self.kind is not None and self.kind.is_exact

    @property
    def is_same_answer(self) -> bool:
        """Whether this is Same answer, which compares a reply's words and calls in any shape."""
        return self.kind is SAME_ANSWER

    @property
    def reads_facts(self) -> bool:
        return self.kind is KEY_FACTS

    @property
    def never_called(self) -> list[str]:
        """The tools that the settings of Key facts forbid in every case."""
        names = get_field(self.config, "notCall")
        if not isinstance(names, list):
            return []
        return [name for name in names if isinstance(name, str)]

    @property
    def needs_same_words(self) -> bool:
        """Whether a right answer in other words gets a lower score."""
        return self.compares_json or self.is_same_answer

    @property
    def compares_json(self) -> bool:
        """Whether the evaluator compares outputs as they are written, and not by meaning."""
        return self.kind is not None and self.kind.compares_json

    @property
    def is_judge(self) -> bool:
        """Whether the evaluator puts the expectation into a prompt for a model, as text."""
        return self.kind is not None and self.kind.is_judge

    @property
    def is_by_line(self) -> bool:
        """Whether the evaluator turns both outputs into text, and scores each line."""
        if self.family == "v1":
            return self.is_on("lineByLineEvaluator")
        return bool(as_bool(get_field(self.raw, "lineByLineEvaluation")))

    @property
    def full_score(self) -> float | None:
        """The score that UiPath writes for a perfect answer.

        It is None for custom code that does not declare one.
        """
        if self.family == "legacy":
            # Line by line, a yes-or-no evaluator gives the fraction of the lines that passed.
            is_fraction = self.is_by_line and self.kind and self.kind.is_boolean
            return 1 if is_fraction else 100
        if self.kind is not None:
            return 1
        declared = get_field(self.config, MAX_SCORE)
        is_number = isinstance(declared, int | float) and not isinstance(declared, bool)
        return declared if is_number and 0 < declared < math.inf else None

    @cached_property
    def targets(self) -> list[str]:
        """The fields of the output that are compared. The list is empty for the whole output."""
        if self.is_same_answer or self.reads_facts:
            return []
        settings = self.config if self.traits.has_config else self.raw
        written = get_field(settings, "targetOutputKey")
        targets = written if isinstance(written, list) else [written]
        return [target for target in targets if isinstance(target, str) and target not in ("", "*")]

    @property
    def csv_columns(self) -> list[str]:
        """The columns that are compared, if the evaluator reads the output as CSV."""
        if self.kind is None or not self.kind.reads_csv:
            return []
        columns = str(get_field(self.raw, "targetSubOutputKey"))
        return [name.strip() for name in columns.split(",")]

    def is_on(self, setting: str) -> bool:
        """Whether a switch of a v1 evaluator, such as "negated", is on."""
        return bool(as_bool(get_field(self.config, setting)))

    def missing_target_key(self, output: Json) -> str | None:
        """Return the target that `output` lacks, if UiPath would hide that and give a score."""
        if self.kind is None or not self.kind.hides_missing_target:
            return None
        if self.is_by_line or not isinstance(output, dict):
            return None
        for target in self.targets:
            if get_at(output, target_path(target), default=ABSENT) is ABSENT:
                return target
        return None

    def why_unusable(self, format: Format) -> str | None:
        """Say why a set of this format cannot use the evaluator, or return None if it can."""
        if not self.is_custom and self.kind is None:
            return "UiPath has no evaluator of this type"
        if format == "v1":
            return None
        keys = self.criteria_keys or self.default_criteria
        if keys and set(keys) <= both_spellings(*LEGACY_CRITERIA):
            return None
        return "only a v1 set can store its criteria"


def target_path(target: str) -> JsonPath:
    """Split a `targetOutputKey`, such as `items[0].name`, into its steps."""
    steps = _TARGET_STEP.findall(target)  # Each has either an index or a key.
    return tuple(int(index) if index else key for index, key in steps)


def names_own_code(raw: JsonObject) -> bool:
    """Whether an evaluator file refers to a Python class in the project."""
    return str(raw.get("evaluatorSchema")).startswith(CUSTOM_PREFIX)


def code_name(raw: JsonObject) -> str:
    """Return the "file.py" of a custom evaluator's "file://file.py:Class"."""
    return str(raw.get("evaluatorSchema")).removeprefix(CUSTOM_PREFIX).rpartition(":")[0]


class SetContext(NamedTuple):
    """What must be known about a set to make or convert one of its cases."""

    set_id: str
    file_name: str
    evaluator_ids: list[str]
    evaluators: Mapping[str, Evaluator]  # the files that were found, by id
    # This returns the simulation keys that a new case starts with. By default there are none.
    usual_simulation: Callable[[], JsonObject] = dict
    input_form: InputForm = InputForm.UIPATH  # how a new chat is written
    # This returns the output field for a new chat's reply, or "" if it is stored as messages.
    reply_field: Callable[[], str] = str  # The default, `str()`, returns "".

    @property
    def attached(self) -> list[Evaluator]:
        """The set's evaluators whose files were found."""
        return [self.evaluators[id] for id in self.evaluator_ids if id in self.evaluators]
