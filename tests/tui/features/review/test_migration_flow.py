"""Migrating in the editor: the verdict, both formats side by side, and what is written."""

import json
import shutil

import pytest

from evalset._document.document import Document
from evalset._features.diff.json_rows import json_rows
from evalset._features.diff.review import Baseline, collect_sets
from evalset._features.diff.verdict import conversion_verdict
from evalset._formats import conversion
from evalset._json.values import walk
from evalset._json.write import Verbatim
from support.driver import Do
from support.files import (
    SAMPLE,
    agent,
    legacy_case,
    legacy_set,
    read_json,
    user,
    v1_case,
    v1_set,
    write_json,
)
from support.platforms import needs_unix
from support.repository import Repository
from support.sdk import sdk_view, transcript

MIGRATION = Baseline("conversion")
LOSSY = legacy_case(prompt=user("Hi", mood="glad"), id="odd", name="Odd")


def chat(id="set"):
    history = [[user("Where is it?"), agent("It has shipped.")]]
    return legacy_set(legacy_case(history, "Cancel it"), id=id)


@pytest.fixture
def project(tmp_path):
    repo = Repository(tmp_path / "solution")
    for name in "ab":
        write_json(repo.root / f"eval-sets/{name}.json", chat(name))
    write_json(repo.root / "eval-sets/new.json", v1_set(v1_case()))
    repo.commit()
    return repo.root / "eval-sets"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def verdict(folder):
    return conversion_verdict(collect_sets(MIGRATION, folder, None), "v1")


async def test_a_set_is_migrated_after_its_verdict_and_then_reviewed(editor, cli, project):
    path, legacy = project / "a.json", sdk_view(project / "a.json")
    expected = cli("convert", path, "--to", "v1")[1]
    async with editor(path, size=(120, 30)) as ui:
        await ui.press(Do("migrate"))
        lines = (await ui.screen()).split("\n")
        assert "✓ 1 case means the same in v1. Nothing is lost." in lines[1]
        assert any("conversationHistory[0][1]" in x and "inputs.messages[1]" in x for x in lines)
        assert "messageId" not in "".join(lines)
        await ui.press("i")
        await ui.shows('"messageId"')
        await ui.press("v")
        assert (await ui.screen()).count("Agent  It has shipped.") == 2
        await ui.press("M", "escape")
        assert ui.saved_bytes == ui.original_bytes
        await ui.press("M", "enter")
        await ui.shows("Migrated a.json to v1. This is the result, compared with HEAD in git.")
        assert (ui.document.format, ui.document.dirty) == ("v1", False)
        assert (path.read_text(encoding="utf-8"), sdk_view(path)) == (expected, legacy)
        await ui.press("escape")
        await ui.select("Cancel it")
        await ui.press("enter", "!", "ctrl+s")
    assert transcript(path)[2] == "user: Cancel it!"


async def test_a_v1_set_goes_back_to_legacy_in_the_same_steps(editor, cli, project):
    path = project / "new.json"
    expected, meaning = cli("convert", path, "--to", "legacy")[1], transcript(path)
    async with editor(path, size=(120, 30)) as ui:
        await ui.command("legacy")
        await ui.shows("Convert to legacy  Each case is shown before and after.")
        await ui.click("Convert this set…")
        assert ui.saved_bytes == ui.original_bytes
        await ui.press("enter")
        await ui.shows("Converted new.json to legacy.")
        assert (ui.document.format, ui.document.dirty) == ("legacy", False)
    assert (path.read_text(encoding="utf-8"), transcript(path)) == (expected, meaning)


async def test_losses_in_legacy_need_consent(editor):
    mocks = {"type": "mockito", "behaviors": [{"function": "f", "then": []}]}
    async with editor(v1_set(v1_case(mockingStrategy=mocks))) as ui:
        await ui.run("convert_to_legacy")
        await ui.press("M", "enter")
        assert ui.saved_bytes == ui.original_bytes
        await ui.press("M")
        await ui.click("Accept 1 loss and convert this set")
        await ui.shows("Converted set.json to legacy.")
    assert "version" not in ui.saved


async def test_a_project_is_migrated_by_mouse_as_the_command_does_it(editor, cli, project):
    twin = shutil.copytree(project, project.parents[1] / "twin")
    assert cli("convert", twin, "--to", "v1", "--in-place")[0] == 0
    async with editor(project) as ui:
        await ui.click("Migrate to v1…")
        await ui.shows("2 cases in 2 sets mean the same in v1")
        await ui.click("Migrate 2 sets…")
        await ui.shows("a.json (1 case)")
        await ui.click("▌Migrate 2 sets")
        await ui.shows("Migrated 2 sets to v1.")
    assert contents(project) == contents(twin)


async def test_unsaved_edits_are_migrated_and_undo_goes_back(editor):
    async with editor(chat(), case="One") as ui:
        await ui.press("enter", "!", "escape", Do("migrate"), "M")
        await ui.shows("Your unsaved edits to set.json are saved with it.")
        await ui.press("enter")
        await ui.shows("Migrated set.json to v1.")
        assert ui.app.screen is ui.editor  # git has nothing to compare with
        assert (ui.saved["version"], transcript(ui.path)[2]) == ("1.0", "user: Cancel it!")
        await ui.press("ctrl+z")
        assert (ui.document.format, ui.document.dirty) == ("legacy", True)


async def test_losses_need_consent_and_their_sets_can_be_left_out(editor, project):
    write_json(project / "b.json", legacy_set(LOSSY, id="b"))
    before = contents(project)
    async with editor(project / "a.json") as ui:
        await ui.press(Do("migrate"), "M", "down", "enter")
        await ui.shows("Accept 1 loss and migrate 2 sets")
        assert "Nothing is lost" not in await ui.screen()
        await ui.press("enter")
        assert contents(project) == before
        await ui.press(Do("migrate"), "end", "enter")
        await ui.shows("Migrated a.json to v1, and left 1 unchanged.")
        assert contents(project)["b.json"] == before["b.json"]
        await ui.press(Do("migrate"), "M", "down", "enter")
        await ui.shows("Migrated b.json to v1.")
    assert read_json(project / "b.json")["version"] == "1.0"


async def test_a_file_that_changed_on_disk_stops_every_write(editor, project):
    async with editor(project / "a.json") as ui:
        await ui.run("migrate_project")
        await ui.press(Do("migrate"))
        write_json(project / "b.json", legacy_set(LOSSY, id="b"))
        before = contents(project)
        await ui.press("enter")
        await ui.shows("Nothing was written: b.json was changed on disk.")
        await ui.shows("1 loss in v1")
        assert (contents(project), ui.document.format) == (before, "legacy")


async def test_neither_version_of_the_open_set_is_lost(editor, monkeypatch):
    monkeypatch.setattr("evalset_tui.files.reload.POLL", 600)  # its message would replace ours
    async with editor(chat(), case="One") as ui:
        await ui.press("enter", "!", "escape", Do("migrate"), "M")
        theirs = write_json(ui.path, chat("theirs")).read_bytes()
        await ui.press("enter")
        await ui.shows("Close this and save")
        assert ui.saved_bytes == theirs and "Cancel it!" in ui.document.cases[0].node.text


async def test_read_only_shows_the_verdict_and_writes_nothing(editor):
    async with editor(chat(), read_only=True) as ui:
        await ui.press(Do("migrate"), "M")
        await ui.shows("means the same in v1")
        await ui.shows("opened with --read-only")
    assert ui.saved_bytes == ui.original_bytes


async def test_a_draft_is_not_dropped(editor):
    async with editor(legacy_set(legacy_case(prompt=None, inputs={"n": [1]})), case="One") as ui:
        key = ui.document.cases[0].key
        with ui.document.edit("Type") as transaction:
            transaction.set_draft(key, ("inputs", "n"), "[1,")
        await ui.press(Do("migrate"), "M")
        await ui.shows("has a draft")
    assert ui.saved_bytes == ui.original_bytes


@needs_unix("symbolic links without a privilege")
async def test_sets_that_cannot_be_written_are_named_and_a_link_is_one_set(editor, project):
    (project / "b.json").chmod(0o444)
    (project / "link.json").symlink_to("a.json")
    (project / "torn.json").write_text('{"evaluations": [', encoding="utf-8")
    async with editor(project / "a.json", case="One") as ui:
        await ui.press("enter", "!", "escape")
        await ui.run("migrate_project")
        await ui.shows("✗ 1 set cannot be converted: torn.json.")
        await ui.press(Do("migrate"))
        await ui.shows("Left as it is: b.json: cannot write it: the file is read-only")
        await ui.press("down", "enter")
        await ui.shows("Migrated a.json to v1, and left 2 unchanged.")
    assert transcript(project / "link.json")[2] == "user: Cancel it!"
    assert "version" not in read_json(project / "b.json")


async def test_a_copy_keeps_the_legacy_file(editor):
    async with editor(chat()) as ui:
        await ui.press(Do("migrate"), "M", "down", "down", "enter", "enter")
        await ui.shows("Saved set-v1.json as v1")
    assert ui.saved_bytes == ui.original_bytes
    assert sdk_view(ui.path.with_name("set-v1.json")) == sdk_view(ui.path)


def test_a_fault_of_the_converter_is_not_called_fine(project, monkeypatch):
    def garble(*arguments):
        converted = conversion.convert_case(*arguments)
        text = json.dumps(converted.value).replace("shipped", "sunk")
        return converted._replace(value=json.loads(text))

    assert [finding.level for finding in verdict(project)] == ["good"]
    monkeypatch.setattr("evalset._document.set_conversion.convert_case", garble)
    assert verdict(project) == [("error", "2 cases would not mean the same in v1.")]


def test_a_loss_in_the_settings_is_not_called_fine(tmp_path):
    write_json(tmp_path / "set.json", legacy_set(evaluatorConfigs=[{"ref": "a", "weight": 2}]))
    [finding] = verdict(tmp_path)
    assert finding.level == "warning" and "evaluatorConfigs" in finding.text


def test_the_json_view_shows_every_value_of_both_versions():
    def leaves(*values):
        found = (item for value in values for _, item in walk(value))
        return {repr(x) for x in found if not isinstance(x, dict | list | Verbatim)}

    [reviewed] = collect_sets(MIGRATION, None, Document.open(SAMPLE["legacy"]))
    for case in reviewed.diff.cases:
        old, new = case.before.node.value, case.after.node.value
        rows = json_rows(old, "legacy", new, "v1")
        assert leaves(*(row.before.value for row in rows if row.before)) == leaves(old)
        assert leaves(*(row.after.value for row in rows if row.after)) == leaves(new)
        for _, before, after in (row for row in rows if row.before and row.before.path):
            assert not before.value["text"] or repr(before.value["text"]) in leaves(after.value)
