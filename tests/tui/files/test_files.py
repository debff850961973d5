import json
import sys

import pytest

from support.driver import Do, via_palette
from support.files import (
    SAMPLE,
    SAMPLES,
    legacy_case,
    legacy_set,
    read_json,
    user,
    v1_case,
    v1_set,
    write_json,
)
from support.sdk import sdk_load, sdk_view, transcript


async def test_save_as_the_other_format(editor, format):
    async with editor(SAMPLE[format], case="Greeting") as ui:
        other = ui.path.with_name("other.json")
        await ui.press("enter", "!", "escape", "ctrl+s", "f12", "down", "enter")
        await ui.type(f"{other}\n")
        assert sdk_view(other) == sdk_view(ui.path)
        assert ("version" in read_json(other)) == (format == "legacy")
        await ui.press("enter", "?", "ctrl+s")
    assert [transcript(path, 1)[0] for path in (ui.path, other)] == [
        "user: Hello!!",
        "user: Hello!!?",
    ]


async def test_undoing_a_conversion_changes_no_file_unasked(editor):
    async with editor(legacy_set(legacy_case())) as ui:
        other = ui.path.with_name("set-v1.json")
        await ui.press("f12", "v", "enter", "ctrl+z", "ctrl+s")
        assert "Change the file's format?" in await ui.screen()
        await ui.press("escape")
        assert read_json(other)["version"] == "1.0"
        await ui.press("ctrl+s", "down", "enter")
    assert other.read_bytes() == ui.original_bytes


async def test_a_new_legacy_file_holds_its_own_name(editor):
    async with editor(v1_set(v1_case())) as ui:
        await ui.press("f12", "l", "enter")
    assert read_json(ui.path.with_name("set-legacy.json"))["fileName"] == "set-legacy.json"


async def test_save_as_lists_losses_and_asks_before_replacing(editor):
    async with editor(legacy_set(legacy_case([[user("a", note="x")]]))) as ui:
        target = write_json(ui.path.with_name("set-v1.json"), "precious")
        await ui.press("f12", "v")
        assert "Saving as v1: 1 loss" in await ui.screen()
        await ui.press("enter", "f12", "v", "a", "enter", "enter")
        assert read_json(target) == "precious"
        await ui.press("f12", "v", "a", "enter", "r")
    assert (read_json(target)["version"], ui.saved_bytes) == ("1.0", ui.original_bytes)


@pytest.mark.parametrize(("answer", "quits", "saves"), [("s", 1, 1), ("d", 1, 0), ("escape", 0, 0)])
async def test_quit_asks_about_unsaved_work(editor, answer, quits, saves):
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await ui.press("enter", "q", "ctrl+q", answer)
        assert ui.app._exit == quits
    assert transcript(ui.path, 1)[0] == "user: Hello!" + "q" * saves


async def test_a_folder_lists_its_sets(editor):
    async with editor(SAMPLES) as ui:
        await ui.shows("support-chat-v1.json")
        assert "exact-match" not in await ui.screen()
        await ui.type("chat-v1\n")
        assert ui.document.format == "v1"
        await ui.press("ctrl+o")
        await ui.type("legacy\n")
        assert ui.document.path.name == "support-chat.json"


async def test_an_empty_folder_offers_the_demo(editor, tmp_path, private_home):
    async with editor(tmp_path) as ui:
        await ui.shows("No evaluation set was found")
        await ui.type("demo\n")
        assert ui.document.path.is_relative_to(private_home)
        assert ui.document.path.read_bytes() == SAMPLE["legacy"].read_bytes()


async def test_an_empty_folder_offers_a_new_set(editor, tmp_path):
    async with editor(tmp_path) as ui:
        await ui.press("enter", "enter", "enter", Do("new_case"), "c", "enter", *"Hi", "ctrl+s")
        [case] = sdk_load(ui.document.path).evaluations
    assert case.inputs["messages"][0]["contentParts"][0]["data"] == {"inline": "Hi"}


async def test_read_only_writes_nothing(editor):
    async with editor(SAMPLE["legacy"], case="Late order", read_only=True) as ui:
        await ui.press("enter", "x", "backspace", "escape", "down", "delete", "ctrl+t", "ctrl+s")
        assert "--read-only" in await ui.screen()
        assert not ui.document.dirty


@pytest.mark.parametrize(
    ("keys", "start"),
    [
        (["ctrl+c"], "Hello!"),
        ([*via_palette("copy"), "c"], '{\n  "id"'),
        ([*via_palette("copy"), "m"], '[\n  {\n    "role": "user"'),
        ([*via_palette("copy"), "e"], '[\n  {\n    "role": "assistant"'),
    ],
)
async def test_copy_without_a_clipboard_is_a_notice(editor, format, monkeypatch, keys, start):
    import pyperclip

    monkeypatch.setattr(pyperclip, "copy", pyperclip.init_no_clipboard()[0])
    async with editor(SAMPLE[format], case="Greeting") as ui:
        await ui.press(*keys)
        assert ui.app.clipboard.startswith(start)
        assert "No clipboard found" in await ui.screen()


@pytest.fixture
def external(tmp_path, monkeypatch):
    """Makes $VISUAL a program that replaces one text with another, and adds a final newline."""

    def configure(old, new, status=0, encoding="utf-8"):
        script = tmp_path / "my editor.py"
        script.write_text(
            "import sys, pathlib\nfile = pathlib.Path(sys.argv[1])\n"
            f"file.write_text(file.read_text().replace({old!r}, {new!r}) + '\\n', {encoding!r})\n"
            f"sys.exit({status})",
            "utf-8",
        )
        monkeypatch.setenv("VISUAL", f'"{sys.executable}" "{script}"')

    return configure


@pytest.mark.parametrize("keys", [["ctrl+g"], via_palette("external_case"), ["enter", "ctrl+g"]])
async def test_the_external_editor_is_one_undo_step(editor, external, format, keys):
    external("week", "month")
    async with editor(SAMPLE[format], case="Late order") as ui:
        await ui.press(*keys, "ctrl+s")
        assert transcript(ui.path)[3] == "user: It's a month late. Can I cancel it?"
        await ui.press("ctrl+z", "ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def edit_json_outside(ui):
    await ui.run("details_tab")
    await ui.select("the whole case")
    await ui.press("ctrl+g")


@pytest.mark.parametrize(
    ("new", "complaint"), [('"name', "line 3"), ('"title"', '"name" is missing')]
)
async def test_a_bad_case_from_the_external_editor_is_a_draft(editor, external, new, complaint):
    external('"name"', new)
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await edit_json_outside(ui)
        assert complaint in await ui.words("outline")
        await ui.press("ctrl+s")
        assert json.dumps("Greeting") in ui.editor.field.text
    assert ui.saved_bytes == ui.original_bytes


async def test_edits_that_a_draft_of_the_case_would_replace_are_pointed_out(editor, external):
    external('"name"', '"name')
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await edit_json_outside(ui)
        await ui.press("x")
        assert "lacks your later edits" not in await ui.screen()
        await ui.press("escape", "left", "left", "left", "enter", "x")
        assert "lacks your later edits" in await ui.screen()
        await ui.press("escape", "ctrl+q", "g", "enter")
        assert "lacks your later edits" in await ui.screen()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_the_external_editor_may_save_in_another_encoding(editor, external, encoding):
    external("Hello", "Olá", encoding=encoding)
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await ui.press("ctrl+g", "ctrl+s")
    assert transcript(ui.path, 1)[0] == "user: Olá!"


async def test_a_bad_byte_from_the_external_editor_is_an_error_and_the_text_is_kept(
    editor, external, tmp_path, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    external("Hello", "Grüße", encoding="cp1252")
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await ui.press("ctrl+g")
        await ui.shows("Nothing was changed. Line 1: this is not UTF-8 text")
        [kept] = tmp_path.glob("evalset-*.md")
        await ui.shows(f"Your text is kept in {kept}")
        assert not ui.document.dirty
    assert kept.read_text("cp1252") == "Grüße!\n"


async def test_an_external_editor_that_fails_changes_nothing(editor, external, monkeypatch):
    external("Hello", "Bye", status=1)
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await ui.press("ctrl+g")
        monkeypatch.setenv("VISUAL", "no-such-editor")
        await ui.press("ctrl+g")
        assert "Cannot edit with no-such-editor" in await ui.screen()
        assert not ui.document.dirty


async def test_half_an_emoji_in_a_typed_path_is_left_out(editor):
    async with editor(legacy_set(legacy_case())) as ui:
        await ui.press("f12", "l", "ctrl+a", "backspace")
        await ui.paste(str(ui.path.with_name("co\ud83dpy.json")))
        await ui.press("enter")
    assert ui.path.with_name("copy.json").read_bytes() == ui.original_bytes
