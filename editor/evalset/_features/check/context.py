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
    """Return the format that the first cases are written in, whatever the version says."""
    formats = {_apparent_case_format(case.node.value) for case in state.cases[:_SAMPLE_SIZE]}
    return formats.pop() if len(formats) == 1 else None


def _apparent_case_format(case: Json) -> Format | None:
    if not isinstance(case, dict):
        return None
    has_set_id = get_field(case, "evalSetId") is not None
    if get_field(case, CRITERIA_KEY) is None:
        return "legacy" if has_set_id else None
    is_hybrid = has_set_id and get_field(case, "expectedOutput") is not None
    if is_hybrid or get_field(case, "conversationalInputs"):
        return None
    return "v1"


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
    """What the checks need to know about the whole set. It is computed once for all cases."""

    def __init__(self, header_info: HeaderInfo, workspace: Workspace) -> None:
        self.header_info = header_info
        self.workspace = workspace
        self.format = header_info.format
        self.memo = Memo()

        self.evaluator_ids = header_info.evaluator_ids  # the attached evaluators
        self.evaluators = workspace.evaluators  # every file in the folder
        self.known_evaluators: dict[str, Evaluator] = {}  # the attached evaluators of a known kind
        for evaluator_id in self.evaluator_ids:
            evaluator = self.evaluators.get(evaluator_id)
            if evaluator and evaluator.criterion_key:
                self.known_evaluators[evaluator.id] = evaluator

        project = workspace.agent()
        self.project = project
        self.tools = project.tools if project else ()
        find_tool = project.tool if project else lambda _: None
        self.tool: Callable[[str], Tool | None] = lru_cache(maxsize=1024)(find_tool)
        self.source_tools = ToolInventory(project)
        self.output = AgentOutput(project, header_info.entry_point)
        self.limits = FrameworkLimits(project, header_info.entry_point)
        self.is_low_code_chat = bool(project and project.is_low_code and project.is_conversational)
        self.replies_as_uipath = self.is_low_code_chat or RESPONSE_KEY in self.output.fields

        # All schemas of a set share the time budgets.
        schema_check = partial(SchemaCheck, patterns=PatternMatcher(), time_limit=TimeLimit())
        self.argument_checks = {
            tool.name: schema_check(tool.input_schema) for tool in self.tools if tool.input_schema
        }
        self.input_check: SchemaCheck | None = None
        # UiPath's input simulation adds the missing inputs, so this check does not require them.
        self.partial_input_check: SchemaCheck | None = None
        self.output_check: SchemaCheck | None = None
        entry = project.entry_point(header_info.entry_point) if project else None
        # `uipath init` writes a field of type `str | None` as an optional "string".
        allows_nulls = bool(project and not project.is_low_code)
        if entry and entry.input_schema:
            self.input_check = schema_check(entry.input_schema, nulls=allows_nulls)
            self.partial_input_check = schema_check(
                entry.input_schema, partial=True, nulls=allows_nulls
            )
        if entry and entry.output_schema:
            self.output_check = schema_check(entry.output_schema, partial=True, nulls=allows_nulls)

    @property
    def traits(self) -> SetTraits:
        return SET_TRAITS[self.format]

    def evaluator_by_file(self, name: str) -> Evaluator | None:
        """Find the evaluator whose file has this name, with or without ".json"."""
        if name in self.evaluators:
            return None  # The name is an id.
        for evaluator in self.evaluators.values():
            if name in (evaluator.path.name, evaluator.path.stem):
                return evaluator
        return None


class CheckedCase:
    """The case that is being checked."""

    def __init__(self, case: JsonObject, context: CheckContext) -> None:
        self.case = case
        self.context = context
        self.format = context.format
        self.criteria = CaseCriteria(case, self.format)
        self.simulation = Simulation(case, self.format)

    @property
    def traits(self) -> SetTraits:
        return SET_TRAITS[self.format]

    def running_ids(self) -> list[str]:
        """List the attached evaluators that score this case."""
        return self.criteria.running_evaluators(self.context.evaluator_ids)

    def known_case_evaluators(self) -> list[Evaluator]:
        """List the evaluators that score this case and are of a known kind."""
        known_evaluators = self.context.known_evaluators
        return [known_evaluators[id] for id in self.running_ids() if id in known_evaluators]

    @cached_property
    def view(self) -> CaseView | None:
        """The case read as a conversation, or None if it is too broken for that."""
        context = self.context
        return try_read_case(self.case, self.format, context.memo, context.workspace.input_form)
