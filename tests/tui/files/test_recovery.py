import json
import random

import pytest

from evalset._document.document import Document
from evalset._document.recovery.autosave import Autosave
from evalset._document.recovery.record import read_record
from evalset._document.recovery.restore import restore
from evalset._document.recovery.store import recovery_files, recovery_folder
from evalset._document.set_conversion import convert_set, save_converted
from support.driver import private_copy
from support.files import SAMPLE, legacy_case, legacy_set, read_json, write_json
from support.sdk import transcript


def case(id, prompt="Hi"):
    return legacy_case(id=id, name=id.upper(), prompt=prompt)


def abc():
    return legacy_set(case("a"), case("b"), case("c"))


def prompts(document):
    return [
        (each.name, each.node.value["conversationalInputs"]["currentUserPrompt"]["text"])
        for each in document.cases
    ]


def retype(document, at, prompt):
    with document.edit("edit") as transaction:
        transaction.set_value(document.cases[at].key, case(document.cases[at].id, prompt))


def abandon(document):
    Autosave(document).close()
    return recovery_files(document.path)[0]


def reopened(document):
    """What the next editor has after Restore."""
    file, again = abandon(document), Document.open(document.path)
    restoration = restore(read_record(file), again)
    again.state = restoration.state
    return again, restoration


@pytest.fixture
def document(tmp_path):
    return Document.open(private_copy(tmp_path, abc()))


@pytest.mark.parametrize("seed", range(25))
def test_any_history_is_restored_exactly(document, seed, monkeypatch):
    monkeypatch.setattr("evalset._document.timestamps.now", lambda: "now")
    chance = random.Random(seed)
    for step in [*chance.choices(range(9), k=25), 0]:
        at, word = chance.randrange(len(document.cases)), f"é{chance.random()}"
        key = document.cases[at].key
        with document.edit("edit") as transaction:
            if step == 0:
                transaction.set_value(key, {**transaction.value(key), "name": word})
            elif step == 1:
                transaction.insert(at, case(chance.choice(["a", word])))
            elif step == 2 and len(document.cases) > 1:
                transaction.remove(key)
            elif step == 3:
                transaction.move(key, 0)
            elif step == 4:
                transaction.set_value(None, {**transaction.value(None), "description": word})
            elif step == 5:
                transaction.set_draft(key, ("inputs",), "{\ud83d" + word)
        if step == 6:
            document.undo()
        elif step == 7:
            document.save()
        elif step == 8 and not document.state.drafts and chance.random() < 0.5:
            other = "v1" if document.format == "legacy" else "legacy"
            save_converted(document, convert_set(document, other))
            document.undo()

    def summary(each):
        drafts = {
            (each.state.position(key), at): text for (key, at), text in each.state.drafts.items()
        }
        value = json.loads("".join(each.chunks()))
        return {
            **value,
            "evaluations": [{**c, "updatedAt": 0} for c in value["evaluations"]],
        }, drafts

    assert summary(reopened(document)[0]) == summary(document)


def test_each_write_holds_the_latest_edits(document):
    autosave = Autosave(document)
    retype(document, 1, "First")
    autosave.flush()
    retype(document, 1, "Second")
    autosave.flush()
    with document.edit("edit") as transaction:
        transaction.set_draft(document.cases[1].key, ("inputs",), "{")
    autosave.flush()
    with document.edit("edit") as transaction:
        transaction.remove(document.cases[0].key)
    autosave.close()
    [entry] = read_record(*recovery_files(document.path))["cases"]
    assert (entry["position"], "Second" in entry["text"], len(entry["drafts"])) == (0, True, 1)


def test_only_what_changed_is_stored(tmp_path):
    document = Document.open(private_copy(tmp_path, legacy_set(*map(case, map(str, range(500))))))
    retype(document, 250, "Mine")
    assert abandon(document).stat().st_size < 2000


def test_a_case_edited_again_after_a_save_gets_a_new_stamp(document, monkeypatch):
    clock = iter(["first", "second"])
    monkeypatch.setattr("evalset._document.timestamps.now", lambda: next(clock))
    retype(document, 0, "Saved")
    document.save()
    retype(document, 0, "Unsaved")
    reopened(document)[0].save()
    assert read_json(document.path)["evaluations"][0]["updatedAt"] == "second"


@pytest.mark.parametrize(
    ("theirs", "expected", "clashes"),
    [
        ([case("c", "T"), case("a"), case("b")], [("C", "T"), ("A", "Mine")], 0),
        ([case("a", "T"), case("b")], [("A", "T"), ("A (restored)", "Mine")], 1),
        ([case("b", "T")], [("A", "Mine"), ("B", "T")], 2),
        ([case("a", "Mine"), case("c")], [("A", "Mine"), ("C", "Hi")], 0),
    ],
)
def test_a_set_that_changed_meanwhile_loses_nothing(document, theirs, expected, clashes):
    retype(document, 0, "Mine")
    with document.edit("edit") as transaction:
        transaction.remove(document.cases[1].key)
        transaction.set_value(None, {**transaction.value(None), "name": "My name"})
    write_json(document.path, legacy_set(*theirs, batchSize=3))
    again, restoration = reopened(document)
    assert (prompts(again), len(restoration.conflicts)) == (expected, clashes)
    assert len({each.id for each in again.cases}) == len(expected)
    assert (again.state.header["name"], again.state.header["batchSize"]) == ("My name", 3)


async def test_restoring_brings_drafts_back_and_is_one_undo_step(editor, format):
    async with editor(SAMPLE[format], case="Late order", abandon=True) as ui:
        await ui.press("enter", "!", "escape")
        await ui.select("1042}" if "1042}" in await ui.screen() else '"1042"}')
        await ui.press("enter", *"{draft")
    async with editor(ui.path) as ui:
        await ui.shows("1 case edited, 1 draft")
        await ui.press("enter")
        assert "cancel it?!" in await ui.pane("outline")
        [draft] = ui.document.state.drafts.values()
        assert draft.endswith("{draft")
        await ui.press("ctrl+z")
        assert not ui.document.dirty
    assert (ui.saved_bytes, recovery_files(ui.path)) == (SAMPLE[format].read_bytes(), [])


async def test_stray_keys_discard_nothing(editor, document):
    retype(document, 0, "Mine")
    file = abandon(document)
    async with editor(document.path) as ui:
        await ui.shows("Restore unsaved edits?")
        await ui.press("delete", "y", "end", "enter", "enter", "escape")
        assert file.exists() and not ui.document.dirty
        await ui.command("Restore unsaved")
        await ui.press("end", "enter", "y")
        assert not file.exists()


@pytest.mark.parametrize("keys", [["ctrl+q", "d"], ["ctrl+q", "s"], ["ctrl+s"], ["ctrl+z"]])
async def test_nothing_is_left_when_nothing_is_unsaved(editor, keys):
    async with editor(abc(), case="A", abandon=True) as ui:
        await ui.press("enter", "!")
        ui.session.autosave.flush()
        assert recovery_files(ui.path)
        await ui.press(*keys)
    assert list(recovery_folder().iterdir()) == []


async def test_the_recovery_file_follows_save_as(editor):
    async with editor(abc(), case="A", abandon=True) as ui:
        await ui.press("enter", "!", "escape")
        ui.session.autosave.flush()
        await ui.press("f12", "v", "enter", "enter", "?")
    assert (recovery_files(ui.path), len(recovery_files(ui.document.path))) == ([], 1)


async def test_the_edits_of_two_editors_are_both_offered(editor, document):
    for at in (0, 1):
        each = Document.open(document.path)
        retype(each, at, "Mine")
        abandon(each)
    async with editor(document.path) as ui:
        await ui.shows("Restore unsaved edits?")
        await ui.press("enter", "enter")
        assert prompts(ui.document) == [("A", "Mine"), ("B", "Mine"), ("C", "Hi")]


async def test_after_a_change_of_format_the_edits_go_to_a_new_file(editor, document, cli):
    retype(document, 1, "Mine")
    abandon(document)
    cli("convert", document.path, "--to", "v1", "--in-place")
    async with editor(document.path) as ui:
        await ui.shows("The set has changed since, and is now v1")
        await ui.press("enter")
        await ui.shows("Restored 1 case to set-restored.json")
    assert transcript(ui.path.with_name("set-restored.json"))[0] == "user: Mine"
    assert (ui.saved_bytes, recovery_files(ui.path)) == (ui.original_bytes, [])


async def test_an_edit_that_has_no_place_stays_in_the_file(editor, document):
    with document.edit("edit") as transaction:
        transaction.set_value(None, {**transaction.value(None), "name": "My name"})
    file = abandon(document)
    write_json(document.path, {**abc(), "name": "Their name"})
    async with editor(document.path) as ui:
        await ui.shows("Yours is left out")
        await ui.press("enter")
        assert ui.document.state.header["name"] == "Their name"
    assert b"My name" in file.with_suffix(".kept").read_bytes()


@pytest.mark.parametrize(
    ("spoil", "cause", "suffix"),
    [
        (lambda text: text[:200], "damaged", ".kept"),
        (lambda text: "[]", "damaged", ".kept"),
        (lambda text: text.replace('"position": 0', '"position": "0"'), "damaged", ".kept"),
        (lambda text: text.replace('"position": 0', '"position": 9'), "not in the set", ".kept"),
        (lambda text: text.replace('Mine\\"', "Mine"), "invalid JSON", ".kept"),
        (lambda text: '{"version": 2}', "newer version", ".json"),
    ],
)
async def test_an_unreadable_recovery_file_is_named_and_kept(
    editor, document, spoil, cause, suffix
):
    retype(document, 0, "Mine")
    file = abandon(document)
    file.write_text(spoilt := spoil(file.read_text("utf-8")), "utf-8")
    async with editor(document.path) as ui:
        await ui.shows(cause)
        assert not ui.document.dirty
    assert file.with_suffix(suffix).read_text("utf-8") == spoilt


async def test_a_recovery_file_that_cannot_be_written_is_announced(editor):
    write_json(recovery_folder(), "a file where the folder should be")
    async with editor(abc(), case="A") as ui:
        await ui.press("enter", "!")
        await ui.shows("no recovery file")
        await ui.press("ctrl+s")
    assert transcript(ui.path)[0] == "user: Hi!"


async def test_read_only_touches_no_file(editor, document, private_home):
    retype(document, 0, "Mine")
    abandon(document)
    before = {path: path.stat().st_mtime_ns for path in private_home.rglob("*")}
    async with editor(document.path, case="A", read_only=True, abandon=True) as ui:
        await ui.press("enter", "!", "ctrl+s")
        await ui.command("Restore unsaved")
        assert "--read-only" in await ui.screen()
    assert {path: path.stat().st_mtime_ns for path in private_home.rglob("*")} == before
