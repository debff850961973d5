"""What a case is checked against: its set's header, the evaluators and the agent project."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from evalset._base.memo import Memo
from evalset._document.state import State
from evalset._formats.patterns import PatternMatcher
from evalset._formats.schema_check import SchemaCheck, TimeLimit
from evalset._json.values import Json, JsonObject
from evalset._model.agent import Tool
from evalset._model.case_view import CaseView, try_read_case
from evalset._model.criteria import CaseCriteria
from evalset._model.evaluators import Evaluator
from evalset._model.format_traits import SET_TRAITS, SetTraits
from evalset._model.header import evaluator_ids, selected_entry_point
from evalset._model.keys import CRITERIA_KEY, RESPONSE_KEY, get_field
from evalset._model.messages import Format
from evalset._model.simulation import Simulation
from evalset._project.agent_output import AgentOutput
from evalset._project.framework_limits import FrameworkLimits
from evalset._project.tool_inventory import ToolInventory
from evalset._project.workspace import Workspace

_SAMPLE_SIZE = 5


def apparent_format(state: State) -> Format | None:
    """The format that the first cases are written in, whatever the version says."""
    formats = {_apparent_format(case.node.value) for case in state.cases[:_SAMPLE_SIZE]}
    return formats.pop() if len(formats) == 1 else None


def _apparent_format(case: Json) -> Format | None:
    if not isinstance(case, dict):
        return None
    has_set_id = get_field(case, "evalSetId") is not None
    if get_field(case, CRITERIA_KEY) is None:
        return "legacy" if has_set_id else None
    is_hybrid = has_set_id and get_field(case, "expectedOutput") is not None
    return None if is_hybrid or get_field(case, "conversationalInputs") else "v1"


class HeaderInfo(NamedTuple):
    """The header fields that affect cases. Cached results are valid while these stay equal."""

    format: Format
    set_id: Json
    evaluator_ids: list[str]
    entry_point: Json

    @classmethod
    def of(cls, state: State) -> HeaderInfo:
        header, format = state.header, state.format
        # One error for a forgotten version is clearer than five errors for each case.
        if format == "legacy" and apparent_format(state) == "v1":
            header, format = {**header, "version": "1.0"}, "v1"
        entry_point = selected_entry_point(header)
        return cls(format, header.get("id"), evaluator_ids(header), entry_point)


class CheckContext:
    def __init__(self, header_info: HeaderInfo, workspace: Workspace) -> None:
        self.header_info, self.workspace = header_info, workspace
        self.format, self.evaluator_ids = header_info.format, header_info.evaluator_ids
        self.evaluators = workspace.evaluators
        self.project = project = workspace.agent()
        attached = (self.evaluators.get(each) for each in self.evaluator_ids)
        self.scorers = {each.id: each for each in attached if each and each.reads}  # known kinds
        self.memo = Memo()
        self.tool: Callable[[str], Tool | None] = lru_cache(maxsize=1024)(
            project.tool if project else lambda _: None
        )
        # All schemas of a set share the time budgets.
        schema_check = partial(SchemaCheck, patterns=PatternMatcher(), time_limit=TimeLimit())
        self.argument_checks = {
            tool.name: schema_check(tool.input_schema)
            for tool in (project.tools if project else ())
            if tool.input_schema
        }
        entry = project.entry_point(header_info.entry_point) if project else None
        inputs, output = (entry.input_schema, entry.output_schema) if entry else (None, None)
        self.output = AgentOutput(project, header_info.entry_point)
        self.limits = FrameworkLimits(project, header_info.entry_point)
        self.source_tools = ToolInventory(project)
        is_low_code_chat = bool(project and project.is_low_code and project.is_conversational)
        self.replies_as_uipath = is_low_code_chat or RESPONSE_KEY in self.output.fields
        # `uipath init` writes a field of type `str | None` as an optional "string".
        nulls = bool(project and not project.is_low_code)
        self.input_check = schema_check(inputs, nulls=nulls) if inputs else None
        self.seed_check = schema_check(inputs, partial=True, nulls=nulls) if inputs else None
        self.output_check = schema_check(output, partial=True, nulls=nulls) if output else None

    @property
    def traits(self) -> SetTraits:
        return SET_TRAITS[self.format]

    def evaluator_by_file(self, name: str) -> Evaluator | None:
        """The evaluator in the file of that name, which may leave out ".json"."""
        files = (
            each for each in self.evaluators.values() if name in (each.path.name, each.path.stem)
        )
        return None if name in self.evaluators else next(files, None)


class CheckedCase:
    """The case that is being checked."""

    def __init__(self, case: JsonObject, context: CheckContext) -> None:
        self.case, self.context, self.format = case, context, context.format
        self.criteria = CaseCriteria(case, self.format)
        self.simulation = Simulation(case, self.format)

    @property
    def traits(self) -> SetTraits:
        return SET_TRAITS[self.format]

    @cached_property
    def view(self) -> CaseView | None:
        """None for a case too broken to read as a conversation."""
        context = self.context
        return try_read_case(self.case, self.format, context.memo, context.workspace.input_form)
