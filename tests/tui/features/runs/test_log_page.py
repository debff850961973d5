"""The page that shows the runner's log."""

import json
import sys

from evalset_tui.features.runs.service import Runs
from support.files import SAMPLE, write_settings


async def test_the_log_follows_its_end_unless_the_user_scrolls_away(editor):
    runner = json.dumps([sys.executable, "-c", "import time; time.sleep(60)"])
    write_settings(f"[run]\ncommand = {runner}\n")
    async with editor(SAMPLE["legacy"], size=(100, 24)) as ui:
        await ui.press("f5")
        log = ui.session.service(Runs).last.log

        def add(*lines):
            log.lines.extend(lines)
            log.total += len(lines)

        add(*(f"line {number}" for number in range(5_000)), "", "[/] \x1b[2J first end")
        await ui.run("run_log")
        await ui.shows("[/] ␛[2J first end")
        above = (await ui.screen()).partition("line 4999")[2].partition("[/]")[0]
        assert above.count("\n") == 2

        add("word " * 40 + "second end")
        await ui.shows("second end")
        await ui.press("home")
        await ui.shows("time.sleep(60)")
        add("third end")
        ui.app.screen._update()
        assert "time.sleep(60)" in await ui.screen()
        await ui.press("end")
        await ui.shows("third end")
