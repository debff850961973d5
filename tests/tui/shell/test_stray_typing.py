"""Typing without pressing enter first costs nothing."""

import random
import string

import pytest

from evalset._base.settings import Settings
from evalset_tui.app import REGISTRY
from evalset_tui.shell.actions import PANES, Action
from evalset_tui.shell.keymap import Keymap
from support.files import SAMPLE, legacy_case, legacy_set

CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " éЖ注"


def kind_of(row):
    part = row.part and row.part.kind
    section = row.turn and row.turn.section
    return section, part, row.is_button, row.rule, bool(row.field), bool(row.delete)


async def assert_typing_costs_nothing(ui, text):
    session = ui.session
    before = (ui.document.state, ui.document.selection, session.pane, set(session.cases.marked))
    await ui.type(text)
    after = (ui.document.state, ui.document.selection, session.pane, set(session.cases.marked))
    assert after == before, text
    assert ui.app.screen is ui.editor and not session.field and not ui.app._exit, text
    assert "Nothing was typed" in ui.editor.notice._text and "enter" in ui.editor.notice._text


async def test_sentences_on_each_kind_of_row_change_nothing(editor, format, monkeypatch):
    started = []
    monkeypatch.setattr("evalset._base.processes.spawn", started.append)
    chance, kinds = random.Random(format), set()
    async with editor(SAMPLE[format], case="Late order") as ui:
        await ui.press("enter", "!", "escape")  # so that a save would show
        for tab in ui.session.tabs:
            ui.session.select_in_case(tab=tab)
            for row in list(ui.session.rows):
                if row.path is None or (tab, kind_of(row)) in kinds:
                    continue
                kinds.add((tab, kind_of(row)))
                ui.session.select_in_case(row.path)
                words = ["".join(chance.sample(CHARACTERS.replace(" ", ""), 4)) for _ in range(3)]
                await assert_typing_costs_nothing(ui, " ".join(words))
        assert len(kinds) > 12
        assert (started, ui.saved_bytes) == ([], ui.original_bytes)


@pytest.mark.parametrize("pane", sorted(PANES))
async def test_every_character_in_every_pane_changes_nothing(editor, pane):
    async with editor(SAMPLE["legacy"], case="Late order") as ui:
        ui.session.enter(pane)
        await assert_typing_costs_nothing(ui, CHARACTERS)
        assert "Nothing was typed" in await ui.screen()


def test_no_character_can_start_a_command_in_the_panes():
    newcomer = Action("newcomer", "n", "A feature that asks for a letter", print)
    keymap = Keymap([*REGISTRY.actions, newcomer], Settings())
    for pane in PANES:
        keys = {key for each in keymap.actions(PANES) for key in keymap.keys(each.id, pane)}
        assert keys.isdisjoint(CHARACTERS)


def test_no_character_removes_or_overwrites_on_any_screen():
    for action in REGISTRY.actions:
        if action.is_destructive and action.is_edit:
            assert set((action.keys or "").split()).isdisjoint(CHARACTERS), action.id


async def test_space_marks_a_case_except_inside_a_sentence(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.type("a b")
        assert not ui.session.cases.marked
        await ui.press("down", "space")
        assert len(ui.session.cases.marked) == 1


async def test_an_agent_that_does_not_chat_is_not_offered_a_new_chat(editor):
    async with editor(legacy_set(legacy_case(prompt=None, inputs={"n": 1}))) as ui:
        footer = await ui.footer()
        assert "^n New case" in footer and "New chat" not in footer
        assert "compose" not in [action.id for action in ui.editor.commands()]
        await ui.press("ctrl+n")
        assert "Its name" in await ui.words("dialog")
