"""The one table of evaluator kinds. To support a new kind, add a row to `KINDS`.

Other modules ask a kind, or its criterion, for what they need to know.
"""

from typing import NamedTuple

from evalset._json.values import Json, JsonObject
from evalset._model.format_traits import EVALUATOR_TRAITS, EvaluatorTraits
from evalset._model.keys import BEHAVIOR, OUTPUT
from evalset._model.messages import Format

# The values of a legacy evaluator's "category".
DETERMINISTIC = 0
LLM_JUDGE = 1
TRAJECTORY = 3

# The values of a deterministic legacy evaluator's "type".
EXACT_MATCH = 1
JSON_SIMILARITY = 6
CSV_MATCH = 10

# The values of "type" that the two kinds of legacy judges are written with.
_LLM_JUDGE_TYPE = 5
_TRAJECTORY_TYPE = 7

# The keys of the criteria about tool calls. Each has a value of its own shape.
ORDER = "toolCallsOrder"
ARGUMENTS = "toolCalls"
COUNT = "toolCallsCount"
TOOL_OUTPUTS = "toolOutputs"

# The settings form uses this name for the one text in `defaultEvaluationCriteria`.
DEFAULT_CRITERIA_SETTING = "default"


class Criterion(NamedTuple):
    """A value that a case provides for an evaluator."""

    key: str
    label: str
    blank: Json = ""  # the value to start from
    phrase: str = "these criteria"  # how a sentence refers to the value
    is_about_calls: bool = False
    is_derived: bool = False  # It can be derived from the expected response's tool calls.
    is_searched_for: bool = False  # The output must contain it, so an empty one always matches.
    is_class_name: bool = False  # The output must be this one name.

    @property
    def is_text(self) -> bool:
        return isinstance(self.blank, str)


class JudgePrompt(NamedTuple):
    """Describes the prompt of an LLM judge."""

    placeholders: tuple[str, str]  # UiPath replaces these with the expected and the actual value.
    suggested_text: str  # A new evaluator starts with this, unless UiPath has a default.


class EvaluatorKind(NamedTuple):
    id: str | tuple[int, int]  # a v1 "evaluatorTypeId", or a legacy "category" and "type"
    title: str
    about: str  # If this is empty, the kind can be edited but is not offered for a new evaluator.
    criterion: Criterion  # the value that decides the score
    settings: tuple[str, ...] = ()  # the settings in its form, which `SETTINGS` describes
    other_settings: tuple[str, ...] = ()  # the other settings that UiPath reads
    required: tuple[str, ...] = ()  # UiPath cannot load the evaluator without these settings.
    judge_prompt: JudgePrompt | None = None  # Only an LLM judge has one.
    needs_placeholders: bool = False  # UiPath refuses a prompt that lacks one of them.
    compares_json: bool = False  # It compares outputs as they are written, and not by meaning.
    is_exact: bool = False
    reads_csv: bool = False
    hides_missing_target: bool = False  # It compares {} in place of a field that is absent.
    is_boolean: bool = False  # It answers yes or no, which UiPath writes as 100 or 0.
    # A classifier has a default "metricType", and its first required setting names the classes.
    default_metric: str = ""

    @property
    def family(self) -> Format:
        return "v1" if isinstance(self.id, str) else "legacy"

    @property
    def traits(self) -> EvaluatorTraits:
        return EVALUATOR_TRAITS[self.family]

    @property
    def is_judge(self) -> bool:
        return self.judge_prompt is not None


_OUTPUT = Criterion(OUTPUT, "Output", blank={}, phrase="this expected output")
_BEHAVIOR = Criterion(BEHAVIOR, "Behaviour", phrase="this expected behaviour")
_SEARCH_TEXT = Criterion("searchText", "Text", phrase="this text", is_searched_for=True)
_CLASS = Criterion("expectedClass", "Class", phrase="this class", is_class_name=True)
_ORDER = Criterion(ORDER, "Order", blank=[], is_about_calls=True, is_derived=True)
_ARGUMENTS = Criterion(ARGUMENTS, "Calls", blank=[], is_about_calls=True, is_derived=True)
_COUNT = Criterion(COUNT, "Counts", blank={}, is_about_calls=True, is_derived=True)
_TOOL_OUTPUTS = Criterion(TOOL_OUTPUTS, "Outputs", blank=[], is_about_calls=True)

_OUTPUT_PROMPT = JudgePrompt(
    placeholders=("{{ExpectedOutput}}", "{{ActualOutput}}"),
    suggested_text=(
        "Score from 0 to 100 how well the actual output means the same as the expected one, "
        "and say briefly why.\n\nExpected:\n{{ExpectedOutput}}\n\nActual:\n{{ActualOutput}}"
    ),
)
_TRAJECTORY_PROMPT = JudgePrompt(
    placeholders=("{{ExpectedAgentBehavior}}", "{{AgentRunHistory}}"),
    suggested_text=(
        "Score from 0 to 100 how well the agent did what was expected, and say briefly why."
        "\n\nExpected:\n{{ExpectedAgentBehavior}}\n\nWhat it did:\n{{AgentRunHistory}}"
    ),
)

_TARGET = "targetOutputKey"
_TEXT_SETTINGS = (_TARGET, "caseSensitive", "negated")
_LINE_SETTINGS = ("lineByLineEvaluator", "lineDelimiter")
_METRIC_SETTINGS = (*_LINE_SETTINGS, "metricType", "fValue")


def _v1_output_judge(type_id: str, title: str, about: str = "") -> EvaluatorKind:
    return EvaluatorKind(
        type_id,
        title,
        about,
        _OUTPUT,
        settings=(_TARGET, "model", "prompt", "temperature"),
        other_settings=(*_LINE_SETTINGS, "maxTokens"),
        judge_prompt=_OUTPUT_PROMPT,
    )


def _v1_trajectory_judge(type_id: str, title: str, about: str = "") -> EvaluatorKind:
    return EvaluatorKind(
        type_id,
        title,
        about,
        _BEHAVIOR,
        settings=("model", "prompt", DEFAULT_CRITERIA_SETTING),
        other_settings=("temperature", "maxTokens"),
        judge_prompt=_TRAJECTORY_PROMPT,
    )


KINDS = (
    EvaluatorKind(
        id="uipath-exact-match",
        title="Exact match",
        about="the output is the expected one",
        criterion=_OUTPUT,
        settings=_TEXT_SETTINGS,
        other_settings=(*_LINE_SETTINGS, "classes", "aggregators"),
        compares_json=True,
        is_exact=True,
    ),
    EvaluatorKind(
        id="uipath-contains",
        title="Contains",
        about="the output contains a text",
        criterion=_SEARCH_TEXT,
        settings=(*_TEXT_SETTINGS, DEFAULT_CRITERIA_SETTING),
        other_settings=_LINE_SETTINGS,
    ),
    EvaluatorKind(
        id="uipath-json-similarity",
        title="JSON similarity",
        about="how similar the output is",
        criterion=_OUTPUT,
        settings=(_TARGET,),
        other_settings=_LINE_SETTINGS,
        compares_json=True,
    ),
    _v1_output_judge(
        "uipath-llm-judge-output-semantic-similarity", "LLM judge", about="same meaning"
    ),
    _v1_trajectory_judge(
        "uipath-llm-judge-trajectory-similarity", "Trajectory", about="an LLM judges the steps"
    ),
    EvaluatorKind(
        id="uipath-tool-call-order",
        title="Tool call order",
        about="which tools, in order",
        criterion=_ORDER,
        settings=("strict",),
    ),
    EvaluatorKind(
        id="uipath-tool-call-args",
        title="Tool call arguments",
        about="what the tools received",
        criterion=_ARGUMENTS,
        settings=("strict", "subset"),
    ),
    EvaluatorKind(
        id="uipath-tool-call-count",
        title="Tool call count",
        about="how often each was called",
        criterion=_COUNT,
        settings=("strict",),
    ),
    EvaluatorKind(
        id="uipath-tool-call-output",
        title="Tool call output",
        about="what the tools returned",
        criterion=_TOOL_OUTPUTS,
        settings=("strict",),
    ),
    _v1_output_judge("uipath-llm-judge-output-strict-json-similarity", "Strict LLM judge"),
    _v1_trajectory_judge("uipath-llm-judge-trajectory-simulation", "Simulated trajectory"),
    EvaluatorKind(
        id="uipath-binary-classification",
        title="Binary classification",
        about="",
        criterion=_CLASS,
        settings=(_TARGET,),
        other_settings=_METRIC_SETTINGS,
        required=("positiveClass",),
        default_metric="precision",
    ),
    EvaluatorKind(
        id="uipath-multiclass-classification",
        title="Multiclass classification",
        about="",
        criterion=_CLASS,
        settings=(_TARGET,),
        other_settings=(*_METRIC_SETTINGS, "averaging"),
        required=("classes",),
        default_metric="f-score",
    ),
    EvaluatorKind(
        id=(DETERMINISTIC, EXACT_MATCH),
        title="Exact match",
        about="the output is the expected one",
        criterion=_OUTPUT,
        settings=(_TARGET,),
        compares_json=True,
        is_exact=True,
        is_boolean=True,
        hides_missing_target=True,
    ),
    EvaluatorKind(
        id=(DETERMINISTIC, JSON_SIMILARITY),
        title="JSON similarity",
        about="how similar the output is",
        criterion=_OUTPUT,
        settings=(_TARGET,),
        compares_json=True,
        hides_missing_target=True,
    ),
    EvaluatorKind(
        id=(LLM_JUDGE, _LLM_JUDGE_TYPE),
        title="LLM judge",
        about="same meaning",
        criterion=_OUTPUT,
        settings=(_TARGET, "model", "prompt"),
        judge_prompt=_OUTPUT_PROMPT,
    ),
    EvaluatorKind(
        id=(TRAJECTORY, _TRAJECTORY_TYPE),
        title="Trajectory",
        about="an LLM judges the steps",
        criterion=_BEHAVIOR,
        settings=("model", "prompt"),
        judge_prompt=_TRAJECTORY_PROMPT,
        needs_placeholders=True,
    ),
    EvaluatorKind(
        id=(DETERMINISTIC, CSV_MATCH),
        title="CSV column match",
        about="",
        criterion=_OUTPUT,
        settings=(_TARGET,),
        compares_json=True,
        reads_csv=True,
        is_boolean=True,
    ),
)

# The next two kinds are not built into UiPath: evalset writes their code into the project.
# Their id is the name of the Python class.
SAME_ANSWER = EvaluatorKind(
    id="SameAnswerEvaluator",
    title="Same answer",
    about="the answer has the expected words, tool calls and fields",
    criterion=_OUTPUT,
    settings=("wholeAnswer",),
)
KEY_FACTS = EvaluatorKind(
    id="KeyFactsEvaluator",
    title="Key facts",
    about="the answer has the case's key words and tool calls, in any wording",
    criterion=Criterion("say", "Facts", blank=[]),
    settings=("notCall",),
)
KEY_FACTS_ID = "key-facts"
OWN_KINDS = {"same-answer": SAME_ANSWER, KEY_FACTS_ID: KEY_FACTS}  # by the evaluator's usual id

V1_KINDS = {kind.id: kind for kind in KINDS if isinstance(kind.id, str)}
CRITERIA = {kind.criterion.key: kind.criterion for kind in KINDS}
TOOL_KEYS = tuple(key for key, criterion in CRITERIA.items() if criterion.is_about_calls)
DERIVED_KEYS = tuple(key for key, criterion in CRITERIA.items() if criterion.is_derived)
TEXT_KEYS = tuple(key for key, criterion in CRITERIA.items() if criterion.is_text)

# The JSON schema of each setting that a form can show.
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
    DEFAULT_CRITERIA_SETTING: {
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
    """Find a legacy evaluator's kind. UiPath ignores the type unless it is deterministic."""
    for kind in KINDS:
        if isinstance(kind.id, str):
            continue  # This is a v1 kind.
        kind_category, kind_type = kind.id
        if kind_category == category and (category != DETERMINISTIC or kind_type == type_number):
            return kind
    return None


def creatable_kinds(format: Format) -> list[EvaluatorKind]:
    """List the kinds to offer for a new evaluator in a set of this format."""
    offered = [kind for kind in KINDS if kind.about]
    if format == "v1":
        return offered
    return [kind for kind in offered if kind.family == "legacy"]
