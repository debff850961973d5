"""Shapes that the SDK's loader skips, and that an agent, mocker or evaluator validates later.

Importing this costs more than painting the first frame, so import it late.
"""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, with_config
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from evalset._formats.shapes import CAMEL_ONLY, EITHER_CASE, MockerModel, SimulatedTool

# Messages


@with_config(EITHER_CASE)
class PartData(TypedDict, total=False):
    inline: Any
    uri: Any
    byte_count: int | None


def _inline_or_uri(data: PartData) -> PartData:
    if "inline" not in data and not isinstance(data.get("uri"), str):
        raise PydanticCustomError("wanted", 'an object with "inline" text or a "uri"')
    return data


@with_config(EITHER_CASE)
class CitationSource(TypedDict):
    title: str
    number: int
    url: NotRequired[Any]
    mime_type: NotRequired[str | None]
    download_url: NotRequired[str | None]
    page_number: NotRequired[str | None]


@with_config(EITHER_CASE)
class ReplyCitation(TypedDict):
    offset: int
    length: int
    sources: list[CitationSource]


@with_config(EITHER_CASE)
class InputCitation(ReplyCitation):
    citation_id: str
    created_at: str
    updated_at: str


class _AnyPart(TypedDict):
    mime_type: str
    data: Annotated[PartData, AfterValidator(_inline_or_uri)]
    name: NotRequired[str | None]
    meta_data: NotRequired[dict[str, Any] | None]
    metadata: NotRequired[dict[str, Any] | None]
    is_transcript: NotRequired[bool | None]
    is_incomplete: NotRequired[bool | None]


@with_config(EITHER_CASE)
class ReplyPart(_AnyPart):
    citations: NotRequired[list[ReplyCitation]]


@with_config(EITHER_CASE)
class InputPart(_AnyPart):
    citations: NotRequired[list[InputCitation]]
    content_part_id: NotRequired[str]
    created_at: NotRequired[str | None]
    updated_at: NotRequired[str | None]


@with_config(EITHER_CASE)
class CallResult(TypedDict, total=False):
    timestamp: str | None
    output: Any
    is_error: bool | None
    cancelled: bool | None


@with_config(EITHER_CASE)
class Confirmation(TypedDict):
    approved: bool
    input: NotRequired[Any]
    confirmed_at: NotRequired[str | None]


@with_config(EITHER_CASE)
class ReplyCall(TypedDict):
    name: str
    input: NotRequired[dict[str, Any] | None]
    result: NotRequired[CallResult | None]
    require_confirmation: NotRequired[bool | None]
    input_schema: NotRequired[Any]
    confirmation: NotRequired[Confirmation | None]


@with_config(EITHER_CASE)
class InputCall(ReplyCall):
    tool_call_id: str
    timestamp: NotRequired[str | None]
    created_at: str
    updated_at: str


@with_config(EITHER_CASE)
class ReplyMessage(TypedDict):
    role: str
    content_parts: list[ReplyPart]
    tool_calls: NotRequired[list[ReplyCall]]


@with_config(EITHER_CASE)
class InputMessage(TypedDict):
    role: str
    content_parts: list[InputPart]
    tool_calls: NotRequired[list[InputCall]]
    message_id: NotRequired[str]
    created_at: NotRequired[str | None]
    updated_at: NotRequired[str | None]
    span_id: NotRequired[str | None]


# Mocks


@with_config(EITHER_CASE)
class LlmMocks(TypedDict):
    type: str
    prompt: str
    tools_to_simulate: list[SimulatedTool]
    model: NotRequired[MockerModel | None]


class MockArguments(TypedDict, total=False):
    args: list[Any]
    kwargs: dict[str, Any]


class MockAnswer(TypedDict):
    type: Literal["return", "raise"]
    value: Any


class MockBehavior(TypedDict):
    function: str
    arguments: NotRequired[MockArguments | None]
    then: list[MockAnswer]


class MockitoMocks(TypedDict):
    type: str
    behaviors: list[MockBehavior]


class DumpedMockitoMocks(TypedDict):
    """Mocks as the SDK writes them. If "config" and "behaviors" are both there, "config" wins."""

    type: str
    config: list[MockBehavior]


# Criteria


@with_config(EITHER_CASE)
class LegacyCriteria(TypedDict):
    expected_output: Any
    expected_agent_behavior: str


@with_config(CAMEL_ONLY)
class CallCriterion(TypedDict):
    name: str
    args: dict[str, Any]
    id: NotRequired[str | None]


@with_config(CAMEL_ONLY)
class OutputCriterion(TypedDict):
    name: str
    output: str
    id: NotRequired[str | None]


@with_config(EITHER_CASE)
class Criteria(TypedDict, total=False):
    """The criteria of every built-in type. Each requires one of these, and ignores the rest."""

    expected_output: dict[str, Any] | str
    expected_agent_behavior: str
    search_text: str
    expected_class: str
    tool_calls_order: list[str]
    tool_calls_count: dict[str, tuple[Literal["=", "==", "!=", "<", "<=", ">", ">="], int]]
    tool_calls: list[CallCriterion]
    tool_outputs: list[OutputCriterion]


# Evaluator files


@with_config(CAMEL_ONLY)
class LegacyEvaluator(TypedDict):
    id: str
    name: NotRequired[str]
    description: NotRequired[str]
    category: int
    type: int
    fileName: NotRequired[str]
    targetOutputKey: NotRequired[str]
    createdAt: str
    updatedAt: str
    lineByLineEvaluation: NotRequired[bool]
    lineDelimiter: NotRequired[str]


@with_config(CAMEL_ONLY)
class LegacyJudge(LegacyEvaluator):
    prompt: str
    model: NotRequired[str]


@with_config(CAMEL_ONLY)
class LegacyCsvEvaluator(LegacyEvaluator):
    targetSubOutputKey: str


@with_config(CAMEL_ONLY)
class V1Evaluator(TypedDict):
    id: str
    name: NotRequired[str]
    description: NotRequired[str]
    evaluatorSchema: NotRequired[str]
    evaluatorTypeId: str
    evaluatorConfig: dict[str, Any]


class Aggregator(TypedDict):
    type: Literal["precision", "recall", "fscore", "confusion_matrix"]


class AveragedAggregator(TypedDict):
    averaging: Literal["micro", "macro"]


@with_config(EITHER_CASE)
class EvaluatorConfig(TypedDict, total=False):
    """The settings of every built-in type. Each reads only its own."""

    name: str
    description: str
    default_evaluation_criteria: dict[str, Any] | None
    target_output_key: str | list[str]
    line_by_line_evaluator: bool
    line_delimiter: str
    case_sensitive: bool
    negated: bool
    strict: bool
    subset: bool
    positive_class: str
    classes: list[str] | None
    aggregators: list[Aggregator] | None
    metric_type: Literal["precision", "recall", "f-score"]
    averaging: Literal["micro", "macro"]
    f_value: float
    prompt: str
    model: str
    temperature: float
    max_tokens: int | None
