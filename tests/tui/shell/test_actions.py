from collections import Counter, defaultdict

import pytest

from evalset._base.settings import Settings
from evalset_tui.app import REGISTRY
from evalset_tui.shell.actions import CASES, EDITOR, JOB, PANES, Action
from evalset_tui.shell.keymap import Keymap
from support.files import SAMPLE, legacy_case, legacy_set
from support.sdk import transcript

SCOPES = {scope for action in REGISTRY.actions for scope in action.scopes} - {"*"}


def test_every_id_has_one_set_of_keys():
    with_keys = [action.id for action in REGISTRY.actions if action.keys is not None]
    assert sorted(with_keys) == sorted({action.id for action in REGISTRY.actions})


@pytest.mark.parametrize("scope", sorted(SCOPES))
def test_ids_and_keys_are_unique_in_a_scope(scope):
    keymap = Keymap(REGISTRY.actions, Settings())
    ids = [action.id for action in keymap.actions(frozenset({scope}))]
    assert len(set(ids)) == len(ids)
    uses = Counter(key for id in ids for key in keymap.keys(id, scope))
    # Enter leaves a one-line field, and ends a composed turn, which is never one.
    shared = {"enter": 2} if scope == "field" else {}
    if scope in PANES:
        shared = {"ctrl+n": 2}  # a new chat, or a new case if the agent does not chat
    assert {key: count for key, count in uses.items() if count > 1} == shared


def keys_with_two_meanings(actions):
    """Keys that do one thing on one screen and something else on another.

    In the editor the focus may choose among several meanings. Another screen takes one of those.
    """
    keymap, meanings = Keymap(actions, Settings()), defaultdict(lambda: defaultdict(set))
    for action in actions:
        for scope in action.scopes - JOB:
            screen = "editor" if scope in EDITOR else scope
            for key in keymap.keys(action.id, scope):
                meanings[key][screen].add(action.meaning or action.id)
    return {key for key, by_screen in meanings.items() if not set.intersection(*by_screen.values())}


def test_a_key_means_the_same_on_every_screen():
    assert keys_with_two_meanings(REGISTRY.actions) == set()
    revert = Action("revert_all", "f12", "Revert all", print, frozenset({"review"}))
    assert keys_with_two_meanings([*REGISTRY.actions, revert]) == {"f12"}


@pytest.mark.parametrize("name", ["help", "save", "review_edit"])
def test_a_users_key_wins_over_any_default(name):
    defaults = Keymap(REGISTRY.actions, Settings())
    actions = [action._replace(available=None) for action in REGISTRY.actions]
    for key in {key for action in actions for key in defaults.keys(action.id)}:
        keymap = Keymap(actions, Settings(keys={name: [key]}))
        for scope in SCOPES:
            is_here = any(each.id == name for each in keymap.actions(frozenset({scope})))
            if is_here and keymap.keys(name, scope):
                assert keymap.action_for(key, scope, None).id == name


def test_settings_stay_valid_when_another_screen_takes_up_an_action():
    keymap = Keymap(REGISTRY.actions, Settings(keys={"toggle_ids": ["h"], "review_hide": ["h"]}))
    assert keymap.action_for("h", "preview", None).id == "toggle_ids"
    assert keymap.action_for("h", "review", None).id == "review_hide"


async def test_the_palette_runs_an_action_of_another_pane(editor):
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await ui.command("duplicate the case")
        assert ui.session.case.name == "Greeting (copy)"


async def test_help_and_footer_come_from_the_table(editor):
    async with editor(SAMPLE["legacy"], size=(160, 200)) as ui:
        assert "^n New chat" in await ui.screen()
        await ui.press("f1")
        shown = await ui.screen()
        assert [
            action.title
            for action in ui.app.keymap.actions(CASES)
            if ui.app.keymap.working_keys(action, "cases", ui.session)
            and action.can_apply(ui.session)
            and f"  {action.title}" not in shown
        ] == []
        assert "Leave the field" not in shown  # the keys of other places are found by a search


async def test_the_mouse_selects_and_edits(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.pilot.click(ui.editor.cases.lines, (5, 1))
        assert ui.session.case.name == "Greeting"
        lines = (await ui.screen()).split("\n")
        y = next(at for at, line in enumerate(lines) if "Agent  Hello!" in line)
        await ui.pilot.double_click(offset=(lines[y].index("Agent"), y))
        assert ui.editor.field.text.startswith("Hello! I can help")
        await ui.pilot.click(offset=(lines[1].index("Details"), 1))
        assert (ui.document.selection.tab, bool(ui.session.field)) == ("details", False)


@pytest.mark.parametrize("times", [1, 2])
async def test_a_click_on_a_button_adds_once(editor, times):
    async with editor(legacy_set(legacy_case(prompt="a"))) as ui:
        await ui.click("Add an expected message", times)
        await ui.press("b", "ctrl+s")
    assert transcript(ui.path) == ["user: a", "=>", "assistant: Hello", "assistant: b"]
