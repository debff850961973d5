"""Tool-call criteria that repeat the expected calls follow an edit of those calls."""

from support.files import SAMPLE
from support.sdk import sdk_load

TOOL_CALLS = SAMPLE["v1"].with_name("tool-calls.json")


async def saved_criteria(ui):
    await ui.press("ctrl+s")
    criteria = sdk_load(ui.path).evaluations[0].evaluation_criterias
    return (
        criteria["tool-call-order"]["toolCallsOrder"],
        criteria["tool-call-args"]["toolCalls"],
        criteria["tool-call-count"]["toolCallsCount"],
    )


async def test_they_follow_a_name_an_argument_and_a_deletion(editor):
    async with editor(TOOL_CALLS) as ui:
        await ui.select("Find_Order")
        await ui.press("enter")
        await ui.replace("Track_Parcel")
        await ui.press("escape", "down", "enter")
        await ui.replace('{"tracking": "PX-1"}')
        await ui.press("escape")
        assert await saved_criteria(ui) == (
            ["Track_Parcel"],
            [{"name": "Track_Parcel", "args": {"tracking": "PX-1"}}],
            {"Track_Parcel": ["=", 1]},
        )
        assert "warning" not in await ui.screen()
        await ui.press("up", "delete")
        assert await saved_criteria(ui) == ([], [], {})
        await ui.press(*["ctrl+z"] * 3, "ctrl+s")
        assert ui.saved_bytes == ui.original_bytes


async def test_criteria_written_on_purpose_stay(editor):
    async with editor(TOOL_CALLS) as ui:
        await ui.select("= 1")
        await ui.press("enter")
        await ui.replace(">= 1")
        await ui.press("escape")
        await ui.select("Find_Order")
        await ui.press("delete")
        assert await saved_criteria(ui) == ([], [], {"Find_Order": [">=", 1]})
        await ui.shows("1 warning")


async def test_they_outlive_the_response(editor):
    async with editor(TOOL_CALLS) as ui:
        before = await saved_criteria(ui)
        for text in ("still being packed", "Let me look"):
            await ui.select(text)
            await ui.press("delete")
        assert ui.session.view.expected == []
        assert await saved_criteria(ui) == before


async def test_a_call_that_becomes_history_is_no_longer_expected(editor):
    async with editor(TOOL_CALLS) as ui:
        await ui.run("compose_on")
        await ui.press(*"packed", "enter", "enter", *"Thanks", "escape")
        assert ui.session.view.prompt.message.text == "Thanks"
        assert await saved_criteria(ui) == ([], [], {})
