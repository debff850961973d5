"""The field that lies over its row: its height, the mouse, and the rows around it."""

import pytest
from textual import events

from support.files import SAMPLE, v1_set


@pytest.mark.parametrize("size", [(120, 30), (80, 24)])
async def test_a_tall_field_hides_no_rows_and_shows_its_cursor(editor, size):
    async with editor(SAMPLE["legacy"], case="Late order", size=size) as ui:
        await ui.screen()
        whole = ui.editor.outline.region
        await ui.press("enter")
        for count in (5, 40):
            await ui.paste("".join(f"\nline {number}." for number in range(count)))
            assert f"line {count - 1}." in await ui.pane("outline")
            assert ui.editor.outline.region == whole
            assert whole.contains_region(ui.editor.field.region)


async def test_the_wheel_scrolls_the_rows_also_over_the_field(editor):
    async with editor(SAMPLE["legacy"], case="Late order", size=(100, 16)) as ui:
        await ui.press("enter")
        await ui.screen()
        field, top = ui.editor.field, ui.editor.outline.top
        x, y = field.region.offset
        await ui.send(events.MouseScrollDown(None, x, y, 0, 0, 0, False, False, False))
        await ui.screen()
        assert ui.editor.outline.top == top + 2
        assert field.region.y == y - 2


async def test_a_click_takes_a_listed_tool_name(editor):
    async with editor(SAMPLE["legacy"], case="Late order", size=(120, 30)) as ui:
        await ui.click("Find_Order", times=2)
        await ui.click("Start_Return")
        assert ui.session.field.text == "Start_Return"
        await ui.click("_Parcel")
        await ui.click("Done")
        assert "⚙ Track_Parcel" in await ui.pane("outline")


async def test_a_corrected_name_loses_its_warning_in_the_next_field(editor):
    async with editor(SAMPLE["legacy"], case="Late order") as ui:
        await ui.select("Find_Order")
        await ui.press("enter", "x", "escape")
        await ui.shows("[unknown-tool]")
        await ui.press("enter", "backspace", "tab")
        assert ui.session.field.is_json
        assert "[unknown-tool]" not in await ui.screen()


async def test_read_only_mode_offers_nothing_to_add(editor):
    async with editor(SAMPLE["v1"], case="Late order", read_only=True) as ui:
        for _ in range(4):
            assert "│ + " not in await ui.pane("outline")
            await ui.press("right")


async def test_an_empty_set_offers_importing(editor):
    async with editor(v1_set(), size=(120, 30)) as ui:
        ui.session.enter("outline")
        assert "Import" in await ui.footer()
