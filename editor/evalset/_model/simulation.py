"""Reading and switching a case's simulation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from evalset._json.values import Json, JsonObject, JsonPath, get_at, set_at, update_at, without
from evalset._model.keys import actual_key, as_bool, get_field
from evalset._model.messages import Format

Mode: TypeAlias = Literal["off", "llm", "mockito", "unknown"]


class ToolSettings(NamedTuple):
    mode: Mode
    mode_path: JsonPath
    instructions_path: JsonPath
    list_path: JsonPath  # of the tools, or of mockito's behaviours


class InputSettings(NamedTuple):
    is_on: bool
    switch_path: JsonPath
    instructions_path: JsonPath


def tool_settings(case: JsonObject, format: Format) -> ToolSettings:
    if format == "legacy":
        keys = ("simulateTools", "simulationInstructions", "toolsToSimulate")
        mode: Mode = "llm" if as_bool(get_field(case, keys[0])) else "off"
        return ToolSettings(mode, *((actual_key(case, key),) for key in keys))
    key = actual_key(case, "mockingStrategy")
    strategy = case.get(key)
    holder = strategy if isinstance(strategy, dict) else {}
    if holder.get("type") == "mockito":
        list_key = "config" if "config" in holder else "behaviors"  # the SDK prefers "config"
        mode = "mockito" if _all(holder.get(list_key), _is_behavior) else "unknown"
    else:
        list_key = actual_key(holder, "toolsToSimulate")
        is_whole = isinstance(holder.get("prompt"), str) and are_tools(holder.get(list_key))
        is_llm = holder.get("type") == "llm" and is_whole
        mode = "off" if strategy is None else "llm" if is_llm else "unknown"
    return ToolSettings(mode, (key,), (key, "prompt"), (key, list_key))


def with_mode(case: JsonObject, format: Format, mode: Mode) -> JsonObject:
    """A legacy case keeps its instructions and tools while off; v1 has no place for them."""
    now = tool_settings(case, format)
    key = str(now.mode_path[0])
    if mode == now.mode:
        return case
    if format == "legacy":
        return {**case, key: mode == "llm"}
    if mode == "off":
        return without(case, key)
    if mode == "mockito":
        return {**case, key: {"type": "mockito", "behaviors": []}}
    # Conversion carries switched-off legacy settings along, and here they come back into use.
    strategy: JsonObject = {"type": "llm", "prompt": "", "toolsToSimulate": []}
    if isinstance(case.get("simulationInstructions"), str):
        strategy["prompt"] = case["simulationInstructions"]
        case = without(case, "simulationInstructions", "simulateTools")
    if are_tools(case.get("toolsToSimulate")):
        strategy["toolsToSimulate"] = case["toolsToSimulate"]
        case = without(case, "toolsToSimulate", "simulateTools")
    return {**case, key: strategy}


def with_instructions(case: JsonObject, format: Format, text: str) -> Json:
    """The first instructions switch simulation on."""
    path = tool_settings(case, format).instructions_path
    return set_at(case if get_at(case, path) else with_mode(case, format, "llm"), path, text)


def input_settings(case: JsonObject, format: Format) -> InputSettings:
    if format == "legacy":
        key, text = (
            actual_key(case, "simulateInput"),
            actual_key(case, "inputGenerationInstructions"),
        )
        return InputSettings(bool(as_bool(case.get(key))), (key,), (text,))
    key = actual_key(case, "inputMockingStrategy")
    return InputSettings(case.get(key) is not None, (key,), (key, "prompt"))


def with_input_generation(case: JsonObject, format: Format, is_on: bool) -> JsonObject:
    now = input_settings(case, format)
    key = str(now.switch_path[0])
    if is_on == now.is_on:
        return case
    if format == "legacy":
        return {**case, key: is_on}
    if not is_on:
        return without(case, key)
    if isinstance(carried := case.get("inputGenerationInstructions"), str):
        case = without(case, "inputGenerationInstructions", "simulateInput")
    return {**case, key: {"prompt": carried if isinstance(carried, str) else ""}}


def with_input_instructions(case: JsonObject, format: Format, text: str) -> Json:
    path = input_settings(case, format).instructions_path
    switched = case if get_at(case, path) else with_input_generation(case, format, True)
    return set_at(switched, path, text)


def with_model(case: JsonObject, strategy_path: JsonPath, name: str) -> Json:
    """The model of a v1 strategy. Without a name there is none, unless it has other settings."""

    def change(strategy: JsonObject) -> JsonObject:
        old = strategy["model"] if isinstance(strategy.get("model"), dict) else {}
        if name or without(old, "model"):
            return {**strategy, "model": {**old, "model": name}}
        return without(strategy, "model")

    return update_at(case, strategy_path, change)


def are_tools(value: Json) -> bool:
    return _all(value, lambda tool: isinstance(get_at(tool, ("name",)), str))


def _all(value: Json, test: Callable[[JsonObject], bool]) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) and test(item) for item in value)


def _is_behavior(behavior: JsonObject) -> bool:
    arguments = {} if behavior.get("arguments") is None else behavior["arguments"]
    return (
        isinstance(behavior.get("function"), str)
        and isinstance(arguments, dict)
        and isinstance(arguments.get("args", []), list)
        and isinstance(arguments.get("kwargs", {}), dict)
        and _all(
            behavior.get("then"),
            lambda answer: answer.get("type") in ("return", "raise") and "value" in answer,
        )
    )
