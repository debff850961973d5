"""A case as YAML in $EDITOR, and renaming and replacing across a project."""

import re
from pathlib import Path

import pytest

from support.files import SAMPLE, legacy_case, legacy_set
from support.sdk import transcript


@pytest.fixture
def edits(monkeypatch):
    """Each (old, new) is what the user replaces in one visit to $EDITOR. Gives the texts shown."""

    def configure(*replacements):
        shown, remaining = [], iter(replacements)

        def edit_text(text, suffix):
            shown.append(text)
            return text.replace(*next(remaining))

        monkeypatch.setattr("evalset_tui.ui.external_editor.edit_text", edit_text)
        return shown

    return configure


async def test_a_mistake_in_the_yaml_can_be_corrected(editor, edits):
    shown = edits(("prompt: Hello!", "promt: Hey"), ("promt", "prompt"))
    async with editor(SAMPLE["v1"], case="Greeting") as ui:
        await ui.run("external_case")
        assert 'Line 6: a case has no key "promt"' in await ui.screen()
        await ui.press("enter", "ctrl+s")
        assert "promt: Hey" in shown[1] and transcript(ui.path, 1)[0] == "user: Hey"


async def test_yaml_that_is_given_up_is_kept_in_a_file(editor, edits, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    edits(("prompt: Hello!", "promt: Hey"))
    async with editor(SAMPLE["v1"], case="Greeting") as ui:
        await ui.run("external_case")
        await ui.press("escape")
        kept = Path(re.search("kept in (.*)", ui.session.last_notice[0])[1])
        assert "promt: Hey" in kept.read_text() and not ui.document.dirty


async def test_a_removed_key_stays_and_says_so(editor, edits):
    edits(("    prompt: Hello!\n", ""))
    async with editor(SAMPLE["v1"], case="Greeting") as ui:
        await ui.run("external_case")
        assert "Kept as before: prompt" in await ui.screen() and not ui.document.dirty


async def test_a_case_without_an_id_of_its_own_is_edited_as_json(editor, edits):
    edits(('"Hi"', '"Hey"'))
    async with editor(legacy_set(legacy_case(), legacy_case(name="Twin")), case="Twin") as ui:
        await ui.run("external_case")
        await ui.press("ctrl+s")
        assert [transcript(ui.path, at)[0] for at in (0, 1)] == ["user: Hi", "user: Hey"]


def sets_with(ui, text):
    return sorted(path.stem for path in ui.path.parent.iterdir() if text in path.read_text("utf-8"))


async def test_replace_can_cover_the_project(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press(
            "ctrl+r", *"packed", "tab", *"wrapped", "tab", "tab", "tab", "space", "enter"
        )
        assert "in tool-calls.json" in await ui.screen() and sets_with(ui, "wrapped") == []
        await ui.press("enter")
        assert sets_with(ui, "wrapped") == ["support-chat-v1", "tool-calls"]
        await ui.press("ctrl+s")
        assert sets_with(ui, "packed") == []


async def test_rename_can_cover_the_project_unless_a_set_changed_meanwhile(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        for is_disturbed in (True, False):
            await ui.run("rename_tool")
            await ui.type("track\nLocate\na")
            if is_disturbed:
                other = ui.path.with_name("tool-calls.json")
                other.write_text(other.read_text("utf-8").replace("packed", "sent"), "utf-8")
            await ui.press("enter", "ctrl+s")
            assert len(sets_with(ui, "Track_Parcel")) == (3 if is_disturbed else 0)
        assert "tool-calls" in sets_with(ui, "being sent")
