"""Simulated tools and generated inputs, which the two formats keep in different keys."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from evalset._json.values import Json, JsonObject, JsonPath, get_at, set_at, update_at, without
from evalset._model.equivalence import fingerprint
from evalset._model.keys import actual_key, as_bool, both_spellings, get_field
from evalset._model.messages import Format

Mode: TypeAlias = Literal["off", "llm", "mockito", "unknown"]
LEGACY_TOOL_KEYS = ("simulateTools", "simulationInstructions", "toolsToSimulate")
LEGACY_INPUT_KEYS = ("simulateInput", "inputGenerationInstructions")
STRATEGY_KEYS = ("mockingStrategy", "inputMockingStrategy")
_TOOL_KEYS = both_spellings(*LEGACY_TOOL_KEYS, "mockingStrategy")


class ToolSimulation(NamedTuple):
    mode: Mode
    mode_path: JsonPath
    instructions_path: JsonPath
    list_path: JsonPath  # of the tools, or of mockito's behaviours


class InputGeneration(NamedTuple):
    is_on: bool
    switch_path: JsonPath
    instructions_path: JsonPath


class Simulation(NamedTuple):
    """A case's simulation. Each `with_` method returns the changed case."""

    case: JsonObject
    format: Format

    @property
    def tools(self) -> ToolSimulation:
        case = self.case
        if self.format == "legacy":
            mode: Mode = "llm" if as_bool(get_field(case, "simulateTools")) else "off"
            return ToolSimulation(mode, *((actual_key(case, key),) for key in LEGACY_TOOL_KEYS))
        strategy = case.get(key := actual_key(case, "mockingStrategy"))
        settings = strategy if isinstance(strategy, dict) else {}
        if settings.get("type") == "mockito":
            list_key = "config" if "config" in settings else "behaviors"  # the SDK prefers "config"
            mode = "mockito" if _all(settings.get(list_key), _is_behavior) else "unknown"
        else:
            list_key = actual_key(settings, "toolsToSimulate")
            prompt, tools = settings.get("prompt"), settings.get(list_key)
            is_llm = settings.get("type") == "llm" and isinstance(prompt, str) and are_tools(tools)
            mode = "off" if strategy is None else "llm" if is_llm else "unknown"
        return ToolSimulation(mode, (key,), (key, "prompt"), (key, list_key))

    @property
    def inputs(self) -> InputGeneration:
        case = self.case
        if self.format == "legacy":
            key, text = (actual_key(case, key) for key in LEGACY_INPUT_KEYS)
            return InputGeneration(bool(as_bool(case.get(key))), (key,), (text,))
        key = actual_key(case, "inputMockingStrategy")
        return InputGeneration(case.get(key) is not None, (key,), (key, "prompt"))

    @property
    def modes(self) -> tuple[Mode, ...]:
        """Those that UiPath supports in this format."""
        return ("off", "llm") if self.format == "legacy" else ("off", "llm", "mockito")

    @property
    def has_strategies(self) -> bool:
        """A strategy can name a model, and loses its settings when it is switched off."""
        return self.format == "v1"

    @property
    def lacks_input_instructions(self) -> bool:
        """Is input generation on, but without the instructions that it needs to take effect?"""
        is_on, _, instructions_path = self.inputs
        return is_on and self.format == "legacy" and not get_at(self.case, instructions_path)

    @property
    def effect(self) -> JsonObject:
        """The settings that change what the agent sees. They are the same in both formats."""
        tools, inputs = self.tools, self.inputs
        effect: JsonObject = {}
        if tools.mode == "llm":
            effect["tools"] = [name for _, name in self.simulated_tools()]
            effect["instructions"] = get_at(self.case, tools.instructions_path) or ""
        elif tools.mode != "off":
            effect["mocks"] = get_at(self.case, tools.mode_path)
        if inputs.is_on and not self.lacks_input_instructions:
            effect["inputs"] = get_at(self.case, inputs.instructions_path)
        return effect

    def active_paths(self) -> list[JsonPath]:
        """The paths of the switches that are on."""
        paths = [self.tools.mode_path] if self.tools.mode != "off" else []
        return [*paths, self.inputs.switch_path] if self.inputs.is_on else paths

    def effective_switches(self) -> list[str]:
        """The legacy switches that take effect. Generating inputs also needs instructions."""
        generates = self.inputs.is_on and not self.lacks_input_instructions
        states = {"simulateTools": self.tools.mode == "llm", "simulateInput": generates}
        return [key for key, is_on in states.items() if is_on]

    def simulated_tools(self) -> Iterator[tuple[JsonPath, str]]:
        """The name of each tool that an LLM simulates, with its path."""
        mode, _, _, path = self.tools
        listed = get_at(self.case, path)
        for index, tool in enumerate(listed if mode == "llm" and isinstance(listed, list) else ()):
            if isinstance(name := get_at(tool, ("name",)), str):
                yield (*path, index, "name"), name

    def raising_tools(self) -> list[str]:
        """The tools that are mocked to raise an exception."""
        mode, _, _, path = self.tools
        behaviors = get_at(self.case, path) if mode == "mockito" else []
        return [b["function"] for b in behaviors if any(a["type"] == "raise" for a in b["then"])]

    def with_mode(self, mode: Mode) -> JsonObject:
        """A legacy case keeps its instructions and tools while off; v1 cannot store them."""
        case, key = self.case, str(self.tools.mode_path[0])
        if mode == self.tools.mode:
            return case
        if self.format == "legacy":
            return {**case, key: mode == "llm"}
        if mode == "off":
            return without(case, key)
        if mode == "mockito":
            return {**case, key: {"type": "mockito", "behaviors": []}}
        # Reuse the switched-off legacy settings that conversion keeps.
        strategy: JsonObject = {"type": "llm", "prompt": "", "toolsToSimulate": []}
        if isinstance(case.get("simulationInstructions"), str):
            strategy["prompt"] = case["simulationInstructions"]
            case = without(case, "simulationInstructions", "simulateTools")
        if are_tools(case.get("toolsToSimulate")):
            strategy["toolsToSimulate"] = case["toolsToSimulate"]
            case = without(case, "toolsToSimulate", "simulateTools")
        return {**case, key: strategy}

    def with_instructions(self, text: str) -> Json:
        """Setting instructions for the first time also switches simulation on."""
        path = self.tools.instructions_path
        return set_at(self.case if get_at(self.case, path) else self.with_mode("llm"), path, text)

    def with_input_generation(self, is_on: bool) -> JsonObject:
        case, key = self.case, str(self.inputs.switch_path[0])
        if is_on == self.inputs.is_on:
            return case
        if self.format == "legacy":
            return {**case, key: is_on}
        if not is_on:
            return without(case, key)
        if isinstance(kept := case.get("inputGenerationInstructions"), str):
            case = without(case, *LEGACY_INPUT_KEYS)
        return {**case, key: {"prompt": kept if isinstance(kept, str) else ""}}

    def with_input_instructions(self, text: str) -> Json:
        path = self.inputs.instructions_path
        case = self.case if get_at(self.case, path) else self.with_input_generation(True)
        return set_at(case, path, text)


def usual_simulation(cases: Sequence[Json], format: Format) -> JsonObject:
    """The keys that simulate tools as these cases do, if at least half of them do.

    Without them a new case would call the real tools. The latest of the most common setups
    wins. Instructions that only one of several cases has are about that case, and are left out.
    """
    simulations = (Simulation(case, format) for case in reversed(cases) if isinstance(case, dict))
    used = [each for each in simulations if each.tools.mode in ("llm", "mockito")]
    if not used or 2 * len(used) < len(cases):
        return {}
    setups = [{k: v for k, v in each.case.items() if k in _TOOL_KEYS} for each in used]
    lists = [fingerprint(get_at(each.case, each.tools.list_path)) for each in used]
    prints = list(map(fingerprint, setups))
    counts = Counter(lists + prints)
    best = max(range(len(used)), key=lambda at: (counts[lists[at]], counts[prints[at]]))
    tools = used[best].tools
    text = get_at(setups[best], tools.instructions_path)
    sharing = sum(get_at(each.case, each.tools.instructions_path) == text for each in used)
    if text and sharing == 1 < len(used):
        blanked: JsonObject = set_at(setups[best], tools.instructions_path, "")
        return blanked
    return setups[best]


def with_model(case: JsonObject, strategy_path: JsonPath, name: str) -> Json:
    """Set a v1 strategy's model. An empty name removes it, unless it has other settings."""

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
