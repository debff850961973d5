import asyncio

import pytest

from evalset_tui.features.runs.service import Runs
from support.agents import HANGS
from support.driver import Do, via_palette
from support.files import (
    RESPONSE,
    legacy_case,
    legacy_set,
    read_json,
    v1_case,
    v1_message,
    v1_set,
    write_json,
)
from support.sdk import assert_agent_can_read, sdk_load, transcript

SLOW = 180


async def run(ui, *keys):
    await ui.press(*keys or ["f5"])
    async with asyncio.timeout(SLOW):
        while ui.session.service(Runs).is_running:
            await asyncio.sleep(0.05)


async def open_answer(ui, output):
    """Give the first case this answer, by way of a results file."""
    entry = {
        "evaluationName": ui.document.cases[0].name,
        "evaluationRunResults": [
            {"evaluatorId": "a", "result": {"score": 40, "details": "[/] Too curt."}}
        ],
        "agentExecutionOutput": {"result": {"status": "successful", "output": output}},
    }
    value = {"evaluationSetName": ui.document.state.header["name"], "evaluationSetResults": [entry]}
    await ui.command("open a results file")
    await ui.paste(str(write_json(ui.path.with_name("out.json"), value)))
    await ui.press("enter")
    await ui.shows("Last run: 40")


def expected(path, evaluator="a"):
    return sdk_load(path).evaluations[0].evaluation_criterias[evaluator]["expectedOutput"]


async def test_a_wrong_expectation_fails_is_adopted_and_passes(project, editor, format):
    async with editor(getattr(project, format), case="Damaged item, with photo") as ui:
        await run(ui)
        assert "Exact match 0" in await ui.screen() and "✗ 1 failing" in await ui.screen()
        await ui.press(Do("compare"))
        assert '│ +        ⚙ Find_Order  {"orderId": 1120}' in await ui.screen()
        await ui.press("ctrl+u", "a")
        await ui.shows("ACTUAL  100", seconds=120)  # without the agent
        await ui.press("ctrl+z")
        await ui.shows("✗ 1 failing")
        assert not ui.document.dirty
        await run(ui, *via_palette("run_failures"))
        await ui.shows("1 case, mean 39.8, change 0")
        await ui.press("ctrl+u", "a")
        await run(ui)
        await ui.shows("1 case, mean 100")
        assert ui.saved_bytes == ui.original_bytes
        await ui.press("ctrl+s")
    assert list(project.temporary.iterdir()) == []
    async with editor(ui.path, case="Damaged item, with photo") as ui:
        await ui.shows("1 passing")
        assert "ACTUAL  100" in await ui.screen() and "trend" in await ui.screen()


async def test_a_history_is_built_by_talking_to_the_agent(project, editor):
    async with editor(project.v1, case="Greeting") as ui:
        await ui.press(Do("continue_case"))
        await ui.type("Where is order 1103?")
        await run(ui)
        await ui.press(Do("continue_case"))
        await ui.type("Thanks")
        await ui.press("ctrl+s")
    assert transcript(ui.path, 3)[2:6] == [
        "user: Where is order 1103?",
        "assistant: Let me look. Find_Order({'orderId': 1103})"
        " ={'status': 'packing', 'item': 'Down sleeping bag', 'total': 179.0}",
        "assistant: Order 1103, the Down sleeping bag, is still being packed.",
        "user: Thanks",
    ]
    assert_agent_can_read(ui.path)


async def test_scores_come_worst_first_for_the_chosen_entry_point(project, editor):
    write_json(project.root / "uipath.json", {"agents": {"gone": "x.py:y", "chat": "main.py:main"}})
    async with editor(project.legacy, case="Greeting", size=(80, 24)) as ui:
        await ui.press("ctrl+f5", "down")
        await run(ui, "enter")
        await ui.press("f6")
        lines = (await ui.screen()).split("\n")
        assert "Exact match" in lines[1] and "Damaged item" in lines[2] and "Late order" in lines[3]
        await ui.press("down", "=")
        assert "EXPECTED" in await ui.screen() and ui.session.case.name == "Late order"


@pytest.mark.parametrize("way", ["cancel", "quit", "open"])
async def test_leaving_a_run_leaves_no_process_and_no_file(project, editor, way):
    project.script(HANGS)
    async with editor(project.legacy) as ui:
        await ui.press("ctrl+f5")
        async with asyncio.timeout(SLOW):
            while not project.is_hanging:
                await asyncio.sleep(0.05)
        await ui.press("down")
        assert ui.session.case.name == "Greeting" and "running 0/12" in await ui.screen()
        if way == "cancel":
            await ui.press("f6")
            await ui.shows("Late order - Running")
            await ui.press("X")
            await ui.shows("The run was cancelled.")
        elif way == "open":
            await ui.press("ctrl+o")
            await ui.shows("tool-calls.json")
            await ui.type("tool-calls\n")
            assert "cancels its run" in await ui.screen() and ui.session.service(Runs).is_running
            await ui.press("c")
            await ui.shows("tool-calls.json) · v1 · 1/3")
        else:
            await ui.press("ctrl+q")
        if way != "quit":
            project.assert_nothing_is_left(is_runner_waiting=True)
    project.assert_nothing_is_left()


async def test_a_citation_is_kept_in_v1_and_a_listed_loss_in_legacy(editor, format):
    answer = v1_message("assistant", "Paris.")
    answer["contentParts"][0]["citations"] = [{"offset": 0, "length": 5, "sources": []}]
    output = {RESPONSE: [answer], "mood": "calm"}
    source = v1_set(v1_case()) if format == "v1" else legacy_set(legacy_case())
    async with editor(source) as ui:
        await open_answer(ui, output)
        await ui.press("ctrl+u")
        if format == "legacy":
            assert 'message 1: "citations"' in await ui.screen() and not ui.document.dirty
            await ui.press("a")
            answer["contentParts"][0]["citations"] = []
        await ui.press("ctrl+s", Do("compare"))
        assert ('"offset": 0' in await ui.screen()) == (format == "legacy")
    assert expected(ui.path) == expected(ui.path, "b") == output


async def test_one_message_replaces_its_counterpart(editor, format):
    looking = v1_message("assistant", "Looking.", toolCalls=[{"name": "Find", "input": {}}])
    final = v1_message("assistant", "Hi there")
    async with editor(v1_set(v1_case()) if format == "v1" else legacy_set(legacy_case())) as ui:
        await open_answer(ui, {RESPONSE: [looking, final]})
        await ui.press("ctrl+u", "2", "ctrl+s")
        assert expected(ui.path) == {RESPONSE: [final]}
        await ui.press("ctrl+u", "1", "ctrl+s")
        assert expected(ui.path) == {RESPONSE: [looking, final]}


async def test_tool_call_criteria_follow_an_adopted_answer(project, editor):
    answer = v1_message("assistant", "", toolCalls=[{"name": "Check_Stock", "input": {}}])
    async with editor(project.sets / "tool-calls.json") as ui:
        await open_answer(ui, {RESPONSE: [answer]})
        await ui.press("ctrl+u", "ctrl+s")
    criteria = read_json(ui.path)["evaluations"][0]["evaluationCriterias"]
    assert criteria["tool-call-order"] == {"toolCallsOrder": ["Check_Stock"]}


async def test_an_output_that_is_no_conversation_is_compared_and_adopted(editor):
    case = legacy_case(prompt=None, expectedOutput={"total": "3", "gone": True})
    async with editor(legacy_set(case)) as ui:
        await open_answer(ui, {"total": 3})
        await ui.press(Do("compare"))
        shown = await ui.screen()
        assert '- total  "3"' in shown and "+ total  3" in shown and "[/] Too curt." in shown
        await ui.press("ctrl+u", "ctrl+s")
    assert expected(ui.path) == {"total": 3}


async def test_an_answer_to_an_older_prompt_is_not_taken_unasked(editor):
    async with editor(legacy_set(legacy_case()), case="One") as ui:
        await open_answer(ui, {RESPONSE: [v1_message("assistant", "Hey")]})
        await ui.press("enter", "!", "escape", Do("compare"), Do("continue_case"))
        assert "changed after the run" in await ui.screen() and len(ui.document.cases) == 1
        await ui.press("ctrl+u")
        assert "have changed since" in await ui.screen()


async def test_read_only_shows_results_and_starts_nothing(project, editor):
    async with editor(project.legacy, read_only=True) as ui:
        await open_answer(ui, {RESPONSE: []})
        for key in ("f5", "ctrl+u"):
            await ui.press(key)
            assert "opened with --read-only" in await ui.screen()
        assert ui.session.service(Runs).last is None and not ui.document.dirty
