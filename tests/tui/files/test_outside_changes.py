import os
import shutil

import pytest

import evalset
from evalset._cli.console import open_set
from support.driver import private_copy
from support.files import SAMPLE, legacy_case, legacy_set, read_json, write_json
from support.platforms import IS_WINDOWS
from support.sdk import transcript


def a_set(prompt="Hi"):
    return legacy_set(legacy_case(prompt=prompt), legacy_case(id="two", name="Two"))


def prompt(path):
    return transcript(path)[0].removeprefix("user: ")


async def test_a_set_without_edits_reloads_and_typing_goes_on(editor):
    async with editor(a_set(), case="One") as ui:
        await ui.press("enter", "!", "ctrl+s")
        write_json(ui.path, a_set("Yo!"))
        await ui.shows("Reloaded set.json")
        assert not ui.document.dirty
        await ui.press("d", "ctrl+s")
        assert prompt(ui.path) == "Yo!d"
        await ui.press("ctrl+z", "ctrl+z", "ctrl+s")
    assert prompt(ui.path) == "Hi!"


async def test_a_reload_may_change_the_format_and_remove_the_selected_case(editor):
    async with editor(a_set(), case="Two") as ui:
        await ui.press("enter")
        shutil.copy(SAMPLE["v1"], ui.path)
        await ui.shows("Reloaded")
        assert (ui.document.format, ui.session.case.name) == ("v1", "Greeting")
        await ui.press("enter", "ctrl+s")
    assert ui.saved_bytes == SAMPLE["v1"].read_bytes()


async def test_a_reload_keeps_undone_edits_within_reach(editor):
    async with editor(a_set(), case="One") as ui:
        await ui.press("enter", "!", "escape")
        write_json(ui.path, a_set("Theirs"))
        await ui.shows("changed on disk")
        await ui.press("ctrl+z")
        await ui.shows("Reloaded")
        await ui.press("ctrl+z", "ctrl+z", "ctrl+s")
    assert prompt(ui.path) == "Hi!"


async def test_a_file_that_became_unreadable_is_neither_loaded_nor_overwritten(editor):
    async with editor(a_set(), case="One") as ui:
        ui.path.write_bytes(conflict := b"{\n<<<<<<< HEAD\n")
        await ui.shows("git conflict marker")
        await ui.press("ctrl+s", "end", "enter")
        assert (ui.saved_bytes, len(ui.document.cases)) == (conflict, 2)
        write_json(ui.path, a_set("Merged"))
        await ui.shows("Merged")


@pytest.mark.parametrize(
    "keys",
    [
        ["ctrl+s"],
        ["ctrl+q", "s"],
        ["f12", "l", "enter"],
        ["f12", "v", "ctrl+a", "backspace", *"set.json", "enter"],
    ],
    ids=["save", "quit", "save as", "convert"],
)
async def test_every_way_of_saving_asks(editor, keys, monkeypatch):
    async with editor(a_set(), case="One") as ui:
        monkeypatch.chdir(ui.path.parent)
        await ui.press("enter", "!", "escape")
        write_json(ui.path, a_set("Theirs"))
        await ui.press(*keys)
        assert "Take theirs" in await ui.screen()
        await ui.press("escape")
        assert (prompt(ui.path), ui.app._exit) == ("Theirs", False)
        await ui.press(*keys, "down", "enter")
    assert (prompt(ui.path), "version" in ui.saved) == ("Hi!", "v" in keys)


async def test_enter_saves_a_copy(editor):
    async with editor(a_set(), case="One") as ui:
        await ui.press("enter", "!")
        write_json(ui.path, a_set("Theirs"))
        await ui.press("ctrl+s", "enter", "enter")
    assert (prompt(ui.path), prompt(ui.path.with_name("set-copy.json"))) == ("Theirs", "Hi!")


async def test_taking_theirs_can_be_undone(editor):
    async with editor(a_set(), case="One") as ui:
        await ui.press("enter", "!")
        write_json(ui.path, a_set("Theirs"))
        await ui.press("ctrl+q", "s", "end", "enter")
        assert "Theirs" in await ui.pane("outline")
        assert not (ui.document.dirty or ui.app._exit)
        await ui.press("ctrl+z", "ctrl+s")
    assert prompt(ui.path) == "Hi!"


async def test_a_deleted_file_is_written_again_only_by_choice(editor):
    async with editor(a_set()) as ui:
        shutil.rmtree(ui.path.parent)
        await ui.shows("deleted on disk")
        await ui.press("ctrl+s")
        assert not ui.path.exists()
        await ui.press("enter")
        assert "deleted on disk" not in await ui.screen()
    assert ui.saved_bytes == ui.original_bytes


def test_the_api_goes_by_content_not_by_date(tmp_path):
    path = private_copy(tmp_path, a_set())
    link = tmp_path / "link.json"
    if IS_WINDOWS:  # there, a link needs a privilege
        link = tmp_path / ".." / tmp_path.name / path.relative_to(tmp_path)
    else:
        link.symlink_to(path)
    eval_set = evalset.load(path)
    os.utime(path, (1, 1))
    eval_set.save()
    saved = path.stat()
    write_json(path, a_set("Yo"))
    os.utime(path, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    assert path.stat().st_size == saved.st_size
    for target in (None, path, link):
        with pytest.raises(evalset.EvalSetError, match="changed on disk"):
            eval_set.save(target)
    eval_set.save(copy := tmp_path / "copy.json")
    assert (prompt(path), prompt(copy), os.listdir(path.parent)) == ("Yo", "Hi", ["set.json"])


@pytest.mark.parametrize("command", ["convert", "merge"])
def test_a_command_keeps_a_change_made_meanwhile(cli, tmp_path, monkeypatch, command):
    path, other = private_copy(tmp_path, a_set()), write_json(tmp_path / "other.json", a_set())

    def open_then_change(name):
        document = open_set(name)
        if document.path == path:
            write_json(path, a_set("Theirs"))
        return document

    module = {"convert": "set_paths", "merge": "merge"}[command]
    monkeypatch.setattr(f"evalset._cli.{module}.open_set", open_then_change)
    words = {"convert": [path, "--to", "v1", "--in-place"], "merge": [other, path, other]}
    code, _, err = cli(command, *words[command])
    assert (code, "changed on disk" in err, read_json(path)) == (2, True, a_set("Theirs"))


async def test_taking_theirs_closes_a_form(editor):
    async with editor(SAMPLE["legacy"], case="Late order") as ui:
        await ui.select("orderId")
        await ui.press("f9", "7")
        assert ui.app.screen is not ui.editor and ui.document.dirty
        write_json(ui.path, legacy_set())
        await ui.press("ctrl+s", "end", "enter")
        await ui.shows("Reloaded")
        assert (ui.app.screen, ui.document.cases) == (ui.editor, ())
