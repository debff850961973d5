"""The main screens, letter for letter. `UPDATE_SNAPSHOTS=1` rewrites the files."""

import os
from pathlib import Path

from evalset_tui.features.problems.service import ProblemService
from support.driver import Do
from support.files import SAMPLE, agent, legacy_case, legacy_set, user, write_json

SNAPSHOTS = Path(__file__).with_name("snapshots")
WIDE, NARROW = (160, 45), (80, 24)


def shop():
    call = {"name": "Find_Order", "arguments": {"id": 7}, "result": {"value": {"状态": "已发货"}}}
    history = [[user("我的订单在哪里？📦"), agent("已经发货了。" * 9, toolCalls=[call])]]
    return legacy_set(
        legacy_case(history, "Can I cancel it?", name="订单 🚚 " + "a very long name " * 8),
        legacy_case(prompt="", id="two", name="No prompt", owner="QA"),
    )


async def assert_looks_like(ui, name):
    await ui.session.service(ProblemService).current()
    ui.session.refresh()
    await ui.pilot.pause()
    shown = "".join(line.rstrip() + "\n" for line in (await ui.screen()).split("\n"))
    path = SNAPSHOTS / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(shown, encoding="utf-8", newline="\n")
    assert shown == path.read_text(encoding="utf-8"), "if it is meant, set UPDATE_SNAPSHOTS=1"


async def test_three_panes(editor):
    async with editor(SAMPLE["legacy"], case="Damaged item, with photo", size=WIDE) as ui:
        await assert_looks_like(ui, "three-panes")


async def test_typing_in_a_narrow_terminal(editor):
    async with editor(shop(), case="one", size=NARROW) as ui:
        await ui.select("Can I cancel it?")
        await ui.press("enter", *"能取消吗")
        await assert_looks_like(ui, "typing")


async def test_an_empty_set(editor):
    async with editor(legacy_set(), size=NARROW) as ui:
        await assert_looks_like(ui, "empty-set")


async def test_the_problems(editor):
    async with editor(shop(), size=NARROW) as ui:
        await ui.press(Do("problems"))
        await assert_looks_like(ui, "problems")


async def test_a_review(editor):
    async with editor(shop(), case="one", size=WIDE) as ui:
        await ui.select("Can I cancel it?")
        await ui.press("enter")
        await ui.replace("Can I return it?")
        await ui.press("escape")
        await ui.command("review against the saved")
        await ui.shows("Before: saved")
        await assert_looks_like(ui, "review")


async def test_expected_beside_actual(editor):
    entry = {
        "evaluationName": "One",
        "evaluationRunResults": [
            {"evaluatorId": "a", "result": {"score": 40, "details": "The city differs."}}
        ],
        "agentExecutionOutput": {"result": {"status": "successful", "output": {"city": "東京"}}},
    }
    case = legacy_case(prompt=None, inputs={"country": "Japan"}, expectedOutput={"city": "Tokyo"})
    async with editor(legacy_set(case), size=NARROW) as ui:
        results = {"evaluationSetName": "Set", "evaluationSetResults": [entry]}
        await ui.command("open a results file")
        await ui.paste(str(write_json(ui.path.with_name("out.json"), results)))
        await ui.press("enter", Do("compare"))
        await ui.shows("ACTUAL")
        await assert_looks_like(ui, "compare")
