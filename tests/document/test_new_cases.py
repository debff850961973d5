"""A new case simulates tools as its siblings do, so that it does not call the real ones."""

import pytest

import evalset
from support.files import legacy_case, legacy_set, v1_case, v1_set, write_json
from support.sdk import sdk_load


def simulating(format, text, *names):
    tools = [{"name": name} for name in names]
    if format == "v1":
        return {"mockingStrategy": {"type": "llm", "prompt": text, "toolsToSimulate": tools}}
    return {"simulateTools": True, "simulationInstructions": text, "toolsToSimulate": tools}


def set_of(format, siblings):
    case, whole = (v1_case, v1_set) if format == "v1" else (legacy_case, legacy_set)
    return whole(*(case(id=str(at), name=str(at), **keys) for at, keys in enumerate(siblings)))


def added(tmp_path, format, siblings):
    path = write_json(tmp_path / "set.json", set_of(format, siblings))
    opened = evalset.load(path)
    opened.add_case("New")
    opened.save()
    return sdk_load(path).evaluations[-1]


@pytest.mark.parametrize(
    ("siblings", "expected"),
    [
        ([], None),
        ([("Be real", "A")], ("Be real", ["A"])),
        ([("Be real", "A"), None], ("Be real", ["A"])),
        ([("Be real", "A"), None, None], None),
        ([("Be real", "A"), ("Be real", "A"), ("Fail", "A")], ("Be real", ["A"])),
        ([("Late", "A", "B"), ("Lost", "A", "B"), ("Fail", "C")], ("", ["A", "B"])),
    ],
)
def test_it_takes_what_most_siblings_share(tmp_path, format, siblings, expected):
    keys = [simulating(format, *each) if each else {} for each in siblings]
    found = added(tmp_path, format, keys).mocking_strategy
    assert (found and (found.prompt, [tool.name for tool in found.tools_to_simulate])) == expected


def test_fixed_answers_are_taken_and_generated_inputs_are_not(tmp_path):
    behavior = {"function": "find", "then": [{"type": "return", "value": 1}]}
    keys = {
        "mockingStrategy": {"type": "mockito", "behaviors": [behavior]},
        "inputMockingStrategy": {"prompt": "Ask something"},
    }
    case = added(tmp_path, "v1", [keys])
    assert case.mocking_strategy.behaviors[0].function == "find"
    assert case.input_mocking_strategy is None


async def test_a_composed_case_follows_them_too(editor, format):
    async with editor(set_of(format, [simulating(format, "Be real", "A")])) as ui:
        await ui.press("ctrl+n", *"Hi", "ctrl+s")
    first, second = sdk_load(ui.path).evaluations
    assert second.mocking_strategy == first.mocking_strategy is not None
