"""The panes at each size, and the field in its row."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from evalset._json.values import get_at, walk
from evalset_tui.ui.json_layout import CompactJson
from support.files import SAMPLE, legacy_case, legacy_set, read_json, v1_case, v1_set

TABS = ("Conversation", "Simulation", "Evaluators", "Details")


@pytest.mark.parametrize("width", [80, 90, 100, 120, 140, 160])
async def test_no_title_or_name_is_cut(editor, width):
    names = [case["name"] for case in read_json(SAMPLE["legacy"])["evaluations"]]
    async with editor(SAMPLE["legacy"], size=(width, 30)) as ui:
        header, titles, *_ = (await ui.screen()).split("\n")
        assert "Camping shop support › support-chat.json · legacy · 1/12 Late order" in header
        assert all(tab in titles for tab in TABS) and "…" not in titles
        assert ("v1: inputs › messages[3]" in titles) == (width >= 90)
        await ui.press("escape")
        listed = await ui.pane("cases")
        assert all(f"{number} {name} " in listed for number, name in enumerate(names, 1))


async def test_the_drawer_works_by_mouse(editor):
    async with editor(SAMPLE["legacy"], size=(100, 30)) as ui:
        assert "Off topic" not in await ui.screen()
        await ui.click("1/12")
        await ui.click("Order status")
        await ui.click("Agent  Let me look.")
        assert "Off topic" in await ui.screen()  # it is ready for the next click
        await ui.click("Let me look.", times=2)
        await ui.type("!")  # in place of the word, which the double click selected
        assert "Off topic" not in await ui.screen()
        assert "! me look." in await ui.pane("preview")


@pytest.mark.parametrize("size", [(80, 24), (120, 30)])
async def test_a_field_opens_at_its_row_and_grows_there(editor, size):
    async with editor(SAMPLE["legacy"], case="Order status", size=size) as ui:
        before = (await ui.pane("outline")).split("\n")
        await ui.press("enter")
        assert (await ui.pane("outline")).split("\n") == before
        await ui.press("ctrl+j", *"Thanks")
        at = next(y for y, line in enumerate(before) if "Has order 1103" in line)
        after = (await ui.pane("outline")).split("\n")
        assert after[: at + 1] == before[: at + 1] and after[at + 1].strip("│▌ ") == "Thanks"
        assert after[at + 2 : at + 6] == before[at + 1 : at + 5]


async def test_a_click_from_a_field_opens_the_row_that_was_under_the_mouse(editor):
    async with editor(SAMPLE["legacy"], case="Order status", size=(120, 30)) as ui:
        await ui.select("orderId")
        await ui.press("enter")
        await ui.click("Looks the order up")
        assert ui.session.field.text.startswith("Looks the order")


async def test_json_in_a_string_is_formatted_and_stays_a_string(editor):
    held = json.dumps({"records": [{"id": number, "note": "x" * 30} for number in range(3)]})
    inputs = {"data": held, "nested": {"body": '{"a": [1]}'}}
    async with editor(legacy_set(legacy_case(prompt=None, inputs=inputs)), case="One") as ui:
        shown = await ui.pane("outline")
        assert shown.count("(JSON in a string)") == 2 and "\\" not in shown
        assert [line.count('"id"') for line in shown.split("\n") if '"id"' in line] == [1, 1, 1]
        await ui.press("enter", "space", "ctrl+s")
    assert ui.saved["evaluations"][0]["inputs"] == inputs


async def test_tool_call_criteria_take_a_line_each(editor):
    calls = [{"name": name, "args": {"city": "Oslo"}} for name in ("get_temperature", "get_wind")]
    case = v1_case(evaluationCriterias={"args": {"toolCalls": calls}})
    async with editor(v1_set(case), case="One", size=(120, 30)) as ui:
        for call in calls:
            assert f'⚙ {call["name"]} {{"city": "Oslo"}}' in await ui.pane("outline")
        await ui.select("get_wind")
        await ui.press("f2", *"rain", "enter", "ctrl+s")
    saved = ui.saved["evaluations"][0]["evaluationCriterias"]["args"]["toolCalls"]
    assert saved == [calls[0], {**calls[1], "name": "rain"}]


SHORT = st.text('ab 漢"', max_size=3)
VALUES = st.recursive(
    SHORT | st.integers(0, 999) | st.none(),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(SHORT, inner, max_size=5),
)


@given(VALUES, st.integers(50, 80), st.booleans())
def test_compact_json_is_the_same_json_and_fits(value, width, dense):
    compact = CompactJson(value, width, dense=dense)
    assert json.dumps(json.loads(compact.text)) == json.dumps(value)
    assert max(map(cell_len, compact.text.split("\n"))) <= width
    for path, _ in walk(value):
        place = compact.locate(path)
        found = json.loads(compact.text[place.start : place.stop])
        assert any(found == get_at(value, path[:depth]) for depth in range(len(path) + 1))


@pytest.mark.parametrize("width", [90, 120, 160])
async def test_the_conversation_stays_in_place_and_the_preview_in_sight(editor, width):
    async with editor(SAMPLE["legacy"], case="Order status", size=(width, 30)) as ui:
        before = (await ui.pane("outline"), ui.editor.outline.region)
        for key in ("escape", "enter", "tab", "tab"):
            await ui.press(key)
            assert (await ui.pane("outline"), ui.editor.outline.region) == before
            assert "Has order 1103" in await ui.words("preview")
        assert "Late order" in await ui.pane("cases")


async def test_the_list_can_take_the_place_of_the_preview_and_keeps_it(editor):
    async with editor(SAMPLE["legacy"], size=(120, 30)) as ui:
        await ui.press("escape")
        await ui.click("keep the list here")
    async with editor(SAMPLE["legacy"], case="Greeting", size=(120, 30)) as ui:
        shown = await ui.screen()
        assert "Off topic" in shown and "contentParts" not in shown
        await ui.press("tab")  # the preview is still within reach
        await ui.shows("contentParts")
        await ui.click("show the preview here")
    async with editor(SAMPLE["legacy"], size=(120, 30)) as ui:
        shown = await ui.screen()
        assert "Off topic" not in shown and "contentParts" in shown
