"""Work that is half done, met by something that ends or replaces it."""

import json
import threading

import pytest

from evalset._document.recovery.store import recovery_files
from support.driver import Do, via_palette
from support.files import SAMPLE, agent, legacy_case, legacy_set, user, write_json
from support.sdk import transcript


def a_set(prompt="Hi", **keys):
    return legacy_set(legacy_case(prompt=prompt), legacy_case(id="two", name="Two"), **keys)


def with_calls(*names):
    calls = [{"name": name, "arguments": {"of": name}, "result": {"value": 1}} for name in names]
    return legacy_set(legacy_case([[user("Go"), agent("", toolCalls=calls)]]))


async def test_typing_on_after_a_save_cannot_answer_its_question(editor):
    async with editor(a_set(), case="One") as ui:
        await ui.press("enter", "!")
        theirs = write_json(ui.path, a_set("Theirs")).read_bytes()
        await ui.press("ctrl+s", *"more", "space", *"text", "space", *"came")
        assert "Take theirs" in await ui.screen()
        assert ui.saved_bytes == theirs and ui.document.dirty


async def test_renaming_goes_on_through_a_reload(editor):
    async with editor(a_set()) as ui:
        await ui.press("f2")
        write_json(ui.path, a_set("Theirs"))
        await ui.shows("Reloaded")
        await ui.press("d", "ctrl+s")
    assert [case["name"] for case in ui.saved["evaluations"]] == ["Oned", "Two"]


async def test_composing_goes_on_through_a_reload(editor):
    async with editor(a_set()) as ui:
        await ui.press("ctrl+n")
        await ui.type("Ask\nAnswer\n")
        await ui.press("ctrl+s")
        write_json(ui.path, ui.saved | {"name": "Theirs"})
        await ui.shows("Reloaded")
        await ui.type("More\nDone")
        await ui.press("ctrl+s")
    said = ["user: Ask", "assistant: Answer", "user: More", "=>", "assistant: Done"]
    assert (transcript(ui.path, 1), ui.saved["name"]) == (said, "Theirs")


async def test_letters_for_a_field_that_a_reload_removed_are_no_commands(editor):
    async with editor(a_set(), case="Two") as ui:
        await ui.press("enter")
        write_json(ui.path, legacy_set(legacy_case()))
        await ui.shows("what you were typing in")
        await ui.press(*"jdd", "escape")
        assert ui.app.screen is ui.editor and not ui.document.dirty


@pytest.mark.parametrize("case", [None, "One"])
async def test_renaming_goes_on_after_undo(editor, case):
    async with editor(a_set(), case=case) as ui:
        await ui.press("f2", "x", "ctrl+z", "d", "ctrl+s")
    assert (ui.saved["evaluations"][0]["name"], transcript(ui.path)[0]) == ("Oned", "user: Hi")


async def test_read_only_cannot_undo_a_reload_into_unsaved_work(editor):
    async with editor(a_set(), case="One", read_only=True, abandon=True) as ui:
        write_json(ui.path, a_set("Theirs"))
        await ui.shows("Reloaded")
        await ui.press("ctrl+z", Do("review"), "ctrl+z")
        assert not ui.document.dirty
    assert recovery_files(ui.path) == []


async def test_the_last_copy_of_a_deleted_file_is_not_left_unasked(editor):
    async with editor(a_set()) as ui:
        ui.path.unlink()
        await ui.press("ctrl+q")
        assert "its only copy" in await ui.screen()
        await ui.press("s", "enter")
        assert ui.app._exit
    assert ui.saved_bytes == ui.original_bytes


async def test_edits_stay_recoverable_if_the_other_set_cannot_be_opened(editor):
    async with editor(a_set(), case="One", abandon=True) as ui:
        ui.path.with_name("broken.json").write_text('{"evaluations": [,}', encoding="utf-8")
        await ui.press("enter", "!", "ctrl+o")
        await ui.shows("broken.json")
        await ui.type("broken\nd")
        assert "invalid JSON" in await ui.screen()
    assert len(recovery_files(ui.path)) == 1


@pytest.mark.parametrize(
    "keys",
    [["ctrl+o", *"type", "enter"], [Do("review"), "?"], ["f9", "7"]],
    ids=["open", "review", "form"],
)
async def test_quitting_leaves_every_dialog_and_then_asks(editor, keys):
    async with editor(with_calls("a"), case="One") as ui:
        await ui.press("enter", "!", "escape")
        await ui.select('"of"')
        await ui.press(*keys, "ctrl+q")
        assert "Unsaved changes" in await ui.screen()
        await ui.press("k")
        assert ui.app.screen is ui.editor


@pytest.mark.parametrize("keys", [["x", "y"], ["f9", "x", "y"]], ids=["field", "json"])
async def test_text_in_a_form_that_is_no_value_yet_is_a_draft(editor, keys):
    async with editor(SAMPLE["legacy"], case="Late order", abandon=True) as ui:
        await ui.select("orderId")
        await ui.press("f9", *keys, "ctrl+s")
        assert "without 1 draft" in await ui.screen()
    async with editor(ui.path) as again:
        await again.shows("Restore")
        await again.press("enter")
        [draft] = again.document.state.drafts.values()
    assert draft.endswith("xy") and ui.saved_bytes == ui.original_bytes


async def test_a_forms_draft_is_neither_stale_nor_left_behind(editor):
    async with editor(legacy_set(legacy_case(prompt=None, inputs={"a": 1, "b": 2}))) as ui:
        await ui.command("fill in the inputs")
        await ui.press("x", "enter", "7")
        assert "1 draft" in await ui.screen() and "later edits" not in await ui.screen()
        await ui.press("escape", "escape", "ctrl+s")
        assert not ui.document.dirty
    assert ui.saved["evaluations"][0]["inputs"] == {"a": 1, "b": 7}


@pytest.mark.parametrize("names", ["ba", "cab", "b"])
async def test_a_draft_stays_with_its_call_through_an_external_edit(editor, monkeypatch, names):
    calls = [{"name": name, "arguments": {"of": name}, "result": 1} for name in names]
    edited = json.dumps({"cases": [{"id": "one", "history": [{"user": "Go"}, {"calls": calls}]}]})
    monkeypatch.setattr("evalset_tui.ui.external_editor.edit_text", lambda *_: edited)
    async with editor(with_calls("a", "b"), case="One") as ui:
        await ui.select('{"of": "a"}')
        await ui.press("enter", "x", "escape", *via_palette("external_case"))
        calls = [names[path[-2]] for _, path in ui.document.state.drafts]
        assert calls == ["a"] * ("a" in names)
        assert ("inside it was removed" in await ui.screen()) == (not calls)


async def test_a_revert_tells_of_the_draft_that_it_removes(editor):
    async with editor(with_calls("a"), case="One") as ui:
        await ui.select('"of"')
        await ui.press(
            "ctrl+t",
            "b",
            "enter",
            "escape",
            "enter",
            "x",
            "escape",
            Do("review"),
            Do("review_revert_case"),
        )
        assert "A draft in it was removed too" in await ui.screen()


async def test_no_paste_is_dropped_without_a_word(editor):
    async with editor(a_set(), case="One") as ui:
        await ui.paste("lost")
        assert "Nothing was pasted" in await ui.screen()
        await ui.press(Do("new_case"))
        await ui.paste("Two\r\n  lines\n")
        await ui.press("enter")
        await ui.paste("taken")
        assert ui.session.case.name == "Two lines"
        assert "Nothing was pasted" not in await ui.screen()


@pytest.mark.parametrize("flag", [{}, {"isError": False}])
async def test_marking_an_error_twice_leaves_the_file_as_it_was(editor, flag):
    value = with_calls("a")
    [[_, reply]] = value["evaluations"][0]["conversationalInputs"]["conversationHistory"]
    reply["toolCalls"][0]["result"] = {**flag, "value": 1}
    async with editor(value, case="One") as ui:
        await ui.select('"of"')
        await ui.press(*via_palette("toggle_error"), "ctrl+s")
        assert b'"isError": true' in ui.saved_bytes
        await ui.press(*via_palette("toggle_error"), "ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def test_a_long_wait_shows_a_clock(editor, monkeypatch):
    monkeypatch.setattr("evalset_tui.shell.jobs.TICK", 0.01)
    done = threading.Event()
    async with editor(a_set()) as ui:
        waiting = ui.app.run_worker(ui.app.jobs.run("Working", done.wait))
        try:
            await ui.shows("Working… ")
        finally:
            done.set()
        await waiting.wait()
        assert "Working…" not in await ui.screen()


async def test_a_draft_that_a_replacement_passed_by_says_so(editor, format):
    async with editor(SAMPLE[format], case="Late order") as ui:
        await ui.select("PX-88213")
        await ui.press(
            "enter", "x", "escape", *via_palette("toggle_error"), "up", "up", "up", "alt+down"
        )
        assert "later edits" not in await ui.screen()
        await ui.press("ctrl+r", *"Ridge", "tab", *"Peak", "enter", "enter")
        assert "lacks your later edits" in await ui.screen()


async def test_a_big_set_says_that_it_is_saving(editor, monkeypatch):
    monkeypatch.setattr("evalset_tui.files.save._MANY_CASES", 1)
    async with editor(a_set(), case="One") as ui:
        said, say = [], ui.session.say
        monkeypatch.setattr(ui.session, "say", lambda *words: said.append(words[0]) or say(*words))
        await ui.press("enter", "!", "ctrl+s", "?", "ctrl+s")
    assert list(filter(None, said)) == ["Saving set.json…", "Saved set.json as legacy."] * 2
    assert transcript(ui.path)[0] == "user: Hi!?"


async def test_the_list_of_sets_says_when_it_is_not_complete(editor, monkeypatch):
    done = threading.Event()
    monkeypatch.setattr("evalset_tui.files.set_picker._WAIT_FOR_SEARCH", 0)
    monkeypatch.setattr(
        "evalset_tui.files.project_listing.find_sets",
        lambda folder, _: done.wait(60) and [(folder / "late.json", None, None)],
    )
    async with editor(a_set()) as ui:
        await ui.press("ctrl+o")
        await ui.shows("still looking")
        done.set()
        await ui.shows("late.json")
