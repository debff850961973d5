"""Help, the palette, remapped keys and footer clicks work alike on every full screen."""

import json
import re
import sys

import pytest

from support.driver import Do, via_palette
from support.files import SAMPLE, write_json, write_settings

# The keys that lead to a screen, a title in its help, and the name of its closing action.
SCREENS = {
    "ReviewScreen": ([Do("review")], "Revert the whole case", "review_close"),
    "ScoresPage": (["f6"], "Go to the case", "close_page"),
    "ComparePage": ([Do("compare")], "Run the case again", "close_page"),
    "LogPage": (["f5", *via_palette("run_log")], "Cancel the run", "close_page"),
}
pytestmark = pytest.mark.parametrize("name", SCREENS)


async def go_to(ui, name):
    row = {"evaluatorId": "exact-match", "result": {"score": 100}}
    entry = {"evaluationName": ui.session.case.name, "evaluationRunResults": [row]}
    results = {
        "evaluationSetName": ui.document.state.header["name"],
        "evaluationSetResults": [entry],
    }
    await ui.command("open a results file")
    await ui.paste(str(write_json(ui.path.with_name("results.txt"), results)))
    await ui.press("enter", *SCREENS[name][0])
    assert type(ui.app.screen).__name__ == name


@pytest.fixture(autouse=True)
def settings(name):
    # The run must last, or the hint that cancels it could go before it is clicked.
    runner = json.dumps([sys.executable, "-c", "import time; time.sleep(60)"])
    write_settings(f'[run]\ncommand = {runner}\n[keys]\n{SCREENS[name][2]} = "f10"\n')


async def test_help_lists_the_keys_of_this_screen(editor, name):
    async with editor(SAMPLE["legacy"]) as ui:
        await go_to(ui, name)
        await ui.press("?")
        shown = await ui.screen()
        assert SCREENS[name][1] in shown and "f10" in shown and "New case" not in shown


@pytest.mark.parametrize("way", ["key", "click", "palette"])
async def test_every_way_closes_it(editor, name, way):
    async with editor(SAMPLE["legacy"]) as ui:
        await go_to(ui, name)
        await ui.press("escape")
        assert ui.app.screen is not ui.editor
        if way == "key":
            await ui.press("f10")
        elif way == "click":
            await ui.click("f10 Close")
        else:
            await ui.command("close the")
        assert ui.app.screen is ui.editor


async def test_a_click_on_each_hint_of_the_footer_runs_its_action(editor, name):
    async with editor(SAMPLE["legacy"], size=(120, 30)) as ui:
        await go_to(ui, name)
        clicked, footer = [], await ui.footer()
        ui.app.screen.perform = clicked.append
        hints = list(re.finditer(r"\S+( \S+)*", footer))
        for hint in hints:
            await ui.pilot.click(offset=(hint.end() - 1, 29))
    assert len(set(clicked)) == len(hints) > 2
    assert SCREENS[name][2] in {action.id for action in clicked}
