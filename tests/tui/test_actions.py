from collections import Counter

import pytest

from evalset._base.settings import Settings
from evalset_tui.actions import ACTIONS
from evalset_tui.features.review.keys import KEYS
from evalset_tui.shell.keymap import Keymap
from support.files import SAMPLE, legacy_case, legacy_set
from support.sdk import transcript


def test_ids_and_keys_are_unique():
    assert len({action.id for action in ACTIONS}) == len(ACTIONS)
    keymap = Keymap(ACTIONS, Settings())
    uses = Counter(
        (place, key)
        for each in ACTIONS
        for place in each.where
        for key in keymap.keys(each.id, place)
    )
    # Enter leaves a one-line field, and ends a composed turn, which is never one.
    assert {use: count for use, count in uses.items() if count > 1} == {("field", "enter"): 2}


def test_the_reviews_names_and_keys_are_unique():
    ids, keymap = {action.id for action in ACTIONS}, Keymap(ACTIONS, Settings())
    assert [key.id for key in KEYS if (key.id in ids) != (key.keys is None)] == []
    keys = [name for key in KEYS for name in keymap.keys(key.id)]
    assert len(set(keys)) == len(keys)


async def test_the_palette_runs_an_action_of_another_pane(editor):
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await ui.command("duplicate the case")
        assert ui.editor.case.name == "Greeting (copy)"


async def test_help_and_footer_come_from_the_table(editor):
    async with editor(SAMPLE["legacy"], size=(160, 200)) as ui:
        assert "n New case" in await ui.screen()
        await ui.press("?")
        shown = await ui.screen()
        assert [action.title for action in ACTIONS if f"  {action.title}" not in shown] == []


async def test_the_mouse_selects_and_edits(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.pilot.click(ui.editor.cases.lines, (5, 1))
        assert ui.editor.case.name == "Greeting"
        lines = (await ui.screen()).split("\n")
        y = next(at for at, line in enumerate(lines) if "Agent  Hello!" in line)
        await ui.pilot.double_click(offset=(lines[y].index("Agent"), y))
        assert ui.editor.field.text.startswith("Hello! I can help")
        await ui.pilot.click(offset=(lines[1].index("Details"), 1))
        assert (ui.document.selection.tab, ui.editor.field.is_open) == ("details", False)


@pytest.mark.parametrize("times", [1, 2])
async def test_a_click_on_a_button_adds_once(editor, times):
    async with editor(legacy_set(legacy_case(prompt="a"))) as ui:
        await ui.click("Add an expected message", times)
        await ui.press("b", "ctrl+s")
    assert transcript(ui.path) == ["user: a", "=>", "assistant: Hello", "assistant: b"]
