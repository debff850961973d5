"""A case's simulation as fields, the same for both formats."""

import re
from typing import Literal

from evalset._features.diff.changes import INPUT
from evalset._features.diff.comparison import MISSING, ComparedField, Comparison, Fields, make_field
from evalset._json.values import Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.case_view import CaseView
from evalset._model.equivalence import DATA
from evalset._model.keys import get_field
from evalset._model.simulation import LEGACY_INPUT_KEYS, LEGACY_TOOL_KEYS, STRATEGY_KEYS

_SNAKE_CASE_WORD = re.compile("_([a-z])")
# In a legacy case, one key turns all the fields of its group on or off.
_GROUPS = (
    {"tool simulation", "tool instructions", "tools"},
    {"input simulation", "input instructions"},
)


def in_same_group(one: str, other: str) -> bool:
    return any({one, other} <= group for group in _GROUPS)


def simulation_fields(
    comparison: Comparison, view: CaseView, *, even_if_off: bool
) -> tuple[Fields, list[str]]:
    """Return the fields, and the keys that they were read from."""
    case = view.raw
    tools, inputs = view.simulation.tools, view.simulation.inputs
    if view.traits.has_strategies:
        fields = _strategy_fields(comparison, case, str(tools.mode_path[0]), "tool")
        fields |= _strategy_fields(comparison, case, str(inputs.switch_path[0]), "input")
        return fields, list(STRATEGY_KEYS)

    fields = {}
    used_keys: list[str] = []

    def add(name: str, value: Json, path: JsonPath) -> None:
        if not is_blank(value):
            fields[name] = make_field(name, value, path)

    if tools.mode != "off" or even_if_off:
        used_keys += LEGACY_TOOL_KEYS
        add("tool simulation", None if tools.mode == "off" else tools.mode, tools.mode_path)
        add("tool instructions", get_at(case, tools.instructions_path), tools.instructions_path)
        add("tools", _tools(comparison, get_at(case, tools.list_path)), tools.list_path)
    instructions = get_at(case, inputs.instructions_path)
    if (inputs.is_on and instructions) or even_if_off:
        used_keys += LEGACY_INPUT_KEYS
        add("input simulation", "llm" if inputs.is_on else None, inputs.switch_path)
        add("input instructions", instructions, inputs.instructions_path)
    return fields, used_keys


def _strategy_fields(
    comparison: Comparison, case: JsonObject, key: str, subject: Literal["tool", "input"]
) -> dict[str, ComparedField]:
    title = f"{subject} simulation"
    strategy = case.get(key)
    if strategy is None:
        return {}
    if not isinstance(strategy, dict):
        return {title: make_field(title, strategy, (key,))}
    default_type = "llm" if subject == "input" else ""
    fields = {title: make_field(title, strategy.get("type", default_type), (key,))}

    names = {"prompt": f"{subject} instructions", "config": f"{subject} behaviors"}
    if subject == "tool":
        names |= {"toolsToSimulate": "tools", "tools_to_simulate": "tools"}
    keys_with_prompt_first = sorted(
        strategy.keys() - {"type"}, key=lambda each: (each != "prompt", each)
    )
    for inner_key in keys_with_prompt_first:
        name = names.get(inner_key, f"{subject} {inner_key}")
        if name == "tools":
            value = _tools(comparison, strategy[inner_key])
        else:
            value = _normalized(strategy[inner_key])
        if not is_blank(value):
            zone = INPUT if name == "tool behaviors" else DATA  # The agent gets what mocks return.
            fields[name] = make_field(name, value, (key, inner_key), zone=zone)

    if subject == "tool" and strategy.get("type") == "llm":
        for inner_key in ("prompt", "toolsToSimulate"):  # Either may be empty, but must be there.
            if get_field(strategy, inner_key) is None:
                fields[names[inner_key]] = make_field(names[inner_key], MISSING, (key, inner_key))
    return fields


def _tools(comparison: Comparison, tools: Json) -> Json:
    """Reduce each tool to its name, unless it has other keys that must be compared."""
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        return tools
    if not comparison.across_formats:
        return [tool["name"] if tool.keys() == {"name"} else tool for tool in tools]
    for tool in tools:
        comparison.ignored.update(tool.keys() - {"name"})
    return [tool.get("name") for tool in tools]


def _normalized(value: Json) -> Json:
    """Remove the differences between a dump of the SDK's model and a hand-written file."""
    if isinstance(value, list):
        return list(map(_normalized, value))
    if not isinstance(value, dict):
        return value
    normalized = {}
    for key, item in value.items():
        if key == "value":  # This is the user's own data, as the arguments are.
            normalized[key] = item
        elif key in ("args", "kwargs"):
            if item:
                normalized[key] = item
        elif item is not None:
            camel_case = _SNAKE_CASE_WORD.sub(lambda word: word[1].upper(), key)
            normalized[camel_case] = _normalized(item)
    return normalized
