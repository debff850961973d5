"""Adding a tool call: its name, arguments and result, where it goes, and moving it."""

import json

import pytest

from evalset import loads
from support.files import SAMPLE, agent, legacy_case, legacy_set, user, v1_case, v1_set
from support.sdk import assert_agent_can_read, transcript


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        (["ctrl+t", *"fi", "enter"], "Arguments of Find_Order"),
        (["escape", "ctrl+t", *"fi", "enter"], "Arguments of Find_Order"),
        (["ctrl+t", "down", "enter"], "Arguments of Find_Order"),
        (["ctrl+t", *"Find", "down", "enter"], 'no tool called "Find"'),
        (["ctrl+t", *"Order", "enter"], 'no tool called "Order"'),
        (["escape", "ctrl+t", *"Log", "enter"], "Arguments of Log"),
    ],
)
async def test_enter_takes_the_name_shown_and_goes_on_to_the_arguments(editor, keys, shown):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("ctrl+n", "a", *keys)
        assert shown in await ui.screen()


async def test_a_tool_can_be_clicked_and_escape_adds_no_call(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("ctrl+n", "a", "ctrl+t", *"Log", "escape", "ctrl+t")
        await ui.click("Track_Parcel")
        await ui.shows("Arguments of Track_Parcel")
        await ui.press("escape", "escape", "ctrl+s")
    assert transcript(ui.path, 1) == ["user: a", "=>", "assistant: Track_Parcel({})"]


@pytest.mark.parametrize("row", ["Add an expected message", "enter describes it"])
async def test_below_the_chat_a_tool_call_joins_the_response(editor, row):
    async with editor(legacy_set()) as ui:
        await ui.press("ctrl+n", "a", "escape")
        await ui.select(row)
        await ui.press("ctrl+t", "T", "enter", "ctrl+s")
    assert transcript(ui.path) == ["user: a", "=>", "assistant: T({})"]


STARTS = {"selected": ["ctrl+t"], "typing": ["enter", "ctrl+t"], "menu": ["ctrl+l", "t"]}


def one_exchange(*answers):
    return legacy_set(legacy_case([[user("Weather?"), *answers]]))


def calling(text, *names):
    calls = [{"name": name, "arguments": {}, "result": {"value": name}} for name in names]
    return agent(text, toolCalls=calls)


@pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)
async def test_every_start_leads_through_name_arguments_and_result(editor, start):
    async with editor(one_exchange(agent("Wait")), case="One") as ui:
        await ui.select("Wait")
        await ui.press(*start)
        await ui.type('Sky\n{"city": "Oslo"}\nrain\n')
        await ui.press("ctrl+s")
    assert transcript(ui.path)[1] == "assistant: Wait Sky({'city': 'Oslo'}) =rain"


async def test_each_added_call_is_one_undo_step(editor):
    async with editor(one_exchange(agent("Wait")), case="One") as ui:
        await ui.select("Wait")
        await ui.press("ctrl+t")
        await ui.type("Sky\ncity=Oslo\nrain")
        await ui.press("ctrl+t")
        await ui.type("Sea\ncity=Rome\ncalm\n")
        await ui.press("ctrl+s")
        both = transcript(ui.path)
        await ui.press("ctrl+z")
        await ui.shows("Undid: Add tool call")
        await ui.press("ctrl+s")
        assert transcript(ui.path)[1] == "assistant: Wait Sky({'city': 'Oslo'}) =rain"
        await ui.press("ctrl+z", "ctrl+s")
        assert ui.saved_bytes == ui.original_bytes
        await ui.press("ctrl+y", "ctrl+y", "ctrl+s")
        assert transcript(ui.path) == both


async def test_a_chat_with_two_parallel_calls_and_an_error(editor, format):
    async with editor(SAMPLE[format]) as ui:
        await ui.press("ctrl+n", "a", "enter", "ctrl+t")
        await ui.type("find\n1\nshipped")
        await ui.click("Add another call to this message")
        await ui.type("find\n2\ntimeout")
        await ui.click("[ ] The tool failed")
        await ui.type("\nb\nc\nd")
        await ui.press("ctrl+s")
    calls = "Find_Order({'orderId': 1}) =shipped Find_Order({'orderId': 2}) !timeout"
    assert transcript(ui.path, 1)[:3] == ["user: a", f"assistant: {calls}", "assistant: b"]
    assert_agent_can_read(ui.path)


@pytest.mark.parametrize("another", [["ctrl+t"], ["tab", "enter"], ["down", "space"]])
async def test_the_keyboard_reaches_the_error_switch_and_another_call(editor, another):
    async with editor(one_exchange(agent("Wait")), case="One") as ui:
        await ui.select("Wait")
        await ui.press("ctrl+t", "A", "enter", "enter", "1", "tab", "space", *another)
        await ui.press("B", "enter", "enter", "2", "escape", "ctrl+s")
    assert transcript(ui.path)[1] == "assistant: Wait A({}) !1 B({}) =2"


async def test_typing_replaces_empty_arguments(editor):
    async with editor(one_exchange(calling("Wait", "A")), case="One") as ui:
        await ui.select("{}")
        await ui.type('\n{"city": "Oslo"}')
        await ui.press("ctrl+s")
    assert "A({'city': 'Oslo'})" in transcript(ui.path)[1]


async def test_a_call_moves_to_the_neighbouring_message(editor):
    async with editor(one_exchange(calling("x", "A"), calling("", "B"), agent("y"))) as ui:
        await ui.select("⚙ B")
        await ui.press("alt+up")
        await ui.shows("move the tool call B to the agent message above")
        await ui.press("ctrl+s")
        assert transcript(ui.path)[1:3] == ["assistant: x A({}) =A B({}) =B", "assistant: y"]
        await ui.press("alt+down", "alt+down")
        await ui.shows("no agent message below")
        await ui.press("ctrl+s")
    assert transcript(ui.path)[1:3] == ["assistant: x A({}) =A", "assistant: y B({}) =B"]


async def test_a_typed_result_follows_its_call_when_that_moves(editor):
    async with editor(legacy_set()) as ui:
        await ui.press("ctrl+n", "a", "ctrl+t", "T", "enter", *"n=1", "enter", "x", "ctrl+t")
        await ui.press("T", "enter", "2", "enter", "y", "enter", "escape")
        await ui.select("⚙ T")
        await ui.press("alt+down")
        await ui.run("compose_on")
        await ui.press("enter", "b", "ctrl+s")
    assert transcript(ui.path)[1] == "assistant: T({'n': 2}) =y T({'n': 1}) =x"


@pytest.mark.parametrize(("row", "name"), [("Wait", "Web Search"), ("Hello", "Web_Search")])
async def test_a_tool_is_offered_as_the_calls_there_spell_it(editor, row, name):
    response = [agent("Hello", toolCalls=[{"name": "Web_Search", "arguments": {}}])]
    case = legacy_case([[user("a"), calling("Wait", "Web Search")]], response=response)
    async with editor(legacy_set(case), case="One") as ui:
        await ui.select(row)
        await ui.press("ctrl+t", "w", "enter")
        await ui.shows(f"Arguments of {name}")


async def test_an_error_can_be_typed_after_its_switch_was_clicked(editor):
    async with editor(one_exchange(agent("Wait")), case="One") as ui:
        await ui.select("Wait")
        await ui.press("ctrl+t", "A", "enter", "enter")
        await ui.click("[ ] The tool failed")
        await ui.type("timed out")
        await ui.press("ctrl+s")
    assert transcript(ui.path)[1] == "assistant: Wait A({}) !timed out"


@pytest.mark.parametrize("typed", ["", "rain"])
async def test_quitting_keeps_the_result_that_is_being_typed(editor, typed):
    async with editor(one_exchange(agent("Wait")), case="One") as ui:
        await ui.select("Wait")
        await ui.press("ctrl+t", "A", "enter", "enter", *typed, "ctrl+q", "s")
    assert transcript(ui.path)[1] == f"assistant: Wait A({{}}) ={typed}"


async def test_an_expected_call_moves_in_every_evaluators_copy(editor):
    response = [agent("x", toolCalls=[{"name": "A", "arguments": {}}]), agent("y")]
    source = loads(json.dumps(legacy_set(legacy_case(response=response)))).convert("v1").dumps()
    async with editor(source, case="One") as ui:
        await ui.select("⚙ A")
        await ui.press("alt+down", "ctrl+s")
    moved = ["user: Hi", "=>", "assistant: x", "assistant: y A({})"]
    assert transcript(ui.path) == transcript(ui.path, evaluator=1) == moved


async def test_a_history_for_openai_agents_takes_calls_but_has_no_error_switch(editor):
    said = [("user", "a"), ("assistant", "Wait"), ("user", "b")]
    messages = [{"role": role, "content": text} for role, text in said]
    async with editor(v1_set(v1_case() | {"inputs": {"messages": messages}}), case="One") as ui:
        await ui.select("Wait")
        await ui.press("ctrl+t", "A", "enter", "enter")
        assert "The tool failed" not in await ui.words("dialog")
        await ui.press("1", "ctrl+t", "B", "enter", "enter", "2", "ctrl+s")
    items = ui.saved["evaluations"][0]["inputs"]["messages"][2:6]
    assert [item.get("name") or item["output"] for item in items] == ["A", "B", "1", "2"]
