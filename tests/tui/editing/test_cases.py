"""The list of cases, and cases that are broken."""

import json

import pytest

from support.driver import Do
from support.files import SAMPLE, legacy_case, legacy_set, real_sets
from support.sdk import assert_agent_can_read, sdk_load, transcript


def names(ui):
    return [case.name for case in sdk_load(ui.path).evaluations]


@pytest.mark.slow
@pytest.mark.parametrize("path", real_sets())
async def test_every_real_set_opens_and_saves_the_same_bytes(editor, path):
    async with editor(path) as ui:
        for case in ui.document.cases:
            assert (ui.session.case, ui.session.unreadable_reason) == (case, "")
            await ui.press(Do("preview_format"), Do("preview_format"), "down")
        await ui.press("ctrl+s")
        assert "Saved" in await ui.screen()
    assert ui.saved_bytes == path.read_bytes()


async def test_add_rename_duplicate_move_and_delete(editor, format):
    async with editor(SAMPLE[format]) as ui:
        await ui.press(
            "f2",
            *"!",
            "enter",
            "ctrl+d",
            "up",
            "ctrl+d",
            "alt+up",
            "end",
            "delete",
            "home",
            Do("new_case"),
        )
        await ui.type("Fresh\nHello there")
        await ui.press("ctrl+s")
        assert names(ui)[:5] == [
            "Late order! (copy) 2",
            "Fresh",
            "Late order!",
            "Late order! (copy)",
            "Greeting",
        ]
        assert "Off topic" not in names(ui)
        assert len({case.id for case in sdk_load(ui.path).evaluations}) == 14
        assert transcript(ui.path, 1) == ["user: Hello there", "=>"]
        assert_agent_can_read(ui.path)
        await ui.press(*["ctrl+z"] * 7, "ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def test_changed_cases_are_marked_until_saved(editor):
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await ui.press("enter", "x", "escape")
        assert "Greeting ●" in " ".join((await ui.pane("cases")).split())
        await ui.press("ctrl+s")
        assert "●" not in await ui.screen()


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("rfnd", "Refund refused"),
        ("glass cracked", "Damaged item, with photo"),
        ("発送", "Order status in Japanese"),
    ],
)
async def test_filter_by_name_or_text(editor, format, query, found):
    async with editor(SAMPLE[format]) as ui:
        await ui.press(Do("filter"))
        await ui.type(f"{query}\n")
        assert (ui.session.case.name, "Greeting" in await ui.pane("cases")) == (found, False)
        await ui.press("escape")
        assert (ui.session.case.name, "Greeting" in await ui.pane("cases")) == (found, True)


async def test_in_a_big_set_text_matches_follow_name_matches(editor):
    cases = [legacy_case(prompt=f"p{n}", id=str(n), name=f"Case {n}") for n in range(400)]
    async with editor(legacy_set(*cases, legacy_case(name="p399"))) as ui:
        await ui.press(Do("filter"), *"p399")
        await ui.shows("2 found ")
        await ui.press("down")
        assert ui.session.case.name == "Case 399"


@pytest.mark.parametrize("broken", [7, legacy_case([{"text": "flat"}]), legacy_case(inputs=[])])
async def test_a_broken_case_opens_and_the_others_work(editor, broken):
    async with editor(legacy_set(broken, legacy_case(id="two"))) as ui:
        assert "cannot be shown" in await ui.screen()
        await ui.press("down", "enter", "enter", "!", "escape", "ctrl+up", "enter")
        await ui.replace(json.dumps(legacy_case()))
        await ui.press("ctrl+s")
    assert [transcript(ui.path, at)[0] for at in (0, 1)] == ["user: Hi", "user: Hi!"]


async def test_what_the_sdk_refuses_is_shown(editor):
    async with editor(legacy_set(legacy_case([[{"role": "user"}]]))) as ui:
        await ui.shows('"text" is missing')
