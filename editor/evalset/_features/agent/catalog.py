"""Collect tool names and schemas from the project, the agent's source, its runs and the cases."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

from evalset._document.document import Document
from evalset._document.form_fields import schema_of
from evalset._document.state import CaseKey, DocumentCase
from evalset._document.value_edits import Side, side_value
from evalset._json.tree import Node
from evalset._json.values import Json, JsonObject, without
from evalset._model.agent import Project, Tool
from evalset._model.case_view import try_read_case
from evalset._model.header import selected_entry_point
from evalset._model.messages import Call, Section
from evalset._model.tool_names import tool_key
from evalset._model.tool_places import tool_places
from evalset._project.agent_source import Module, read_modules
from evalset._project.source_prompts import system_prompts_in
from evalset._project.source_tools import tools_in

Spelling: TypeAlias = Literal["call", "display"]

# The costs that `scan` yields are rough amounts of work, in which one use of a tool counts as 1.
_COST_OF_CASE = 10
_COST_OF_FILE = 20
_BYTES_PER_COST = 100


class _Use(NamedTuple):
    """One place where a case or a run uses a tool, the agent's inputs or its output."""

    kind: str  # "call", "simulated", "inputs" or "output"
    name: str = ""  # the tool's name
    shape: str = ""  # the key of its value's schema in `AgentCatalog._shapes`
    section: Section | None = None  # set only for a call in one of the set's cases


class AgentCatalog:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._uses: dict[CaseKey, tuple[Node, tuple[_Use, ...]]] = {}
        self._shapes: dict[str, JsonObject] = {}
        self.project: Project | None = document.workspace.agent()
        self._modules: list[Module | None] = []
        self._source_tools: dict[str, Tool] = {}  # by call name
        self._uses_in_runs: list[_Use] = []  # without repeats

    def learn(self, calls: Iterable[Call]) -> None:
        """Remember the tools that a run called."""
        for call in calls:
            self._uses_in_runs.append(_Use("call", call.name, self._shape(call.arguments)))
        self._uses_in_runs = list(dict.fromkeys(self._uses_in_runs))

    def scan(self) -> Iterator[int]:
        """Read the source and the cases that changed. Yield the cost of each step."""
        yield from self._read_source()
        state = self._document.state
        selected = state.case(self._document.selection.case)
        cases = (selected, *state.cases) if selected else state.cases  # the selected one first
        for case in cases:
            if case.key in self._uses:
                scanned_node, _ = self._uses[case.key]
                if scanned_node is case.node:
                    continue
            uses = list(self._read_uses(case))
            self._uses[case.key] = (case.node, tuple(dict.fromkeys(uses)))
            yield _COST_OF_CASE + len(uses)

    def instructions(self) -> str:
        """Return a low-code agent's prompts, or the system prompts in a coded agent's source."""
        if self.project and self.project.instructions:
            return self.project.instructions
        return system_prompts_in(self._modules)

    def tool_names(self, spelling: Spelling) -> list[str]:
        """List the project's tools, then those that only its source, the set or a run has."""
        names = {}  # from the call name to the name for display
        if self.project:
            for tool in self.project.tools:
                if tool.is_enabled:
                    names[tool.call_name] = tool.name
        other_names = [tool.name for tool in self._source_tools.values()]
        other_names += [use.name for use in self._uses_of("simulated") + self._uses_of("call")]
        for name in other_names:
            if name and not self._project_tool(name):
                names.setdefault(tool_key(name), name)
        return list(names) if spelling == "call" else list(names.values())

    def call_names(self, section: Section) -> list[str]:
        """List the tools for a new call, each spelled as the set's other calls spell it.

        The most common spelling in this section wins, or else the most common one in the set.
        """
        in_section, in_set = Counter[str](), Counter[str]()
        for use in self._uses_in_cases():
            if use.section is not None:
                in_set[use.name] += 1
                if use.section == section:
                    in_section[use.name] += 1
        spellings: dict[str, str] = {}
        for name in sorted(in_set, key=lambda name: (-in_section[name], -in_set[name])):
            tool = self._project_tool(name)
            spellings.setdefault(tool.call_name if tool else tool_key(name), name)
        return [spellings.get(name, name) for name in self.tool_names("call")]

    def tool(self, name: str) -> Tool | None:
        """Find a tool as the agent's source defines it, or else as its project lists it."""
        return self._source_tools.get(tool_key(name)) or self._project_tool(name)

    def arguments_schema(self, name: str) -> JsonObject | None:
        tool = self.tool(name)
        if tool and tool.input_schema:
            return tool.input_schema
        key = tool_key(name)
        return self._merged_schema(
            use for use in self._uses_of("call") if tool_key(use.name) == key
        )

    def side_schema(self, side: Side, *, hidden_key: str = "") -> JsonObject | None:
        """Return the schema of the inputs or the output, without the messages in `hidden_key`."""
        name = selected_entry_point(self._document.state.header)
        entry = self.project.entry_point(name) if self.project else None
        schema = None
        if entry:
            schema = entry.input_schema if side == "inputs" else entry.output_schema
        if not schema or not (schema.get("properties") or schema.get("$ref")):
            return self._merged_schema(self._uses_of(side))
        properties = schema.get("properties")
        if isinstance(properties, dict):
            schema = schema | {"properties": without(properties, hidden_key)}
        required = schema.get("required")
        if isinstance(required, list):
            if side == "inputs":
                required = [key for key in required if key != hidden_key]
            else:
                required = []  # an expected output may list only some of the output's fields
            schema = schema | {"required": required}
        return schema

    def _project_tool(self, name: str) -> Tool | None:
        return self.project.tool(name) if self.project else None

    def _uses_in_cases(self) -> Iterator[_Use]:
        for case in self._document.cases:
            if case.key in self._uses:
                _, uses = self._uses[case.key]
                yield from uses

    def _uses_of(self, kind: str) -> list[_Use]:
        uses = chain(self._uses_in_cases(), self._uses_in_runs)
        return list(dict.fromkeys(use for use in uses if use.kind == kind))

    def _read_source(self) -> Iterator[int]:
        modules = []
        if self.project and not self.project.is_low_code:
            for module in read_modules(self.project.root):
                modules.append(module)
                size = module.size if module else 0
                yield _COST_OF_FILE + size // _BYTES_PER_COST
        if modules != self._modules:  # a file that has not changed is the same object
            self._modules = modules
            self._source_tools = {tool.call_name: tool for tool in tools_in(modules)}

    def _merged_schema(self, uses: Iterable[_Use]) -> JsonObject | None:
        """Build one schema with every property that these uses have."""
        properties: JsonObject = {}
        for use in uses:
            for key, schema in self._shapes[use.shape].get("properties", {}).items():
                properties[key] = properties.get(key) or schema
        return {"properties": properties} if properties else None

    def _read_uses(self, case: DocumentCase) -> Iterator[_Use]:
        view = try_read_case(case.node.peek(), self._document.format)
        if view is None:
            return
        for turn in (*view.history, *view.expected):
            for call in turn.message.calls:
                yield _Use("call", call.name, self._shape(call.arguments), turn.section)
        yield _Use("inputs", shape=self._shape(side_value(view, "inputs")))
        yield _Use("output", shape=self._shape(side_value(view, "output")))
        for place in tool_places(view.raw, "simulation"):
            yield _Use("simulated", place.name)

    def _shape(self, value: Json) -> str:
        """Store the schema of a value, and return its key. Equal schemas are stored once."""
        schema = schema_of(value)
        key = repr(schema)
        self._shapes.setdefault(key, schema)
        return key
