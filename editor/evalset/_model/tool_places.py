"""Every place where a case names a tool, in either format, even if the case is broken."""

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
    is_key: bool = False  # the name is the path's last key, as in `toolCallsCount`


class ToolNames:
    """Maps the spellings of each tool to each other."""

    def __init__(self, project: Project | None) -> None:
        self._project = project
        self._call_names: dict[str, str] = {}
        self._display = {tool.call_name: tool.name for tool in project.tools} if project else {}

    def learn(self, name: str) -> str:
        """Record a spelling, and return the name under which the tool is called."""
        if name not in self._call_names:
            known = self._project.tool(name) if self._project else None
            call_name = self._call_names[name] = known.call_name if known else tool_key(name)
            if name != call_name:
                self._display.setdefault(call_name, name)
        return self._call_names[name]

    def display(self, call_name: str) -> str:
        return self._display.get(call_name, call_name)


def tool_places(case: Json, only: Use | None = None) -> Iterator[ToolPlace]:
    for use, routes in _ROUTES.items():
        for route in routes if only in (None, use) else ():
            for path, name in _follow(case, route):
                if isinstance(name, str):
                    yield ToolPlace(name, use, path)
    for path, item in _follow(case, "inputs.messages.*") if only in (None, "history") else ():
        if is_call(item):
            yield ToolPlace(item["name"], "history", (*path, "name"))
    for path, _ in _follow(case, "evaluationCriterias.*.toolCallsCount.*"):
        if isinstance(path[-1], str) and only in (None, "criteria"):
            yield ToolPlace(path[-1], "criteria", path, is_key=True)
    yield from (place for place in _places_in_facts(case) if only in (None, place.use))


def _places_in_facts(case: Json) -> Iterator[ToolPlace]:
    criteria = CaseCriteria(case)
    for evaluator_id in criteria.fact_ids():
        for use, route in _FACT_ROUTES.items():
            for path, name in _follow(criteria.entries[evaluator_id], route):
                if isinstance(name, str):
                    yield ToolPlace(name, use, (*criteria.path(evaluator_id), *path))


def _follow(case: Json, route: str) -> list[tuple[JsonPath, Json]]:
    found: list[tuple[JsonPath, Json]] = [((), case)]
    for spellings in _steps(route):
        if not found:
            break
        if _EACH in spellings:
            found = [((*path, at), item) for path, value in found for at, item in _members(value)]
        else:
            found = [
                ((*path, key), value[key])
                for path, value in found
                if isinstance(value, dict)
                for key in spellings
                if key in value
            ]
    return found


@cache
def _steps(route: str) -> list[list[str]]:
    """Each step's spellings."""
    return [list(dict.fromkeys((step, snake_case(step)))) for step in route.split(".")]


def _members(value: Json) -> Iterable[tuple[str | int, Json]]:
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, list) else ()
