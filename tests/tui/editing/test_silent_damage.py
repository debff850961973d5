"""No edit damages a case without a word."""

import json

import pytest

from evalset import loads
from evalset._json.held import held_json, with_held_json
from support.files import SAMPLE, agent, legacy_case, legacy_set, user
from support.sdk import transcript

HELD = '{"rows":[{"id":1.50,"name":"caf\\u00e9"}],"ok":true}'


def holding(value):
    return legacy_set(legacy_case(prompt=None, inputs={"data": value}))


def saved_input(ui):
    return ui.saved["evaluations"][0]["inputs"]["data"]


@pytest.mark.parametrize(
    ("holder", "edited"),
    [
        ('{"a":1.50,"b":[]}', '{"a":1.50,"b":["é"]}'),
        (' {"a": 1.50, "b": ["\\u00e8"]}\n', ' {"a": 1.50, "b": ["\\u00e9"]}\n'),
        (
            '{\r\n\t"a": 1.50,\r\n\t"b": []\r\n}',
            '{\r\n\t"a": 1.50,\r\n\t"b": [\r\n\t\t"é"\r\n\t]\r\n}',
        ),
    ],
)
def test_edited_json_keeps_the_style_of_its_string(holder, edited):
    assert with_held_json(holder, held_json(holder) | {"b": ["é"]}) == edited


async def test_json_in_a_string_is_edited_formatted_and_keeps_the_rest(editor):
    async with editor(holding(HELD), case="One") as ui:
        await ui.press("enter")
        assert ui.editor.field.text.startswith('{\n  "rows": [')
        await ui.press("space", "ctrl+s")
        assert ui.saved_bytes == ui.original_bytes
        await ui.press("up", "end", "ctrl+backspace", *"false", "ctrl+s")
    assert saved_input(ui) == HELD.replace("true", "false")


@pytest.mark.parametrize("leave", [[], ["escape"]])
async def test_broken_json_is_a_draft_until_it_is_stored_as_plain_text(editor, leave):
    async with editor(holding('{"a":1}'), case="One") as ui:
        await ui.press("enter", "backspace", "backspace", "enter", *leave, "ctrl+s")
        assert "draft" in await ui.screen() and ui.saved_bytes == ui.original_bytes
        assert "Store as plain text" in await ui.footer()
        await ui.run("store_as_text")
        await ui.press("ctrl+s")
        assert not ui.document.state.drafts
    assert saved_input(ui).split() == ["{", '"a":', "1"]


@pytest.mark.parametrize("row", ['"result"', '"said"'])
async def test_json_in_a_result_or_a_message_is_checked_too(editor, row):
    call = {"name": "T", "arguments": {}, "result": {"value": '{"result":1}'}}
    history = [[user("a"), agent('{"said":1}', toolCalls=[call])]]
    async with editor(legacy_set(legacy_case(history)), case="One") as ui:
        await ui.select(row)
        await ui.press("enter", "backspace", "ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


@pytest.mark.parametrize("opening", [["enter"], ["f9", "f9"]], ids=["field", "form"])
async def test_a_string_inside_a_value_must_stay_valid_json(editor, opening):
    async with editor(holding({"body": '{"a":1}'}), case="One") as ui:
        await ui.press(*opening)
        text = ui.app.focused.exact_text
        await ui.replace(text.replace(":1}", ":1"))
        await ui.shows("now holds invalid JSON")
        await ui.press("ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def test_a_form_checks_json_in_a_string(editor):
    async with editor(holding('{"a":1}'), case="One") as ui:
        await ui.press("f9", "backspace", "ctrl+s")
        assert ui.saved_bytes == ui.original_bytes
        await ui.press(*',"b": 2}', "ctrl+s")
    assert saved_input(ui) == '{"a":1,"b":2}'


@pytest.mark.parametrize(
    ("row", "key", "said"),
    [
        ("Let me", "delete", 'delete the message "Let me look." with 1 tool call.'),
        ("Find_Order", "delete", "delete the tool call Find_Order."),
        ("Exchange 1", "delete", "delete the exchange of 3 messages."),
        ("Order 1042, the", "alt+up", "up."),
    ],
)
async def test_a_delete_or_a_move_says_what_it_did(editor, row, key, said):
    async with editor(SAMPLE["legacy"], case="Late order") as ui:
        await ui.select(row)
        await ui.press(key)
        await ui.shows(f"{said} ctrl+z undoes it.")


async def test_moving_a_case_says_so(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("alt+down")
        await ui.shows("move the case to position 2. ctrl+z undoes it.")


async def test_a_question_and_its_answer_stay_together(editor, format):
    history = [[user("q1"), agent("a1")], [user("q2"), agent("a2")]]
    source = loads(json.dumps(legacy_set(legacy_case(history)))).convert(format).dumps()
    async with editor(source, case="One") as ui:
        await ui.select("q1")
        await ui.press("alt+down")
        assert ui.session.row.text == "q1"
        await ui.press("down", "alt+up")
        await ui.shows("An answer stays with its user message")
        await ui.press("ctrl+s")
    assert transcript(ui.path)[:4] == ["user: q2", "assistant: a2", "user: q1", "assistant: a1"]


@pytest.mark.parametrize("typed", ['"C:\\Users\\me\\my bill.pdf"', "/home/me/my bill.pdf"])
async def test_an_attachment_is_named_without_its_folder(editor, typed):
    async with editor(legacy_set(legacy_case()), case="One") as ui:
        await ui.press("ctrl+l", "f")
        assert "Orchestrator id" in await ui.words("dialog")
        await ui.paste(typed)
        await ui.press("enter", "ctrl+s")
    assert transcript(ui.path)[0] == "user: Hi <my bill.pdf application/pdf>"
