"""The palette and the default keys stay few, and nothing is out of reach."""

import json

import pytest

from evalset._base.settings import Settings
from evalset_tui.app import REGISTRY
from evalset_tui.features.help.menus import MENUS, OWN_MENUS, UNLISTED, editor_entries
from evalset_tui.features.help.recent_commands import recent_commands_path
from evalset_tui.shell.actions import EDITOR, PANES
from evalset_tui.shell.keymap import Keymap
from support.files import SAMPLE, write_settings

COMMANDS = [action for action in REGISTRY.actions if action.scopes & PANES]


def lines(ui):
    return [option.label for option in ui.app.screen._list.options if not option.is_heading]


def test_the_palette_has_at_most_60_entries_if_all_apply_at_once():
    assert len(editor_entries(COMMANDS)) <= 60


def test_the_editor_has_at_most_50_default_keys():
    keymap = Keymap(REGISTRY.actions, Settings())
    assert len({key for action in keymap.actions(EDITOR) for key in keymap.keys(action.id)}) <= 50


def test_the_tables_name_real_commands_once():
    named = [*UNLISTED, *OWN_MENUS, *" ".join([*OWN_MENUS.values(), *MENUS.values()]).split()]
    assert len(set(named)) == len(named)
    assert set(named) - {action.id for action in COMMANDS} == set()


async def test_a_merged_entry_opens_a_menu_and_a_name_goes_straight_to_its_command(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.command("review")
        assert len(lines(ui)) == 4
        await ui.click("Review against the saved file")
        await ui.shows("[saved file]")
        await ui.press("escape", "ctrl+p", *"review against")
        assert lines(ui) == ["Review…"]
        await ui.type(" git")
        assert lines(ui) == ["Review against git"]


async def test_what_cannot_apply_is_hidden(editor):
    async with editor(SAMPLE["v1"], case="Greeting") as ui:
        await ui.press("ctrl+p")
        shown = " ".join(lines(ui))
        assert "Convert this set to legacy" in shown
        for title in ("Migrate this set", "Undo", "Adopt", "Scores", "Restore", "Next pane"):
            assert title not in shown
        await ui.press("escape", "enter", "x", "ctrl+p")
        assert "Undo" in lines(ui)


@pytest.mark.parametrize(
    ("name", "effect"),
    [
        ("light_theme", lambda ui: not ui.app.current_theme.dark),
        ("review_saved", lambda ui: ui.app.screen.review.baseline.kind == "saved"),
        ("show_expected", lambda ui: ui.session.row.turn.section == "expected"),
        ("mark_all", lambda ui: len(ui.session.cases.marked) == 12),
        ("filter", lambda ui: ui.session.scope == "filter"),
    ],
)
async def test_a_command_without_an_entry_works_on_the_users_key(editor, name, effect):
    write_settings(f'[keys]\n{name} = "ctrl+f"\n')
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("ctrl+f")
        assert effect(ui)


async def test_a_recent_command_that_is_in_a_menu_now_brings_that_menu_first(editor):
    recent_commands_path().parent.mkdir(parents=True)
    stored = {"version": 1, "commands": ["next_pane", "review_git", "dark_theme", "review_saved"]}
    recent_commands_path().write_text(json.dumps(stored), "utf-8")
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("ctrl+p")
        assert lines(ui)[:2] == ["Review…", "Change the theme…"]
        assert len(set(lines(ui))) == len(lines(ui))


async def test_a_key_is_named_only_beside_the_command_that_it_runs(editor):
    async with editor(SAMPLE["legacy"], size=(160, 80)) as ui:
        for key in ("ctrl+p", "f1"):
            await ui.press(key)
            named = [line for line in (await ui.screen()).split("\n") if "ctrl+n" in line]
            assert ["Compose a new conversation" in line for line in named] == [True]
            await ui.press("escape")
