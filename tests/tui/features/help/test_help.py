"""The help, the hints of dialogs, and what read-only mode offers."""

import pytest

from evalset_tui.features.help.recent_commands import recent_commands_path
from evalset_tui.shell.actions import PANES
from support.files import SAMPLE


@pytest.mark.parametrize(
    ("keys", "place", "here", "elsewhere"),
    [
        ([], "In the list of cases", "Rename the case", "Add a tool call"),
        (["enter"], "In the case", "Add a tool call", "Duplicate the case"),
        (["enter", "enter"], "While you type", "Leave the field", "New case"),
    ],
)
async def test_help_starts_with_a_dozen_keys_for_the_focus(editor, keys, place, here, elsewhere):
    async with editor(SAMPLE["legacy"], size=(160, 24)) as ui:
        await ui.press(*keys, "f1")
        top = (await ui.screen()).partition(place)[2].partition("Arrows")[0]
        assert top.count("\n") == 13 and here in top and elsewhere not in top


async def test_help_is_searched_by_word_or_key(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("f1", *"mock")
        assert "(palette)  Simulate tools" in (shown := await ui.screen()) and "Undo" not in shown
        await ui.press("ctrl+a", "backspace", *"f5")
        await ui.shows("f5  Run the selected")
        await ui.press(*"zzz")
        await ui.shows("Nothing matches.")
        await ui.press("ctrl+a", "backspace", "?")
        assert ui.app.screen is ui.editor


async def test_a_click_on_a_dialogs_hint_presses_its_key(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.run("new_case")
        await ui.click("cancel")
        assert ui.app.screen is ui.editor and not ui.document.dirty
        await ui.press("ctrl+r", *"order")
        await ui.click("tab next")
        await ui.type("parcel")
        await ui.click("enter continue")
        await ui.click("* all")
        await ui.click("space skip")
        await ui.click("enter change")
        await ui.shows("in 1 case")


async def test_read_only_offers_nothing_that_it_refuses(editor):
    async with editor(SAMPLE["legacy"], case="Late order", read_only=True) as ui:
        await ui.select("Find_Order")
        offered = [each for each in ui.editor.commands() if ui.editor.is_offered(each)]
        for action in (each for each in offered if each.hint and each.id != "quit"):
            ui.session.enter(min(action.scopes & PANES))
            await ui.run(action.id)
            assert "opened with --read-only" not in await ui.screen(), action.id
            await ui.press("escape")
        ui.session.enter("outline")
        footer = await ui.footer()
        assert "Help" in footer
        assert [word for word in ("Edit", "Add", "Delete", "Save", "Run") if word in footer] == []
    assert not recent_commands_path().exists()


async def test_typing_in_read_only_says_why_nothing_happens(editor):
    async with editor(SAMPLE["legacy"], case="Greeting", read_only=True) as ui:
        await ui.press("enter")
        for key, is_refused in [("x", True), ("left", False), ("backspace", True), ("end", False)]:
            await ui.press(key)
            assert ("--read-only" in await ui.screen()) == is_refused
        await ui.paste("x")
        assert "--read-only" in await ui.screen() and not ui.document.dirty
