"""Reads and edits simulated tools and generated inputs.

A legacy case has switches, with the settings in keys beside them. A v1 case has one "strategy"
object for tools and one for inputs. The mode "mockito" answers calls from a list, without a model.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from evalset._json.values import Json, JsonObject, JsonPath, get_at, set_at, update_at, without
from evalset._model.equivalence import fingerprint
from evalset._model.format_traits import SET_TRAITS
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
    list_path: JsonPath  # the list of simulated tools, or the list of mockito's behaviours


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
        if self.format == "legacy":
            return _legacy_tool_simulation(self.case)
        return _v1_tool_simulation(self.case)

    @property
    def inputs(self) -> InputGeneration:
        case = self.case
        if self.format == "legacy":
            switch_key = actual_key(case, "simulateInput")
            instructions_key = actual_key(case, "inputGenerationInstructions")
            is_on = bool(as_bool(case.get(switch_key)))
            return InputGeneration(
                is_on, switch_path=(switch_key,), instructions_path=(instructions_key,)
            )
        key = actual_key(case, "inputMockingStrategy")
        is_on = case.get(key) is not None
        return InputGeneration(is_on, switch_path=(key,), instructions_path=(key, "prompt"))

    @property
    def modes(self) -> tuple[Mode, ...]:
        """The modes that UiPath supports in this format."""
        return ("off", "llm") if self.format == "legacy" else ("off", "llm", "mockito")

    @property
    def has_strategies(self) -> bool:
        """Whether the format uses strategies.

        A strategy can name a model, and loses its settings when it is switched off.
        """
        return SET_TRAITS[self.format].has_strategies

    @property
    def lacks_input_instructions(self) -> bool:
        """Whether input generation is on, but lacks the instructions that a legacy case needs."""
        inputs = self.inputs
        if not inputs.is_on or self.format != "legacy":
            return False
        return not get_at(self.case, inputs.instructions_path)

    @property
    def effective_settings(self) -> JsonObject:
        """The settings that change what the agent sees. They are the same in both formats."""
        tools, inputs = self.tools, self.inputs
        settings: JsonObject = {}
        if tools.mode == "llm":
            settings["tools"] = [name for _, name in self.simulated_tools()]
            settings["instructions"] = get_at(self.case, tools.instructions_path) or ""
        elif tools.mode != "off":
            settings["mocks"] = get_at(self.case, tools.mode_path)
        if inputs.is_on and not self.lacks_input_instructions:
            settings["inputs"] = get_at(self.case, inputs.instructions_path)
        return settings

    def active_paths(self) -> list[JsonPath]:
        """List the paths of the switches that are on."""
        paths = []
        if self.tools.mode != "off":
            paths.append(self.tools.mode_path)
        if self.inputs.is_on:
            paths.append(self.inputs.switch_path)
        return paths

    def effective_switches(self) -> list[str]:
        """List the legacy switches that take effect. Generating inputs also needs instructions."""
        switches = []
        if self.tools.mode == "llm":
            switches.append("simulateTools")
        if self.inputs.is_on and not self.lacks_input_instructions:
            switches.append("simulateInput")
        return switches

    def simulated_tools(self) -> Iterator[tuple[JsonPath, str]]:
        """Yield the path and the name of each tool that an LLM simulates."""
        tools = self.tools
        listed = get_at(self.case, tools.list_path)
        if tools.mode != "llm" or not isinstance(listed, list):
            return
        for index, tool in enumerate(listed):
            name = get_at(tool, ("name",))
            if isinstance(name, str):
                yield (*tools.list_path, index, "name"), name

    def raising_tools(self) -> list[str]:
        """List the tools that are mocked to raise an exception."""
        tools = self.tools
        if tools.mode != "mockito":
            return []
        names = []
        for behavior in get_at(self.case, tools.list_path):
            if any(answer["type"] == "raise" for answer in behavior["then"]):
                names.append(behavior["function"])
        return names

    def with_mode(self, mode: Mode) -> JsonObject:
        """Switch to another mode.

        A legacy case keeps its instructions and tools while it is off. A v1 case cannot store them.
        """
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
        """Set the instructions for tools. The first instructions also switch simulation on."""
        path = self.tools.instructions_path
        case = self.case if get_at(self.case, path) else self.with_mode("llm")
        return set_at(case, path, text)

    def with_input_generation(self, is_on: bool) -> JsonObject:
        case, key = self.case, str(self.inputs.switch_path[0])
        if is_on == self.inputs.is_on:
            return case
        if self.format == "legacy":
            return {**case, key: is_on}
        if not is_on:
            return without(case, key)
        # Reuse the switched-off legacy instructions that conversion keeps.
        instructions = case.get("inputGenerationInstructions")
        if isinstance(instructions, str):
            return {**without(case, *LEGACY_INPUT_KEYS), key: {"prompt": instructions}}
        return {**case, key: {"prompt": ""}}

    def with_input_instructions(self, text: str) -> Json:
        """Set the instructions for inputs. The first instructions also switch generation on."""
        path = self.inputs.instructions_path
        case = self.case if get_at(self.case, path) else self.with_input_generation(is_on=True)
        return set_at(case, path, text)


def _legacy_tool_simulation(case: JsonObject) -> ToolSimulation:
    is_on = as_bool(get_field(case, "simulateTools"))
    return ToolSimulation(
        mode="llm" if is_on else "off",
        mode_path=(actual_key(case, "simulateTools"),),
        instructions_path=(actual_key(case, "simulationInstructions"),),
        list_path=(actual_key(case, "toolsToSimulate"),),
    )


def _v1_tool_simulation(case: JsonObject) -> ToolSimulation:
    key = actual_key(case, "mockingStrategy")
    strategy = case.get(key)
    settings = strategy if isinstance(strategy, dict) else {}
    mode: Mode = "off" if strategy is None else "unknown"
    if settings.get("type") == "mockito":
        list_key = "config" if "config" in settings else "behaviors"  # The SDK prefers "config".
        if _is_list_of(settings.get(list_key), _is_behavior):
            mode = "mockito"
    else:
        list_key = actual_key(settings, "toolsToSimulate")
        has_prompt = isinstance(settings.get("prompt"), str)
        if settings.get("type") == "llm" and has_prompt and are_tools(settings.get(list_key)):
            mode = "llm"
    return ToolSimulation(
        mode, mode_path=(key,), instructions_path=(key, "prompt"), list_path=(key, list_key)
    )


class _ToolSetup(NamedTuple):
    """How one case simulates its tools."""

    settings: JsonObject  # the case's keys that are about simulated tools
    instructions_path: JsonPath
    list_fingerprint: str  # the fingerprint of the tools or behaviours alone
    whole_fingerprint: str

    @property
    def instructions(self) -> Json:
        return get_at(self.settings, self.instructions_path)


def usual_simulation(cases: Sequence[Json], format: Format) -> JsonObject:
    """Return the keys that simulate tools as these cases do, if at least half of them do.

    Without these keys a new case would call the real tools. The latest of the most common setups
    wins. If only one of several cases has its instructions, they are left out, because they are
    probably about that case.
    """
    simulating = []
    for case in reversed(cases):
        if isinstance(case, dict) and Simulation(case, format).tools.mode in ("llm", "mockito"):
            simulating.append(case)
    if not simulating or 2 * len(simulating) < len(cases):
        return {}

    setups = [_tool_setup(case, format) for case in simulating]
    list_counts = Counter(setup.list_fingerprint for setup in setups)
    whole_counts = Counter(setup.whole_fingerprint for setup in setups)

    def popularity(setup: _ToolSetup) -> tuple[int, int]:
        return list_counts[setup.list_fingerprint], whole_counts[setup.whole_fingerprint]

    best = max(setups, key=popularity)
    instructions = best.instructions
    cases_sharing = sum(setup.instructions == instructions for setup in setups)
    if instructions and cases_sharing == 1 and len(setups) > 1:
        blanked: JsonObject = set_at(best.settings, best.instructions_path, "")
        return blanked
    return best.settings


def _tool_setup(case: JsonObject, format: Format) -> _ToolSetup:
    tools = Simulation(case, format).tools
    settings = {key: value for key, value in case.items() if key in _TOOL_KEYS}
    listed = get_at(case, tools.list_path)
    return _ToolSetup(settings, tools.instructions_path, fingerprint(listed), fingerprint(settings))


def with_model(case: JsonObject, strategy_path: JsonPath, name: str) -> Json:
    """Set a v1 strategy's model. An empty name removes the model, unless it has other settings."""

    def change(strategy: JsonObject) -> JsonObject:
        old = strategy["model"] if isinstance(strategy.get("model"), dict) else {}
        other_settings = without(old, "model")
        if name or other_settings:
            return {**strategy, "model": {**old, "model": name}}
        return without(strategy, "model")

    return update_at(case, strategy_path, change)


def are_tools(value: Json) -> bool:
    """Whether the value is a valid `toolsToSimulate`."""
    return _is_list_of(value, lambda tool: isinstance(tool.get("name"), str))


def _is_list_of(value: Json, is_valid: Callable[[JsonObject], bool]) -> bool:
    if not isinstance(value, list):
        return False
    return all(isinstance(item, dict) and is_valid(item) for item in value)


def _is_behavior(behavior: JsonObject) -> bool:
    """Whether the object is a valid mockito behaviour: a function, its arguments and answers."""
    arguments = behavior.get("arguments")
    if arguments is None:
        arguments = {}
    return (
        isinstance(behavior.get("function"), str)
        and isinstance(arguments, dict)
        and isinstance(arguments.get("args", []), list)
        and isinstance(arguments.get("kwargs", {}), dict)
        and _is_list_of(behavior.get("then"), _is_mock_answer)
    )


def _is_mock_answer(answer: JsonObject) -> bool:
    return answer.get("type") in ("return", "raise") and "value" in answer
