"""The footer shows the keys that would do something, and says what."""

import pytest

from evalset._base.settings import Settings
from evalset_tui.app import REGISTRY
from evalset_tui.features.review.screen import ReviewScreen
from evalset_tui.features.runs.log_page import LogPage
from evalset_tui.features.runs.result_pages import ComparePage, ScoresPage
from evalset_tui.screen import EditorScreen
from evalset_tui.shell.keymap import Keymap
from support.files import SAMPLE, legacy_set


def test_every_hint_is_ranked_where_its_key_works():
    keymap = Keymap(REGISTRY.actions, Settings())
    for screen in (EditorScreen, ReviewScreen, ScoresPage, ComparePage, LogPage):
        hinted = {each.id for each in keymap.actions(frozenset(screen.FOOTER)) if each.hint}
        assert set(" ".join(screen.FOOTER.values()).split()) == hinted
        for scope, ids in screen.FOOTER.items():
            assert set(ids.split()) <= {each.id for each in keymap.actions(frozenset({scope}))}


async def test_a_narrow_footer_keeps_the_keys_that_matter(editor):
    async with editor(SAMPLE["legacy"], size=(80, 24)) as ui:
        for keys, hints in [
            ([], ["enter Open", "^n New chat", "f5 Run", "^s Save", "^p Commands"]),
            (["enter"], ["enter Edit", "esc Cases", "f5 Run", "^p Commands", "f1 Help"]),
            (["ctrl+n"], ["esc Finish chat", "enter Next turn", "^t Tool call", "f1 Help"]),
        ]:
            await ui.press(*keys)
            shown = await ui.footer()
            assert [hint for hint in hints if hint not in shown] == []


async def test_the_footer_leaves_out_keys_that_would_do_nothing(editor):
    async with editor(legacy_set()) as ui:
        shown = await ui.footer()
        assert ["Import" in shown, "Run" in shown, "Undo" in shown] == [True, False, False]
        await ui.press("ctrl+n", "a", "escape", "escape")
        shown = await ui.footer()
        assert ["Import" in shown, "Run" in shown, "Undo" in shown] == [False, True, True]


async def test_the_footer_says_what_a_key_does_on_this_row(editor):
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await ui.select("Add an exchange")
        assert "enter Add" in (shown := await ui.footer()) and "^l Add" not in shown
        await ui.press("right", "right")
        await ui.select("Exact match")
        assert "delete Detach" in (shown := await ui.footer()) and "Delete" not in shown


async def test_no_form_is_offered_while_renaming(editor):
    async with editor(SAMPLE["legacy"], case="Late order") as ui:
        await ui.select("Find_Order")
        await ui.press("enter")
        assert "Form" in await ui.footer()
        await ui.press("escape", "f2")
        assert "Form" not in await ui.footer()


@pytest.mark.parametrize("width", [90, 120])
async def test_the_main_hints_keep_their_places(editor, width):
    places = set()
    async with editor(SAMPLE["legacy"], case="Late order", size=(width, 30)) as ui:
        for key in ("up", "up", "home", "end", "enter", "x", "escape", "tab", "tab"):
            await ui.press(key)
            footer = await ui.footer()
            for hint in ("enter ", "esc ", "^s Save", "^p Commands", "f1 Help"):
                if hint in footer:
                    places.add((hint, footer.index(hint)))
    assert len(places) == 5
