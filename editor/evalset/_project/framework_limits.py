"""Find what a case asks for that UiPath's runtime for the agent's framework cannot do."""

import ast
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from evalset._base.dotenv import read_dotenv
from evalset._base.text import quoted, quoted_list
from evalset._json.values import Json, JsonPath, get_at
from evalset._model.agent import EntryPoint, Project
from evalset._model.case_facts import given_facts, readable_facts
from evalset._model.case_view import MESSAGES_PATH, CaseView
from evalset._model.evaluator_kinds import COUNT, ORDER, TOOL_OUTPUTS
from evalset._model.evaluators import Evaluator
from evalset._model.frameworks import OPENAI_AGENTS, Framework, InputForm, SeenMessages, ToolSpans
from evalset._model.key_facts import MakeCall, NotCall
from evalset._model.messages import Call
from evalset._model.openai_messages import OPENAI_MESSAGES
from evalset._model.tool_criteria import COMPARISONS
from evalset._model.tool_names import tool_key
from evalset._project.agent_source import Module, all_nodes, read_modules
from evalset._project.source_schemas import Function, keyword, last_name, literal, positional
from evalset._project.source_tools import tools_in

BAD_MESSAGE = "bad-message"
UNSEEN_HISTORY = "unseen-history"
UNSEEN_CALLS = "unseen-calls"

_TRACED_HINT = 'add @traced(span_type="tool") to the tool'
_NO_TRACING = (
    "the project switches off the tracing of OpenAI Agents, so no call is recorded; switch it on"
)
_CAUSES = {
    ToolSpans.BARE_SINGLE_TEXT: (
        "LangGraph records a tool's only argument without its name if it is a string; "
        f"expect no arguments here, or {_TRACED_HINT}"
    ),
    ToolSpans.WRAPPED_ARGUMENTS: (
        f'LlamaIndex records the arguments inside "kwargs"; expect them there, or {_TRACED_HINT}'
    ),
    ToolSpans.NAME_ONLY: (
        "Agent Framework records only the name of a call; put ENABLE_SENSITIVE_DATA=true in .env "
        "if its traces may hold messages and arguments"
    ),
    ToolSpans.RANDOM_ID: (
        "Google ADK gives each call a random id, which UiPath compares in place of its name; "
        f"detach this evaluator, or {_TRACED_HINT}"
    ),
    ToolSpans.NONE: f"{_NO_TRACING}, or {_TRACED_HINT}",
}


class FrameworkLimit(NamedTuple):
    code: str  # the code of the check that reports it
    path: JsonPath  # within the case
    message: str
    evaluator_id: str = ""  # the evaluator that cannot pass; empty for a limit of the input
    is_wrong_form: bool = False  # True if the same chat would work in the agent's own form


class _ExpectedUse(NamedTuple):
    """A call that must be in the trace for an evaluator to give a full score."""

    tool: str
    arguments: Json = None
    output: Json = None


class FrameworkLimits:
    """The limits of one agent. Its source is read once, and only if a case expects a call."""

    def __init__(self, project: Project | None, entry_name: Json = None) -> None:
        self._project = project
        self._entry_name = entry_name
        self._tracing: _Tracing | None = None

    def of_case(self, view: CaseView, attached: Iterable[Evaluator]) -> list[FrameworkLimit]:
        """List the limits that affect a case. `attached` are the set's evaluators."""
        project = self._project
        if project is None or project.framework is None:
            return []
        if view.has_uipath_chat and project.takes_plain_inputs(self._entry_name):
            return []  # the check "not-conversational" explains this better
        entry = project.entry_point(self._entry_name)
        limits = list(_input_limits(view, project.framework, entry))
        if self._tracing is None:
            self._tracing = _Tracing(project.root, project.framework)
        for evaluator in attached:
            if (
                evaluator.criterion_key
                and evaluator.reads_calls
                and evaluator.id in view.criteria.entries
            ):
                limits += self._tracing.limits_of_criteria(view, evaluator)
            elif evaluator.is_same_answer and view.criteria.running_evaluators([evaluator.id]):
                calls, path = view.expected_calls, view.response.path
                limits += self._tracing.limits_of_calls(calls, evaluator, path)
            elif evaluator.reads_facts and evaluator.id in view.criteria.entries:
                limits += self._tracing.limits_of_facts(view, evaluator)
        return limits


class _Tracing:
    """What an agent's trace shows of its tool calls, judged by its framework, source and .env."""

    def __init__(self, root: Path, framework: Framework) -> None:
        self._root = root
        self._framework = framework

    def limits_of_criteria(self, view: CaseView, evaluator: Evaluator) -> Iterator[FrameworkLimit]:
        key = str(evaluator.criterion_key)
        expectation = view.criteria.expectation(evaluator, key)
        unseen = []
        for use in _expected_uses(key, expectation.value):
            if self._is_unseen(key, use) and tool_key(use.tool) not in self._traced_tools:
                unseen.append(use.tool)
        if unseen:
            if key == TOOL_OUTPUTS and self._framework.wraps_results:
                title = self._framework.title
                cause = f"UiPath finds no result in {title}'s trace; detach this evaluator"
            else:
                cause = _CAUSES[self._tool_spans]
            yield _cannot_pass(evaluator, unseen, cause, expectation.path)

    def limits_of_calls(
        self, calls: list[Call], evaluator: Evaluator, path: JsonPath
    ) -> Iterator[FrameworkLimit]:
        """Yield the limits for our own evaluators, which need only calls and their arguments."""
        unseen = []
        for call in calls:
            spans = self._tool_spans
            is_hidden = spans is ToolSpans.NONE or (spans is ToolSpans.NAME_ONLY and call.arguments)
            if is_hidden and tool_key(call.name) not in self._traced_tools:
                unseen.append(call.name)
        if unseen:
            yield _cannot_pass(evaluator, unseen, _CAUSES[self._tool_spans], path)

    def limits_of_facts(self, view: CaseView, evaluator: Evaluator) -> Iterator[FrameworkLimit]:
        facts = readable_facts(given_facts(view.criteria, evaluator)) or []
        path = view.criteria.path(evaluator.id)
        required = [Call(fact.name, fact.arguments) for fact in facts if isinstance(fact, MakeCall)]
        yield from self.limits_of_calls(required, evaluator, path)

        # Without tracing, a forbidden call can go unseen. This also holds for a @traced tool.
        forbidden = [fact.name for fact in facts if isinstance(fact, NotCall)]
        forbidden += evaluator.never_called
        if forbidden and not required and self._tool_spans is ToolSpans.NONE:
            yield _cannot_pass(evaluator, forbidden, _NO_TRACING, path)

    def _is_unseen(self, key: str, use: _ExpectedUse) -> bool:
        """Whether the trace lacks the part of this call that the criterion `key` compares."""
        spans = self._tool_spans
        if spans in (ToolSpans.RANDOM_ID, ToolSpans.NONE):
            return True
        if key == TOOL_OUTPUTS:
            hides_results = spans is ToolSpans.NAME_ONLY or self._framework.wraps_results
            return hides_results and bool(use.output)
        if not (isinstance(use.arguments, dict) and use.arguments):
            return False
        if spans is ToolSpans.WRAPPED_ARGUMENTS:
            return use.arguments.keys() != {"kwargs"}
        if spans is ToolSpans.BARE_SINGLE_TEXT:
            return tool_key(use.tool) in self._single_text_tools
        return spans is ToolSpans.NAME_ONLY

    @cached_property
    def _tool_spans(self) -> ToolSpans:
        """How tool calls are traced: in the framework's way, unless the project changes that."""
        framework = self._framework
        if framework is OPENAI_AGENTS and self._disables_tracing():
            return ToolSpans.NONE
        if framework.tool_spans is ToolSpans.NAME_ONLY and self._enables_sensitive_data():
            return ToolSpans.COMPLETE
        return framework.tool_spans

    def _disables_tracing(self) -> bool:
        for call in self._calls("set_tracing_disabled"):
            argument = positional(call, 0) or keyword(call, "disabled")
            if literal(argument) is True:
                return True
        return self._is_switched_on("OPENAI_AGENTS_DISABLE_TRACING")

    def _enables_sensitive_data(self) -> bool:
        for call in self._calls("enable_instrumentation", "configure_otel_providers"):
            if keyword(call, "enable_sensitive_data"):
                return True
        return self._is_switched_on("ENABLE_SENSITIVE_DATA")

    def _is_switched_on(self, variable: str) -> bool:
        return read_dotenv(self._root).get(variable, "").lower() in ("1", "true")

    def _calls(self, *names: str) -> list[ast.Call]:
        calls = [node for node in all_nodes(self._modules) if isinstance(node, ast.Call)]
        return [call for call in calls if last_name(call) in names]

    @cached_property
    def _traced_tools(self) -> set[str]:
        """The tools to which UiPath's `traced` gives a complete span of their own."""
        names = set()
        for function in all_nodes(self._modules):
            if not isinstance(function, Function):
                continue
            for decorator in function.decorator_list:
                span_type = literal(keyword(decorator, "span_type"))
                if str(span_type).lower() == "tool":
                    name = literal(keyword(decorator, "name")) or function.name
                    names.add(tool_key(str(name)))
        return names

    @cached_property
    def _single_text_tools(self) -> set[str]:
        """The tools whose only parameter is a string."""
        names = set()
        for tool in tools_in(self._modules):
            parameters = list(get_at(tool.input_schema, ("properties",), {}).values())
            if len(parameters) == 1 and get_at(parameters[0], ("type",)) == "string":
                names.add(tool.call_name)
        return names

    @cached_property
    def _modules(self) -> list[Module | None]:
        return list(read_modules(self._root))


def _cannot_pass(
    evaluator: Evaluator, tools: list[str], cause: str, path: JsonPath
) -> FrameworkLimit:
    names = quoted_list(dict.fromkeys(tools))
    message = f"{quoted(evaluator.name)} cannot pass for {names}: {cause}"
    return FrameworkLimit(UNSEEN_CALLS, path, message, evaluator.id)


def _input_limits(
    view: CaseView, framework: Framework, entry: EntryPoint | None
) -> Iterator[FrameworkLimit]:
    if view.input_turns and view.input_dialect is not OPENAI_MESSAGES:
        yield from _limits_of_uipath_messages(view, framework)
        return
    has_prompt = bool(view.input_turns) or isinstance(get_at(view.raw, MESSAGES_PATH), str)
    if has_prompt and framework.needs_content_parts and _may_want_content_parts(entry):
        message = (
            f'UiPath gives a {framework.title} agent only messages with "contentParts", '
            "so this prompt never reaches it; write the case as a UiPath conversation"
        )
        yield FrameworkLimit(UNSEEN_HISTORY, MESSAGES_PATH, message, is_wrong_form=True)


def _may_want_content_parts(entry: EntryPoint | None) -> bool:
    """Return False only if the input schema shows that "messages" is not in UiPath's form."""
    if entry is None or entry.input_schema is None:
        return True
    parts_path = ("properties", "messages", "items", "properties", "contentParts")
    return get_at(entry.input_schema, parts_path) is not None


def _limits_of_uipath_messages(view: CaseView, framework: Framework) -> Iterator[FrameworkLimit]:
    turns = view.input_turns
    path = turns[0].path
    if framework.input_form is InputForm.OPENAI:
        message = (
            f"{framework.title} crashes on UiPath's conversation messages; "
            'write them in "inputs" as {"role", "content"} messages'
        )
        yield FrameworkLimit(BAD_MESSAGE, path, message, is_wrong_form=True)
    elif len(turns) > 1 and framework.seen_messages is SeenMessages.FIRST:
        message = (
            f"a {framework.title} agent receives only the first message, and never the prompt; "
            "remove the history"
        )
        yield FrameworkLimit(UNSEEN_HISTORY, path, message)
    elif len(turns) > 1 and framework.seen_messages is SeenMessages.LAST:
        message = (
            f"UiPath gives the {framework.title} agent only the prompt, and never this history; "
            "remove it, and say in the prompt what the agent needs to know"
        )
        yield FrameworkLimit(UNSEEN_HISTORY, path, message)


def _expected_uses(key: str, criterion: Json) -> Iterator[_ExpectedUse]:
    """Yield the calls that a criterion needs. Another check reports malformed criteria."""
    if key == COUNT:
        if isinstance(criterion, dict):
            for name, condition in criterion.items():
                if _needs_a_call(condition):
                    yield _ExpectedUse(name)
    elif isinstance(criterion, list):
        for item in criterion:
            name = item if key == ORDER else get_at(item, ("name",))
            if isinstance(name, str):
                yield _ExpectedUse(name, get_at(item, ("args",)), get_at(item, ("output",)))


def _needs_a_call(condition: Json) -> bool:
    """Whether a condition on a count, such as `[">=", 1]`, fails if there is no call."""
    match condition:
        case [str() as sign, int() | float() as number] if sign in COMPARISONS:
            return not COMPARISONS[sign](0, number)
    return False
