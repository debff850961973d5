"""An evaluator file, read the same way in both formats."""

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
MAX_SCORE = "maxScore"  # our own setting of a custom evaluator. The SDK ignores it.
_STEP = re.compile(r"\[(\d{1,9})\]|([^.\[\]]+)")


@dataclass(frozen=True)
class Evaluator:
    id: str
    path: Path
    raw: JsonObject

    @cached_property
    def family(self) -> Format:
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

    @cached_property
    def kind(self) -> EvaluatorKind | None:
        """None for the user's own evaluator, and for one that UiPath cannot load."""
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
    def reads(self) -> str | None:
        """The key of the criterion, if that is known."""
        return self.criterion.key if self.criterion else None

    @property
    def reads_output(self) -> bool:
        """Whether it scores by the case's expected output."""
        return self.reads == OUTPUT

    @property
    def reads_behavior(self) -> bool:
        """Whether it scores by the case's expected behaviour."""
        return self.reads == BEHAVIOR

    @property
    def reads_calls(self) -> bool:
        """Whether it scores by criteria about tool calls."""
        return self.criterion is not None and self.criterion.is_about_calls

    @property
    def has_derived_criteria(self) -> bool:
        """Whether its criteria can be worked out from the expected response's tool calls."""
        return self.criterion is not None and self.criterion.is_derived

    @property
    def searches_text(self) -> bool:
        """Whether it looks for a text in the output."""
        return self.criterion is not None and self.criterion.is_searched_for

    @property
    def is_classifier(self) -> bool:
        """Whether it compares the output with the name of a class."""
        return self.criterion is not None and self.criterion.is_class_name

    @property
    def criteria_keys(self) -> tuple[str, ...] | None:
        """The keys that a case's criteria must have. None for a custom or unknown type."""
        if self.family == "legacy":
            return LEGACY_CRITERIA
        if self.reads_facts:
            return ()
        return (kind.criterion.key,) if (kind := self.kind or V1_KINDS.get(self.type_id)) else None

    @property
    def is_exact(self) -> bool:
        return self.kind is not None and self.kind.is_exact

    @property
    def reads_any_reply(self) -> bool:
        """Does it compare a reply's words and calls, in UiPath's shape or LangChain's?"""
        return self.kind is SAME_ANSWER

    @property
    def reads_facts(self) -> bool:
        return self.kind is KEY_FACTS

    @property
    def never_called(self) -> list[str]:
        """The tools that the settings of Key facts forbid in every case."""
        names = get_field(self.config, "notCall")
        return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []

    @property
    def needs_same_words(self) -> bool:
        """Does a right answer in other words get a lower score?"""
        return self.compares_json or self.reads_any_reply

    @property
    def compares_json(self) -> bool:
        """Does it compare outputs as they are written, and not by meaning?"""
        return self.kind is not None and self.kind.compares_json

    @property
    def is_judge(self) -> bool:
        """Does it put the expectation into a prompt, as text?"""
        return self.kind is not None and self.kind.is_judge

    @property
    def is_by_line(self) -> bool:
        """Does it turn both outputs into text, and score each line?"""
        if self.family == "v1":
            return self.is_on("lineByLineEvaluator")
        return bool(as_bool(get_field(self.raw, "lineByLineEvaluation")))

    @property
    def full_score(self) -> float | None:
        """What UiPath writes for a perfect answer. None for custom code that does not say."""
        if self.family == "legacy":
            is_share_of_lines = self.is_by_line and self.kind and self.kind.is_boolean
            return 1 if is_share_of_lines else 100
        if self.kind is not None:
            return 1
        declared = get_field(self.config, MAX_SCORE)
        is_number = isinstance(declared, int | float) and not isinstance(declared, bool)
        return declared if is_number and 0 < declared < math.inf else None

    @cached_property
    def targets(self) -> list[str]:
        """The fields of the output that it compares. Empty for the whole output."""
        if self.reads_any_reply or self.reads_facts:
            return []
        target = get_field(self.config if self.family == "v1" else self.raw, "targetOutputKey")
        listed = target if isinstance(target, list) else [target]
        return [each for each in listed if isinstance(each, str) and each not in ("", "*")]

    @property
    def csv_columns(self) -> list[str]:
        """The columns that it compares, if it reads the output as CSV."""
        if self.kind is None or not self.kind.reads_csv:
            return []
        return [name.strip() for name in str(get_field(self.raw, "targetSubOutputKey")).split(",")]

    def is_on(self, setting: str) -> bool:
        """For a switch of a v1 evaluator, such as "negated"."""
        return bool(as_bool(get_field(self.config, setting)))

    def missing_target_key(self, output: Json) -> str | None:
        """Its target, if `output` lacks that field and UiPath gives a score all the same."""
        hides = self.kind and self.kind.hides_missing_target and not self.is_by_line
        for target in self.targets if hides and isinstance(output, dict) else ():
            if get_at(output, target_path(target), ABSENT) is ABSENT:
                return target
        return None

    def why_unusable(self, format: Format) -> str | None:
        """Why a set of this format cannot use it."""
        if not self.is_custom and self.kind is None:
            return "UiPath has no evaluator of this type"
        keys = self.criteria_keys or self.default_criteria
        if format == "v1" or (keys and set(keys) <= both_spellings(*LEGACY_CRITERIA)):
            return None
        return "only a v1 set can store its criteria"


def target_path(target: str) -> JsonPath:
    """The steps of a `targetOutputKey`, such as `items[0].name`."""
    return tuple(key or int(index) for index, key in _STEP.findall(target))


def names_own_code(raw: JsonObject) -> bool:
    return str(raw.get("evaluatorSchema")).startswith(CUSTOM_PREFIX)


def code_name(raw: JsonObject) -> str:
    """The "file.py" of a custom evaluator's "file://file.py:Class"."""
    return str(raw.get("evaluatorSchema")).removeprefix(CUSTOM_PREFIX).rpartition(":")[0]


class SetContext(NamedTuple):
    """The facts about a set that are needed to make or convert one of its cases."""

    set_id: str
    file_name: str
    evaluator_ids: list[str]
    evaluators: Mapping[str, Evaluator]  # the files that were found, by id
    usual_simulation: Callable[[], JsonObject] = dict  # the keys that a new case starts with
    input_form: InputForm = InputForm.UIPATH  # of a new chat
    reply_field: Callable[[], str] = str  # the field for its reply; empty for expected messages

    @property
    def attached(self) -> list[Evaluator]:
        """The set's evaluators whose files were found."""
        return [self.evaluators[id] for id in self.evaluator_ids if id in self.evaluators]
