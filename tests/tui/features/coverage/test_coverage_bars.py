import re

from support.files import SAMPLE, read_json


async def test_a_coverage_bar_leads_to_its_cases(editor, format):
    before = read_json(SAMPLE["legacy"])["evaluations"]
    calling = [c["name"] for c in before if "Find_Order" in str(c["conversationalExpectedOutput"])]
    async with editor(SAMPLE[format], size=(80, 24)) as ui:
        await ui.run("coverage")
        shown = await ui.screen()
        assert re.search(rf"All cases +▇+·+ +{len(before)} of 30 advised", shown)
        assert re.search(rf"Find Order +▇+·* +{len(calling)}", shown)
        await ui.press("down", "enter", "ctrl+a", "delete", "ctrl+s")
    kept = [case["name"] for case in ui.saved["evaluations"]]
    assert kept == [case["name"] for case in before if case["name"] not in calling]
