"""The agent frameworks that UiPath runs, and what its runtime for each one does.

docs/frameworks.md names the versions that these facts were checked with.
"""

from enum import Enum, auto
from typing import NamedTuple


class InputForm(Enum):
    """How a chat is written in `inputs.messages`."""

    UIPATH = auto()  # messages with "contentParts"
    OPENAI = auto()  # messages with "role" and "content", or only the prompt as a string


class SeenMessages(Enum):
    """Which of a case's input messages reach the agent."""

    ALL = auto()
    LAST = auto()
    FIRST = auto()


class ToolSpans(Enum):
    """How a tool call appears in the trace, which is all that UiPath's tool evaluators read."""

    COMPLETE = auto()
    BARE_SINGLE_TEXT = auto()  # If a tool's only argument is a string, its name is left out.
    WRAPPED_ARGUMENTS = auto()  # The arguments are inside "kwargs".
    NAME_ONLY = auto()  # Arguments and result are left out, unless sensitive data is switched on.
    RANDOM_ID = auto()  # Evaluators match the id of the call, and not the name of the tool.
    NONE = auto()  # The project has switched the framework's tracing off.


class Framework(NamedTuple):
    title: str
    config_file: str  # the file that lists the entry points
    entry_points_key: str  # the key under which that file lists them
    input_form: InputForm = InputForm.UIPATH
    needs_content_parts: bool = False  # The agent misses a prompt that is written in another form.
    seen_messages: SeenMessages = SeenMessages.ALL
    reply_fields: tuple[str, ...] = ()  # the keys of the output that holds a reply, if known
    tool_spans: ToolSpans = ToolSpans.COMPLETE
    wraps_results: bool = False  # A tool's result is recorded where UiPath does not find it.


LANGGRAPH = Framework(
    "LangGraph",
    config_file="langgraph.json",
    entry_points_key="graphs",
    reply_fields=("messages",),
    tool_spans=ToolSpans.BARE_SINGLE_TEXT,
    wraps_results=True,
)
LLAMAINDEX = Framework(
    "LlamaIndex",
    config_file="llama_index.json",
    entry_points_key="workflows",
    needs_content_parts=True,
    seen_messages=SeenMessages.FIRST,
    reply_fields=(
        "response",
        "structured_response",
        "current_agent_name",
        "tool_calls",
        "retry_messages",
    ),
    tool_spans=ToolSpans.WRAPPED_ARGUMENTS,
    wraps_results=True,
)
OPENAI_AGENTS = Framework(
    "OpenAI Agents",
    config_file="openai_agents.json",
    entry_points_key="agents",
    input_form=InputForm.OPENAI,
    reply_fields=("result",),
)
GOOGLE_ADK = Framework(
    "Google ADK",
    config_file="google_adk.json",
    entry_points_key="agents",
    seen_messages=SeenMessages.LAST,
    reply_fields=("messages",),
    tool_spans=ToolSpans.RANDOM_ID,
)
PYDANTIC_AI = Framework(
    "Pydantic AI",
    config_file="pydantic_ai.json",
    entry_points_key="agents",
    needs_content_parts=True,
    seen_messages=SeenMessages.LAST,
    reply_fields=("messages",),
)
AGENT_FRAMEWORK = Framework(
    "Agent Framework",
    config_file="agent_framework.json",
    entry_points_key="agents",
    seen_messages=SeenMessages.LAST,
    reply_fields=("messages",),
    tool_spans=ToolSpans.NAME_ONLY,
)
# This one has no known limits.
CLAUDE_SDK = Framework("Claude Agent SDK", config_file="claude.json", entry_points_key="agents")

FRAMEWORKS = (
    LANGGRAPH,
    LLAMAINDEX,
    OPENAI_AGENTS,
    GOOGLE_ADK,
    PYDANTIC_AI,
    AGENT_FRAMEWORK,
    CLAUDE_SDK,
)
