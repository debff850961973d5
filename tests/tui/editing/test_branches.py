import pytest

from evalset import loads
from evalset._json.write import write
from support.driver import Do, via_palette
from support.files import agent, legacy_case, legacy_set, user, v1_case, v1_message, v1_set
from support.sdk import assert_agent_can_read, sdk_load, transcript

FIND = {"name": "Find Order", "arguments": {"id": 1}, "result": {"value": "late"}}
CHAT = legacy_case(
    [[agent("Welcome")], [user("Where?"), agent("", toolCalls=[FIND]), agent("Late")]],
    "Cancel it",
    [agent("", toolCalls=[{"name": "Cancel", "arguments": {}}] * 2), agent("Done")],
    inputs={"locale": "en"},
    expectedAgentBehavior="Cancels",
    simulateTools=True,
    simulationInstructions="Be slow",
)
HISTORY = ["assistant: Welcome", "user: Where?", "assistant: Find Order({'id': 1}) =late"]


@pytest.fixture
def chat(format):
    return loads(write(legacy_set(CHAT))).convert(format).dumps()


async def test_continue_asks_for_each_result(editor, chat):
    async with editor(chat) as ui:
        await ui.press(Do("continue_case"), "tab", "space", "shift+tab")
        await ui.type('timed out\n{"ok": tru\n')
        assert "(2 of 2)" in (shown := await ui.screen()) and "✗ line 1, column" in shown
        await ui.type("e}\nThanks")
        await ui.press("ctrl+s")
    assert transcript(ui.path, 1) == [
        *HISTORY,
        "assistant: Late",
        "user: Cancel it",
        "assistant: Cancel({}) !timed out Cancel({}) ={'ok': True}",
        "assistant: Done",
        "user: Thanks",
        "=>",
    ]
    old, new = sdk_load(ui.path).evaluations
    assert (new.name, new.inputs["locale"]) == ("One (continued)", "en")
    assert new.id != old.id and new.mocking_strategy == old.mocking_strategy
    assert (old.expected_agent_behavior, new.expected_agent_behavior) == ("Cancels", "")
    assert_agent_can_read(ui.path)


async def test_a_pasted_result_keeps_all_its_lines(editor, chat):
    async with editor(chat) as ui:
        await ui.press(Do("continue_case"))
        await ui.paste("one\r\ntwo")
        await ui.press("enter")
        await ui.paste('{\n  "a": 1\n}\n')
        await ui.press("enter", "ctrl+s")
    assert "assistant: Cancel({}) =one\ntwo Cancel({}) ={'a': 1}" in transcript(ui.path, 1)


async def test_giving_up_on_a_result_adds_nothing(editor, chat):
    async with editor(chat) as ui:
        await ui.press(Do("continue_case"), "enter", "escape")
        assert not ui.document.dirty


@pytest.mark.parametrize("row", ["Where?", "Late"])
async def test_fork_expects_what_followed(editor, chat, row):
    async with editor(chat) as ui:
        await ui.select(row)
        await ui.press(*via_palette("fork_case"), "ctrl+s")
        assert transcript(ui.path, 1) == [
            *HISTORY[:2],
            "=>",
            "assistant: Find_Order({'id': 1})",
            "assistant: Late",
        ]
        assert_agent_can_read(ui.path)
        await ui.press("ctrl+z", "ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


@pytest.mark.parametrize(("row", "why"), [("Welcome", "no prompt"), ("Done", "duplicate")])
async def test_where_a_fork_makes_no_case(editor, chat, row, why):
    async with editor(chat) as ui:
        await ui.select(row)
        await ui.run("fork_case")
        assert why in await ui.screen() and not ui.document.dirty


async def test_continue_keeps_the_prompt_whole_and_drops_stale_criteria(editor):
    case = v1_case([v1_message("user", "Hi", spanId="7")])
    case["evaluationCriterias"]["b"] = {"searchText": "Hello"}
    async with editor(v1_set(case)) as ui:
        await ui.press(Do("continue_case"), "x", "ctrl+s")
    new = ui.saved["evaluations"][1]
    assert new["inputs"]["messages"][0] == case["inputs"]["messages"][0]
    assert "Hello" not in write(new["evaluationCriterias"])
