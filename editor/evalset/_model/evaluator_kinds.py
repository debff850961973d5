"""The one table of built-in evaluator kinds. To support a new kind, add a row to `KINDS`."""

from typing import NamedTuple

from evalset._json.values import Json, JsonObject
from evalset._model.format_traits import EVALUATOR_TRAITS, EvaluatorTraits
from evalset._model.keys import BEHAVIOR, OUTPUT
from evalset._model.messages import Format

# A legacy evaluator's "category", and the "type" of a deterministic one.
DETERMINISTIC, LLM_JUDGE, TRAJECTORY = 0, 1, 3
EXACT_MATCH, JSON_SIMILARITY, CSV_MATCH = 1, 6, 10
SEARCH_TEXT, CLASS, TOOL_OUTPUTS = "searchText", "expectedClass", "toolOutputs"  # criteria keys
DEFAULT = "default"  # a form's name for the one text in `defaultEvaluationCriteria`
# What UiPath replaces in a judge's prompt.
OUTPUT_PLACEHOLDERS = ("{{ExpectedOutput}}", "{{ActualOutput}}")
TRAJECTORY_PLACEHOLDERS = ("{{ExpectedAgentBehavior}}", "{{AgentRunHistory}}")


class Criterion(NamedTuple):
    """A value that a case provides for an evaluator."""

    key: str
    label: str
    blank: Json = ""  # the value to start from


class EvaluatorKind(NamedTuple):
    id: str | tuple[int, int]  # a v1 "evaluatorTypeId", or a legacy "category" and "type"
    title: str
    about: str  # if empty, the kind can be edited but is not offered for a new evaluator
    criterion: Criterion  # the one that decides its score
    settings: tuple[str, ...] = ()  # those in its form, described in `SETTINGS`
    other_settings: tuple[str, ...] = ()  # UiPath reads these too
    required: tuple[str, ...] = ()  # UiPath cannot load it without these
    is_exact: bool = False
    hides_missing_target: bool = False  # it compares {} in place of a field that is absent
    is_boolean: bool = False  # it answers yes or no, which UiPath writes as 100 or 0
    # For classification: the default "metricType". Then `required[0]` names the classes.
    default_metric: str = ""

    @property
    def family(self) -> Format:
        return "v1" if isinstance(self.id, str) else "legacy"

    @property
    def traits(self) -> EvaluatorTraits:
        return EVALUATOR_TRAITS[self.family]


_OUTPUT = Criterion(OUTPUT, "Output", {})
_BEHAVIOR = Criterion(BEHAVIOR, "Behaviour")
_CLASS = Criterion(CLASS, "Class")
_TARGET = "targetOutputKey"
_TEXT = (_TARGET, "caseSensitive", "negated")
_LINES = ("lineByLineEvaluator", "lineDelimiter")
_METRIC = (*_LINES, "metricType", "fValue")
_JUDGE = ("model", "prompt")
_OUTPUT_JUDGE = (_OUTPUT, (_TARGET, *_JUDGE, "temperature"), (*_LINES, "maxTokens"))
_STEPS_JUDGE = (_BEHAVIOR, (*_JUDGE, DEFAULT), ("temperature", "maxTokens"))

# fmt: off
KINDS = (
    EvaluatorKind("uipath-exact-match", "Exact match", "the output is the expected one",
                  _OUTPUT, _TEXT, (*_LINES, "classes", "aggregators"), is_exact=True),
    EvaluatorKind("uipath-contains", "Contains", "the output contains a text",
                  Criterion(SEARCH_TEXT, "Text"), (*_TEXT, DEFAULT), _LINES),
    EvaluatorKind("uipath-json-similarity", "JSON similarity", "how similar the output is",
                  _OUTPUT, (_TARGET,), _LINES),
    EvaluatorKind("uipath-llm-judge-output-semantic-similarity", "LLM judge", "same meaning",
                  *_OUTPUT_JUDGE),
    EvaluatorKind("uipath-llm-judge-trajectory-similarity", "Trajectory",
                  "an LLM judges the steps", *_STEPS_JUDGE),
    EvaluatorKind("uipath-tool-call-order", "Tool call order", "which tools, in order",
                  Criterion("toolCallsOrder", "Order", []), ("strict",)),
    EvaluatorKind("uipath-tool-call-args", "Tool call arguments", "what the tools received",
                  Criterion("toolCalls", "Calls", []), ("strict", "subset")),
    EvaluatorKind("uipath-tool-call-count", "Tool call count", "how often each was called",
                  Criterion("toolCallsCount", "Counts", {}), ("strict",)),
    EvaluatorKind("uipath-tool-call-output", "Tool call output", "what the tools returned",
                  Criterion(TOOL_OUTPUTS, "Outputs", []), ("strict",)),
    EvaluatorKind("uipath-llm-judge-output-strict-json-similarity", "Strict LLM judge", "",
                  *_OUTPUT_JUDGE),
    EvaluatorKind("uipath-llm-judge-trajectory-simulation", "Simulated trajectory", "",
                  *_STEPS_JUDGE),
    EvaluatorKind("uipath-binary-classification", "Binary classification", "",
                  _CLASS, (_TARGET,), _METRIC, required=("positiveClass",),
                  default_metric="precision"),
    EvaluatorKind("uipath-multiclass-classification", "Multiclass classification", "",
                  _CLASS, (_TARGET,), (*_METRIC, "averaging"), required=("classes",),
                  default_metric="f-score"),
    EvaluatorKind((DETERMINISTIC, EXACT_MATCH), "Exact match", "the output is the expected one",
                  _OUTPUT, (_TARGET,), is_exact=True, is_boolean=True, hides_missing_target=True),
    EvaluatorKind((DETERMINISTIC, JSON_SIMILARITY), "JSON similarity", "how similar the output is",
                  _OUTPUT, (_TARGET,), hides_missing_target=True),
    EvaluatorKind((LLM_JUDGE, 5), "LLM judge", "same meaning", _OUTPUT, (_TARGET, *_JUDGE)),
    EvaluatorKind((TRAJECTORY, 7), "Trajectory", "an LLM judges the steps", _BEHAVIOR, _JUDGE),
    EvaluatorKind((DETERMINISTIC, CSV_MATCH), "CSV column match", "",
                  _OUTPUT, (_TARGET,), is_boolean=True),
)
# fmt: on
# These are not built in: evalset writes their code into the project. The id names the class.
SAME_ANSWER = EvaluatorKind(
    "SameAnswerEvaluator",
    "Same answer",
    "the answer has the expected words, tool calls and fields",
    _OUTPUT,
    ("wholeAnswer",),
)
KEY_FACTS = EvaluatorKind(
    "KeyFactsEvaluator",
    "Key facts",
    "the answer has the case's key words and tool calls, in any wording",
    Criterion("say", "Facts", []),
    ("notCall",),
)
KEY_FACTS_ID = "key-facts"
OWN_KINDS = {"same-answer": SAME_ANSWER, KEY_FACTS_ID: KEY_FACTS}  # by the evaluator's usual id
V1_KINDS = {kind.id: kind for kind in KINDS if isinstance(kind.id, str)}
CRITERIA = {kind.criterion.key: kind.criterion for kind in KINDS}

SETTINGS: dict[str, JsonObject] = {
    "name": {"type": "string", "description": "The name shown in results."},
    "description": {"type": ["string", "null"]},
    _TARGET: {
        "type": "string",
        "default": "*",
        "description": "The field of the output to judge: * for all, or a path like items[0].name",
    },
    "model": {"type": "string", "description": "The model that judges."},
    "prompt": {"type": "string"},
    DEFAULT: {
        "type": "string",
        "description": "Used for cases that have no criteria of their own.",
    },
    "temperature": {"type": "number", "default": 0},
    "caseSensitive": {"type": "boolean", "default": False},
    "negated": {"type": "boolean", "default": False, "description": "Pass where it would fail."},
    "strict": {"type": "boolean", "default": False, "description": "Score all or nothing."},
    "wholeAnswer": {
        "type": "boolean",
        "default": False,
        "description": "Also fail on text, tool calls and fields that the case leaves out.",
    },
    "notCall": {
        "type": "array",
        "items": {"type": "string", "minLength": 1},
        "description": "Tools that no case may call, beyond the calls that the case requires.",
    },
    "subset": {
        "type": "boolean",
        "default": False,
        "description": "The criteria may name only some of a call's arguments.",
    },
}


def legacy_kind(category: Json, type_number: Json) -> EvaluatorKind | None:
    """UiPath reads the type only of a deterministic evaluator."""
    for kind in KINDS:
        is_in_category = isinstance(kind.id, tuple) and kind.id[0] == category
        if is_in_category and (category != DETERMINISTIC or kind.id[1] == type_number):
            return kind
    return None


def creatable_kinds(format: Format) -> list[EvaluatorKind]:
    return [kind for kind in KINDS if kind.about and (format == "v1" or kind.family == "legacy")]
