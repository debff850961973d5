"""Simulation settings that have no effect."""

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Problem, Problems, declare_rules, put, quoted
from evalset._features.check.rules.schema_errors import type_fix
from evalset._features.check.unknown_keys import unknown_keys
from evalset._formats.validation import validate
from evalset._json.values import is_blank
from evalset._model.equivalence import equal
from evalset._model.keys import actual_key, as_bool, get_field

# Each row has a legacy switch, its v1 counterpart, and the keys that work only while it is on.
_SWITCHES = (
    ("simulateTools", "mockingStrategy", ("simulationInstructions", "toolsToSimulate")),
    ("simulateInput", "inputMockingStrategy", ("inputGenerationInstructions",)),
)
_MOCK_TYPES = ("llm", "mockito")


def simulation(checked: CheckedCase) -> Problems:
    case = checked.case
    reads_switches = not checked.traits.has_strategies
    for switch, strategy, dependent_keys in _SWITCHES:
        is_on = as_bool(get_field(case, switch))
        has_strategy = not is_blank(get_field(case, strategy))
        filled_keys = [actual_key(case, key) for key in dependent_keys if get_field(case, key)]
        path = (actual_key(case, switch),)
        if reads_switches and has_strategy:
            message = f'"{strategy}" is v1: a legacy set ignores it, and reads "{switch}" instead'
            yield Problem("wrong-format", (actual_key(case, strategy),), message)
        elif has_strategy:
            continue
        elif is_on and not reads_switches and (filled_keys or switch == "simulateTools"):
            message = f'"{switch}" is legacy: a v1 set ignores it, and reads "{strategy}" instead'
            yield Problem("wrong-format", path, message)
        elif filled_keys and not is_on:
            if reads_switches:
                cause = f'"{switch}" is off'
                fix = put(path, True, "switch it on", is_certain=False)
            else:
                cause = f'the case has no "{strategy}"'
                fix = None
            message = f'"{filled_keys[0]}" has no effect while {cause}'
            yield Problem("simulation-off", (filled_keys[0],), message, fix)
        elif is_on and not filled_keys and switch == "simulateInput":
            message = f'"{switch}" has no effect without "{dependent_keys[0]}"'
            yield Problem("simulation-off", path, message)


def mocks(checked: CheckedCase) -> Problems:
    key = actual_key(checked.case, "mockingStrategy")
    strategy = checked.case.get(key)
    if not checked.traits.has_strategies or not isinstance(strategy, dict):
        return
    kind = strategy.get("type")
    if kind not in _MOCK_TYPES:
        if isinstance(kind, str):
            message = f'the type must be "llm" or "mockito"; with {quoted(kind)} nothing is mocked'
            fix = put((key, "type"), kind.lower()) if kind.lower() in _MOCK_TYPES else None
            yield Problem("bad-mock", (key, "type"), message, fix)
        return
    if kind == "llm":
        shape = "LlmMocks"
    elif "config" in strategy:
        shape = "DumpedMockitoMocks"
    else:
        shape = "MockitoMocks"
    yield from unknown_keys(shape, strategy, (key,))
    behaviors = strategy.get("behaviors")
    if shape == "DumpedMockitoMocks" and behaviors and not equal(behaviors, strategy["config"]):
        message = '"behaviors" is ignored, because "config" is there as well; keep one'
        yield Problem("ignored-key", (key, "behaviors"), message)
    for error in validate(shape, strategy):
        message = f"{error.message}, so nothing is mocked"
        yield Problem("bad-mock", (key, *error.path), message, type_fix(error, strategy, (key,)))


declare_rules(errors="bad-mock", warnings="simulation-off")
CHECKS = (simulation, mocks)
