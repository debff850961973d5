import json

import pytest

from support.files import (
    SAMPLE,
    agent,
    legacy_case,
    legacy_set,
    v1_case,
    v1_set,
    write_json,
)
from support.sdk import assert_agent_can_read, sdk_load, transcript

RETURN = "Start_Return({'orderId': 7, 'reason': 'damaged'})"


async def test_a_completed_name_leads_to_its_form(editor, format):
    async with editor(SAMPLE[format], case="Greeting") as ui:
        await ui.press("ctrl+t", *"sta")
        assert "start_Return" in await ui.screen()
        await ui.press("enter")
        shown = await ui.screen()
        assert "orderId*" in shown and "damaged | wrong item | unwanted" in shown
        assert "The number on the order confirmation" in shown
        await ui.type("7\nd\n")
        await ui.press("ctrl+s")
        assert transcript(ui.path, 1)[-1].endswith(RETURN)
        assert_agent_can_read(ui.path)
        await ui.press(*["ctrl+z"] * 2, "ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def test_a_new_history_call_goes_on_to_its_result(editor, format):
    async with editor(SAMPLE[format], case="Late order") as ui:
        await ui.select("Order 1042, the")
        await ui.press("ctrl+t", *"ret", "up", "enter")
        await ui.type("7\nd\ntrue")
        await ui.press("ctrl+s")
    assert transcript(ui.path)[2].endswith(RETURN + " =True")


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        ([*"Find", "escape"], "Find"),
        ([*"tr", "right"], "Track_Parcel"),
        ([*"fi", "enter"], "Find_Order"),
    ],
)
async def test_a_name_that_is_edited_is_completed_unless_escape_keeps_it(editor, keys, name):
    async with editor(SAMPLE["legacy"], case="Late order") as ui:
        await ui.select("Find_Order")
        await ui.press("enter", "ctrl+a", *keys, "ctrl+s")
    assert f" {name}({{" in transcript(ui.path)[1]


async def test_names_and_fields_come_from_earlier_calls_without_a_project(editor):
    call = {"name": "Web Search", "arguments": {"q": "x", "top": 3, "tags": ["a"]}}
    earlier = legacy_case(response=[agent("", toolCalls=[call])], id="0", name="Earlier")
    async with editor(legacy_set(earlier, legacy_case()), case="One") as ui:
        await ui.press("ctrl+t", "w", "enter")
        await ui.type('12\n5\nb, "c, d"\n')
        await ui.press("ctrl+s")
    made = "Web Search({'q': '12', 'top': 5, 'tags': ['b', 'c, d']})"
    assert transcript(ui.path, 1)[-1].endswith(made)


async def test_untouched_and_unknown_keys_keep_their_spelling(editor):
    arguments = '{"z": 1.10,  "text": "a\\u2028b\\r\\n", "odd": [{"k": null}]}'
    call = {"name": "t", "arguments": "HERE"}
    text = json.dumps(legacy_set(legacy_case(response=[agent("", toolCalls=[call])])))
    async with editor(text.replace('"HERE"', arguments), case="One") as ui:
        await ui.select("1.10")
        await ui.press("f9", "tab", "!", "f9", "f9", "escape", "ctrl+s")
    assert arguments.replace("\\n", "\\n!").encode() in ui.saved_bytes


@pytest.mark.parametrize("leave", ["escape", "ctrl+q"])
async def test_text_that_is_no_value_is_not_dropped_unasked(editor, leave):
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await ui.press("ctrl+t", *"sta", "enter", *"7x", "enter", "u", "enter")
        assert "it must be a whole number" in await ui.screen()
        await ui.press(leave)
        assert "Press esc again to discard this text" in await ui.screen()
        await ui.press("escape", "ctrl+s")
    assert transcript(ui.path, 1)[-1].endswith("Start_Return({'reason': 'unwanted'})")


async def test_json_is_one_key_away_and_saving_works_inside(editor):
    async with editor(SAMPLE["legacy"], case="Late order") as ui:
        await ui.select("Find_Order")
        assert "f9 Form" in await ui.screen()
        await ui.press("f9", "f9")
        await ui.replace('{"orderId": 2, "rush": tru')
        await ui.press("f9")
        assert "Correct it first" in await ui.screen()
        await ui.press(*"e}", "f9", "tab", "n", "ctrl+s")
        assert "not in the schema" in await ui.screen()
        assert "Find_Order({'orderId': 2, 'rush': False})" in transcript(ui.path)[1]
        await ui.press("ctrl+z", "escape", "ctrl+s")
        assert "Find_Order({'orderId': 2, 'rush': True})" in transcript(ui.path)[1]


async def test_a_draft_is_not_overwritten_by_the_form(editor):
    async with editor(SAMPLE["legacy"], case="Late order") as ui:
        await ui.select("orderId")
        await ui.press("enter", "x", "f9")
        assert "Correct the draft first" in await ui.screen()
        assert len(ui.document.state.drafts) == 1


async def test_deleting_an_input_takes_its_draft_along(editor):
    async with editor(legacy_set(legacy_case(prompt=None, inputs={"n": 1})), case="One") as ui:
        await ui.press("enter", "x", "escape", "delete")
        assert "Its draft was removed too" in await ui.screen()
        await ui.press("ctrl+z")
        assert list(ui.document.state.drafts.values()) == ["1x"]


async def test_inputs_and_output_follow_the_agents_schemas(editor, format, tmp_path):
    address = {"type": "object", "properties": {"city": {"type": "string"}}}
    inputs = {
        "properties": {
            "count": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
            "to": {"$ref": "#/$defs/Address"},
        },
        "$defs": {"Address": address},
    }
    entry = {"filePath": "main", "input": inputs}
    entry["output"] = {"properties": {"sent": {"type": "boolean"}}}
    write_json(tmp_path / "project/entry-points.json", {"entryPoints": [entry]})
    blank = {
        "legacy": legacy_set(legacy_case(prompt=None)),
        "v1": v1_set(v1_case(inputs={}, evaluationCriterias={"a": {"expectedOutput": {}}})),
    }
    async with editor(blank[format], case="One") as ui:
        await ui.press("f9")
        await ui.type("3\n東京\n")
        await ui.select("Add an expected value")
        await ui.press("enter", "s", "tab", "enter", "y", "enter", "ctrl+s")
    case = sdk_load(ui.path).evaluations[0]
    assert case.inputs == {"count": 3, "to": {"city": "東京"}}
    assert case.evaluation_criterias["a"]["expectedOutput"] == {"sent": True}
