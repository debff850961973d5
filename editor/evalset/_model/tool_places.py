"""Finds every place where a case names a tool, in either format, even if the case is broken."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from evalset._json.values import Json, JsonPath
from evalset._model.agent import Project
from evalset._model.criteria import CaseCriteria
from evalset._model.keys import RESPONSE_KEY, snake_case
from evalset._model.openai_messages import is_call
from evalset._model.tool_names import tool_key

# "simulation" takes a tool's display name; the others take the name under which it is called.
Use: TypeAlias = Literal["history", "expected", "criteria", "forbidden", "simulation"]

# A route is a path with dots between its steps. "*" stands for each item of a list or an object.
_EACH = "*"
_RESPONSE_CALLS = f"expectedOutput.{RESPONSE_KEY}.*.toolCalls.*.name"
_ROUTES: dict[Use, tuple[str, ...]] = {
    "history": (
        "conversationalInputs.conversationHistory.*.*.toolCalls.*.name",
        "inputs.messages.*.toolCalls.*.name",
    ),
    "expected": (
        "conversationalExpectedOutput.agentResponse.*.toolCalls.*.name",
        f"evaluationCriterias.*.{_RESPONSE_CALLS}",
        _RESPONSE_CALLS,
    ),
    "criteria": (
        "evaluationCriterias.*.toolCallsOrder.*",
        "evaluationCriterias.*.toolCalls.*.name",
        "evaluationCriterias.*.toolOutputs.*.name",
    ),
    "simulation": (
        "toolsToSimulate.*.name",
        "mockingStrategy.toolsToSimulate.*.name",
        "mockingStrategy.behaviors.*.function",
        "mockingStrategy.config.*.function",
    ),
}
_FACT_ROUTES: dict[Use, str] = {"criteria": "calls.*.name", "forbidden": "notCall.*"}


class ToolPlace(NamedTuple):
    name: str
    use: Use
    path: JsonPath
    is_key: bool = False  # The name is the path's last key, as in `toolCallsCount`.


class ToolNames:
    """Maps the spellings of each tool to each other."""

    def __init__(self, project: Project | None) -> None:
        self._project = project
        self._call_names: dict[str, str] = {}
        tools = project.tools if project else ()
        self._display_names = {tool.call_name: tool.name for tool in tools}

    def learn(self, name: str) -> str:
        """Record a spelling, and return the name under which the tool is called."""
        if name not in self._call_names:
            known = self._project.tool(name) if self._project else None
            call_name = known.call_name if known else tool_key(name)
            self._call_names[name] = call_name
            if name != call_name:
                self._display_names.setdefault(call_name, name)
        return self._call_names[name]

    def display(self, call_name: str) -> str:
        """Return the name under which users know the tool."""
        return self._display_names.get(call_name, call_name)


def tool_places(case: Json, only: Use | None = None) -> Iterator[ToolPlace]:
    """Yield the places that name a tool: all of them, or `only` those of one use."""

    def is_wanted(use: Use) -> bool:
        return only is None or use == only

    for use, routes in _ROUTES.items():
        if is_wanted(use):
            for route in routes:
                yield from _places_on_route(case, route, use)
    if is_wanted("history"):
        # In OpenAI's messages, each call is an item of its own.
        for path, item in _follow(case, "inputs.messages.*"):
            if is_call(item):
                yield ToolPlace(item["name"], "history", (*path, "name"))
    if is_wanted("criteria"):
        for path, _ in _follow(case, "evaluationCriterias.*.toolCallsCount.*"):
            name = path[-1]
            if isinstance(name, str):
                yield ToolPlace(name, "criteria", path, is_key=True)
    for place in _places_in_facts(case):
        if is_wanted(place.use):
            yield place


def _places_on_route(case: Json, route: str, use: Use) -> Iterator[ToolPlace]:
    for path, name in _follow(case, route):
        if isinstance(name, str):
            yield ToolPlace(name, use, path)


def _places_in_facts(case: Json) -> Iterator[ToolPlace]:
    criteria = CaseCriteria(case)
    for evaluator_id in criteria.fact_ids():
        for use, route in _FACT_ROUTES.items():
            for path, name in _follow(criteria.entries[evaluator_id], route):
                if isinstance(name, str):
                    yield ToolPlace(name, use, (*criteria.path(evaluator_id), *path))


def _follow(start: Json, route: str) -> list[tuple[JsonPath, Json]]:
    """List the path and the value of everything that the route leads to."""
    found: list[tuple[JsonPath, Json]] = [((), start)]
    for spellings in _steps(route):
        if not found:
            break
        children: list[tuple[JsonPath, Json]] = []
        for path, parent in found:
            if _EACH in spellings:
                for step, child in _members(parent):
                    children.append(((*path, step), child))
            elif isinstance(parent, dict):
                for key in spellings:
                    if key in parent:
                        children.append(((*path, key), parent[key]))
        found = children
    return found


@cache
def _steps(route: str) -> list[list[str]]:
    """Split a route into steps. Each step is a list of its spellings."""
    steps = []
    for step in route.split("."):
        snake_step = snake_case(step)
        steps.append([step] if snake_step == step else [step, snake_step])
    return steps


def _members(value: Json) -> Iterable[tuple[str | int, Json]]:
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, list) else ()
