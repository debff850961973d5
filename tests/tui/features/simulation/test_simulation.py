import pytest

from support.files import SAMPLE, legacy_case, legacy_set, v1_case, v1_set
from support.sdk import sdk_load

BLANK = {"legacy": legacy_set(legacy_case()), "v1": v1_set(v1_case())}


def case(ui, number=0):
    return sdk_load(ui.path).evaluations[number]


async def mocked(strategy, name, **arguments):
    """What the SDK's own mocker answers."""
    from uipath.eval.mocks._mockito_mocker import MockitoMocker
    from uipath.eval.mocks._types import MockingContext

    mocker = MockitoMocker(MockingContext(strategy=strategy))
    return await mocker.response(lambda **_: "real", {"name": name}, ((), arguments))


async def test_tools_are_simulated_under_their_display_names(editor, format):
    async with editor(SAMPLE[format], case="Greeting") as ui:
        await ui.press("right")
        await ui.select("Add a tool")
        await ui.press("enter", *"find_", "tab", "enter", "ctrl+l", *"tr", "tab", "enter", "alt+up")
        await ui.select("what should the tools")
        await ui.press("enter", *"Late", "escape", "ctrl+s")
        strategy = case(ui, 1).mocking_strategy
        assert [tool.name for tool in strategy.tools_to_simulate] == ["Track Parcel", "Find Order"]
        assert strategy.prompt == "Late"
        await ui.press("home", "enter", "o", "ctrl+s")
        assert case(ui, 1).mocking_strategy is None
        assert (b'"Late"' in ui.saved_bytes) == (format == "legacy")
        await ui.press(*["ctrl+z"] * 5, "ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def test_input_generation(editor, format):
    async with editor(BLANK[format], case="One") as ui:
        await ui.press("right")
        await ui.select("Generate")
        await ui.press("enter", *"Rude", "escape", "ctrl+s")
        assert case(ui).input_mocking_strategy.prompt == "Rude"
        await ui.press("up", "enter", "ctrl+s")
        assert case(ui).input_mocking_strategy is None


async def test_v1_takes_up_settings_that_conversion_carried_and_a_model(editor):
    carried = v1_case(simulateTools=False, simulationInstructions="Be slow")
    async with editor(v1_set(carried), case="One") as ui:
        await ui.press("right", "enter", "l", "down", "down", "enter", *"m1", "enter", "ctrl+s")
        strategy = case(ui).mocking_strategy
        assert (strategy.prompt, strategy.model.model) == ("Be slow", "m1")
        assert "simulationInstructions" not in ui.saved["evaluations"][0]
        await ui.press("enter", "backspace", "backspace", "enter", "ctrl+s")
        assert case(ui).mocking_strategy.model is None


async def test_a_legacy_set_is_not_offered_mockito(editor):
    async with editor(BLANK["legacy"], case="One") as ui:
        await ui.press("right", "enter", "m")
        shown = await ui.screen()
        assert "need a v1 set" in shown and "(mockito)" not in shown


async def test_mockito_behaviours_work_in_the_sdks_mocker(editor):
    async with editor(SAMPLE["v1"], case="Greeting") as ui:
        await ui.press("right", "enter", "m", "down", "enter", *"find", "tab", "enter", "r")
        await ui.type("[1]")
        await ui.press("escape", "ctrl+l", "x")
        await ui.type("builtins.TimeoutError\n")
        await ui.select("any arguments")
        await ui.press("enter", "7", "escape", "ctrl+s")
    strategy = case(ui, 1).mocking_strategy
    assert await mocked(strategy, "Find Order", orderId=7) == [1]
    assert await mocked(strategy, "Other") == "real"
    del strategy.behaviors[0].then[0]
    with pytest.raises(Exception, match=r"^$") as raised:
        await mocked(strategy, "Find Order", orderId=7)
    assert isinstance(raised.value.__cause__, TimeoutError)


async def test_behaviours_under_the_key_config_stay_there(editor):
    behavior = {"function": "f", "then": [{"type": "return", "value": None}]}
    strategy = {"type": "mockito", "config": [behavior, behavior | {"function": "g"}]}
    async with editor(v1_set(v1_case(mockingStrategy=strategy)), case="One") as ui:
        await ui.press("right", "down", "delete", "ctrl+s")
    assert [each.function for each in case(ui).mocking_strategy.behaviors] == ["g"]
    assert list(ui.saved["evaluations"][0]["mockingStrategy"]) == ["type", "config"]
