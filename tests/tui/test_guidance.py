"""What the screen tells a user who has not read the manual."""

import pytest

from evalset._base.settings import settings_path
from evalset_tui.actions import ACTIONS, BY_ID
from evalset_tui.panes.footer import RANKED
from support.files import SAMPLE, legacy_case, legacy_set, write_json
from support.sdk import transcript


async def footer(ui):
    return (await ui.screen()).split("\n")[-1]


async def words(ui):
    return " ".join((await ui.screen()).split())


def test_every_hint_is_ranked_where_its_key_works():
    ranked = {(place, name) for place, names in RANKED.items() for name in names.split()}
    assert {name for _, name in ranked} == {action.id for action in ACTIONS if action.hint}
    assert [each for each in ranked if each[0] not in BY_ID[each[1]].where] == []


async def test_a_narrow_footer_keeps_the_keys_that_matter(editor):
    async with editor(SAMPLE["legacy"], size=(80, 24)) as ui:
        for keys, hints in [
            ([], ["enter Open", "n New case", "w Compose", "f5 Run", "^s Save", "q Quit"]),
            (["enter"], ["enter Edit", "a Add", "t Tool call", "f5 Run", "? Help", "q Quit"]),
            (["w"], ["esc Done", "enter Next turn", "^t Tool call", "^j New line", "f1 Help"]),
        ]:
            await ui.press(*keys)
            shown = await footer(ui)
            assert [hint for hint in hints if hint not in shown] == []


async def test_the_footer_leaves_out_keys_that_would_do_nothing(editor):
    async with editor(legacy_set()) as ui:
        shown = await footer(ui)
        assert ["Import" in shown, "Run" in shown, "Undo" in shown] == [True, False, False]
        await ui.press("w", "a", "escape", "escape")
        shown = await footer(ui)
        assert ["Import" in shown, "Run" in shown, "Undo" in shown] == [False, True, True]


CALL = ["ctrl+t", "T", "enter", "enter"]


@pytest.mark.parametrize("stop", [["escape"], ["enter"], ["x", "backspace", "escape"]])
async def test_a_result_that_is_left_out_is_told_and_offered_again(editor, stop):
    async with editor(legacy_set()) as ui:
        await ui.press("w", "a", *CALL, "b", "enter", *"down", "ctrl+r", "enter")
        assert "type, to keep the result" in await ui.screen()
        await ui.press(*stop)
        assert "1 tool result left out" in await words(ui)
        await ui.press("C", "enter", "c", "escape")
        [call] = ui.editor.view.history[1].message.calls
        assert (call.result.value, call.result.is_error) == ("down", True)


async def test_giving_up_at_the_second_result_keeps_the_first(editor):
    async with editor(legacy_set()) as ui:
        await ui.press("w", "a", *CALL, *CALL, "b", "enter", "1", "enter", "escape")
        assert "1 tool result left out" in await words(ui)
        await ui.command("go on composing")
        await ui.press("enter", "enter", "2", "enter", "c", "escape")
        assert "left out" not in await words(ui)
        await ui.press("ctrl+s")
    assert transcript(ui.path)[1:3] == ["assistant: T({}) =1", "assistant: T({}) =2"]


async def click(ui, text, times=1):
    lines = (await ui.screen()).split("\n")
    y = next(y for y, line in enumerate(lines) if text in line)
    await ui.pilot.click(offset=(lines[y].index(text), y), times=times)
    await ui.press()


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        (["ctrl+t", *"fi", "enter"], "Arguments of Find_Order"),
        (["escape", "t", *"fi", "enter"], "Arguments of Find_Order"),
        (["ctrl+t", "down", "enter"], "Arguments of Find_Order"),
        (["ctrl+t", *"Find", "down", "enter"], 'no tool called "Find"'),
        (["ctrl+t", *"Order", "enter"], 'no tool called "Order"'),
        (["escape", "t", *"Log", "enter"], "Arguments of Log"),
    ],
)
async def test_enter_takes_the_name_shown_and_goes_on_to_the_arguments(editor, keys, shown):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("w", "a", *keys)
        assert shown in await ui.screen()


async def test_a_tool_can_be_clicked_and_escape_adds_no_call(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("w", "a", "ctrl+t", *"Log", "enter", "escape", "ctrl+t")
        await click(ui, "Track_Parcel")
        await ui.shows("Arguments of Track_Parcel")
        await ui.press("escape", "escape", "ctrl+s")
    assert transcript(ui.path, 1) == ["user: a", "=>", "assistant: Track_Parcel({})"]


@pytest.mark.parametrize("times", [1, 2])
async def test_a_click_on_a_button_adds_once(editor, times):
    async with editor(legacy_set(legacy_case(prompt="a"))) as ui:
        await click(ui, "Add an expected message", times)
        await ui.press("b", "ctrl+s")
    assert transcript(ui.path) == ["user: a", "=>", "assistant: Hello", "assistant: b"]


@pytest.mark.parametrize("row", ["Add an expected message", "enter describes it"])
async def test_below_the_chat_a_tool_call_joins_the_response(editor, row):
    async with editor(legacy_set()) as ui:
        await ui.press("w", "a", "escape")
        await ui.select(row)
        await ui.press("t", "T", "ctrl+s")
    assert transcript(ui.path) == ["user: a", "=>", "assistant: T({})"]


async def test_tab_goes_from_a_composed_prompt_to_its_answer(editor):
    async with editor(legacy_set()) as ui:
        await ui.press("w", "a", "tab", "b", "ctrl+s")
    assert transcript(ui.path) == ["user: a", "=>", "assistant: b"]


@pytest.mark.parametrize("keys", [["escape"], ["enter"], ["a", "backspace", "escape"]])
async def test_composing_nothing_leaves_no_case(editor, keys):
    async with editor(legacy_set(legacy_case())) as ui:
        await ui.press("r", "x", "enter", "w", *keys)
        assert [case.name[-1] for case in ui.document.cases] == ["x"]


async def test_what_is_not_typed_yet_is_no_warning_while_composing(editor):
    async with editor(legacy_set()) as ui:
        await ui.press("w", "a", "escape")
        await ui.shows("empty-expectation")
        await ui.command("go on composing")
        assert "empty-expectation" not in await ui.screen()


async def test_enter_ends_a_number_and_a_line_break_in_text_is_told(editor):
    case = {"id": "1", "name": "Sum", "inputs": {"a": 2, "op": "+"}, "expectedOutput": {}}
    async with editor(legacy_set(case), case="Sum") as ui:
        await ui.press("enter", "5", "enter", "down", "enter", "enter")
        assert "ends with a line break" in await ui.screen()
        assert ui.editor.case.node.value["inputs"] == {"a": 25, "op": "+\n"}


def coded(*inputs):
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in inputs}}
    return "entry-points.json", {"entryPoints": [{"filePath": "main", "input": schema}]}


@pytest.mark.parametrize(
    ("file", "value", "is_chat"),
    [
        ("agent.json", {"type": "lowCode"}, False),
        ("agent.json", {"type": "lowCode", "metadata": {"isConversational": True}}, True),
        (*coded("city"), False),
        (*coded("messages"), True),
        ("no-project.json", {}, True),
    ],
)
async def test_the_first_case_is_of_the_agents_kind(editor, tmp_path, file, value, is_chat):
    write_json(tmp_path / "project" / file, value)
    async with editor(legacy_set()) as ui:
        await ui.press("n", "enter", "enter")
        assert ui.editor.view.is_conversation == is_chat


async def test_a_note_stays_on_the_tab_that_it_is_about(editor):
    case = legacy_case(prompt="", simulateTools=True, simulationInstructions=7)
    async with editor(legacy_set(case), case=case["name"]) as ui:
        await ui.shows("See the problems in")
        shown = {}
        for _ in range(4):
            notes = [row.text for row in ui.editor.outline.rows if row.path is None]
            shown[ui.document.selection.tab] = " ".join(notes)
            await ui.press("right")
    assert [tab for tab, text in shown.items() if "prompt is empty" in text] == ["conversation"]
    assert [tab for tab, text in shown.items() if "simulationInstr" in text] == ["simulation"]
    assert "Simulation." in shown["conversation"]


async def test_messages_name_remapped_keys(editor):
    settings_path().parent.mkdir(parents=True)
    settings_path().write_text('[keys]\nedit = "f6"\nfold = "f7"\nclear_filter = "f10"\n', "utf-8")
    case = legacy_case(prompt="line\n" * 33, expectedAgentBehavior="")
    async with editor(legacy_set(case), size=(160, 70)) as ui:
        shown = await ui.pane("outline")
        assert "more lines (f7)" in shown and "(none: f6 describes it)" in shown
        await ui.press("/", "l", "enter", "J")
        assert "Clear the filter (f10)" in await ui.screen()


SUM = {"id": "1", "name": "Sum", "inputs": {"a": 2, "b": "2"}, "expectedOutput": {"sum": 4}}


async def test_plain_values_keep_their_names_and_show_their_types(editor):
    async with editor(legacy_set(SUM), case="Sum") as ui:
        assert 'a 2 │ │ b "2"' in " ".join((await ui.pane("outline")).split())
        assert "Compose" not in await footer(ui)
        await ui.press("enter")
        assert "Input a " in await ui.screen()


async def test_a_new_plain_case_asks_for_what_the_others_have(editor):
    async with editor(legacy_set(SUM)) as ui:
        await ui.type("n\n1\n2\n3\n")
        await ui.press("ctrl+s")
    case = ui.saved["evaluations"][1]
    assert (case["inputs"], case["expectedOutput"]) == ({"a": 1, "b": "2"}, {"sum": 3})


@pytest.mark.parametrize("name", ["refunds", "refunds.json"])
async def test_a_name_alone_makes_a_json_file_among_the_sets(editor, name):
    async with editor(legacy_set(legacy_case())) as ui:
        await ui.type(f"Slmy-{name}\n")
        await ui.command("new set")
        await ui.type(f"{name}\n\n")
    names = {path.name for path in ui.path.parent.iterdir()}
    assert names == {"set.json", "my-refunds.json", "refunds.json"}


async def test_the_footer_says_what_a_key_does_on_this_row(editor):
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await ui.select("Add an exchange")
        assert "enter Add" in (shown := await footer(ui)) and "a Add" not in shown
        await ui.press("right", "right")
        await ui.select("Exact match")
        assert "d Detach" in (shown := await footer(ui)) and "Delete" not in shown


async def test_long_names_show_where_they_differ(editor):
    names = [f"Simulated web search, {word} history of the chat" for word in ("no", "with", "天気")]
    cases = [legacy_case(id=name, name=name) for name in names]
    async with editor(legacy_set(*cases)) as ui:
        lines = (await ui.pane("cases")).split("\n")[1:4]
    assert [line.partition("…")[2].split()[0] for line in lines] == ["no", "with", "天気"]


async def test_tab_stops_at_an_empty_expected_output(editor):
    async with editor(legacy_set(SUM | {"expectedOutput": {}}), case="Sum") as ui:
        await ui.press("enter", "tab", "tab")
        assert ui.editor.row.text == "+ Add an expected value"


async def test_no_form_is_offered_while_renaming(editor):
    async with editor(SAMPLE["legacy"], case="Late order") as ui:
        await ui.select("Find_Order")
        await ui.press("enter")
        assert "Form" in await footer(ui)
        await ui.press("escape", "r")
        assert "Form" not in await footer(ui)
