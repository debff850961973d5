"""Both formats as pydantic shapes that accept exactly what the SDK's loader accepts.

Importing this costs more than painting the first frame, so import it late. The names and the
docstrings of the classes appear in the output of `evalset schema`.
"""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Discriminator, Field, Tag, with_config
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

from evalset._model.legacy_messages import role_of

EITHER_CASE = ConfigDict(alias_generator=to_camel, validate_by_name=True)
CAMEL_ONLY = ConfigDict()


@with_config(CAMEL_ONLY)
class Attachment(TypedDict):
    ID: str
    FullName: str
    MimeType: str


@with_config(CAMEL_ONLY)
class ToolResult(TypedDict):
    value: Any
    isError: NotRequired[bool | None]


@with_config(CAMEL_ONLY)
class ExpectedCall(TypedDict):
    name: str
    arguments: dict[str, Any]


@with_config(CAMEL_ONLY)
class HistoryCall(ExpectedCall):
    result: ToolResult


@with_config(CAMEL_ONLY)
class UserMessage(TypedDict):
    role: NotRequired[Literal["user"]]
    text: str
    attachments: NotRequired[list[Attachment] | None]


@with_config(CAMEL_ONLY)
class HistoryAgentMessage(TypedDict):
    role: NotRequired[Literal["agent"]]
    text: str
    toolCalls: NotRequired[list[HistoryCall] | None]


@with_config(CAMEL_ONLY)
class ExpectedMessage(TypedDict):
    role: NotRequired[Literal["agent"]]
    text: str
    toolCalls: NotRequired[list[ExpectedCall] | None]


def _speaker_tag(message: Any) -> str:
    """Choose the shape for a message of the history, so that only its errors are reported."""
    is_user = not isinstance(message, dict) or role_of(message, "history") == "user"
    return "<user>" if is_user else "<agent>"


HistoryMessage = Annotated[
    Annotated[UserMessage, Tag("<user>")] | Annotated[HistoryAgentMessage, Tag("<agent>")],
    Discriminator(_speaker_tag),
]


@with_config(CAMEL_ONLY)
class ConversationalInputs(TypedDict):
    conversationHistory: list[list[HistoryMessage]]
    currentUserPrompt: UserMessage


@with_config(CAMEL_ONLY)
class ConversationalExpectedOutput(TypedDict):
    agentResponse: list[ExpectedMessage]


class SimulatedTool(TypedDict):
    name: str


@with_config(EITHER_CASE)
class LegacyCase(TypedDict):
    id: str
    name: str
    inputs: dict[str, Any]
    expected_output: dict[str, Any]
    expected_agent_behavior: NotRequired[str]
    eval_set_id: str
    created_at: str
    updated_at: str
    simulate_input: NotRequired[bool | None]
    input_generation_instructions: NotRequired[str | None]
    simulate_tools: NotRequired[bool | None]
    simulation_instructions: NotRequired[str | None]
    tools_to_simulate: NotRequired[list[SimulatedTool]]
    conversational_inputs: NotRequired[ConversationalInputs | None]
    conversational_expected_output: NotRequired[ConversationalExpectedOutput | None]


@with_config(CAMEL_ONLY)
class MockerModel(TypedDict):
    model: str
    temperature: NotRequired[float | str | None]
    topP: NotRequired[float | None]
    topK: NotRequired[int | None]
    frequencyPenalty: NotRequired[float | None]
    presencePenalty: NotRequired[float | None]
    maxTokens: NotRequired[int | None]


class MockingStrategy(TypedDict):
    """The SDK loads any strategy that has a type; a malformed one just mocks nothing."""

    type: str


class InputMockingStrategy(TypedDict):
    prompt: str
    model: NotRequired[MockerModel | None]


@with_config(EITHER_CASE)
class V1Case(TypedDict):
    id: str
    name: str
    inputs: dict[str, Any]
    expected_output: NotRequired[dict[str, Any] | str | None]
    evaluation_criterias: dict[str, dict[str, Any] | None]
    expected_agent_behavior: NotRequired[str]
    mocking_strategy: NotRequired[MockingStrategy | None]
    input_mocking_strategy: NotRequired[InputMockingStrategy | None]


class WeightedEvaluator(TypedDict):
    ref: str
    weight: NotRequired[Annotated[float, Field(ge=0)]]


EvaluatorReference = Annotated[
    Annotated[str, Tag("<id>")] | Annotated[WeightedEvaluator, Tag("<weighted>")],
    Discriminator(lambda value: "<weighted>" if isinstance(value, dict) else "<id>"),
]


@with_config(EITHER_CASE)
class ModelSetting(TypedDict):
    id: str
    model_name: str
    temperature: NotRequired[float | str | None]


@with_config(EITHER_CASE)
class MemorySetting(TypedDict):
    id: str
    result_count: NotRequired[str]
    search_mode: NotRequired[str]
    threshold: NotRequired[str]


class _AnySet(TypedDict):
    id: str
    name: str
    evaluator_refs: NotRequired[list[str]]
    evaluator_configs: NotRequired[list[EvaluatorReference]]
    model_settings: NotRequired[list[ModelSetting]]
    agent_memory_enabled: NotRequired[bool]
    agent_memory_settings: NotRequired[list[MemorySetting]]


@with_config(EITHER_CASE)
class LegacySet(_AnySet):
    file_name: str
    batch_size: NotRequired[int]
    timeout_minutes: NotRequired[int]
    created_at: str
    updated_at: str
    evaluations: NotRequired[list[LegacyCase]]


@with_config(EITHER_CASE)
class V1Set(_AnySet):
    version: Literal["1.0"]
    evaluations: NotRequired[list[V1Case]]
