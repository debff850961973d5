"""The built-in kinds of evaluator, and the settings that each takes."""

from __future__ import annotations

from typing import NamedTuple

from evalset._json.values import JsonObject
from evalset._model.evaluators import (
    CSV_MATCH,
    DETERMINISTIC,
    EXACT_MATCH,
    JSON_SIMILARITY,
    LEGACY_CRITERIA,
    LLM_JUDGE,
    TRAJECTORY,
    Evaluator,
)
from evalset._model.keys import both_spellings
from evalset._model.messages import Format


class EvaluatorKind(NamedTuple):
    title: str
    about: str = ""  # empty: it can be edited but is not offered as a new one
    settings: tuple[str, ...] = ()
    type_id: str = ""  # of a v1 kind
    numbers: tuple[int, int] = (0, 0)  # a legacy kind's category and type

    @property
    def family(self) -> Format:
        return "v1" if self.type_id else "legacy"


def _v1(name: str, title: str, about: str, *settings: str) -> EvaluatorKind:
    return EvaluatorKind(title, about, settings, f"uipath-{name}")


def _deterministic(number: int, title: str, about: str) -> EvaluatorKind:
    return EvaluatorKind(title, about, (_TARGET,), numbers=(DETERMINISTIC, number))


_TARGET, _TEXT, _JUDGE = "targetOutputKey", ("caseSensitive", "negated"), ("model", "prompt")
DEFAULT = "default"  # stands for the one text in `defaultEvaluationCriteria`
_OUTPUT_JUDGE, _STEPS = (_TARGET, *_JUDGE, "temperature"), (*_JUDGE, DEFAULT)
V1_KINDS = (
    _v1("exact-match", "Exact match", "the output is the expected one", _TARGET, *_TEXT),
    _v1("contains", "Contains", "the output holds a text", _TARGET, *_TEXT, DEFAULT),
    _v1("json-similarity", "JSON similarity", "how near the output is", _TARGET),
    _v1("llm-judge-output-semantic-similarity", "LLM judge", "same meaning", *_OUTPUT_JUDGE),
    _v1("llm-judge-trajectory-similarity", "Trajectory", "an LLM judges the steps", *_STEPS),
    _v1("tool-call-order", "Tool call order", "which tools, in order", "strict"),
    _v1("tool-call-args", "Tool call arguments", "what they were given", "strict", "subset"),
    _v1("tool-call-count", "Tool call count", "how often each was called", "strict"),
    _v1("tool-call-output", "Tool call output", "what they returned", "strict"),
    _v1("llm-judge-output-strict-json-similarity", "Strict LLM judge", "", *_OUTPUT_JUDGE),
    _v1("llm-judge-trajectory-simulation", "Simulated trajectory", "", *_STEPS),
    _v1("binary-classification", "Binary classification", "", _TARGET),
    _v1("multiclass-classification", "Multiclass classification", "", _TARGET),
)
_LEGACY_JUDGE = EvaluatorKind(
    "LLM judge", "same meaning", (_TARGET, *_JUDGE), numbers=(LLM_JUDGE, 5)
)
LEGACY_TRAJECTORY = EvaluatorKind(
    "Trajectory", "an LLM judges the steps", _JUDGE, numbers=(TRAJECTORY, 7)
)
LEGACY_KINDS = (
    _deterministic(EXACT_MATCH, "Exact match", "the output is the expected one"),
    _deterministic(JSON_SIMILARITY, "JSON similarity", "how near the output is"),
    _LEGACY_JUDGE,
    LEGACY_TRAJECTORY,
    _deterministic(CSV_MATCH, "CSV column match", ""),
)
_BY_TYPE_ID = {kind.type_id: kind for kind in V1_KINDS}

SETTINGS: dict[str, JsonObject] = {
    "name": {"type": "string", "description": "What results call it."},
    "description": {"type": ["string", "null"]},
    _TARGET: {
        "type": "string",
        "default": "*",
        "description": "The field of the output to judge: * for all, or a path like items[0].name",
    },
    "model": {"type": "string", "description": "The model that judges."},
    "prompt": {"type": "string"},
    DEFAULT: {"type": "string", "description": "What it looks for in a case that does not say."},
    "temperature": {"type": "number", "default": 0},
    "caseSensitive": {"type": "boolean", "default": False},
    "negated": {"type": "boolean", "default": False, "description": "Pass where it would fail."},
    "strict": {"type": "boolean", "default": False, "description": "Score all or nothing."},
    "subset": {
        "type": "boolean",
        "default": False,
        "description": "The criteria may name only some of a call's arguments.",
    },
}


def kind_of_evaluator(evaluator: Evaluator) -> EvaluatorKind | None:
    """None for a custom evaluator, and for one that UiPath cannot load."""
    if evaluator.family == "v1":
        return None if evaluator.is_custom else _BY_TYPE_ID.get(evaluator.type_id)
    category, number = evaluator.raw.get("category"), evaluator.raw.get("type")
    if category in (LLM_JUDGE, TRAJECTORY):
        return _LEGACY_JUDGE if category == LLM_JUDGE else LEGACY_TRAJECTORY
    return next((kind for kind in LEGACY_KINDS if kind.numbers == (category, number)), None)


def creatable_kinds(format: Format) -> list[EvaluatorKind]:
    kinds = LEGACY_KINDS if format == "legacy" else (*V1_KINDS, *LEGACY_KINDS)
    return [kind for kind in kinds if kind.about]


def why_unfit(evaluator: Evaluator, format: Format) -> str | None:
    """Why a set of this format cannot use it."""
    if not evaluator.is_custom and kind_of_evaluator(evaluator) is None:
        return "UiPath has no evaluator of this type"
    if format == "v1":
        return None
    keys = evaluator.criteria_keys or evaluator.default_criteria
    if keys and set(keys) <= both_spellings(*LEGACY_CRITERIA):
        return None
    return "only a v1 set can hold its criteria"
