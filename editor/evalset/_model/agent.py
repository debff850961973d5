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
    root: Path
    is_low_code: bool
    entry_points: tuple[EntryPoint, ...] = ()
    tools: tuple[Tool, ...] = ()
    # False where the agent may call tools not listed here: a coded agent, an unreadable
    # resource, or a resource whose tools are only known when it runs.
    lists_every_tool: bool = False
    is_conversational: bool = False
    model: str = ""
    is_readable: bool = True  # False if its agent.json is broken, so that nothing is known
    is_marked_plain: bool = False  # "isConversational": false, which `uipath init` also writes
    instructions: str = ""  # its prompts, where they are known
    declared_name: str = ""
    framework: Framework | None = None  # None for a low-code agent, and for plain functions

    @property
    def name(self) -> str:
        """Most agents have no name of their own, and go by their folder's."""
        return self.declared_name or self.root.name

    @property
    def input_form(self) -> InputForm:
        return self.framework.input_form if self.framework else InputForm.UIPATH

    @property
    def seen_messages(self) -> SeenMessages:
        return self.framework.seen_messages if self.framework else SeenMessages.ALL

    def tool(self, name: str) -> Tool | None:
        """The tool of that name, in either spelling."""
        key = tool_key(name)
        matches = (tool for tool in self.tools if key in (tool.call_name, tool_key(tool.name)))
        return next(matches, None)

    def takes_messages(self, entry_name: Json = None) -> bool:
        """Is it known to take a list of `messages`? An agent may chat without declaring it."""
        entry = self.entry_point(entry_name)
        schema = get_at(entry and entry.input_schema, ("properties", "messages"))
        if self.input_form is InputForm.OPENAI:
            return True
        return schema is not None and get_at(schema, ("type",)) != "string"

    def takes_plain_inputs(self, entry_name: Json = None) -> bool:
        """Is the agent known not to be conversational?"""
        if self.is_conversational or not self.is_readable or self.takes_messages(entry_name):
            return False
        entry = self.entry_point(entry_name)
        return self.is_low_code or bool(get_at(entry and entry.input_schema, ("properties",)))

    def entry_point(self, name: Json = None) -> EntryPoint | None:
        """The one a set names in `selectedEntrypoint`, or else the only one."""
        named = (entry for entry in self.entry_points if entry.name == name)
        return next(named, self.entry_points[0] if len(self.entry_points) == 1 else None)
