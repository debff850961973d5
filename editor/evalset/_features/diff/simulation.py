"""A case's simulation as facts, the same for both formats."""

import re

from evalset._features.diff.changes import INPUT
from evalset._features.diff.comparison import MISSING, Comparison, Fact, Facts, fact
from evalset._json.values import Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.case_view import CaseView
from evalset._model.equivalence import DATA
from evalset._model.keys import get_field
from evalset._model.simulation import LEGACY_INPUT_KEYS, LEGACY_TOOL_KEYS, STRATEGY_KEYS

_SNAKE_CASE_WORD = re.compile("_([a-z])")
# In a legacy case, one key turns all the facts of its group on or off.
_GROUPS = (
    {"tool simulation", "tool instructions", "tools"},
    {"input simulation", "input instructions"},
)


def in_same_group(one: str, other: str) -> bool:
    return any({one, other} <= group for group in _GROUPS)


def simulation(
    comparison: Comparison, view: CaseView, *, even_if_off: bool
) -> tuple[Facts, list[str]]:
    """The facts, and the keys that they were read from."""
    case, tools, inputs = view.raw, view.simulation.tools, view.simulation.inputs
    if view.traits.has_strategies:
        facts = _strategy(comparison, case, str(tools.mode_path[0]), "tool")
        facts |= _strategy(comparison, case, str(inputs.switch_path[0]), "input")
        return facts, list(STRATEGY_KEYS)
    values: dict[str, tuple[JsonPath, Json]] = {}
    read: list[str] = []
    if tools.mode != "off" or even_if_off:
        read += LEGACY_TOOL_KEYS
        values["tool simulation"] = (tools.mode_path, None if tools.mode == "off" else tools.mode)
        values["tool instructions"] = (path := tools.instructions_path, get_at(case, path))
        values["tools"] = (tools.list_path, _tools(comparison, get_at(case, tools.list_path)))
    instructions = get_at(case, inputs.instructions_path)
    if (inputs.is_on and instructions) or even_if_off:
        read += LEGACY_INPUT_KEYS
        values["input simulation"] = (inputs.switch_path, "llm" if inputs.is_on else None)
        values["input instructions"] = (inputs.instructions_path, instructions)
    facts = {n: fact(n, value, path) for n, (path, value) in values.items() if not is_blank(value)}
    return facts, read


def _strategy(comparison: Comparison, case: JsonObject, key: str, what: str) -> dict[str, Fact]:
    title = f"{what} simulation"
    if (strategy := case.get(key)) is None:
        return {}
    if not isinstance(strategy, dict):
        return {title: fact(title, strategy, (key,))}
    facts = {title: fact(title, strategy.get("type", "llm" if what == "input" else ""), (key,))}
    known = {"prompt": f"{what} instructions", "config": f"{what} behaviors"}
    if what == "tool":
        known |= dict.fromkeys(("toolsToSimulate", "tools_to_simulate"), "tools")
    for inner in sorted(strategy.keys() - {"type"}, key=lambda each: (each != "prompt", each)):
        name = known.get(inner, f"{what} {inner}")
        value = (
            _tools(comparison, strategy[inner]) if name == "tools" else _normalized(strategy[inner])
        )
        if not is_blank(value):
            zone = INPUT if name == "tool behaviors" else DATA  # the agent gets what mocks return
            facts[name] = fact(name, value, (key, inner), zone=zone)
    if what == "tool" and strategy.get("type") == "llm":
        for inner in ("prompt", "toolsToSimulate"):  # either may be empty, but must be there
            if get_field(strategy, inner) is None:
                facts[known[inner]] = fact(known[inner], MISSING, (key, inner))
    return facts


def _tools(comparison: Comparison, tools: Json) -> Json:
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        return tools
    if comparison.across:
        comparison.ignored.update(key for tool in tools for key in tool if key != "name")
    return [
        tool.get("name") if comparison.across or tool.keys() == {"name"} else tool for tool in tools
    ]


def _normalized(value: Json) -> Json:
    """Remove the differences between a dump of the SDK's model and a hand-written file."""
    if isinstance(value, list):
        return list(map(_normalized, value))
    if not isinstance(value, dict):
        return value
    return {
        _SNAKE_CASE_WORD.sub(lambda word: word[1].upper(), key): (
            item if key in ("value", "args", "kwargs") else _normalized(item)
        )
        for key, item in value.items()
        if key == "value" or not (item is None or (key in ("args", "kwargs") and not item))
    }
