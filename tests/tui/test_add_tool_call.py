"""Adding a tool call: choosing its name, and where it goes."""

import pytest

from support.files import SAMPLE, legacy_set
from support.sdk import transcript


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        (["ctrl+t", *"fi", "enter"], "Arguments of Find_Order"),
        (["escape", "ctrl+t", *"fi", "enter"], "Arguments of Find_Order"),
        (["ctrl+t", "down", "enter"], "Arguments of Find_Order"),
        (["ctrl+t", *"Find", "down", "enter"], 'no tool called "Find"'),
        (["ctrl+t", *"Order", "enter"], 'no tool called "Order"'),
        (["escape", "ctrl+t", *"Log", "enter"], "✓ valid JSON"),
    ],
)
async def test_enter_takes_the_name_shown_and_goes_on_to_the_arguments(editor, keys, shown):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("ctrl+n", "a", *keys)
        assert shown in await ui.screen()


async def test_a_tool_can_be_clicked_and_escape_adds_no_call(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("ctrl+n", "a", "ctrl+t", *"Log", "enter", "escape", "ctrl+t")
        await ui.click("Track_Parcel")
        await ui.shows("Arguments of Track_Parcel")
        await ui.press("escape", "escape", "escape", "ctrl+s")
    assert transcript(ui.path, 1) == ["user: a", "=>", "assistant: Track_Parcel({})"]


@pytest.mark.parametrize("row", ["Add an expected message", "enter describes it"])
async def test_below_the_chat_a_tool_call_joins_the_response(editor, row):
    async with editor(legacy_set()) as ui:
        await ui.press("ctrl+n", "a", "escape")
        await ui.select(row)
        await ui.press("ctrl+t", "T", "ctrl+s")
    assert transcript(ui.path) == ["user: a", "=>", "assistant: T({})"]
