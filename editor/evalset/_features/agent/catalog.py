"""Tool names and schemas: from the project where it has them, else from the set's own cases."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from evalset._document.document import Document
from evalset._document.form_fields import schema_of
from evalset._document.state import Case, CaseKey
from evalset._document.value_edits import Side, side_value
from evalset._json.tree import Node
from evalset._json.values import Json, JsonObject, without
from evalset._model.agent import Project
from evalset._model.case_view import read_case
from evalset._model.keys import get_field
from evalset._model.messages import UnreadableError
from evalset._model.tool_names import tool_key
from evalset._model.tool_places import tool_places

Spelling: TypeAlias = Literal["call", "display"]


class _Use(NamedTuple):
    what: str  # "call", "simulated", "inputs" or "output"
    name: str
    shape: str  # a key of `AgentCatalog._shapes`


class AgentCatalog:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._uses: dict[CaseKey, tuple[Node, tuple[_Use, ...]]] = {}
        self._shapes: dict[str, JsonObject] = {}
        self.project: Project | None = document.workspace.agent()

    def study(self) -> Iterator[int]:
        """Read the cases that changed, the selected one first. Yields the cost of each."""
        state = self._document.state
        selected = state.case(self._document.selection.case)
        for case in (selected, *state.cases) if selected else state.cases:
            if (known := self._uses.get(case.key)) is None or known[0] is not case.node:
                uses = list(self._read(case))
                self._uses[case.key] = (case.node, tuple(dict.fromkeys(uses)))
                yield len(uses) + 10

    def tool_names(self, spelling: Spelling) -> list[str]:
        """The project's tools, then those that appear only in the set."""
        project, names = self.project, {}
        for tool in project.tools if project else ():
            if tool.is_enabled:
                names[tool.call_name] = tool.call_name if spelling == "call" else tool.name
        for use in (*self._uses_of("simulated"), *self._uses_of("call")):
            if use.name and not (project and project.tool(use.name)):
                key = tool_key(use.name)
                names.setdefault(key, key if spelling == "call" else use.name)
        return list(names.values())

    def arguments_schema(self, name: str) -> JsonObject | None:
        tool = self.project.tool(name) if self.project else None
        if tool and tool.input_schema:
            return tool.input_schema
        key = tool_key(name)
        return self._merged(use for use in self._uses_of("call") if tool_key(use.name) == key)

    def side_schema(self, side: Side, *, hidden_key: str = "") -> JsonObject | None:
        """The schema of the inputs or the output, without the messages under `hidden_key`."""
        name = get_field(self._document.state.header, "selectedEntrypoint")
        entry = self.project.entry_point(name) if self.project else None
        schema = entry and (entry.input_schema if side == "inputs" else entry.output_schema)
        if not schema or not (schema.get("properties") or schema.get("$ref")):
            return self._merged(self._uses_of(side))
        if isinstance(properties := schema.get("properties"), dict):
            schema = schema | {"properties": without(properties, hidden_key)}
        if isinstance(required := schema.get("required"), list):
            # An expected output may list only some of the agent's output fields.
            kept = [key for key in required if key != hidden_key] if side == "inputs" else []
            schema = schema | {"required": kept}
        return schema

    def _uses_of(self, what: str) -> list[_Use]:
        known = filter(None, (self._uses.get(case.key) for case in self._document.cases))
        return list({use: None for _, uses in known for use in uses if use.what == what})

    def _merged(self, uses: Iterable[_Use]) -> JsonObject | None:
        properties: JsonObject = {}
        for use in uses:
            for key, schema in self._shapes[use.shape].get("properties", {}).items():
                properties[key] = properties.get(key) or schema
        return {"properties": properties} if properties else None

    def _read(self, case: Case) -> Iterator[_Use]:
        try:
            view = read_case(case.node.peek(), self._document.format)
        except UnreadableError:
            return
        for turn in (*view.history, *view.expected):
            for call in turn.message.calls:
                yield _Use("call", call.name, self._shape(call.arguments))
        yield _Use("inputs", "", self._shape(side_value(view, "inputs")))
        yield _Use("output", "", self._shape(side_value(view, "output")))
        for place in tool_places(view.raw, "simulation"):
            yield _Use("simulated", place.name, "")

    def _shape(self, value: Json) -> str:
        schema = schema_of(value)
        self._shapes.setdefault(key := repr(schema), schema)
        return key
