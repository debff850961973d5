"""Generating cases in the editor, against a server on loopback."""

from functools import partial

import pytest

from support.drafts import drafts_arrive, obedient
from support.driver import via_palette
from support.files import SAMPLE, STUDIO_EXPORT, needs_real
from support.model_server import SILENCE, failure
from support.sdk import sdk_load


def named(*names):
    return [partial(obedient, name=name) for name in names]


async def start(ui, count, arriving=1):
    ui.session.run_action("generate")
    await ui.shows("How many?")
    await ui.press("tab", *str(count), "enter", "s")
    await drafts_arrive(ui, arriving)


def new_names(ui):
    return [case.name for case in ui.document.cases if "generatedBy" in case.node.value]


async def test_drafts_are_kept_edited_or_rejected_as_they_arrive(editor, format, model_server):
    model_server.replies = [*named("[/] First", "Second", "Third", "Fourth"), SILENCE]
    async with editor(SAMPLE[format]) as ui:
        await start(ui, 9, arriving=4)
        await ui.shows("4 of 9 drafts · writing…")
        await ui.press("y", "n", "e", "c", "ctrl+a")
        await ui.paste('[{"tool": "Fly"}]')
        await ui.press("enter")
        await ui.shows('the agent has no tool "Fly"')
        await ui.press("escape", "e", "p", "ctrl+a")
        await ui.type("My own words\n")
        await ui.shows("User My own words")
        await ui.press("enter")
        await ui.shows("Adding now drops 1 undecided draft and stops the model")
        await ui.press("enter")
        await ui.shows("Added 2 generated cases")
        assert new_names(ui) == ["[/] First", "Third"]
        await ui.press("ctrl+z")
        assert not ui.document.dirty
        await ui.press("ctrl+y", "ctrl+s")
    last = sdk_load(ui.path).evaluations[-1]
    assert last.inputs["messages"][-1]["contentParts"][0]["data"]["inline"] == "My own words"
    assert len(model_server.requests) == 5


async def test_nothing_is_sent_before_the_user_has_seen_where(editor, model_server):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press(*via_palette("generate"), "tab", "0", "enter")
        await ui.shows("must be from 1 to 200")
        await ui.press("backspace", "2", "enter")
        shown = await ui.screen()
        assert f"{model_server.url}/chat/completions" in shown and model_server.KEY not in shown
        assert "OPENAI_API_KEY from the environment" in shown and "4 tools" in shown
        await ui.press("escape")
        assert ui.app.screen is ui.editor and not model_server.requests


async def test_escape_stops_the_model_and_warns_before_it_discards(editor, model_server):
    model_server.replies = [obedient, SILENCE]
    async with editor(SAMPLE["legacy"]) as ui:
        await start(ui, 3)
        await ui.shows("1 of 3 drafts")
        await ui.press("escape")
        await ui.shows("1 of 3 drafts · stopped")
        await ui.press("ctrl+q")
        await ui.shows("Closing discards 1 draft")
        await ui.press("escape")
        await ui.shows("No case was added")
        assert not ui.document.dirty


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (failure(500), "✗ Stopped: 127.0.0.1"),
        ("[/] Sure!", "Skipped 1 case: the reply was not JSON"),
    ],
)
async def test_a_failure_keeps_earlier_drafts_and_the_mouse_works(
    editor, model_server, reply, message
):
    model_server.replies = [*named("First"), reply]
    async with editor(SAMPLE["legacy"], size=(80, 24)) as ui:
        await start(ui, 2)
        await ui.shows(message, seconds=120)
        await ui.click("Keep all")
        await ui.click("Add 1 kept")
        await ui.shows("Added 1 generated case")
        assert new_names(ui) == ["First"]


async def test_coverage_offers_cases_for_a_gap(editor, model_server):
    async with editor(SAMPLE["legacy"]) as ui:
        ui.session.cases.marked = {case.key for case in ui.document.cases[1:]}
        ui.session.run_action("delete_case")
        for choose in (lambda: ui.press("3"), lambda: ui.click("3 Generate cases for this gap")):
            ui.session.run_action("coverage")
            await ui.shows("ERROR PATHS")
            await choose()
            await ui.shows("Plan: Check Stock fails (2), Find Order fails (1)")
            await ui.press("escape")
        ui.session.run_action("generate")
        await ui.shows("Off-topic request")


async def test_variations_are_of_the_selected_case(editor, model_server):
    model_server.replies = [obedient]
    async with editor(SAMPLE["v1"], case="Late order") as ui:
        await ui.press(*via_palette("generate_variations"), "enter", "s")
        await drafts_arrive(ui, 4)
        await ui.shows("User Where is order 1042?")
    assert "It's a week late" in model_server.requests[0].text


async def test_without_a_model_it_shows_how_to_set_one_up(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.run("generate")
        await ui.shows("• OpenAI: set OPENAI_API_KEY.")


@needs_real
async def test_ten_keys_lead_from_the_studio_web_export_to_30_cases(editor, model_server):
    model_server.replies = [obedient]
    async with editor(STUDIO_EXPORT) as ui:
        await ui.press("ctrl+p", "g", "e", "n", "enter", "enter", "enter")
        await drafts_arrive(ui, 28)
        await ui.press("a", "enter", "ctrl+s")
    assert len(sdk_load(ui.path).evaluations) == 30
