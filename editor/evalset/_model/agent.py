"""The agent that a set tests: its tools, entry points and schemas."""

from pathlib import Path
from typing import NamedTuple

from evalset._json.values import Json, JsonObject, get_at
from evalset._model.frameworks import Framework, InputForm, SeenMessages
from evalset._model.tool_names import tool_key

FUNCTION = "function"  # the kind of a coded agent's tool


class Tool(NamedTuple):
    name: str  # the display name, which `toolsToSimulate` needs
    call_name: str  # the name in a tool call
    kind: str  # "tool", "mcp", "context", "escalation", "a2a" or FUNCTION
    input_schema: JsonObject | None = None
    is_enabled: bool = True
    id: str = ""
    description: str = ""


class EntryPoint(NamedTuple):
    name: str
    input_schema: JsonObject | None
    output_schema: JsonObject | None


class Project(NamedTuple):
    """An agent's project folder, with what evalset could find out about the agent."""

    root: Path
    is_low_code: bool
    entry_points: tuple[EntryPoint, ...] = ()
    tools: tuple[Tool, ...] = ()
    # This is False if the agent may call tools that are not listed here: it is a coded agent, a
    # resource is unreadable, or a resource's tools are only known when it runs.
    lists_every_tool: bool = False
    is_conversational: bool = False
    model: str = ""
    is_readable: bool = True  # If agent.json is broken, this is False and nothing is known.
    # The project says `"isConversational": false`. It may still chat: `uipath init` writes this.
    is_marked_plain: bool = False
    instructions: str = ""  # the agent's prompts, if they are known
    declared_name: str = ""
    framework: Framework | None = None  # None for a low-code agent, and for plain functions

    @property
    def name(self) -> str:
        """The agent's name. Most agents declare none, and then it is their folder's name."""
        return self.declared_name or self.root.name

    @property
    def input_form(self) -> InputForm:
        return self.framework.input_form if self.framework else InputForm.UIPATH

    @property
    def seen_messages(self) -> SeenMessages:
        return self.framework.seen_messages if self.framework else SeenMessages.ALL

    def tool(self, name: str) -> Tool | None:
        """Find a tool by its display name or by its call name."""
        key = tool_key(name)
        for tool in self.tools:
            if key in (tool.call_name, tool_key(tool.name)):
                return tool
        return None

    def takes_messages(self, entry_name: Json = None) -> bool:
        """Whether the agent is known to take a list of `messages`.

        An agent may chat without declaring that it is conversational.
        """
        if self.input_form is InputForm.OPENAI:
            return True
        schema = get_at(self._input_schema(entry_name), ("properties", "messages"))
        return schema is not None and get_at(schema, ("type",)) != "string"

    def takes_plain_inputs(self, entry_name: Json = None) -> bool:
        """Whether the agent is known not to be conversational."""
        if self.is_conversational or not self.is_readable or self.takes_messages(entry_name):
            return False
        declared_inputs = get_at(self._input_schema(entry_name), ("properties",))
        return self.is_low_code or bool(declared_inputs)

    def entry_point(self, name: Json = None) -> EntryPoint | None:
        """Return the entry point that a set names in `selectedEntrypoint`, or else the only one."""
        for entry in self.entry_points:
            if entry.name == name:
                return entry
        return self.entry_points[0] if len(self.entry_points) == 1 else None

    def _input_schema(self, entry_name: Json) -> JsonObject | None:
        entry = self.entry_point(entry_name)
        return entry.input_schema if entry else None
