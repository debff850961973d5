import pytest

from support.driver import Do
from support.files import SAMPLE, legacy_case, legacy_set, v1_set
from support.sdk import assert_agent_can_read, sdk_load, transcript

EMPTY = {"legacy": legacy_set(), "v1": v1_set()}


class Text(str):
    """What the case says, as against the keys that work the editor."""


ONE_MINUTE_CASE = [
    "ctrl+n",
    *(Text("Where is order 1042?"), "enter"),
    *(Text("Let me look."), "ctrl+t", Text("fi"), "tab", "enter", Text("1042"), "enter"),
    *(Text("shipped"), "enter", Text("It has shipped."), "enter"),
    *(Text("When will it come?"), "enter", Text("On Friday."), "enter"),
    *(Text("Can I cancel it?"), "enter", Text("No, but you can return it."), "ctrl+s"),
]


async def test_the_one_minute_case(editor, format):
    keys = [key for step in ONE_MINUTE_CASE for key in (step if type(step) is Text else [step])]
    assert not set(keys) & set('{}[]"')
    assert sum(type(step) is not Text for step in ONE_MINUTE_CASE) == 12
    async with editor(SAMPLE[format], size=(80, 24)) as ui:
        await ui.press(*("space" if key == " " else key for key in keys))
    assert transcript(ui.path, 1) == [
        "user: Where is order 1042?",
        "assistant: Let me look. Find_Order({'orderId': 1042}) =shipped",
        "assistant: It has shipped.",
        "user: When will it come?",
        "assistant: On Friday.",
        "user: Can I cancel it?",
        "=>",
        "assistant: No, but you can return it.",
    ]
    assert sdk_load(ui.path).evaluations[1].name == "Where is order 1042?"
    assert_agent_can_read(ui.path)


@pytest.mark.parametrize("ending", [["escape"], ["enter"], ["x", "backspace"], []])
async def test_a_turn_that_was_not_typed_is_not_saved(editor, format, ending):
    async with editor(EMPTY[format]) as ui:
        await ui.press("ctrl+n", "a", "enter", "b", "ctrl+j", "c", "enter", *ending, "ctrl+s")
    assert transcript(ui.path) == ["user: a", "=>", "assistant: b\nc"]


async def test_saving_and_undo_do_not_end_composing(editor, format):
    async with editor(EMPTY[format]) as ui:
        await ui.press("ctrl+n", "a", "enter", "ctrl+s", "b", "ctrl+s", "c", "enter", "x", "ctrl+z")
        await ui.press("d", "enter", "e", "ctrl+s", "f", "enter", "g", "ctrl+s")
        assert transcript(ui.path) == [
            "user: a",
            "assistant: bcd",
            "user: ef",
            "=>",
            "assistant: g",
        ]
        assert ui.session.row.text == "g"
        await ui.press(*["ctrl+z"] * 12, "ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def test_an_unknown_tool_takes_arguments_without_braces(editor, format):
    async with editor(EMPTY[format]) as ui:
        await ui.press("ctrl+n", "a", "ctrl+t")
        await ui.type("Weather\nOslo\n")
        assert "name=value" in await ui.screen()
        await ui.press("home")
        await ui.type("days=3, city=Grünerløkka, \n")
        await ui.press("enter", "ctrl+t", *"Now", "enter", "enter", "escape")
        await ui.press("b", "enter", "escape", "ctrl+s")
    assert transcript(ui.path) == [
        "user: a",
        "=>",
        "assistant: Weather({'days': 3, 'city': 'Grünerløkka, Oslo'})",
        "assistant: Now({})",
        "assistant: b",
    ]


async def test_going_on_with_a_case_keeps_its_behaviour(editor, format):
    async with editor(SAMPLE[format], case="Greeting") as ui:
        await ui.command("go on composing")
        await ui.press("enter", "a", "enter", "b", "ctrl+s")
    assert transcript(ui.path, 1)[2:] == ["user: a", "=>", "assistant: b"]
    assert sdk_load(ui.path).evaluations[1].expected_agent_behavior.startswith("Greets")


async def test_read_only_adds_nothing(editor):
    async with editor(SAMPLE["legacy"], read_only=True) as ui:
        for keys in (["ctrl+n"], [Do("continue_case")], ["enter", "ctrl+l"]):
            await ui.press(*keys)
            assert "--read-only" in await ui.screen()
        assert not ui.document.dirty


async def words(ui):
    return " ".join((await ui.screen()).split())


CALL = ["ctrl+t", "T", "enter", "enter"]


@pytest.mark.parametrize("stop", [["escape"], ["enter"], ["x", "backspace", "escape"]])
async def test_a_result_that_is_left_out_is_told_and_offered_again(editor, stop):
    async with editor(legacy_set()) as ui:
        await ui.press("ctrl+n", "a", *CALL, *"down", "tab", "space", "enter", "b")
        assert "✗ down (saved if the chat continues)" in await ui.screen()
        await ui.press("enter")
        await ui.press(*stop)
        assert "1 tool result left out" in await words(ui)
        await ui.press(Do("continue_case"), "enter", "c", "escape")
        [call] = ui.session.view.history[1].message.calls
        assert (call.result.value, call.result.is_error) == ("down", True)


async def test_going_on_asks_first_for_the_results_that_were_skipped(editor):
    async with editor(legacy_set()) as ui:
        await ui.press("ctrl+n", "a", *CALL, "1", "enter", *CALL, "escape", "b", "escape")
        assert "1 tool result left out" in await words(ui)
        await ui.command("go on composing")
        await ui.press("2", "enter", "enter", "c", "escape")
        assert "left out" not in await words(ui)
        await ui.press("ctrl+s")
    assert transcript(ui.path)[1:3] == ["assistant: T({}) =1", "assistant: T({}) =2"]


async def test_the_message_after_an_answer_is_never_taken_for_a_result(editor):
    async with editor(legacy_set()) as ui:
        await ui.press("ctrl+n", "a", *CALL, "enter", "b", "enter")
        assert "T got an empty result" in await words(ui)
        await ui.press("c", "ctrl+s")
    assert transcript(ui.path) == ["user: a", "assistant: T({}) =", "assistant: b", "user: c", "=>"]


async def test_tab_goes_from_a_composed_prompt_to_its_answer(editor):
    async with editor(legacy_set()) as ui:
        await ui.press("ctrl+n", "a", "tab", "b", "ctrl+s")
    assert transcript(ui.path) == ["user: a", "=>", "assistant: b"]


@pytest.mark.parametrize("keys", [["escape"], ["enter"], ["a", "backspace", "escape"]])
async def test_composing_nothing_leaves_no_case(editor, keys):
    async with editor(legacy_set(legacy_case())) as ui:
        await ui.press("f2", "x", "enter", "ctrl+n", *keys)
        assert [case.name[-1] for case in ui.document.cases] == ["x"]


async def test_what_is_not_typed_yet_is_no_warning_while_composing(editor):
    async with editor(legacy_set()) as ui:
        await ui.press("ctrl+n", "a", "escape")
        await ui.shows("empty-expectation")
        await ui.command("go on composing")
        assert "empty-expectation" not in await ui.screen()


async def test_warnings_wait_until_the_field_is_left(editor):
    async with editor(legacy_set(legacy_case(prompt="a")), case="One") as ui:
        await ui.press("enter", "backspace")
        assert "warning" not in await ui.screen()
        await ui.press("escape")
        await ui.shows("empty-prompt")
        await ui.press("enter", "b")
        assert "empty-prompt" not in await ui.screen()
