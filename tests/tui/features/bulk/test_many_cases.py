import json
import re

import pytest

from support.driver import Do, private_copy, via_palette
from support.files import SAMPLE, legacy_case, legacy_set, read_json, v1_case, v1_set, write_json
from support.sdk import assert_agent_can_read, sdk_load, sdk_view, transcript

OTHER = {"legacy": "v1", "v1": "legacy"}


def names(value):
    return [case["name"] for case in value["evaluations"]]


def as_text(source):
    return json.dumps(sdk_view(source), ensure_ascii=False)


async def undoes_in_one_step(ui):
    await ui.press("ctrl+z", "ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def test_replace_reaches_every_copy_and_no_tool_name(editor, format):
    async with editor(SAMPLE[format]) as ui:
        await ui.press("ctrl+r")
        await ui.type("Order\nPurchase\n")
        shown = await ui.screen()
        assert "- Order 1042, the Ridge 2 tent, has shipped." in shown
        assert "+ Purchase 1042, the Ridge 2 tent, has shipped." in shown
        assert shown.count("Order status · expected 2") == 1
        assert not ui.document.dirty
        await ui.press("enter", "ctrl+s")
        expected = re.sub(r"(?<!Find[_ ])Order(?=[ .])", "Purchase", as_text(SAMPLE[format]))
        assert as_text(ui.path) == expected != as_text(SAMPLE[format])
        await undoes_in_one_step(ui)


async def test_a_match_can_be_skipped_and_the_ticks_count(editor, format):
    build = {"legacy": (legacy_set, legacy_case), "v1": (v1_set, v1_case)}[format]
    cases = [build[1](id=name, name=name) for name in ("cat", "Cat", "[/] CAT", "cats")]
    async with editor(build[0](*cases), size=(80, 24)) as ui:
        await ui.press("ctrl+r", *"cat", "tab", *"\\1", "tab", "space", "tab", "space", "enter")
        await ui.press("down", "space")
        assert "2 places in 2 cases will change" in await ui.screen()
        await ui.press("enter", "ctrl+s")
    assert names(ui.saved) == ["\\1", "Cat", "[/] \\1", "cats"]
    assert [case["id"] for case in ui.saved["evaluations"]] == names(build[0](*cases))


async def test_no_match_asks_again_and_escape_changes_nothing(editor):
    async with editor(SAMPLE["v1"]) as ui:
        await ui.press("ctrl+r")
        await ui.type("assistant\nx\n")
        assert "Nothing to replace" in await ui.screen()
        await ui.type("Hello\n\n")
        assert "will change" in await ui.screen()
        await ui.press("escape")
        assert not ui.document.dirty


async def test_a_renamed_tool_gets_the_spelling_that_each_place_needs(editor, format):
    async with editor(SAMPLE[format]) as ui:
        await ui.command("rename a tool")
        await ui.type("track\nLocate Box!\ns")  # in this set only
        assert 'Calls get "Locate_Box", simulations "Locate Box!"' in await ui.screen()
        await ui.press("enter", "ctrl+s")
        before = as_text(SAMPLE[format])
        assert '"Track_Parcel"' in before
        assert '"Track Parcel"' in before
        assert as_text(ui.path) == before.replace('"Track_Parcel"', '"Locate_Box"').replace(
            '"Track Parcel"', '"Locate Box!"'
        )
        await undoes_in_one_step(ui)


@pytest.mark.parametrize("keys", [(Do("marked_menu"), "d"), ("delete",)])
async def test_marked_cases_are_deleted(editor, format, keys):
    before = names(read_json(SAMPLE[format]))
    async with editor(SAMPLE[format]) as ui:
        await ui.press("space", "down", "space")
        assert "✓ Order status" in await ui.pane("cases")
        assert "2 marked" in await ui.screen()
        await ui.press(*keys, "ctrl+s")
        assert names(ui.saved) == [before[1], *before[3:]]
        assert "marked" not in await ui.screen()
        await undoes_in_one_step(ui)


async def test_marking_all_follows_the_filter(editor):
    async with editor(legacy_set(*(legacy_case(name=n) for n in ("x1", "y", "x2")))) as ui:
        await ui.press("ctrl+a", "ctrl+a", Do("filter"), "x", "enter", "ctrl+a", "delete", "ctrl+s")
        assert names(ui.saved) == ["y"]
        await ui.press(
            "ctrl+a", "delete", "ctrl+a", "space", *via_palette("coverage"), "enter", "ctrl+s"
        )
        assert names(ui.saved) == []


@pytest.mark.parametrize("target_format", ["legacy", "v1"])
async def test_cases_move_to_a_new_set(editor, format, target_format):
    async with editor(SAMPLE[format]) as ui:
        await ui.press("space", "space", *via_palette("marked_menu"), "m", *"type", "enter", "end")
        await ui.type("new.json\n" + target_format[0])
        await ui.press("ctrl+s")
        target = ui.path.with_name("new.json")
        assert ("version" in read_json(target)) == (target_format == "v1")
        original = sdk_view(SAMPLE[format])["evaluations"]
        assert sdk_view(target)["evaluations"] == original[:2]
        assert sdk_view(ui.path)["evaluations"] == original[2:]
        assert_agent_can_read(target)
        await undoes_in_one_step(ui)


async def test_a_copy_to_the_other_format_gets_its_own_id_and_name(editor, format):
    async with editor(SAMPLE[format]) as ui:
        await ui.press(*via_palette("marked_menu"), "c", "enter")
        target = ui.path.with_name(SAMPLE[OTHER[format]].name)
        cases = sdk_load(target).evaluations
        assert (cases[-1].name, len({case.id for case in cases})) == ("Late order 2", len(cases))
        assert transcript(target, -1) == transcript(ui.path, 0)
        assert not ui.document.dirty


async def test_losses_are_listed_and_need_consent(editor, tmp_path):
    source = v1_set(v1_case(mockingStrategy={"type": "mockito", "behaviors": []}))
    target = write_json(tmp_path / "project/eval-sets/other.json", legacy_set())
    async with editor(source) as ui:
        await ui.press(*via_palette("marked_menu"), "m", "enter")
        assert 'case "One", mockingStrategy: legacy sets can only' in await ui.screen()
        await ui.press("enter")
        assert (read_json(target), ui.document.dirty) == (legacy_set(), False)
        await ui.press(*via_palette("marked_menu"), "m", "enter", "a", "ctrl+s")
    assert (names(read_json(target)), names(ui.saved)) == (["One"], [])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.chmod(0o444), "read-only"),
        (lambda path: write_json(path, legacy_set(name="Someone else's")), "changed on disk"),
    ],
)
async def test_a_move_that_cannot_be_written_loses_nothing(editor, tmp_path, spoil, message):
    target = write_json(tmp_path / "project/eval-sets/other.json", legacy_set())
    async with editor(v1_set(v1_case(mockingStrategy={"type": "mockito"}))) as ui:
        await ui.press(*via_palette("marked_menu"), "m", "enter")
        spoil(target)
        await ui.press("a")
        assert message in " ".join((await ui.screen()).split())
        assert (names(read_json(target)), ui.document.dirty) == ([], False)


async def test_a_broken_case_or_the_same_file_is_refused(editor, tmp_path):
    target = write_json(tmp_path / "project/eval-sets/other.json", legacy_set())
    async with editor(legacy_set(legacy_case(), 7)) as ui:
        await ui.press("ctrl+a", *via_palette("marked_menu"), "m", "enter")
        assert "must be an object" in await ui.screen()
        await ui.press(
            *via_palette("marked_menu"), "m", *"type", "enter", "end", *"set.json", "enter"
        )
        assert "the set which is open" in await ui.screen()
        assert (read_json(target), ui.document.dirty) == (legacy_set(), False)


async def test_read_only_changes_and_writes_nothing(editor, tmp_path):
    path = private_copy(tmp_path, SAMPLE["legacy"])
    async with editor(path, read_only=True) as ui:
        menu = via_palette("marked_menu")
        for keys in (["ctrl+r"], [*menu, "c"], [*menu, "m"], ["space", "delete"]):
            await ui.press(*keys)
            assert "opened with --read-only" in await ui.screen()
        assert not ui.document.dirty
