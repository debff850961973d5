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


CALL = ["ctrl+t", "T", "enter", "escape"]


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


@pytest.mark.parametrize(("name", "warns"), [("Find", True), ("Find_Order", False)])
async def test_composing_says_when_the_agent_has_no_such_tool(editor, name, warns):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("w", "a", "ctrl+t", *name, "enter")
        assert ("The agent has no tool called" in await ui.screen()) == warns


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
